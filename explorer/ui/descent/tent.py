"""The tent view (Theorem 5.3): the likelihood of each degree, against that of the tent."""

import math

import streamlit as st

from explorer.errors import InputError
from explorer.fitting.single.model import SingleDensity
from explorer.fitting.tent.estimator import TentDensity
from explorer.fitting.tent.ladder import climb
from explorer.ui.descent.figures.tent import (
    plot_bivariate_tent,
    plot_likelihood_by_degree,
    plot_univariate_tent,
)
from explorer.ui.descent.inputs import render_data_controls
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.numbers import format_log_likelihood


def render_tent_view() -> None:
    """Render the log-likelihood of each degree, and the tent beside the selected degree's fit."""
    selection = render_data_controls()
    with st.container(horizontal=True, vertical_alignment="center"):
        metrics_container = st.container()
        use_log = controls.render_toggle(
            "Log-density", "log", default=True, help="The tent's logarithm is piecewise linear."
        )
    sweep = compute(climb, selection.rows, selection.seed, private=selection.is_private)
    if selection.degree not in sweep.models:
        raise InputError(f"Degree {selection.degree} gave no fit to these rows. Choose a lower degree.")
    tent, model, is_univariate = sweep.tent, sweep.models[selection.degree], len(selection.names) == 1
    with metrics_container:
        numbers.render_row(*_build_likelihood_metrics(model, tent))
    left, right = st.columns([2, 3] if is_univariate else [1, 2.4], gap="medium")
    with left:
        render_chart(
            plot_likelihood_by_degree(sweep, selection.degree),
            "ladder",
            alt="The log-likelihood against the degree.",
        )
    with right:
        figure = (
            plot_univariate_tent(tent, model, selection.names[0], use_log)
            if is_univariate
            else plot_bivariate_tent(tent, model, selection.names, use_log)
        )
        render_chart(figure, "tent", alt="The tent beside the smooth fit.")
    row_count = tent.observations.row_count
    st.caption(
        "As the degree rises, the smooth fit approaches the tent, which is zero outside the data's convex "
        "hull. That the gap tends to zero is Theorem 5.3, which rests on Conjecture 5.1."
        + f" Both use the same {row_count:,} rows, drawn at random from {sweep.total_row_count:,}."
        * (row_count < sweep.total_row_count)
    )


def _build_likelihood_metrics(model: SingleDensity, tent: TentDensity) -> list[numbers.LabeledNumber]:
    help_text = "The maximum over all log-concave densities (Cule, Samworth and Stewart)."
    fit_metric = numbers.label_exact(
        f"Degree {model.degree}: mean log-likelihood", format_log_likelihood(model.log_likelihood)
    )
    gap = tent.log_likelihood - model.log_likelihood
    if model.dimension == 1:
        tent_metric = numbers.label_exact("Tent", format_log_likelihood(tent.log_likelihood), help=help_text)
        return [fit_metric, tent_metric, numbers.label_exact("Gap", gap, digits=2)]
    lower_bound = f"≥ {format_log_likelihood(math.floor(1000 * tent.log_likelihood) / 1000)}"
    return [
        fit_metric,
        numbers.LabeledNumber("Tent", lower_bound, "lower bound", help_text),
        numbers.label_lower_bound("Gap", gap),
    ]
