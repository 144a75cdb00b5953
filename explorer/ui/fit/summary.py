"""The Summary view: the mode, moments and quantiles of the fitted density."""

import numpy as np
import pandas as pd
import streamlit as st

from explorer._util.arrays import Array
from explorer.fitting.insight.importance_sampling import IntegrationEstimate
from explorer.fitting.insight.summary import summarize
from explorer.ui.fit.formatting import format_estimate
from explorer.ui.fit.state import FitPageState
from explorer.ui.framework.text import escape_markdown

# The display precision. Empirical: further digits are far below the sampling error of any table.
_MIN_ERROR_IN_IQRS = 5e-4
_MIN_CORRELATION_ERROR = 1e-4


def render_summary(state: FitPageState) -> None:
    """Render each column's statistics, and the covariance and correlation matrices."""
    model = state.render_layer_selector().model
    summary = state.compute_seeded(summarize, model)
    iqrs = np.ptp(summary.quantiles.value[np.isin(summary.probabilities, [0.25, 0.75])], axis=0)
    min_errors = _MIN_ERROR_IN_IQRS * iqrs
    modes = _format_estimates(IntegrationEstimate(summary.mode, min_errors), min_errors)
    statistics = {
        "Mode": np.array([cell.partition(" ±")[0] for cell in modes]),
        "Mean": _format_estimates(summary.mean, min_errors),
        "Standard deviation": _format_estimates(summary.deviation, min_errors),
    }
    quantiles = _format_estimates(summary.quantiles, min_errors)
    for probability, row in zip(summary.probabilities, quantiles, strict=True):
        statistics["Median" if probability == 0.5 else f"{probability:.0%} quantile"] = row
    names = [escape_markdown(name) for name in model.columns]
    left, right = st.columns(2, gap="large") if model.dimension < 4 else (st.container(), st.container())
    with left:
        st.subheader("Each column", anchor=False)
        st.table(pd.DataFrame.from_dict(statistics, orient="index", columns=names), border="horizontal")
    with right:
        matrices = {"Covariance": _format_estimates(summary.covariance, np.outer(min_errors, iqrs))}
        if model.dimension > 1:
            matrices["Correlation"] = _format_estimates(summary.correlation, _MIN_CORRELATION_ERROR)
            np.fill_diagonal(matrices["Correlation"], "1")
        for title, matrix in matrices.items():
            st.subheader(title, anchor=False)
            st.table(pd.DataFrame(matrix, names, names), border="horizontal")
        st.caption(
            "Estimates ± the error of integration and rounding; the mode is exact. They describe the fitted "
            "density, and exclude sampling error. Heavy tails can make a moment undefined."
        )


def _format_estimates(estimate: IntegrationEstimate, min_error: Array | float) -> np.ndarray:
    return np.vectorize(format_estimate, otypes=[object])(
        estimate.value, np.maximum(estimate.error, min_error)
    )
