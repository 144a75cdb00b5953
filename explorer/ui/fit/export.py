"""The Download view: the model, its formula, new draws, the scored rows, and a script for the fit."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from explorer.fitting.groups import make_file_suffixes
from explorer.fitting.insight.rows import row_log_densities
from explorer.fitting.model import FittedDensity
from explorer.tables.downloads import csv_bytes
from explorer.tables.reader import read_table
from explorer.tables.table import Table
from explorer.ui.datasets import DataSource
from explorer.ui.fit.figures.layers import FitLayer
from explorer.ui.fit.rows import ROW_NUMBER_COLUMN, assign_unique_names
from explorer.ui.fit.script import generate_fit_script, generate_load_script
from explorer.ui.fit.state import FitPageState
from explorer.ui.framework import controls

_MAX_LATEX_TERMS = 30  # A longer formula is shown as scrollable text.


def render_downloads(state: FitPageState) -> None:
    """Render the download buttons, the script and the formula. A file is generated only when clicked."""
    left, right = st.columns([4, 6], gap="large")
    source, fit_input = state.source, state.fit_input
    script = (
        generate_fit_script(source, fit_input.settings) if fit_input else generate_load_script(source.name)
    )
    with left:
        layer = state.render_layer_selector()
        model = layer.model
        suffix = make_file_suffixes([each.name for each in state.layers])[state.layers.index(layer)]
        _render_download_row(
            "Model", f"model{suffix}.json", model.to_json, "Upload it here to reopen it, or use `ex.load`."
        )
        _render_download_row("Formula as text", f"formula{suffix}.txt", model.to_text, "In full precision.")
        _render_download_row("Formula as LaTeX", f"formula{suffix}.tex", model.to_latex, "Needs amsmath.")
        if fit_input:
            export = partial(export_scored_rows, source, fit_input.table, state.layers)
            _render_download_row(
                "Scored rows",
                "scored-rows.csv",
                export,
                "Your table as typed, with row numbers and log-densities.",
            )
        _render_download_row("Python", "repeat_fit.py", lambda: script, "Repeats this fit exactly.")
        button_column, input_column = st.columns(2, vertical_alignment="bottom")
        with input_column:
            draw_count = controls.render_number_input(
                "Number of draws", "draws", 1, 1_000_000, default=1_000, step=1_000
            )
        with button_column:
            export = partial(export_draws, model, draw_count, state.seed)
            _render_download_button("New draws", f"draws{suffix}.csv", export)
    with right:
        st.code(script, wrap_lines=True)
        if model.term_count <= _MAX_LATEX_TERMS:
            st.latex(model.to_latex(4, names=False))
        else:
            st.code(model.to_text(), language=None, wrap_lines=True, height=240)


def export_draws(model: FittedDensity, draw_count: int, seed: int) -> bytes:
    """Return independent draws from `model` as CSV."""
    return csv_bytes(pd.DataFrame(model.rvs(draw_count, seed=seed), columns=model.columns))


def export_scored_rows(source: DataSource, table: Table, layers: Sequence[FitLayer]) -> bytes:
    """Return the table as typed, as CSV, with row numbers and each fitted row's log-density in its group."""
    full_table = table
    if source.upload and table.left_out:  # Rows of totals are not fitted, but belong to the user's table.
        full_table = read_table(source.upload.content, **{**source.reader_options, "totals": False})
    log_densities = pd.Series(np.nan, index=full_table.rows)
    for layer in layers:
        assert layer.observations
        row_numbers = table.rows[layer.observations.positions]
        log_densities.loc[row_numbers] = row_log_densities(layer.model, layer.observations)
    new_columns = {ROW_NUMBER_COLUMN: full_table.rows, "log_density": log_densities.to_numpy()}
    scores = pd.DataFrame(assign_unique_names(full_table, new_columns))
    return csv_bytes(pd.concat([full_table.cells, scores], axis=1))


def _render_download_row(label: str, file_name: str, export: Callable[[], str | bytes], caption: str) -> None:
    button_column, caption_column = st.columns(2, vertical_alignment="center")
    with button_column:
        _render_download_button(label, file_name, export)
    caption_column.caption(caption)


def _render_download_button(label: str, file_name: str, export: Callable[[], str | bytes]) -> None:
    st.download_button(
        label, export, file_name, on_click="ignore", icon=":material/download:", width="stretch"
    )
