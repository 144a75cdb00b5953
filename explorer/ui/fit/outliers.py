"""The Outliers view: the rows with the lowest fitted density."""

import streamlit as st

from explorer.fitting.insight.rows import least_likely
from explorer.ui.fit.formatting import format_estimate
from explorer.ui.fit.rows import render_rows
from explorer.ui.fit.state import FitPageState
from explorer.ui.framework.numbers import format_number

_OUTLIER_COUNT = 50
# Empirical. A smaller tail probability, or one within this many standard errors of 0, is shown as a bound.
_MIN_PROBABILITY = 1e-9
_BOUND_STANDARD_ERRORS = 3
_MIN_RELATIVE_ERROR = 0.01  # The display precision.


def render_outliers(state: FitPageState) -> None:
    """Render the least likely rows with their tail probabilities."""
    layer = state.render_layer_selector()
    assert state.fit_input and layer.observations
    outliers = state.compute_seeded(least_likely, layer.model, layer.observations, _OUTLIER_COUNT)
    probabilities = outliers.tail_probabilities
    extra_columns = {
        "tail probability": list(
            map(_format_tail_probability, probabilities.value, probabilities.error, strict=True)
        ),
        "log-density": outliers.log_densities.round(3),
    }
    table, columns = state.fit_input.table, layer.model.columns
    render_rows(table, outliers.positions, extra_columns, leading_columns=columns, parsed_columns=columns)
    row_count = layer.observations.row_count
    st.caption(
        f"Least likely first. Among {row_count:,} rows, expect one with a tail probability of 1 in "
        f"{row_count:,}. The tail probability is an estimate ± standard error; the log-density is exact."
    )


def _format_tail_probability(probability: float, error: float) -> str:
    if probability < _MIN_PROBABILITY or error > probability / _BOUND_STANDARD_ERRORS:
        upper_bound = max(probability + _BOUND_STANDARD_ERRORS * error, _MIN_PROBABILITY)
        return f"less than 1 in {format_number(1 / upper_bound, 1, round_direction=-1)}"
    reciprocal_error = max(error / probability**2, _MIN_RELATIVE_ERROR / probability)
    return f"1 in {format_estimate(1 / probability, reciprocal_error)}"
