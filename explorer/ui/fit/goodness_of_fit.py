"""The Goodness of fit view: Q-Q plots, held-out scores, and the cross-validation of the degree."""

import math

import pandas as pd
import streamlit as st

from explorer.fitting.insight.rows import quantile_pairs
from explorer.fitting.insight.scores import HeldOutScores, held_out_scores
from explorer.ui.fit.data_chart import render_data_chart
from explorer.ui.fit.figures.goodness_of_fit import plot_cross_validation, plot_quantile_pairs
from explorer.ui.fit.formatting import format_estimate
from explorer.ui.fit.state import FitPageState
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.page import catch_page_errors

_MIN_DIFFERENCE_ERROR = 1e-4  # The display precision. At degree 2 the difference from a Gaussian is rounding.


def render_goodness_of_fit(state: FitPageState) -> None:
    """Render the charts, and then the held-out scores, which take longer."""
    layer = state.render_layer_selector()
    model = layer.model
    left, right = st.columns([6, 4], gap="large")
    with left, catch_page_errors():
        st.subheader("Q-Q plots", anchor=False)
        column_pairs = state.compute_seeded(quantile_pairs, model, layer.sample)
        render_data_chart(state, [layer], plot_quantile_pairs(layer, column_pairs), "q-q", alt="Q-Q plots")
        st.caption("If the model is correct, the points follow the line, and about 95% lie within the band.")
    with right:
        st.subheader("Held-out log-likelihood", anchor=False)
        scores_container = st.container()
        if model.comparison and math.isfinite(model.comparison.best.score):
            figure = plot_cross_validation(model.comparison, model.hyperparameters)
            render_chart(figure, "degrees", alt="Held-out score by degree")
        with scores_container, catch_page_errors():
            _render_scores(state.compute_seeded(held_out_scores, model, layer.sample))


def _render_scores(scores: HeldOutScores) -> None:
    rows = {"This fit": [format_estimate(scores.fit.value, scores.fit.error), ""]}
    for name, baseline in {"Gaussian": scores.gaussian, "Kernel estimate": scores.kernel}.items():
        difference = format_estimate(baseline.lead, max(baseline.lead_error, _MIN_DIFFERENCE_ERROR))
        rows[name] = [format_estimate(baseline.value, baseline.error), difference]
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=["Score", "This fit leads by"])
    st.table(frame, border="horizontal")
    st.caption(f"Mean log-density of {scores.row_count:,} held-out rows; estimates ± standard error.")
