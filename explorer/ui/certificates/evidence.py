"""Render a certificate's evidence: a sum of squares, a counterexample, or a multiplier and a witness."""

from collections.abc import Sequence

import streamlit as st
from flint import fmpq, fmpq_mat

from explorer.sos.certification import PolynomialCertificate
from explorer.sos.exact.algebra import Exponents, Poly
from explorer.sos.exact.coordinates import RationalAffineMap
from explorer.sos.exact.precision import to_number_array
from explorer.sos.exact.proofs import DualWitness, FormCounterexample, SumOfSquares
from explorer.sos.spelling import (
    PolynomialFormatter,
    format_latex_number,
    format_latex_relation,
    squares_as_text,
)
from explorer.ui.certificates.figures.matrices import plot_matrix
from explorer.ui.certificates.figures.polynomials import plot_line_profile, plot_section
from explorer.ui.certificates.figures.sections import compute_line_profile, compute_section
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.text import escape_markdown

_MAX_DISPLAYED_SQUARES = 6
"""The number of typeset lines that fit beside the Gram matrix."""
_MAX_PRINTED_ROWS, _MAX_PRINTED_CHARACTERS = 30, 100_000
"""Larger proofs are slow to format and display, so they are offered only as a download."""


def render_evidence(certificate: PolynomialCertificate, use_hessian: bool) -> None:
    """Render the evidence in the layout for its kind. `use_hessian` is true for the result of `certify`."""
    renderer, evidence = _EvidenceRenderer(certificate, use_hessian), certificate.evidence
    if evidence.counterexample:
        left, right = st.columns(2, gap="medium")
        with left:
            renderer.render_section(evidence.counterexample)
        with right:
            renderer.render_counterexample(evidence.counterexample)
    elif evidence.witness and evidence.coordinates:
        left, right = st.columns(2, gap="medium")
        with left:
            if evidence.squares and evidence.multiplier:
                renderer.render_multiplier(evidence.squares, evidence.multiplier)
            else:
                renderer.render_section()
        with right:
            renderer.render_witness(evidence.witness, evidence.coordinates)
        if evidence.squares:
            renderer.render_squares(evidence.squares, evidence.multiplier)
    elif evidence.squares and evidence.squares.rank:
        left, middle, right = st.columns([5, 5, 6])
        with left:
            renderer.render_section(height=390)
        with middle:
            st.markdown(rf"**Gram matrix.** ${renderer.symbol} = m^\top Q\, m$, with $Q \succeq 0$.")
            renderer.render_matrix(evidence.squares.gram, evidence.squares.monomials, "gram", 348)
        with right:
            renderer.render_squares(evidence.squares, None)
    else:
        if evidence.squares:
            st.markdown(f"Here ${renderer.symbol} = 0$, the sum of no squares.")
        renderer.render_section()


