"""The Slices view: one column's conditional density, given values of the others."""

import numpy as np
import streamlit as st

from explorer._util.arrays import Array
from explorer.fitting.insight.curves import conditional, marginals
from explorer.fitting.insight.summary import summarize
from explorer.ui.fit.figures.curves import plot_conditional
from explorer.ui.fit.state import FitPageState
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.text import escape_markdown

_PERCENTILES = tuple(range(1, 100))


def render_slices(state: FitPageState) -> None:
    """Render the conditional density, with a slider for each conditioning column."""
    chart_column, side_column = st.columns([7, 3], gap="medium")
    with side_column:
        layer = state.render_layer_selector()
        model = layer.model
        selected = controls.render_choice("Density of", "slice", model.columns, default=model.columns[-1])
        quantiles = state.compute_seeded(summarize, model, np.array(_PERCENTILES) / 100).quantiles.value
        given = {
            name: _render_percentile_slider(name, quantiles[:, index])
            for index, name in enumerate(model.columns)
            if name != selected
        }
    with chart_column:
        column = model.columns.index(selected)
        density = compute(conditional, model, column, given, private=state.source.is_private)
        figure = plot_conditional(layer, column, density, state.compute_seeded(marginals, model)[column])
        render_chart(figure, "slice", alt="A conditional density")
        st.caption("The conditional density is exact. Each slider also shows its value's fitted percentile.")
    with side_column:
        lower, median, upper = density.quantiles
        digits = _count_significant_digits(median, upper - lower)
        interval = f"{numbers.format_number(lower, digits)} to {numbers.format_number(upper, digits)}"
        numbers.render_row(
            numbers.label_exact("Median", median, digits=digits), numbers.label_exact("Central 90%", interval)
        )


def _render_percentile_slider(column_name: str, quantiles: Array) -> float:
    """Render a slider over a column's `quantiles` at `_PERCENTILES`, and return the selected quantile."""
    values = dict(zip(_PERCENTILES, quantiles, strict=True))
    digits = _count_significant_digits(values[50], values[75] - values[25])
    percentile = controls.render_select_slider(
        f"when {escape_markdown(column_name)} is",
        f"at.{column_name}",
        _PERCENTILES,
        default=75,
        format_func=lambda option: f"{numbers.format_number(values[option], digits)} ({option}%)",
    )
    return float(values[percentile])


def _count_significant_digits(center: float, spread: float) -> int:
    """Return enough digits to resolve `spread` to three digits in a value near `center`."""
    return 3 + int(np.log10(1 + abs(center) / spread))
