"""The Descent view: the density at each iteration, and the optimality gap."""

import streamlit as st

from explorer.fitting.descent.history import DescentHistory
from explorer.ui.descent.figures.animation import plot_descent_animation
from explorer.ui.descent.figures.convergence import get_method_label, plot_gaps
from explorer.ui.descent.figures.density_outlines import build_frames, compute_density_outline
from explorer.ui.descent.inputs import render_algorithm_controls, render_data_controls
from explorer.ui.descent.presets import render_preset_buttons
from explorer.ui.framework import numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute

_STEP_CAPTIONS = {
    "preconditioned": "Scaled by the chain's own covariance, the steps close the gap in a few iterations, "
    "until only the sampling noise remains.",
    "practical": "One step size must suit the most curved direction, so the flat directions move slowly.",
    "paper": "L covers a density concentrated at the corners of the box, so a step of 1/L is very small.",
}
_MOMENTUM_CAPTION = " Momentum also accumulates the gradient's errors, so the sample size must grow quickly."


_MAX_NEGLIGIBLE_RELATIVE_ERROR = 0.005
"""A smaller error does not affect the two digits shown."""


def render_descent_view() -> None:
    """Render the controls, the animation of the last run, and the gap of each run."""
    settings = render_algorithm_controls()
    with st.sidebar:
        render_preset_buttons()
    selection = render_data_controls()
    course = selection.build_problem()
    histories = settings.run_descents(selection, course)
    displayed = histories[-1]
    left, right = st.columns([6, 5], gap="medium")
    with left:
        animation_frames = compute(build_frames, course, displayed, private=selection.is_private)
        figure = plot_descent_animation(
            course,
            animation_frames,
            compute_density_outline(course, course.optimum.coefficients),
            selection.names,
        )
        render_chart(
            figure, "settling", alt="The density at each iteration, with the data and the chain's points."
        )
    with right:
        render_chart(plot_gaps(histories, 365), "gap", alt="The gap to Newton's optimum at each iteration.")
        numbers.render_row(
            *(_build_gap_metric(history, is_only_run=len(histories) == 1) for history in histories),
            numbers.label_exact("Step α", displayed.step_size, digits=2),
            *[numbers.label_exact("Samples", displayed.sample_counts.sum())] * (len(histories) == 1),
        )
    render_divergence_warnings(histories)
    animation_note = " The animation shows the accelerated run." * (len(histories) > 1)
    st.caption(
        _STEP_CAPTIONS[displayed.plan.step] + _MOMENTUM_CAPTION * displayed.plan.accelerated + animation_note
    )


def render_divergence_warnings(histories: list[DescentHistory]) -> None:
    """Render a warning for each of `histories` that diverged."""
    for history in histories:
        if history.has_diverged:
            st.warning(
                f"{get_method_label(history)}: the descent diverged at iteration {len(history.gaps)}, "
                "so the run ends there. More samples, or a lower degree, would stabilise it.",
                icon=":material/trending_up:",
            )


def _build_gap_metric(history: DescentHistory, is_only_run: bool) -> numbers.LabeledNumber:
    label = "Gap left" if is_only_run else f"Gap: {get_method_label(history).lower()}"
    help_text = "How far the mean log-likelihood is below that of Newton's optimum, by quadrature."
    if history.gap_error < _MAX_NEGLIGIBLE_RELATIVE_ERROR * history.gaps[-1]:
        return numbers.label_exact(label, history.gaps[-1], digits=2, help=help_text)
    return numbers.label_estimate(
        label, history.gaps[-1], history.gap_error, error_name="numerical error", help=help_text
    )
