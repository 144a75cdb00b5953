"""The Sweeps view: the mixing time as a function of the radius, the dimension or s."""

import csv
import io
import math

import numpy as np
import streamlit as st

from explorer.densities.families import Cauchy, SConcave
from explorer.densities.spectrum import compute_concavity_threshold
from explorer.errors import InputError
from explorer.mixing.sweeps import Case, SweepResult, sweep
from explorer.plotting.marks import build_reference_line
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.numbers import LabeledNumber
from explorer.ui.mixing.figures.decay import build_slope_traces, plot_sweep
from explorer.ui.mixing.pins import get_pinned_results, render_pin_buttons
from explorer.ui.mixing.run_controls import render_run_controls
from explorer.ui.problem.body_controls import build_named_body
from explorer.ui.problem.sidebar import SidebarProblem
from explorer.walks.tuning.step_size import choose_default_radius

_PARAMETER_LABELS = {"radius": "Against the radius", "dimension": "Against the dimension", "s": "Against s"}
_AXIS_TITLES = {"radius": "Radius r", "dimension": "Dimension n", "s": "Concavity s"}
_EXPLANATIONS = {
    "radius": "Short steps diffuse slowly, and long ones are rejected. The best radius lies between.",
    "dimension": "In each dimension, the radius is tuned to accept 30% of proposals.",
    "s": "Below −1/(n−1) the guarantee is lost, yet this radial family still mixes quickly: only a "
    "construction like Theorem 4's cone makes a bottleneck.",
}
_DIMENSIONS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_RADIUS_COUNT = 10


def render_sweeps(problem: SidebarProblem) -> None:
    """Render the Sweeps view."""
    parameter = controls.render_choice(
        "Sweep", "against", _PARAMETER_LABELS, widget="radio", horizontal=True, label_visibility="collapsed"
    )
    settings = render_run_controls()
    left, right = st.columns([3, 1], gap="medium")
    with right:
        if parameter == "radius":
            cases = _build_radius_cases(problem)
        elif parameter == "dimension":
            max_dimension = controls.render_select_slider(
                "Up to dimension", "up-to", _DIMENSIONS[4:], default=24
            )
            cases = _build_dimension_cases(problem, max_dimension)
        else:
            cases = _build_concavity_cases(problem)
    result = compute(
        sweep,
        cases,
        settings.start,
        tolerance=settings.tolerance,
        lazy=settings.lazy,
        seed=problem.seed,
        private=problem.private,
    )

    fastest_index = result.find_fastest_index() if parameter == "radius" else None
    figure = plot_sweep(
        result,
        _AXIS_TITLES[parameter],
        get_pinned_results(parameter),
        log_x=parameter != "s",
        fastest_index=fastest_index,
    )
    with right:
        if fastest_index is not None:
            kind = "by its lower bound" if result.times[fastest_index].exact is None else "exact"
            radius = numbers.format_number(result.values[fastest_index])
            numbers.render_row(LabeledNumber("Fastest radius tried", radius, kind))
        if parameter == "dimension" and (fit := result.fit_power_law()):
            figure.add_traces(build_slope_traces(result, fit, problem.density == Cauchy()))
            quantity = "lower bounds" if result.times[-1].exact is None else "exact times"
            numbers.render_row(numbers.label_estimate(f"Slope of the {quantity}", fit.slope, fit.slope_error))
        if parameter == "s" and problem.body.dimension > 1:
            threshold = compute_concavity_threshold(problem.body.dimension)
            figure.update_layout(shapes=[build_reference_line(" −1/(n−1)", x=threshold)])
        st.markdown(_EXPLANATIONS[parameter])
        render_pin_buttons(parameter, problem, settings, result)
    with left:
        alt = "The mixing time over the sweep."
        render_chart(figure, f"sweep-{parameter}", alt=alt, data=lambda: _export_sweep_csv(parameter, result))
    if any(time.upper == math.inf for time in result.times):
        st.caption(
            "Where there is only a lower bound, coupled walkers did not meet within the computation budget: "
            "the walk may be slow, or the dimension too high for the coupling."
        )


def _build_radius_cases(problem: SidebarProblem) -> tuple[Case, ...]:
    default_radius = compute(choose_default_radius, problem.target, private=problem.private)
    # An empirical range. The acceptance rate falls more slowly in low dimensions, which need larger radii.
    factors = np.geomspace(0.35, 3 + 36 / problem.body.dimension, _RADIUS_COUNT)
    radii = [float(f"{default_radius * factor:.2g}") for factor in factors]
    return tuple(Case(radius, problem.density, problem.body, radius) for radius in radii)


def _build_dimension_cases(problem: SidebarProblem, max_dimension: int) -> tuple[Case, ...]:
    kind, size = st.session_state.get("body", "box"), st.session_state.get("size", 1.0)
    if build_named_body(kind, problem.body.dimension, size) != problem.body:
        raise InputError(
            "Only a named body, neither stretched nor rotated, can change dimension. Choose one."
        )
    return tuple(
        Case(dimension, problem.density, build_named_body(kind, dimension, size))
        for dimension in _DIMENSIONS
        if dimension <= max_dimension
    )


def _build_concavity_cases(problem: SidebarProblem) -> tuple[Case, ...]:
    threshold = compute_concavity_threshold(max(problem.body.dimension, 2))
    # Adding 0.0 turns −0.0 into 0.0.
    values = np.unique([-2, *(threshold * np.array([2, 1.5, 1, 0.5, 0])), 0.2, 0.5, 1]) + 0.0
    return tuple(Case(s, SConcave(s), problem.body, problem.radius) for s in values.tolist())


def _export_sweep_csv(parameter: str, result: SweepResult) -> str:
    output = io.StringIO()
    rows = (
        [value, time.lower, time.exact, time.upper]
        for value, time in zip(result.values, result.times, strict=True)
    )
    csv.writer(output).writerows([[parameter, "lower", "exact", "upper"], *rows])
    return output.getvalue()
