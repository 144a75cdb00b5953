"""The Spreading view: the walk's density at a selected step."""

import streamlit as st

from explorer.limits import MIXING_STEPS
from explorer.mixing.operator.radial import is_radial
from explorer.plotting.marks import build_markers
from explorer.plotting.style import RED
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.numbers import LabeledNumber, format_number
from explorer.ui.mixing import computations, metrics
from explorer.ui.mixing.figures.decay import plot_decay
from explorer.ui.mixing.figures.maps import plot_density_snapshot
from explorer.ui.mixing.run_controls import render_run_controls
from explorer.ui.problem.sidebar import SidebarProblem

_DISPLAY_ROUNDING_ERROR = 5e-4  # the distance is shown to three decimals


def render_spreading(problem: SidebarProblem) -> None:
    """Render the Spreading view."""
    settings = render_run_controls()
    if problem.body.dimension > 2 and not is_radial(
        problem.target, computations.compute_start(problem, settings.start)
    ):
        st.info(
            "Above two dimensions the distribution can be computed only for a radial problem: choose the "
            "ball, with a warm start. The Walk page shows many walkers spreading on any body.",
            icon=":material/info:",
        )
        return
    decay = computations.compute_decay(problem, settings.start, settings.lazy)
    if decay.snapshots is None or decay.exact is None or decay.error is None:
        st.info(f"There is no exact distribution to draw. {decay.findings[0]}", icon=":material/info:")
        return

    steps = list(decay.snapshots.walk_densities)
    with controls.create_row():
        requested_step = controls.render_select_slider(
            "Step",
            "step",
            steps,
            default=steps[len(steps) // 3],
            link_range=(0, MIXING_STEPS.max_value),
            width=420,
        )
        step = min(steps, key=lambda snapshot_step: abs(snapshot_step - requested_step))
        error = format_number(max(decay.error[step], _DISPLAY_ROUNDING_ERROR), 1, round_direction=1)
        numbers.render_row(
            LabeledNumber(
                f"Distance at step {step:,}", f"{decay.exact[step]:.3f} ± {error}", "exact ± grid error"
            ),
            metrics.label_warmness(computations.compute_constants(problem, settings.start)),
        )
    left, right = st.columns(2, gap="medium")
    with left:
        figure = plot_density_snapshot(decay.snapshots, step, *computations.compute_labeled_section(problem))
        render_chart(figure, "spreading", alt=f"The walk's density after {step} steps.")
    with right:
        figure = plot_decay(decay, settings.tolerance, {})
        figure.add_trace(build_markers("Now", [step], [decay.exact[step]], RED))
        render_chart(figure, "distance", alt="The distance to the target at each step.")
    st.caption(
        "The distance is the mass that would have to move for the walk's density to match the target's."
    )
