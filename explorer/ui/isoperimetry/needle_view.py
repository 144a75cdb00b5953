"""The Needle view: whether f · lⁿ⁻¹ is unimodal on a chord (Proposition 1), and both sides of Lemma 4."""

from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.densities.chords import trim_to_support
from explorer.densities.families import SConcave
from explorer.densities.spectrum import compute_concavity_threshold
from explorer.mixing.isoperimetry.needles import LOG_WEIGHT_TOLERANCE, Needle, needle
from explorer.ui.concavity.hypothesis import check_concavity_hypothesis
from explorer.ui.concavity.notation import format_concavity
from explorer.ui.concavity.segment_input import (
    compute_central_section,
    format_section_note,
    render_draggable_chart,
    render_endpoint_controls,
    set_endpoint_controls,
)
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.hypotheses import render_hypotheses
from explorer.ui.framework.numbers import LabeledNumber
from explorer.ui.framework.page import catch_page_errors
from explorer.ui.isoperimetry.components import label_mass, label_mass_bound
from explorer.ui.isoperimetry.figures.needles import (
    plot_needle_comparison,
    plot_needle_location,
    plot_needle_weight,
)
from explorer.ui.problem.sidebar import SidebarProblem

_DEFAULT_ENDS = np.array([[0.0, 0.0], [0.95, 0.95]])
_THRESHOLD_MULTIPLES = (0.6, 0.8, 1, 1.3, 2)  # The values of s that are compared, over −1/(n − 1).
_HYPOTHESIS = "The hypothesis $s \\ge -1/(n-1)$, under which every needle is unimodal (Proposition 1)"
_CAPTION = (
    "If Theorem 3 failed, the localisation lemma would give a needle on which Lemma 4 fails. Lemma 4 "
    "holds for every unimodal $h$, so Theorem 3 holds if every needle is unimodal (Theorem 7). "
    "Drag across the picture to draw another."
)


def render_needle_view(problem: SidebarProblem, control_row: DeltaGenerator) -> None:
    """Render the view, with its controls in `control_row`."""
    n = problem.body.dimension
    with control_row:
        alpha = controls.render_slider("Cut α", "alpha", 0.0, 1.0, default=0.35, step=0.01, width=110)
        beta = controls.render_slider("Cut β", "beta", 0.0, 1.0, default=0.6, step=0.01, width=110)
        alpha, beta = sorted((alpha, beta))
        taper = _render_taper_controls()
        relative_ends = render_endpoint_controls(n, _DEFAULT_ENDS, "ab")
    view, metric_container = compute_central_section(problem), st.container()
    left, right = st.columns([2, 3], gap="medium")
    user_needle = None
    with right, catch_page_errors():
        ends = trim_to_support(problem.target, view.embed_relative(relative_ends))
        user_needle = needle(problem.density, *ends, taper=taper)
        partition = user_needle.lemma_4(alpha, beta)
        with metric_container:
            numbers.render_row(
                _label_shape(user_needle),
                label_mass("Fraction of *h* from α to β", partition, partition.mass),
                label_mass_bound("Lemma 4's (β − α) · smaller side", partition, partition.theorem_3),
            )
        figure = plot_needle_weight(user_needle, alpha, beta)
        render_chart(figure, "needle", alt="The needle's weight, and its two factors.")
    with left:
        figure = plot_needle_location(view, user_needle, problem.names)
        on_drag = partial(set_endpoint_controls, view)
        render_draggable_chart(figure, view, on_drag, alt="The needle across the density.")
    render_hypotheses(check_concavity_hypothesis(problem, compute_concavity_threshold(n), _HYPOTHESIS))
    st.caption(_CAPTION + format_section_note(problem))
    if user_needle is not None and n > 1:
        _render_comparison(user_needle, n)


def _render_taper_controls() -> float | None:
    """Render the controls for l, and return the `taper` argument of `needle`."""
    help_text = "The $l$ that makes $h$ equal at both ends. It is the likeliest to give an antimode."
    if controls.render_toggle("Worst-case *l*", "hardest", default=True, help=help_text):
        return None
    help_text = "$l$ runs from 1 − taper at $a$ to 1 + taper at $b$."
    return controls.render_slider(
        "Taper", "taper", -1.0, 1.0, default=0.5, step=0.02, width=120, help=help_text
    )


def _label_shape(user_needle: Needle) -> LabeledNumber:
    label = "Shape of *h*"
    if not user_needle.unimodal:
        percentage = numbers.format_number(100 * user_needle.valley.depth, 2, round_direction=-1)
        return LabeledNumber(label, "Not unimodal", f"an antimode at least {percentage}% deep")
    shape = "Flat" if np.ptp(user_needle.log_weight) < LOG_WEIGHT_TOLERANCE else "Unimodal"
    return LabeledNumber(label, shape, f"at {len(user_needle.log_weight):,} points")


def _render_comparison(user_needle: Needle, n: int) -> None:
    """Render needles of the s family around the threshold, with the length of `user_needle`."""
    st.subheader("Across the threshold", anchor=False)
    length = np.linalg.norm(user_needle.ends[1] - user_needle.ends[0])
    needles = {}
    for multiple in _THRESHOLD_MULTIPLES:
        s = multiple * compute_concavity_threshold(n)
        name = f"s = {format_concavity(s, n)}" + (", the threshold" if multiple == 1 else "")
        needles[name] = needle(SConcave(s), np.zeros(n), length * np.eye(n)[0])
    alt = "Needles for several s: with a mode, then constant, then with an antimode."
    render_chart(plot_needle_comparison(needles), "needles", alt=alt)
    st.caption(
        "The $s$ family on a chord of this length that starts at its mode, with the worst-case $l$. The "
        "maximum of $h$ falls with $s$; $h$ is constant at $-1/(n-1)$, and has an antimode below that."
    )
