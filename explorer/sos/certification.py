"""Decide whether a polynomial is convex, sos-convex or a sum of squares, with an exact proof."""

from dataclasses import dataclass, field
from typing import NamedTuple

from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.sos.exact.algebra import Poly, get_support, get_terms
from explorer.sos.exact.search import CertificateEvidence, build_form, search_certificate
from explorer.sos.polynomial import ExactPolynomial, read_polynomial

UNDECIDED = "undecided"


@dataclass(frozen=True, eq=False)
class PolynomialCertificate:
    """A verdict on a polynomial g, with evidence that was verified in rational arithmetic.

    Polynomials in the evidence are python-flint objects in the coordinates x1, x2, …, in the order of
    `polynomial.names`, and the direction v1, v2, ….

    Attributes
    ----------
    verdict : str
        From `certify`: "sos-convex", "convex", "not convex" or "undecided". From `certify_sos`: "sos",
        "nonnegative", "negative somewhere" or "undecided".
    polynomial : ExactPolynomial
        The parsed input, with its variables' `names` and its `degree`.
    form : flint.fmpq_mpoly
        The polynomial whose sign was tested: vᵀ∇²g(x)v for `certify`, and g itself for `certify_sos`.
    evidence : CertificateEvidence
        The `squares`, `multiplier`, `counterexample`, `witness` and `coordinates` that prove the verdict.
        Those that do not apply are None.
    """

    verdict: str
    polynomial: ExactPolynomial = field(repr=False)
    form: Poly = field(repr=False)
    evidence: CertificateEvidence = field(repr=False)


class _VerdictNames(NamedTuple):
    """The verdict for each property of the form."""

    sos: str
    nonnegative: str
    negative: str


_CONVEXITY_VERDICTS = _VerdictNames("sos-convex", "convex", "not convex")
_SOS_VERDICTS = _VerdictNames("sos", "nonnegative", "negative somewhere")


def certify(polynomial: str, *, progress: ProgressCallback = ignore_progress) -> PolynomialCertificate:
    """Decide whether a polynomial g is convex, from its Hessian form h = vᵀ∇²g(x)v.

    Parameters
    ----------
    polynomial : str
        The polynomial g, such as "x^4 + 3x^2y^2 - (x - y/2)^3". Decimals are exact: 0.1 is one tenth.
    progress : callable, optional
        Called with the completed fraction and a label. It may raise to cancel.

    Returns
    -------
    PolynomialCertificate
        The evidence, and one of these verdicts:

        - "sos-convex": h is a sum of squares.
        - "convex": a positive multiplier times h is a sum of squares, and a dual witness proves that h
          is not.
        - "not convex": h is negative at a point and direction.
        - "undecided": none of these was proved.

    Raises
    ------
    InputError
        If the text is not a polynomial, or exceeds a limit on its variables, degree, digits or Gram rows.

    Examples
    --------
    >>> certify("x^4 + y^4").verdict
    'sos-convex'
    >>> certify("x^4 + y^4 - 1e-10*x^2").verdict
    'not convex'
    """
    return _build_certificate(polynomial, _CONVEXITY_VERDICTS, progress, use_hessian=True)


def certify_sos(polynomial: str, *, progress: ProgressCallback = ignore_progress) -> PolynomialCertificate:
    """Decide whether a polynomial g is a sum of squares.

    Parameters
    ----------
    polynomial : str
        The polynomial g, written as for `certify`.
    progress : callable, optional
        Called with the completed fraction and a label. It may raise to cancel.

    Returns
    -------
    PolynomialCertificate
        The evidence, and one of these verdicts:

        - "sos": g is a sum of squares.
        - "nonnegative": a positive multiplier times g is a sum of squares, and a dual witness proves that g
          is not.
        - "negative somewhere": g is negative at a point.
        - "undecided": none of these was proved.

    Raises
    ------
    InputError
        If the text is not a polynomial, or exceeds a limit on its variables, degree, digits or Gram rows.

    Examples
    --------
    >>> certify_sos("x^4*y^2 + x^2*y^4 - 3*x^2*y^2 + 1").verdict  # Motzkin's polynomial
    'nonnegative'
    """
    return _build_certificate(polynomial, _SOS_VERDICTS, progress, use_hessian=False)


def _build_certificate(
    text: str, verdicts: _VerdictNames, progress: ProgressCallback, *, use_hessian: bool
) -> PolynomialCertificate:
    polynomial = read_polynomial(text)
    form = build_form(polynomial.exact, use_hessian)
    evidence = search_certificate(polynomial.exact, polynomial.summands, use_hessian, progress)
    return PolynomialCertificate(_verify_evidence(form, evidence, verdicts), polynomial, form, evidence)


def _verify_evidence(form: Poly, evidence: CertificateEvidence, verdicts: _VerdictNames) -> str:
    """Return the verdict that `evidence` proves about `form`, independently of the search that found it."""
    if evidence.counterexample and evidence.counterexample.evaluate(form) < 0:
        return verdicts.negative
    if evidence.squares and evidence.multiplier is None and evidence.squares.is_proof_of(form):
        return verdicts.sos
    if evidence.squares and evidence.multiplier and evidence.witness and evidence.coordinates:
        multiplier = evidence.coordinates.substitute(evidence.multiplier)
        # Even powers with positive coefficients are positive almost everywhere, and the form is continuous.
        is_positive = min(get_terms(multiplier).values()) > 0 and not (get_support(multiplier) % 2).any()
        if (
            is_positive
            and evidence.squares.is_proof_of(evidence.multiplier * form)
            and evidence.witness.is_refutation_of(evidence.coordinates.substitute(form))
        ):
            return verdicts.nonnegative
    return UNDECIDED
