"""Reference polynomials with known verdicts.

The convex ones that are not sos-convex are from Ahmadi and Parrilo: "A convex polynomial that is not
sos-convex" (arXiv:0903.1287) and "A complete characterization of the gap between convexity and
sos-convexity" (arXiv:1111.4587). The tests verify each verdict.
"""

from typing import NamedTuple


class PolynomialExample(NamedTuple):
    """A polynomial's text, and its expected verdict."""

    text: str
    verdict: str


_OCTIC = (
    "32x^8 + 118x^6y^2 + 40x^6z^2 + 25x^4y^4 - 43x^4y^2z^2 - 35x^4z^4 + 3x^2y^4z^2 - 16x^2y^2z^4 + 24x^2z^6"
    " + 16y^8 + 44y^6z^2 + 70y^4z^4 + 60y^2z^6 + 30z^8"
)
_SEXTIC = (
    "77x^6 - 155x^5y - 9x^5z + 445x^4y^2 + 363x^4z^2 + 76x^3y^3 - 1129x^3y^2z + 773x^3yz^2 - 14x^3z^3"
    " + 556x^2y^4 + 62x^2y^3z + 891x^2y^2z^2 - 1108x^2yz^3 + 721x^2z^4 + 68xy^5 + 1206xy^4z - 869xy^3z^2"
    " - 216xy^2z^3 + 436xyz^4 + 48xz^5 + 240y^6 - 343y^5z + 1043y^4z^2 - 839y^3z^3 + 378y^2z^4 - 97yz^5"
    " + 89z^6"
)
_QUARTIC = (
    "1671x^4 - 4134x^3y - 3332x^3z + 5104x^2y^2 + 4989x^2yz + 3490x^2z^2 - 2203xy^3 - 3030xy^2z - 3776xyz^2"
    " - 1522xz^3 + 1227y^4 - 595y^3z + 1859y^2z^2 + 1146yz^3 + 979z^4 - 1376x^3 + 2790x^2y + 2943x^2z"
    " - 292xy^2 - 5053xyz - 2852xz^2 - 1224y^3 + 2552y^2z - 388yz^2 - 1520z^3 + 1465x^2 - 263xy + 2404xz"
    " + 2121y^2 + 2727yz + 3512z^2 - 1932x - 2296y - 3144z + 1195728"
)

CONVEXITY_EXAMPLES = {
    "interior": PolynomialExample("x^4 + x^2y^2 + y^4 + x^2 - xy + y^2", "sos-convex"),
    "boundary": PolynomialExample("(x + y)^4 + (x - 2y + 1)^4", "sos-convex"),
    "two_minima": PolynomialExample("x^4 + y^4 - 2x^2 + xy + y^2", "not convex"),
    "perturbed": PolynomialExample("x^4 + y^4 - 1e-10x^2", "not convex"),
    "octic": PolynomialExample(_OCTIC, "convex"),
    "sextic": PolynomialExample(_SEXTIC, "convex"),
    "plane": PolynomialExample(_SEXTIC.replace("z", "(1 - y/2)"), "convex"),
    "quartic": PolynomialExample(_QUARTIC, "convex"),
}

SOS_EXAMPLES = {
    "motzkin": PolynomialExample("x^4y^2 + x^2y^4 - 3x^2y^2 + 1", "nonnegative"),
    "robinson": PolynomialExample(
        "x^6 + y^6 + z^6 - x^4y^2 - x^2y^4 - x^4z^2 - x^2z^4 - y^4z^2 - y^2z^4 + 3x^2y^2z^2",
        "nonnegative",
    ),
    "expanded": PolynomialExample("2x^4 + 2x^3y - x^2y^2 + 5y^4", "sos"),
    "lowered_motzkin": PolynomialExample("x^4y^2 + x^2y^4 - 3x^2y^2 + 0.999999", "negative somewhere"),
}

GAP_EXAMPLES = {(2, 6): "plane", (3, 4): "quartic", (3, 6): "sextic", (3, 8): "octic"}
"""Keys in CONVEXITY_EXAMPLES of the convex polynomials that are not sos-convex, by (dimension, degree)."""


def is_convexity_equivalent_to_sos(dimension: int, degree: int) -> bool:
    """Whether every convex polynomial of this size is sos-convex (Theorem 2.3)."""
    return dimension == 1 or degree == 2 or (dimension, degree) == (2, 4)
