"""The state that every view of the Fit page renders: the fitted models, and the table behind them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import streamlit as st

from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.fitting.groups import GroupedObservations, SkippedGroup, format_group_label
from explorer.fitting.model import FittedDensity
from explorer.fitting.observations import RowExclusion
from explorer.fitting.row_errors import InvalidRowsError
from explorer.fitting.storage import load
from explorer.fitting.table_rows import fit_table_rows, validate_table_rows
from explorer.tables.header import make_unique_names
from explorer.tables.table import Table
from explorer.ui.datasets import DataSource
from explorer.ui.fit.figures.layers import FitLayer
from explorer.ui.fit.rows import render_invalid_rows
from explorer.ui.fit.settings import FitDataSettings, FitSettings, render_fit_controls
from explorer.ui.framework import controls
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.page import halt_page

_MAX_SAMPLE_ROWS = 50_000  # For each group's figures and scores, to bound their time. The fit uses every row.


@dataclass(frozen=True, eq=False)
class FitInput:
    """A table, the settings that it was fitted with, and the rows and groups that were not fitted."""

    table: Table
    settings: FitSettings
    exclusions: tuple[RowExclusion, ...]
    skipped_groups: tuple[SkippedGroup, ...]


class FittedLayers(NamedTuple):
    """One layer for each group that has a fit, and the other groups."""

    layers: tuple[FitLayer, ...]
    skipped_groups: tuple[SkippedGroup, ...]


@dataclass(frozen=True, eq=False)
class FitPageState:
    """One layer for each group. `fit_input` is None for a saved model."""

    source: DataSource
    layers: tuple[FitLayer, ...]
    seed: int
    fit_input: FitInput | None = None

    @property
    def dimension(self) -> int:
        """The number of fitted columns."""
        return self.layers[0].model.dimension

    def compute_seeded[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call `compute` with the page's seed, and with the private cache if the data are an upload."""
        return compute(function, *arguments, seed=self.seed, private=self.source.is_private)

    def render_layer_selector(self) -> FitLayer:
        """Return the selected layer. The control is rendered only if the rows are grouped."""
        if not self.layers[0].name:
            return self.layers[0]
        layers_by_name = {layer.name: layer for layer in self.layers}
        return layers_by_name[controls.render_choice("Group", "shown", layers_by_name.keys(), width=260)]


def build_state_from_model(source: DataSource, content: bytes) -> FitPageState:
    """Load the saved model in `content`, and render the seed control."""
    model = compute(_load_model, content, private=True)
    with st.sidebar:
        seed = controls.render_seed_input("Sets the draws.")
    return FitPageState(source, (FitLayer(model),), seed)


def build_state_from_table(source: DataSource, table: Table) -> FitPageState:
    """Render the sidebar controls, and fit `table`. Invalid rows are rendered, and halt the page."""
    settings = render_fit_controls(source, table)
    # Two jobs, so that a change of degree, s or seed reuses the validated rows.
    try:
        grouped = compute(validate_table, table, settings.data, private=source.is_private)
        layers, skipped_groups = compute(fit_layers, table, grouped, settings, private=source.is_private)
    except InvalidRowsError as error:
        render_invalid_rows(table, error)
        halt_page()
    fit_input = FitInput(table, settings, grouped.exclusions, skipped_groups)
    return FitPageState(source, layers, settings.seed, fit_input)


def validate_table(table: Table, settings: FitDataSettings) -> GroupedObservations:
    """Validate the columns that `settings` names."""
    return validate_table_rows(
        table,
        settings.columns,
        group_column=settings.group_column,
        weight_column=settings.weight_column,
        log_columns=settings.log_columns,
        support=settings.build_support(),
    )


def fit_layers(
    table: Table,
    grouped: GroupedObservations,
    settings: FitSettings,
    progress: ProgressCallback = ignore_progress,
) -> FittedLayers:
    """Fit each group, and sample the rows that its figures show."""
    models = fit_table_rows(
        table, grouped, degree=settings.degree, s=settings.s, seed=settings.seed, progress=progress
    )
    layers = tuple(
        FitLayer(
            models[group.label],
            group.observations,
            group.observations.sample_rows(_MAX_SAMPLE_ROWS, settings.seed),
            format_group_label(group.label),
            group.index,
        )
        for group in grouped.groups
        if group.label in models
    )
    return FittedLayers(layers, tuple(models.skipped.values()))


def _load_model(content: bytes) -> FittedDensity:
    model = load(content)
    # A program can save blank or repeated column names, but control keys are built from them.
    return model.with_columns(tuple(make_unique_names(list(model.columns))))
