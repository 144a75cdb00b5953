"""The Chord view: Definition 1 on a chord that the user draws."""

from functools import partial
from typing import NamedTuple

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer._util.arrays import Array
from explorer.densities.chords import CHORD_FRACTIONS, Chord, chord, trim_to_support
from explorer.densities.density import Density
from explorer.ui.concavity.components import (
    CHORD_ALT_TEXT,
    label_concavity_bound,
    label_inequality_sides,
    render_chord_profile,
    render_spectrum,
    render_tested_s_slider,
    run_chord_search,
)
from explorer.ui.concavity.figures.chords import plot_chord_location
from explorer.ui.concavity.segment_input import (
    compute_central_section,
    format_section_note,
    render_draggable_chart,
    render_endpoint_controls,
    set_endpoint_controls,
)
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.numbers import LabeledNumber
from explorer.ui.framework.page import catch_page_errors
from explorer.ui.problem.sidebar import SidebarProblem

_DEFAULT_ENDS = np.array([[0.05, -0.05], [0.95, 0.85]])


class _EvaluatedChord(NamedTuple):
    chord: Chord
    metrics: list[LabeledNumber]


def render_chord_view(problem: SidebarProblem, control_row: DeltaGenerator) -> None:
    """Render the view, with its controls in `control_row`."""
    with control_row:
        s = render_tested_s_slider(problem, 0.5)
        weight = controls.render_slider("Point λ", "weight", 0.0, 1.0, default=0.5, step=0.05, width=140)
        log_scale = controls.render_toggle("Log scale", "log")
        relative_ends = render_endpoint_controls(problem.body.dimension, _DEFAULT_ENDS, "xy")
    view = compute_central_section(problem)
    metric_container, index = st.container(), round(weight * (len(CHORD_FRACTIONS) - 1))
    left, right = st.columns([2, 3], gap="medium")
    user_chord = None
    with right, catch_page_errors():
        ends = trim_to_support(problem.target, view.embed_relative(relative_ends))
        user_chord, metrics = compute(
            _evaluate_chord, problem.density, ends, s, index, private=problem.private
        )
        with metric_container:
            numbers.render_row(*metrics)
        render_chord_profile(user_chord, s, index, log_scale)
    with left:
        figure = plot_chord_location(view, user_chord, index, problem.names)
        render_draggable_chart(figure, view, partial(set_endpoint_controls, view), alt=CHORD_ALT_TEXT)
    # The search comes last, so that the browser draws the charts meanwhile.
    largest_s = run_chord_search(problem, problem.body).largest_s
    render_spectrum(problem, s, min(largest_s, user_chord.largest_s) if user_chord else largest_s)
    st.caption(f"A chord is clipped to the body and to the density's support.{format_section_note(problem)}")


def _evaluate_chord(density: Density, ends: Array, s: float, index: int) -> _EvaluatedChord:
    """Return the chord and its metrics. This is fast, but runs as a job since it may compile kernels."""
    result = chord(density, *ends)
    is_violated = result.breaks(s)
    location = (
        "at this λ" if is_violated[index] else "at another λ" if is_violated.any() else "along this chord"
    )
    metrics = [
        *label_inequality_sides(result, s, index),
        LabeledNumber("Definition 1", "Fails" if is_violated.any() else "Holds", location),
        label_concavity_bound("Largest *s* on this chord", result.largest_s, ends.shape[1]),
    ]
    return _EvaluatedChord(result, metrics)
