"""The Slab view: both sides of Theorems 1 and 3, for a slab that the user moves through the body."""

import math
from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer._util.arrays import Array
from explorer.densities.spectrum import compute_concavity_threshold
from explorer.mixing.findings import format_findings
from explorer.mixing.isoperimetry.slabs import Slab, Slicer
from explorer.plotting.planar_view import PlanarView, build_projection_view, build_section_view
from explorer.ui.concavity.hypothesis import check_concavity_hypothesis
from explorer.ui.concavity.notation import THEOREM_1_LATEX, THEOREM_3_LATEX
from explorer.ui.concavity.segment_input import render_draggable_chart
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.hypotheses import render_hypotheses, render_notes
from explorer.ui.framework.jobs import compute
from explorer.ui.isoperimetry.components import label_mass, label_mass_bound
from explorer.ui.isoperimetry.figures.slabs import plot_slab_inequalities, plot_slab_location
from explorer.ui.problem.axis_controls import compute_direction
from explorer.ui.problem.sidebar import SidebarProblem

_MIN_WIDTH, _MAX_WIDTH = 0.01, 0.9
_PLOTTED_POSITIONS = np.linspace(0, 1, 101)
_WINDOW_LOG_DROP = 12.0  # Empirical: a wider window than the default, since a slab can move into the tails.
_MAX_PROJECTED_DRAW_COUNT = 6000  # The draws are hashed on every run, as an argument of `compute`.
_THEOREM_1_HYPOTHESIS = rf"The hypothesis $s \ge 0$ of Theorem 1, {THEOREM_1_LATEX}"
_THEOREM_3_HYPOTHESIS = rf"The hypothesis $s \ge -1/(n-1)$ of Theorem 3, {THEOREM_3_LATEX}"


def render_slab_view(problem: SidebarProblem, control_row: DeltaGenerator) -> None:
    """Render the view, with its controls in `control_row`."""
    n = problem.body.dimension
    with control_row:
        help_text = "As a fraction of the range that holds the mass."
        position = controls.render_slider(
            "Position", "position", 0.0, 1.0, default=0.42, step=0.01, width=190, help=help_text
        )
        width = controls.render_slider(
            "Width", "width", _MIN_WIDTH, _MAX_WIDTH, default=0.15, step=0.01, width=150, help=help_text
        )
        angle = controls.render_slider(
            "Angle", "angle", 0, 179, default=30, format="%d°", width=150, disabled=n == 1
        )
    slicer = compute(Slicer, problem.density, problem.body, seed=problem.seed, private=problem.private)
    direction = compute_direction(angle, n)
    marginal = compute(Slicer.compute_marginal, slicer, direction, private=problem.private)
    low, high = marginal.extent

    def build_slab(positions: Array | float) -> Slab:
        low_faces, high_faces = (low + (high - low) * (positions + side * width) for side in (-0.5, 0.5))
        return Slab.from_marginal(marginal, low_faces, high_faces, slicer.diameter)

    slab = build_slab(position)
    label_diameter = numbers.label_exact if slicer.is_diameter_exact else numbers.label_upper_bound
    numbers.render_row(
        label_mass("π(S₃)", slab, slab.mass),
        label_mass_bound("Theorem 1's bound", slab, slab.theorem_1),
        label_mass_bound("Theorem 3's bound", slab, slab.theorem_3),
        numbers.label_exact("Distance *d*", float(slab.high - slab.low), digits=3),
        label_diameter("Diameter *D*", slicer.diameter),
    )
    left, right = st.columns([2, 3], gap="medium")
    with left:
        view = _compute_view(problem, slicer)
        figure = plot_slab_location(view, direction[:2], slab, problem.names)
        render_draggable_chart(
            figure, view, partial(_set_slab_controls, slicer), alt="The slab across the body."
        )
    with right:
        figure = plot_slab_inequalities(build_slab(_PLOTTED_POSITIONS), slab)
        render_chart(figure, "slab", alt="The slab's mass and both bounds, against its position.")
    render_hypotheses(
        check_concavity_hypothesis(problem, 0, _THEOREM_1_HYPOTHESIS),
        check_concavity_hypothesis(problem, compute_concavity_threshold(n), _THEOREM_3_HYPOTHESIS),
    )
    render_notes(_list_notes(slicer, slab))


def _list_notes(slicer: Slicer, slab: Slab) -> list[str]:
    notes = [
        f"π(S₁) is about {slab.masses[0]:.1%}, and π(S₂) {slab.masses[2]:.1%}. Drag across the picture from "
        "one face of the slab to the other."
    ]
    if slicer.target.dimension > 2:
        notes.append("It shows the projections of the body and of some draws.")
    if slicer.diameter == math.inf:
        notes.append("The body is unbounded, so both bounds are 0.")
    notes.append("A bound may be met where its hypothesis fails; the Cone view shows why none is guaranteed.")
    return [*notes, *format_findings(slicer.findings)]


def _compute_view(problem: SidebarProblem, slicer: Slicer) -> PlanarView:
    if problem.body.dimension <= 2:
        return compute(
            build_section_view,
            problem.density,
            problem.body,
            log_drop=_WINDOW_LOG_DROP,
            private=problem.private,
        )
    assert slicer.draws is not None
    draws = slicer.draws[:_MAX_PROJECTED_DRAW_COUNT, :2]
    return compute(build_projection_view, problem.body, draws, private=problem.private)


def _set_slab_controls(slicer: Slicer, ends: Array) -> None:
    """Set the sliders to the slab that is normal to the segment `ends`, with one face at each endpoint."""
    dx, dy = np.append(ends[1] - ends[0], 0)[:2]
    angle = round(math.degrees(math.atan2(dy, dx))) % 180
    direction = compute_direction(angle, slicer.target.dimension)
    low, high = slicer.compute_marginal(direction).extent
    faces = (ends @ direction[:2] - low) / (high - low)
    controls.set_value("position", round(float(faces.mean().clip(0, 1)), 2))
    controls.set_value("width", round(float(np.ptp(faces).clip(_MIN_WIDTH, _MAX_WIDTH)), 2))
    if len(direction) > 1:
        controls.set_value("angle", angle)
