"""The Conjecture 5.1 view: minimax approximation by sos-convex polynomials."""

import streamlit as st

from explorer.densities.formula import Formula
from explorer.sos.approximation import approximate_convex
from explorer.ui.certificates.figures.approximation import plot_approximation, plot_approximation_errors
from explorer.ui.certificates.inputs import render_formula_input
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.notation import render_formula

_EXAMPLES = {
    "A kink": "abs(x)",
    "A tent's log-density": "max(-2x - 1, x/4, 3x - 1.5)",
    "Smooth": "exp(3x)",
    "Steep ends": "-sqrt(1 - x^2)",
    "A cone": "sqrt(x^2 + y^2)",
    "Three planes": "max(x, y, -x - y)",
    "A soft maximum": "log(exp(3x) + exp(3y) + 1)",
}


def render_conjecture_view() -> None:
    """Render the function input, its approximants at the selected degree, and their errors."""
    text = render_formula_input(
        "Convex function $f$, on the interval or square from −1 to 1",
        "function",
        _EXAMPLES,
        help="A formula in x, or in x and y. It may use abs, sqrt, exp, log, cosh and max.",
    )
    render_formula(Formula(text))
    result = compute(approximate_convex, text)
    left, right = st.columns(2, gap="medium")
    with left:
        degree = controls.render_slider(
            "Degree", "degree", 2, result.sos_convex[-1].degree, default=6, step=2
        )
        degree_index = degree // 2 - 1
        render_chart(
            plot_approximation(result, degree_index),
            "approximation",
            alt="The function and its approximations.",
        )
    with right:
        help_text = f"The maximum error on a grid of {result.values.size:,} points."
        best = {
            "Best sos-convex": result.sos_convex[degree_index],
            "Best unconstrained": result.unconstrained[degree_index],
        }
        numbers.render_row(
            *(
                numbers.label_estimate(
                    label,
                    approximant.error,
                    approximant.uncertainty,
                    error_name="solver's error",
                    help=help_text,
                )
                for label, approximant in best.items()
            )
        )
        render_chart(
            plot_approximation_errors(result, degree_index),
            "errors",
            alt="The maximum error against the degree.",
        )
    st.caption(
        "The conjecture is that the blue errors fall to zero for every convex function. Each blue polynomial"
        " is proved convex everywhere, not only where it is drawn."
    )
