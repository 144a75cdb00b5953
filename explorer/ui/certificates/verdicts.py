"""The Convexity and Sum of squares views: a verdict on the entered polynomial, with its evidence."""

from collections.abc import Mapping

import streamlit as st

from explorer.sos import examples
from explorer.sos.certification import UNDECIDED, PolynomialCertificate, certify, certify_sos
from explorer.sos.spelling import PolynomialFormatter, certificate_as_json
from explorer.ui.certificates.evidence import render_evidence
from explorer.ui.certificates.example_titles import EXAMPLE_TITLES
from explorer.ui.certificates.inputs import render_polynomial_input
from explorer.ui.framework.jobs import compute

_VERDICT_MESSAGES = {
    "sos-convex": (st.success, "**Sos-convex.** The curvature {h} is a sum of squares, so $g$ is convex."),
    "convex": (
        st.info,
        "**Convex, but not sos-convex.** The curvature {h} is not a sum of squares, but a positive"
        " polynomial times $h$ is.",
    ),
    "not convex": (st.warning, "**Not convex.** The curvature {h} is negative at the point below."),
    "sos": (st.success, "**A sum of squares,** so $g$ is nonnegative."),
    "nonnegative": (
        st.info,
        "**Nonnegative, but not a sum of squares.** A positive polynomial times $g$ is one.",
    ),
    "negative somewhere": (st.warning, "**Not a sum of squares:** $g$ is negative at the point below."),
}


def render_convexity_view() -> None:
    """Render the polynomial input and the result of `certify`."""
    text = _render_input("polynomial", examples.CONVEXITY_EXAMPLES)
    _render_certificate(compute(certify, text), use_hessian=True)


def render_sos_view() -> None:
    """Render the polynomial input and the result of `certify_sos`."""
    text = _render_input("squares", examples.SOS_EXAMPLES)
    _render_certificate(compute(certify_sos, text), use_hessian=False)


def _render_input(name: str, choices: Mapping[str, examples.PolynomialExample]) -> str:
    texts = {EXAMPLE_TITLES[key]: example.text for key, example in choices.items()}
    return render_polynomial_input(name, texts)


def _render_certificate(certificate: PolynomialCertificate, use_hessian: bool) -> None:
    letter = PolynomialFormatter(certificate.polynomial.names).direction_letter
    form = rf"$h = {letter}^\top \nabla^2 g\, {letter}$" if use_hessian else "$g$"
    if certificate.verdict != UNDECIDED:
        render_alert, statement = _VERDICT_MESSAGES[certificate.verdict]
        render_alert(f"{statement.format(h=form)} Checked exactly.", icon=":material/verified:")
    else:
        explanation = (
            f"{form} is proved not to be a sum of squares, but no multiplier and no negative value was found."
            if certificate.evidence.witness
            else f"No exact squares were found for {form}, and no negative value either."
        )
        st.info(f"**Undecided.** {explanation}", icon=":material/help:")
    render_evidence(certificate, use_hessian)
    st.sidebar.download_button(
        "Certificate as JSON",
        lambda: certificate_as_json(certificate),
        "certificate.json",
        "application/json",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
        help="All the evidence in exact fractions, for checking by another program.",
    )
