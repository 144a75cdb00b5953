"""Format exact polynomials and certificates as text, LaTeX and JSON."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Context, Decimal

from flint import fmpq, fmpq_mat

from explorer.errors import InputError
from explorer.expressions.latex import format_latex_name
from explorer.expressions.names import normalize_name
from explorer.expressions.parser import list_variables
from explorer.sos.certification import PolynomialCertificate
from explorer.sos.exact.algebra import Exponents, Poly, get_terms, to_rational
from explorer.sos.exact.precision import to_decimal
from explorer.sos.polynomial import parse_polynomial

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class PolynomialFormatter:
    """Formats polynomials in the user's variable names, with an unused letter for the direction."""

    def __init__(self, names: Sequence[str]) -> None:
        self.direction_letter = next(
            letter for letter in "vuwhkmn" if all(name[0] != letter for name in names)
        )
        self.names = [*names, *(f"{self.direction_letter}{k + 1}" for k in range(len(names)))]
        self._typed_names = {name: name for name in self.names} | _quote_names(names)

    def format_label(self, power: Exponents) -> str:
        """Return a monomial as x²·y."""
        factors = self._format_factors(
            power,
            lambda name, k: (
                normalize_name(name).translate(_SUBSCRIPTS) + str(k).translate(_SUPERSCRIPTS) * (k > 1)
            ),
        )
        return "·".join(factors) or "1"

    def format_monomial(self, power: Exponents) -> str:
        """Return a monomial as x^2*y."""
        return (
            "*".join(self._format_factors(power, lambda name, k: self._typed_names[name] + f"^{k}" * (k > 1)))
            or "1"
        )

    def format_text(self, poly: Poly, format_coefficient: Callable[[fmpq], str] = str) -> str:
        """Return `poly` in the syntax of `read_polynomial`."""
        signed_terms = []
        for power, coefficient in get_terms(poly).items():
            factors = (format_coefficient(abs(coefficient)), self.format_monomial(power))
            signed_terms.append((coefficient, "*".join(factor for factor in factors if factor != "1") or "1"))
        return _join_signed_terms(signed_terms)

    def format_latex(self, poly: Poly, max_terms: int) -> str:
        """Return the first `max_terms` terms of `poly` as LaTeX, with long fractions rounded."""
        signed_terms = []
        for power, c in list(get_terms(poly).items())[:max_terms]:
            factors = self._format_factors(
                power, lambda name, k: format_latex_name(name) + (f"^{{{k}}}" if k > 1 else "")
            )
            number = format_latex_number(abs(c))
            signed_terms.append((c, " ".join(factors if number == "1" and factors else [number, *factors])))
        return _join_signed_terms(signed_terms) + (r" + \cdots" if len(poly) > max_terms else "")

    def _format_factors(self, power: Exponents, format_factor: Callable[[str, int], str]) -> list[str]:
        return [format_factor(name, k) for name, k in zip(self.names, power, strict=True) if k]


def format_decimal(number: fmpq, digits: int = 4) -> str:
    """Return `number`, of any magnitude, as a decimal with at most `digits` significant digits."""
    rounded = Context(prec=digits).normalize(to_decimal(number))
    return f"{rounded:f}" if -5 < rounded.adjusted() < 6 else f"{rounded:e}".replace("e+", "e")


def format_latex_number(number: fmpq) -> str:
    """Return a short fraction exactly, and any other number to four significant digits."""
    if _is_short_fraction(number):
        sign = "-" * (number < 0)
        return str(number) if number.q == 1 else rf"{sign}\tfrac{{{abs(number.p)}}}{{{number.q}}}"
    digits, _, exponent = format_decimal(number).partition("e")
    return rf"{digits} \cdot 10^{{{exponent}}}".removeprefix(r"1 \cdot ") if exponent else digits


def format_latex_relation(*numbers: fmpq) -> str:
    """Return =, or ≈ if `format_latex_number` rounds any of `numbers`."""
    is_exact = all(
        _is_short_fraction(number) or to_rational(Decimal(format_decimal(number))) == number
        for number in numbers
    )
    return "=" if is_exact else r"\approx"


def squares_as_text(certificate: PolynomialCertificate) -> str:
    """Format a certificate's sum of squares with exact coefficients.

    Parameters
    ----------
    certificate : PolynomialCertificate
        The result of `certify` or `certify_sos`.

    Returns
    -------
    str
        One weighted square on each line, in the input's variable names, or "0" if there are none. The squares
        sum to `certificate.form`, times the multiplier if the evidence has one.
    """
    formatter, proof = PolynomialFormatter(certificate.polynomial.names), certificate.evidence.squares
    lines = [
        f"{weight}*({formatter.format_text(poly)})^2"
        for weight, poly in (proof.list_squares() if proof else [])
    ]
    return "\n+ ".join(lines) or "0"


def certificate_as_json(certificate: PolynomialCertificate) -> str:
    """Serialise all of a certificate's evidence, so that another program can verify it.

    Parameters
    ----------
    certificate : PolynomialCertificate
        The result of `certify` or `certify_sos`.

    Returns
    -------
    str
        A JSON object whose numbers are exact fractions in strings. It has "verdict", "variables",
        "directions", "polynomial" and "form". A counterexample adds "point" and "direction"; squares add
        "multiplier", "monomials" and "gram"; a dual witness adds "witness".
    """
    names, evidence = certificate.polynomial.names, certificate.evidence
    formatter = PolynomialFormatter(names)
    record: dict[str, object] = {
        "verdict": certificate.verdict,
        "variables": names,
        "directions": formatter.names[len(names) :],
        "polynomial": formatter.format_text(certificate.polynomial.exact),
        "form": formatter.format_text(certificate.form),
    }
    if evidence.counterexample:
        record["point"] = list(map(str, evidence.counterexample.point))
        record["direction"] = list(map(str, evidence.counterexample.direction))
    if evidence.squares:
        record["multiplier"] = formatter.format_text(evidence.multiplier) if evidence.multiplier else "1"
        record["monomials"] = list(map(formatter.format_monomial, evidence.squares.monomials))
        record["gram"] = _format_matrix(evidence.squares.gram)
    if evidence.witness and evidence.coordinates:
        record["witness"] = {
            "origin": list(map(str, evidence.coordinates.origin.entries())),
            "axes": _format_matrix(evidence.coordinates.axes),
            "form": formatter.format_text(evidence.coordinates.substitute(certificate.form)),
            "monomials": list(map(formatter.format_monomial, evidence.witness.monomials)),
            "moments": {
                formatter.format_monomial(power): str(m) for power, m in evidence.witness.moments.items()
            },
        }
    return json.dumps(record, ensure_ascii=False)


def _quote_names(names: Sequence[str]) -> dict[str, str]:
    """Map names to their quoted form. Return an empty dict if all parse correctly without quotes."""
    with suppress(InputError):
        if list_variables(parse_polynomial(" + ".join(names))) == list(names):
            return {}
    return {name: f'"{name}"' for name in names if not re.fullmatch("[a-zA-Z]", name)}


def _is_short_fraction(number: fmpq) -> bool:
    return number.q < 100 and abs(number.p) < (10**6 if number.q == 1 else 1000)


def _format_matrix(matrix: fmpq_mat) -> list[list[str]]:
    return [list(map(str, row)) for row in matrix.tolist()]


def _join_signed_terms(signed_terms: list[tuple[fmpq, str]]) -> str:
    joined = " ".join(f"{'-' if c < 0 else '+'} {text}" for c, text in signed_terms)
    return re.sub("^- ", "-", joined).removeprefix("+ ") or "0"
