"""The slider, the chord search and the displays that several views of the Concavity page use."""

import math

import streamlit as st

from explorer.densities.chord_search import ChordSearchResult, search_chords
from explorer.densities.chords import CHORD_FRACTIONS, Chord
from explorer.geometry.body import Body
from explorer.ui.concavity.figures.chords import plot_chord_profile
from explorer.ui.concavity.figures.spectrum import build_spectrum_html
from explorer.ui.concavity.notation import (
    NAMED_CONCAVITIES,
    build_concavity_ticks,
    format_concavity,
    format_concavity_bound,
)
from explorer.ui.framework import controls
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.numbers import LabeledNumber, label_exact_from_log
from explorer.ui.problem.density_controls import snap_to_option
from explorer.ui.problem.sidebar import SidebarProblem

CHORD_ALT_TEXT = "The density, with the chord across it."

_NEGATIVE_OPTIONS = (-10.0, -5.0, -3.0, -2.0, -1.5, -0.75, -0.5, -0.4, -0.3, -0.2, -0.1, -0.05)
_POSITIVE_OPTIONS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75)
_DISPLAY_PRECISION = 1e-5  # Bounds on s are shown to five decimals.


def list_tested_s_options(problem: SidebarProblem) -> list[float]:
    """Return the slider's values in increasing order. They include the s of the density's family."""
    n = problem.body.dimension
    family_s = min(problem.density.get_concavity(n) or 0.0, 1.0)
    return sorted({*_NEGATIVE_OPTIONS, *_POSITIVE_OPTIONS, *build_concavity_ticks(n), family_s})


def render_tested_s_slider(problem: SidebarProblem, default: float) -> float:
    """Render the slider for the s to test, from quasi-concave to concave, and return its value."""
    options = list_tested_s_options(problem)

    def format_option(s: float) -> str:
        suffix = f" ({NAMED_CONCAVITIES[s]})" if s in NAMED_CONCAVITIES else ""
        return format_concavity(snap_to_option(s, options), problem.body.dimension) + suffix

    help_text = "Definition 1 requires $f((1-λ)x + λy) \\ge ((1-λ)f(x)^s + λf(y)^s)^{1/s}$ on every chord."
    selected = controls.render_select_slider(
        "Test *s*", "test", options, default=default, format_func=format_option, width=250, help=help_text
    )
    return snap_to_option(selected, options)


def run_chord_search(problem: SidebarProblem, body: Body) -> ChordSearchResult:
    """Return the cached chord search for the density of `problem` on `body`."""
    return compute(search_chords, problem.density, body, seed=problem.seed, private=problem.private)


def render_spectrum(problem: SidebarProblem, tested_s: float, largest_s: float) -> None:
    """Render the theorems' ranges of s, with markers at `tested_s` and at the density's `largest_s`."""
    st.html(build_spectrum_html(problem.body.dimension, tested_s, largest_s))


def render_chord_profile(chord: Chord, s: float, index: int, log_scale: bool) -> None:
    """Render the chart of f and the power means along `chord`, with markers at `CHORD_FRACTIONS[index]`."""
    figure = plot_chord_profile(chord, s, index, log_scale)
    render_chart(figure, "chord", alt="The density along the chord, against the power means.")


def label_inequality_sides(chord: Chord, s: float, index: int) -> list[LabeledNumber]:
    """Return both sides of Definition 1 at λ = `CHORD_FRACTIONS[index]`."""
    return [
        label_exact_from_log(f"*f* at λ = {CHORD_FRACTIONS[index]:g}", chord.log_density[index]),
        label_exact_from_log("Mean required", chord.compute_log_mean(s)[index]),
    ]


def label_concavity_bound(label: str, s: float, dimension: int) -> LabeledNumber:
    """Return the upper bound `s` for display. It is capped at 1, as Definition 1 is."""
    if s == -math.inf:
        return LabeledNumber(label, "None", "f is not even quasi-concave")
    if s > 1 + _DISPLAY_PRECISION:
        return LabeledNumber(label, "1", "every s up to concave passed")
    return LabeledNumber(label, f"≤ {format_concavity_bound(s, dimension)}", "upper bound, to five decimals")
