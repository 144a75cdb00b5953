"""The Projection view: a polynomial before and after its projection onto the sos-convex cone."""

import streamlit as st

from explorer.sos.exact.algebra import build_polynomial, get_terms, to_rational
from explorer.sos.exact.search import build_form
from explorer.sos.nearest import nearest_sos_convex
from explorer.sos.spelling import PolynomialFormatter, format_decimal, format_latex_relation
from explorer.ui.certificates.figures.polynomials import plot_section
from explorer.ui.certificates.figures.sections import compute_section
from explorer.ui.certificates.inputs import render_polynomial_input
from explorer.ui.framework import numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute

_EXAMPLES = {
    "A cross": "x^2y^2",
    "Two local minima": "x^4 + y^4 - 2x^2 + xy + y^2",
    "A double well": "x^4 - x^2",
    "An asymmetric well": "x^4 + x^3",
    "Rosenbrock's function": "(1 - x)^2 + 4(y - x^2)^2",
    "A monkey saddle": "x^3 - 3xy^2",
}


def render_projection_view() -> None:
    """Render the polynomial input, both polynomials, and the distance between them."""
    result = compute(nearest_sos_convex, render_polynomial_input("project", _EXAMPLES))
    formatter, after = PolynomialFormatter(result.before.names), result.after.exact
    # Hide terms below the solver's error, unless they are unchanged from the input.
    input_terms = get_terms(result.before.exact)
    significant_terms = {
        m: c
        for m, c in get_terms(after).items()
        if abs(c) > to_rational(result.error) or c == input_terms.get(m)
    }
    truncated = build_polynomial(after.context(), significant_terms)
    panels = (("Before", result.before.exact, result.before.exact), ("After", after, truncated))
    for column, (title, poly, displayed) in zip(st.columns(2, gap="medium"), panels, strict=True):
        with column:
            relation = format_latex_relation(*displayed.coeffs())
            st.markdown(f"**{title}:** $g {relation} {formatter.format_latex(displayed, 5)}$")
            if (section := compute_section(poly, build_form(poly, use_hessian=True))) is None:
                st.caption("The numbers are too large to draw.")
            else:
                figure = plot_section(section, result.before.names, "minimum curvature", height=350)
                render_chart(figure, title.lower(), alt=f"The polynomial {title.lower()} projection.")
    left, right = st.columns([1, 2], gap="medium")
    with left:
        help_text = "The Euclidean distance between the two coefficient vectors: program (4.2)."
        numbers.render_row(
            numbers.label_estimate(
                "Distance", result.distance, result.error, error_name="solver's error", help=help_text
            )
        )
    with right:
        notes = [f"The nearest sos-convex polynomial of degree up to {result.degree}, to six figures:"]
        if result.distance <= result.error:
            notes.insert(
                0, "It is in the cone to within the solver's error. The Convexity view decides exactly."
            )
        if len(result.before.names) > 2:
            notes.insert(0, "The plots fix the other variables at 0.")
        st.caption(" ".join(notes))
        st.code(
            formatter.format_text(truncated, lambda number: format_decimal(number, 6)), None, wrap_lines=True
        )
