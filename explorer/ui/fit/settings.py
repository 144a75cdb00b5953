"""The Fit page's sidebar controls, and the settings that they return."""

import math
from dataclasses import dataclass
from typing import Any

import streamlit as st

from explorer.errors import InputError
from explorer.fitting.estimation import DegreeOption, TailOption
from explorer.fitting.support import disambiguate_support
from explorer.geometry.bodies import Box
from explorer.geometry.body import Body
from explorer.limits import FIT_COLUMNS, MAX_FIT_DEGREE
from explorer.tables.messages import quote_text
from explorer.tables.table import Table
from explorer.ui.datasets import DataSource, render_column_controls
from explorer.ui.framework import controls
from explorer.ui.framework.notation import render_inequalities
from explorer.ui.framework.text import escape_markdown

_DEGREE_LABELS: dict[Any, str] = {"auto": "Automatic", 2: "2 (elliptical)"} | {
    degree: str(degree) for degree in range(4, max(MAX_FIT_DEGREE.values()) + 1, 2)
}
_TAIL_LABELS = {"light": "Light", "auto": "Automatic", "heavy": "Heavy"}
_S_OPTIONS = (-1.5, -1.25, -1.0, -0.8, -0.67, -0.5, -0.4, -0.3, -0.25, -0.2, -0.15, -0.1, -0.05, -0.02)


@dataclass(frozen=True)
class FitDataSettings:
    """The settings that row validation depends on. `lower` and `upper` have a bound for each column."""

    columns: tuple[str, ...]
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    inequalities: str = ""
    log_columns: tuple[str, ...] = ()
    group_column: str | None = None
    weight_column: str | None = None

    @property
    def has_bounds(self) -> bool:
        """Whether any bound is finite."""
        return any(map(math.isfinite, self.lower + self.upper))

    @property
    def has_inequalities(self) -> bool:
        """Whether `inequalities` is not blank."""
        return bool(self.inequalities.strip())

    def format_constraints(self) -> str:
        """Return `inequalities` and the bounds as one system of inequalities."""
        lines = [self.inequalities.rstrip()]
        for number, (lower, upper) in enumerate(zip(self.lower, self.upper, strict=True), start=1):
            if math.isfinite(lower):
                lines.append(f"x{number} >= {lower!r}")
            if math.isfinite(upper):
                lines.append(f"x{number} <= {upper!r}")
        # The last line is always true. It sets the dimension, even if the last column is unconstrained.
        return "\n".join([*lines, f"0*x{len(self.columns)} <= 1"])

    def build_support(self) -> Body | None:
        """Return the support of the density, or None if it is unconstrained."""
        if not self.has_inequalities:
            return (
                disambiguate_support(Box(self.lower, self.upper), self.columns) if self.has_bounds else None
            )
        from explorer.geometry.builders import from_inequalities

        body, names = from_inequalities(self.format_constraints())
        expected = [f"x{number}" for number in range(1, len(self.columns) + 1)]
        if names != expected:
            raise InputError(
                f"The inequalities can use only {', '.join(expected)}: the selected columns, in order."
            )
        return disambiguate_support(body, self.columns)


@dataclass(frozen=True)
class FitSettings:
    """Everything that determines a fit, other than the table."""

    data: FitDataSettings
    degree: DegreeOption = "auto"
    s: TailOption = 0.0
    seed: int = 0


def render_fit_controls(source: DataSource, table: Table) -> FitSettings:
    """Render the sidebar controls, and return their settings. Invalid settings raise `InputError`."""
    with st.sidebar:
        columns = render_column_controls(source, table, FIT_COLUMNS.max_value)
        other_columns = [name for name in table.frame.columns if name not in columns]
        degree, s = _render_shape_controls()
        group_column = _render_optional_column(
            "Group by", "group", other_columns, "Fit one density for each label in a column, such as species."
        )
        with st.expander("Weights, scales and bounds"):
            weight_options = [
                name for name in table.numeric if name in other_columns and name != group_column
            ]
            weight_column = _render_optional_column(
                "Weights", "weights", weight_options, "Each row's weight in the likelihood."
            )
            log_columns = controls.render_multiselect(
                "Log scale",
                "log",
                columns,
                placeholder="None",
                help="For positive columns that span orders of magnitude, such as incomes.",
            )
            bound_texts = {name: _render_bound_inputs(name) for name in columns}
            inequalities = controls.render_text_input(
                "Linear constraints",
                "support",
                line_count=2,
                placeholder="x1 + x2 <= 100",
                help="Inequalities that every row satisfies, one per line, with x1, x2, … for the columns.",
            )
            render_inequalities(inequalities)
            seed = controls.render_seed_input("Sets the cross-validation folds and the draws.")
    # Validate after rendering, so that every control stays on the page if a value is invalid.
    if not columns:
        raise InputError("Choose at least one column in the sidebar.")
    lower, upper = zip(*(_parse_bounds(name, *texts) for name, texts in bound_texts.items()), strict=True)
    data = FitDataSettings(
        tuple(columns), lower, upper, inequalities, tuple(log_columns), group_column, weight_column
    )
    return FitSettings(data, degree, s, seed)


def _render_shape_controls() -> tuple[DegreeOption, TailOption]:
    with st.container(horizontal=True):
        degree = controls.render_choice(
            "Degree",
            "degree",
            _DEGREE_LABELS,
            help="The degree of the polynomial. 2 is a Gaussian; higher degrees allow skew and flat tops. "
            "Automatic selects the degree by cross-validation.",
        )
        tails = controls.render_choice(
            "Tails",
            "tails",
            _TAIL_LABELS,
            help="Light tails (s = 0) decay at least exponentially. Heavy tails (s < 0) decay like a power, "
            "and allow for outliers. Automatic selects s by cross-validation.",
        )
    if tails != "heavy":
        return degree, "auto" if tails == "auto" else 0.0
    return degree, controls.render_select_slider(
        "s (lower is heavier)", "tail_s", _S_OPTIONS, default=-0.2, link_range=(-2.0, 0.0)
    )


def _render_optional_column(label: str, key: str, columns: list[str], help: str) -> str | None:
    # "" stands for no column, because a menu whose value is None shows its placeholder instead of a label.
    options = {"": "None"} | {name: name for name in columns}
    return controls.render_choice(label, key, options, help=help) or None


def _render_bound_inputs(column: str) -> tuple[str, str]:
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        lower = controls.render_text_input(
            f"{escape_markdown(column)} from", f"min.{column}", placeholder="−∞"
        )
        return lower, controls.render_text_input("to", f"max.{column}", placeholder="∞")


def _parse_bounds(column: str, lower_text: str, upper_text: str) -> tuple[float, float]:
    lower, upper = _parse_bound(lower_text, column, -math.inf), _parse_bound(upper_text, column, math.inf)
    if lower >= upper:
        raise InputError(
            f"The lower bound on {quote_text(column)} must be below its upper bound. Swap or clear them."
        )
    return lower, upper


def _parse_bound(text: str, column: str, default: float) -> float:
    literal = text.strip().replace("−", "-").replace("∞", "inf").removesuffix("%")
    try:
        value = float(literal) if literal else default
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise InputError(
            f"The bound {quote_text(text)} on {quote_text(column)} is not a number. "
            "Write it like 2.5, or clear it."
        )
    return value
