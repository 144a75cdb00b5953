"""The Integrate task: the integral of the density over the body."""

import math
from typing import Any

import streamlit as st

from explorer.annealing.findings import format_integration_cause
from explorer.annealing.integration import IntegrationResult, integrate
from explorer.densities.potential import ZERO_POTENTIAL
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.controls import HIDDEN_LABEL
from explorer.ui.framework.jobs import compute
from explorer.ui.problem.axis_controls import render_axis_selectors
from explorer.ui.problem.sidebar import SidebarProblem
from explorer.ui.sample.common import get_scene, render_verdict
from explorer.ui.sample.export import render_downloads
from explorer.ui.sample.figures.phases import plot_phase_draws, plot_phase_estimates, plot_schedule

_ERROR_LABELS = {0.0: "Automatic error"} | {
    target_error: f"Aim for {100 * target_error:g}%" for target_error in (0.1, 0.03, 0.01, 0.003, 0.001)
}
_MAX_LOG_MAGNITUDE = 650
"""Beyond this only the logarithm is shown, since exp(709) overflows."""

_METHOD_TEXT = r"""
Phase 0 is a Gaussian, whose integral is known. Each later phase is $f(x)^\beta e^{-a|y|^2/2}$ on the body,
in rounded coordinates $y$: the inverse temperature $\beta$ rises to 1 and the Gaussian's precision $a$ falls
to 0. Neighbouring phases overlap, so draws from both give the ratio of their integrals, and the product of
the ratios is the estimate.

Independent chains pass through all the phases, and the standard error comes from how much they differ. The
true value lies within two standard errors about 19 times in 20. A formula's narrow mode that no chain
visits is missed.

The density is integrated as written, with no normaliser: a named one has the value 1 at its peak.
"""


def render_integration_task(problem: SidebarProblem, toolbar: Any) -> None:
    """Render the task, with its controls in the container `toolbar`."""
    with toolbar:
        target_error = controls.render_choice(
            "Relative error to aim for", "error", _ERROR_LABELS, width=165, **HIDDEN_LABEL
        )
        axes = render_axis_selectors(problem, max_axis_count=2)
        options: dict[str, Any] = {"error": target_error or None, "seed": problem.seed}
        render_downloads(problem, "integrate", options, {})
    integral = compute(integrate, problem.density, problem.body, **options, private=problem.private)
    if integral.findings:
        cause = format_integration_cause(integral.findings[0])
        render_verdict(False, "Do not rely on this estimate.", f"{cause} Aim for a smaller error.")
    numbers.render_row(*_build_metrics(problem, integral))

    phase_figure = plot_phase_draws(get_scene(problem, axes), integral.phases, problem.names, 250)
    render_chart(phase_figure, "phases", alt="Draws of the phases, from a Gaussian to the target.")
    left, right = st.columns(2, gap="medium")
    with left:
        render_chart(
            plot_phase_estimates(integral.phases, 225), "estimates", alt="The log-integral of each phase."
        )
    with right:
        render_chart(
            plot_schedule(integral.phases, 225),
            "schedule",
            alt="The inverse temperature and Gaussian precision of each phase.",
        )
    with st.expander("How annealing finds an integral"):
        st.markdown(_METHOD_TEXT)


def _build_metrics(problem: SidebarProblem, integral: IntegrationResult) -> list[numbers.LabeledNumber]:
    body, is_uniform = problem.body, problem.target.form.kind == ZERO_POTENTIAL
    name = "volume" if is_uniform else "integral"
    qualifier = (
        f", within its {body.affine_hull.dimension}-dimensional affine hull"
        if body.is_lower_dimensional
        else ""
    )
    metrics = [numbers.label_estimate(f"Log of the {name}", integral.log_value, integral.log_error)]
    is_representable = abs(integral.log_value) < _MAX_LOG_MAGNITUDE
    if is_representable:
        error = integral.value * integral.log_error
        metrics.insert(0, numbers.label_estimate(name.capitalize() + qualifier, integral.value, error))
    if is_uniform and body.log_volume is not None:
        label, exact_value = (
            ("Volume", math.exp(body.log_volume)) if is_representable else ("Log", body.log_volume)
        )
        metrics.append(numbers.label_exact(f"{label} by formula", exact_value, digits=6))
    return [*metrics, numbers.label_exact("Phases after the Gaussian", len(integral.phases) - 1)]