class _EvidenceRenderer:
    """Renders the components of one certificate."""

    def __init__(self, certificate: PolynomialCertificate, use_hessian: bool) -> None:
        self.certificate, self.use_hessian = certificate, use_hessian
        self.names = certificate.polynomial.names
        self.formatter = PolynomialFormatter(self.names)
        self.symbol = "h" if use_hessian else "g"

    def render_section(self, counterexample: FormCounterexample | None = None, height: int = 400) -> None:
        """Render the polynomial on a line or plane, through `counterexample` if there is one."""
        section = compute_section(self.certificate.polynomial.exact, self.certificate.form, counterexample)
        if section is None:
            st.caption("The numbers are too large to draw.")
            return
        direction = (
            to_number_array(counterexample.direction, high_precision=False)
            if counterexample and self.use_hessian
            else None
        )
        quantity = "minimum curvature" if self.use_hessian else "g"
        figure = plot_section(
            section,
            self.names,
            quantity,
            mark_point=counterexample is not None,
            direction=direction,
            height=height,
        )
        render_chart(figure, "shape", alt=f"The polynomial, shaded by the sign of {quantity}.")
        fixed_values = [
            f"{escape_markdown(name)} = {section.point[i]:.4g}"
            for i, name in enumerate(self.names)
            if i not in section.variable_indices
        ]
        if fixed_values:
            st.caption(f"The slice at {', '.join(fixed_values)}.")

    def render_counterexample(self, counterexample: FormCounterexample) -> None:
        """Render the point and direction, and the form along the line through them."""
        letter, form = self.formatter.direction_letter, self.certificate.form
        variables = ", ".join(
            self.formatter.format_latex(x, 1) for x in form.context().gens()[: len(self.names)]
        )
        lines = [rf"({variables}) &{_format_vector_equality(counterexample.point)}"]
        if self.use_hessian:
            lines.append(rf"{letter} &{_format_vector_equality(counterexample.direction)}")
        lines.append(rf"{self.symbol} &{_format_equality(counterexample.evaluate(form))} < 0")
        _render_aligned(lines)
        if (curve := compute_line_profile(form, counterexample)) is not None:
            x_title = f"steps from the point along {letter if self.use_hessian else self.names[0]}"
            figure = plot_line_profile(*curve, x_title, "curvature" if self.use_hessian else "g")
            render_chart(figure, "dip", alt="The negative values around the point, magnified.")
        with st.expander("Exact values"):
            exact = [f"{name} = {x}" for name, x in zip(self.names, counterexample.point, strict=True)]
            exact += [f"{letter} = ({', '.join(map(str, counterexample.direction))})"] * self.use_hessian
            st.code(
                "\n".join([*exact, f"{self.symbol} = {counterexample.evaluate(form)}"]), None, wrap_lines=True
            )

    def render_multiplier(self, proof: SumOfSquares, multiplier: Poly) -> None:
        """Render the multiplier and Gram matrix that prove the form nonnegative."""
        multiplier_latex = self.formatter.format_latex(multiplier, 6)
        st.markdown(
            rf"**Multiplier.** $({multiplier_latex})\, {self.symbol} = m^\top Q\, m$ with"
            rf" this $Q \succeq 0$. The multiplier is positive almost everywhere, so ${self.symbol} \ge 0$."
        )
        self.render_matrix(proof.gram, proof.monomials, "gram", 320)

    def render_witness(self, witness: DualWitness, coordinates: RationalAffineMap) -> None:
        """Render the dual witness that proves the form not to be a sum of squares."""
        value = _format_equality(witness.evaluate(coordinates.substitute(self.certificate.form)))
        st.markdown(
            rf"**Dual witness.** A linear map $L$ has this $L(m m^\top) \succeq 0$, so $L \ge 0$ on every"
            rf" square that ${self.symbol}$ could use. Yet $L({self.symbol}) {value} < 0$."
        )
        if witness.monomials:
            self.render_matrix(witness.matrix, witness.monomials, "witness", 320)
        if not coordinates.is_identity:
            generators = self.certificate.form.context().gens()[: len(self.names)]
            format_latex = self.formatter.format_latex
            substitutions = (
                rf"{format_latex(x, 1)} \to {format_latex(coordinates.substitute(x), 7)}" for x in generators
            )
            st.caption(f"In the coordinates ${'$, $'.join(substitutions)}$, a change that alters no verdict.")

    def render_matrix(self, matrix: fmpq_mat, monomials: Sequence[Exponents], name: str, height: int) -> None:
        """Render a heatmap of `matrix`, with a CSV download of its exact entries."""
        figure = plot_matrix(matrix, list(map(self.formatter.format_label, monomials)), height)
        rows: list[list] = [list(map(self.formatter.format_monomial, monomials)), *matrix.tolist()]
        render_chart(
            figure,
            name,
            alt="A positive semidefinite matrix, with a row for each monomial.",
            data=lambda: "\n".join(",".join(map(str, row)) for row in rows),
        )

    def render_squares(self, proof: SumOfSquares, multiplier: Poly | None) -> None:
        """Typeset the first squares, and offer all of them as exact text."""
        st.markdown(f"**The {'square' if proof.rank == 1 else f'{proof.rank} squares'}.**")
        squares, lines = proof.list_squares(_MAX_DISPLAYED_SQUARES), []
        relation = format_latex_relation(
            *(number for weight, poly in squares for number in (weight, *poly.coeffs()))
        )
        max_terms = (4 if relation == "=" else 2) + (3 if multiplier else 0)
        for weight, poly in squares:
            number = "" if weight == 1 else format_latex_number(weight)
            lines.append(rf"+{{}} & {number} \left({self.formatter.format_latex(poly, max_terms)}\right)^2")
        left_side = (
            rf"({self.formatter.format_latex(multiplier, 4)})\, {self.symbol}" if multiplier else self.symbol
        )
        lines[0] = f"{left_side} {relation}{lines[0][1:]}"
        _render_aligned(lines + [r"+{} & \cdots"] * (proof.rank > _MAX_DISPLAYED_SQUARES))
        with st.expander("Every square, exactly", expanded=proof.rank <= 3):
            is_small = len(proof.monomials) <= _MAX_PRINTED_ROWS
            if is_small and len(text := squares_as_text(self.certificate)) < _MAX_PRINTED_CHARACTERS:
                st.code(text, None, wrap_lines=True, height=240 if len(text) > 600 else "content")
            st.download_button(
                "Squares as text", lambda: squares_as_text(self.certificate), "squares.txt", on_click="ignore"
            )


def _format_equality(number: fmpq) -> str:
    return f"{format_latex_relation(number)} {format_latex_number(number)}"


def _format_vector_equality(entries: Sequence[fmpq]) -> str:
    return rf"{format_latex_relation(*entries)} \left({', '.join(map(format_latex_number, entries))}\right)"


def _render_aligned(lines: list[str]) -> None:
    st.latex(r"\begin{aligned}" + r"\\[2pt]".join(lines) + r"\end{aligned}")
