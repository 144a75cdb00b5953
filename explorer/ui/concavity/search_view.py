"""The Search view: the largest s that a search does not refute, and a chord that refutes a larger one."""

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.densities.chord_search import breaking_chord
from explorer.densities.chords import CHORD_FRACTIONS
from explorer.geometry.bodies import Box
from explorer.plotting.planar_view import build_section_view
from explorer.ui.concavity.components import (
    CHORD_ALT_TEXT,
    label_concavity_bound,
    label_inequality_sides,
    list_tested_s_options,
    render_chord_profile,
    render_spectrum,
    render_tested_s_slider,
    run_chord_search,
)
from explorer.ui.concavity.figures.chords import plot_chord_location
from explorer.ui.concavity.notation import format_concavity
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.numbers import LabeledNumber
from explorer.ui.problem.sidebar import SidebarProblem

_MIDPOINT_INDEX = len(CHORD_FRACTIONS) // 2


def render_search_view(problem: SidebarProblem, control_row: DeltaGenerator) -> None:
    """Render the view, with its controls in `control_row`."""
    n = problem.body.dimension
    with control_row:
        s = render_tested_s_slider(problem, 0.5)
        help_text = "Ignore the body. A body excludes the tails, which can only raise the largest $s$."
        ignores_body = controls.render_toggle("All of space", "everywhere", help=help_text)
        log_scale = controls.render_toggle("Log scale", "log")
    body = Box(np.full(n, -np.inf), np.inf) if ignores_body else problem.body
    search = run_chord_search(problem, body)
    chord, largest_s = search.tightest_chord, search.largest_s
    # If the tested s is not refuted, show a chord for the smallest option that is.
    candidates = (option for option in [s, *list_tested_s_options(problem)] if option >= s)
    refuted_s = next((option for option in candidates if chord.breaks(option).any()), None)
    if refuted_s is not None:
        violating_chord = compute(
            breaking_chord,
            problem.density,
            body,
            refuted_s,
            search,
            seed=problem.seed,
            private=problem.private,
        )
        chord = violating_chord or chord
        largest_s = min(largest_s, chord.largest_s)

    metrics = [label_concavity_bound("Largest *s* not refuted", largest_s, n)]
    if (family_s := problem.density.get_concavity(n)) is not None:
        metrics.append(
            LabeledNumber("The family's *s*", format_concavity(family_s, n), "proved, on all of space")
        )
    verdict = "Refuted" if refuted_s == s else "Not refuted"
    metrics.append(
        LabeledNumber(f"*s* = {format_concavity(s, n)}", verdict, f"{search.chord_count:,} chords tested")
    )
    plotted_s = 1.0 if refuted_s is None else refuted_s
    numbers.render_row(*metrics, *label_inequality_sides(chord, plotted_s, _MIDPOINT_INDEX))

    left, right = st.columns([2, 3], gap="medium")
    with left:
        view = compute(build_section_view, problem.density, body, chord.ends, private=problem.private)
        names = problem.names if n <= 2 else ("Along the chord", "Across it")
        figure = plot_chord_location(view, chord, _MIDPOINT_INDEX, names)
        render_chart(figure, "breaking-chord", alt=CHORD_ALT_TEXT)
    with right:
        render_chord_profile(chord, plotted_s, _MIDPOINT_INDEX, log_scale)
    if refuted_s is None:
        summary = "No chord refuted even concavity."
    else:
        summary = f"This chord refutes $s$ = {format_concavity(refuted_s, n)}."
    st.markdown(
        f"{summary} **A search can refute, but not prove:** a chord that it missed may refute a smaller $s$."
    )
    render_spectrum(problem, s, largest_s)
