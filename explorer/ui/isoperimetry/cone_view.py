"""The Cone view: the shape and the marginal of Theorem 4's cone, and its isoperimetric ratio against n."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.mixing.isoperimetry.cone import ConeCounterexample, build_counterexamples
from explorer.ui.concavity.notation import format_concavity
from explorer.ui.framework import numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.isoperimetry.components import CONE_NOTE, render_cone_controls
from explorer.ui.isoperimetry.figures.cone import plot_cone_marginal, plot_cone_ratios, plot_cone_section
from explorer.ui.problem.sidebar import SidebarProblem

_DIMENSION_OPTIONS = (*range(3, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200)
_MIN_PLOTTED_EPSILON_N = 30  # Empirical: the ratio's chart reaches this ε · n, where the decay is clear.
_PLOTTED_DIMENSION_COUNT = 30
_CONSTRUCTION = r"""
The body is $0 \le x_1 \le x_\text{end}$ with $|(x_2, \dots, x_n)| \le 1 - x_1$, and the density is
$f = (1 - (1+δ)x_1)^{-(n-1-ε)}$, which is $-1/(n-1-ε)$-concave. The wide end has its mass from its volume, and
the narrow end from its density. Between them, at $t = 1 - \frac{δ}{1+δ} \frac{n-1}{ε}$, the marginal density
of $x_1$ has its minimum.

**The correction.** The paper lets the cone run up to the pole $x_1 = 1/(1+δ)$, where the mass is infinite.
Here it ends just before, where the mass beyond the neck equals the mass before it. The ratio then falls like
$δ^ε$, so $δ = (1+ε)^{-n}$ gives Theorem 4's rate, $C\,n(1+ε)^{-εn}$. The paper gives no value for $C$; the
chart uses the smallest that covers every $n$ plotted.

**At the threshold** the exponent is $n - 1$, on the same cone with the same cut. The marginal then only rises
towards the narrow end, so there is no neck, and Theorem 3 keeps the ratio above $1/D = 1/2$.
"""


def render_cone_view(problem: SidebarProblem, control_row: DeltaGenerator) -> None:
    """Render the view, with its controls in `control_row`. It does not depend on `problem`."""
    with control_row:
        cone = render_cone_controls("cone_n", _DIMENSION_OPTIONS, 10)
    concavity = format_concavity(cone.beyond.s, cone.n)
    numbers.render_row(
        numbers.label_exact("Ratio π(∂S) / smaller side", cone.ratio),
        numbers.label_exact("Same cone at the threshold", cone.at_threshold.ratio),
        numbers.label_exact("Concavity *s*", concavity, help=f"The threshold is −1/{cone.n - 1}."),
        numbers.label_exact_from_log("Neck to the pole", cone.log_neck),
        numbers.label_exact_from_log("Far end to the pole", cone.log_gap),
    )
    cones = compute(build_counterexamples, cone.epsilon, _choose_plotted_dimensions(cone))
    constant = max(plotted.ratio / plotted.rate for plotted in cones)
    left, middle, right = st.columns([7, 8, 8])
    with left:
        render_chart(plot_cone_section(cone), "cone-shape", alt="A section of the cone, cut at its neck.")
    with middle:
        render_chart(
            plot_cone_marginal(cone), "cone-mass", alt="Two modes, with almost no mass between them."
        )
    with right:
        figure = plot_cone_ratios(cones, cone, constant)
        render_chart(figure, "cone-ratio", alt="The ratio falls exponentially in n.")
    st.markdown(
        "Just below the threshold, half of the mass lies at each end and almost none between. "
        f"With $δ = (1+ε)^{{-n}}$, the ratio falls exponentially, "
        f"under $C\\,n(1+ε)^{{-εn}}$ with $C$ = {constant:.3g}."
    )
    st.caption(CONE_NOTE)
    with st.expander("The construction, and its correction"):
        st.markdown(_CONSTRUCTION)


def _choose_plotted_dimensions(cone: ConeCounterexample) -> tuple[int, ...]:
    max_dimension = max(2 * cone.n, round(_MIN_PLOTTED_EPSILON_N / cone.epsilon))
    grid = range(3, max_dimension, max_dimension // _PLOTTED_DIMENSION_COUNT)
    return tuple(sorted({*grid, *_DIMENSION_OPTIONS[:4], cone.n, max_dimension}))
