"""The Spectrum view: what each range of s guarantees, and the inequalities for a κ-concave measure."""

import math

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.densities.spectrum import borell_kappa, compute_concavity_threshold
from explorer.mixing.findings import format_findings
from explorer.mixing.isoperimetry.half_spaces import half_spaces
from explorer.ui.concavity.components import render_spectrum, render_tested_s_slider, run_chord_search
from explorer.ui.concavity.figures.half_spaces import plot_bobkov_inequality, plot_borell_inequality
from explorer.ui.concavity.hypothesis import check_concavity_hypothesis
from explorer.ui.concavity.notation import THEOREM_1_LATEX, THEOREM_3_LATEX, format_concavity
from explorer.ui.framework import numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.hypotheses import render_hypotheses, render_notes
from explorer.ui.framework.jobs import compute
from explorer.ui.problem.sidebar import SidebarProblem

_HALF_SPACE_NOTE = (
    "The sets are half-spaces normal to the first axis, with masses estimated from draws; bands are two "
    "standard errors. On the left (Definition 2), A and B hold 5% and 95% of the mass. On the right, $m$ is "
    "the median of $|x|$, and the paper gives no value for $c(κ)$, so only the shapes can be compared. "
    "$d$ is the distance between $S_1$ and $S_2$, and $D$ the diameter."
)


def render_spectrum_view(problem: SidebarProblem, control_row: DeltaGenerator) -> None:
    """Render the view, with its controls in `control_row`."""
    n = problem.body.dimension
    with control_row:
        s = render_tested_s_slider(problem, 0.0)
        kappa = borell_kappa(s, n)
        help_text = "An $s$-concave density has a κ-concave measure, if $s \\ge -1/n$ (Lemma 1)."
        numbers.render_row(
            numbers.label_exact("Borell's κ = s/(1 + ns)", "None" if kappa is None else kappa, help=help_text)
        )
    render_spectrum(problem, s, run_chord_search(problem, problem.body).largest_s)
    has_finite_kappa = kappa is not None and kappa > -math.inf
    st.markdown(_format_theorem_table(s, n, has_finite_kappa))
    statement = f"The hypothesis that this density is {format_concavity(s, n)}-concave"
    render_hypotheses(check_concavity_hypothesis(problem, s, statement))
    if kappa is None or not has_finite_kappa:
        st.caption("Test an $s$ above $-1/n$ to see both sides of Borell's and Bobkov's inequalities.")
        return
    estimates = compute(half_spaces, problem.target, seed=problem.seed, private=problem.private)
    left, right = st.columns(2, gap="medium")
    with left:
        render_chart(plot_borell_inequality(estimates, kappa), "borell", alt="Both sides of Definition 2.")
    with right:
        render_chart(plot_bobkov_inequality(estimates, kappa), "bobkov", alt="Both sides of Theorem 2.")
    render_notes([_HALF_SPACE_NOTE, *format_findings(estimates.findings)])


def _format_theorem_table(s: float, n: int, has_finite_kappa: bool) -> str:
    """Return a Markdown table of each theorem's range and guarantee, and whether it applies to `s`."""
    threshold = compute_concavity_threshold(n)
    rows = [
        ("Theorem 1", "s \\ge 0", THEOREM_1_LATEX, s >= 0),
        ("Theorem 2", "s > -1/n", r"$π(∂A) \ge (c(κ)/m) \min\{π(A), 1 - π(A)\}^{1-κ}$", has_finite_kappa),
        ("Theorem 3", "s \\ge -1/(n-1)", THEOREM_3_LATEX, s >= threshold),
        ("Theorem 4", "s < -1/(n-1)", "Some densities have an exponentially narrow neck", s < threshold),
    ]
    header = f"| | Range | Guarantee | For $s$ = {format_concavity(s, n)} |\n|---|---|---|---|\n"
    verdicts = {True: "**Applies**", False: ":gray[Does not apply]"}
    return header + "\n".join(
        f"| {name} | ${condition}$ | {claim} | {verdicts[is_applicable]} |"
        for name, condition, claim, is_applicable in rows
    )
