"""Exact verdicts on convexity and sums of squares, and the evidence for them."""

import json
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer as ex
from explorer.sos import certification, examples
from explorer.sos.certification import certify_sos
from explorer.sos.exact.proofs import DualWitness, FormCounterexample, SumOfSquares, factor_semidefinite
from explorer.sos.polynomial import read_polynomial
from explorer.sos.spelling import certificate_as_json, squares_as_text

OCTIC, SEXTIC, PLANE = (examples.CONVEXITY_EXAMPLES[name].text for name in ("octic", "sextic", "plane"))
MOTZKIN = examples.SOS_EXAMPLES["motzkin"].text
REFERENCE_VERDICTS = {
    OCTIC: "convex",
    SEXTIC: "convex",
    OCTIC.replace("x", "(1)"): "sos-convex",
    "x^4 + y^4": "sos-convex",
    "x^2*y^2": "not convex",
    "(x+y)^4 + (x-2*y+1)^4": "sos-convex",
    "x^4 + y^4 - 1e-10*x^2": "not convex",
}


def expand_text(text):
    return str(read_polynomial(text).exact)


def evaluate_text(text, assignment):
    """Evaluate a certificate's polynomial with plain Fractions, independently of the code under test."""
    total = Fraction(0)
    for term in text.replace(" - ", " + -").split(" + "):
        product = Fraction(-1 if term[0] == "-" else 1)
        for factor in term.lstrip("-").split("*"):
            base, _, power = factor.partition("^")
            product *= (assignment[base] if base in assignment else Fraction(base)) ** int(power or 1)
        total += product
    return total


@pytest.mark.parametrize("scale", ["1", "1e-6", "1e6"])
@pytest.mark.parametrize("text", REFERENCE_VERDICTS, ids=range(len(REFERENCE_VERDICTS)))
def test_certify_any_scale_matches_reference_verdict(text, scale):
    assert ex.certify(f"{scale}*({text})").verdict == REFERENCE_VERDICTS[text]


def test_certify_examples_match_stated_verdicts():
    for example in examples.CONVEXITY_EXAMPLES.values():
        assert ex.certify(example.text).verdict == example.verdict
    for example in examples.SOS_EXAMPLES.values():
        assert certify_sos(example.text).verdict == example.verdict
    for size, name in examples.GAP_EXAMPLES.items():
        polynomial = read_polynomial(examples.CONVEXITY_EXAMPLES[name].text)
        assert (len(polynomial.names), polynomial.degree) == size
        assert not examples.is_convexity_equivalent_to_sos(*size)


@pytest.mark.parametrize(
    "text",
    [
        "0",
        "-7",
        "x - 2y + 1",
        "(x + y)^2",
        "(x + y - z)^6 + z",
        "x1^8 + x2^8 + x3^8 + x4^8 + x5^8 + x6^8",
        "x^4 + 6x^2y^2 + y^4",
        "1e60x^4 + x^2y^2 + 1e-60y^4",
        "(x - 1000)^4 + (y + 1e6)^4 + (x - 1000)^2 (y + 1e6)^2",
        "((x + y)^4 + (x - y + 1)^2)^2",
        "(x^4 + y^2 + z^2)^2",
        "(x^4 + 3x + 1e45)^2 + (x + 2)^2",
        "x^8/56 - x^5/5 + 2x^2",  # curvature (x³ − 2)², with an irrational zero
        "x^6/30 - x^4/3 + 2x^2 + y^6/30 - y^4/2 + 4.5y^2",
        "x^6/30 - x^4/3 + 2x^2 + 1e-30x^2",
    ],
)
def test_certify_degenerate_or_ill_scaled_input_proves_sos_convex(text):
    assert ex.certify(expand_text(text)).verdict == "sos-convex"


@pytest.mark.parametrize(
    "text",
    [
        "x^3",
        "xy",
        "x^15 + y^2",
        "x^4 + y^4 + 1e-20x^3",
        "x^2 + y^2 + 1e-20x^2y^2",
        "x^4 + 6.000000000000001x^2y^2 + y^4",
        "x^6 + y^6 + z^6 + 1e-12x^2y^2z^2",
        "x^6/30 - x^4/3 + 2x^2 - 1e-100x^2",
        "(x + y)^4 + (x - 2y + 1)^4 + (3x + y - 2)^4 - 1e-30x^2",
        "(1e-9x + y)^4 + (x - 1e9y)^4 + 1e-50x^2y^2",
    ],
)
def test_certify_nonconvex_input_gives_negative_second_difference(text):
    record = json.loads(certificate_as_json(ex.certify(text)))
    assert record["verdict"] == "not convex"
    point, direction = (np.array(list(map(Fraction, record[key]))) for key in ("point", "direction"))
    step = Fraction(1, 10**300)
    before, center, after = (
        evaluate_text(
            record["polynomial"], dict(zip(record["variables"], point + k * step * direction, strict=True))
        )
        for k in (-1, 0, 1)
    )
    assert before + after < 2 * center


@pytest.mark.parametrize("seed", range(24))
def test_certify_random_power_sum_is_sos_convex_unless_perturbed(seed):
    rng = random.Random(seed)
    dimension, degree = rng.choice([(1, 8), (2, 4), (2, 6), (2, 8), (3, 4), (3, 6), (4, 4)])
    names = [f"x{k + 1}" for k in range(dimension)]

    def draw_affine():
        return "(" + "+".join(f"({rng.randint(-300, 300) / 100})*{name}" for name in [*names, 1]) + ")"

    mixed = "+".join(f"{draw_affine()}^{rng.randrange(2, degree + 1, 2)}" for _ in range(rng.randint(1, 6)))
    expanded = expand_text(mixed)
    assert ex.certify(expanded if len(expanded) <= 2000 else mixed).verdict == "sos-convex"
    # Fewer than 2p powers always leave a point and a direction of zero curvature.
    degenerate = "+".join(f"{draw_affine()}^{degree}" for _ in range(rng.randrange(1, 2 * dimension)))
    assert ex.certify(f"{degenerate} - 1e-14*({'^2+'.join(names)}^2)").verdict == "not convex"


def test_certify_bracketed_convex_summands_proves_sos_convex():
    assert ex.certify("(x^3 + 6x + 2.1)^4 + (x + y)^4 + y^2").verdict == "sos-convex"


def test_certify_shifted_non_sos_example_proves_convex():
    assert ex.certify(PLANE.replace("x", "(x + 100)") + " + z^2").verdict == "convex"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("0", "sos"),
        ("(xy - 1)^2 + x^2", "sos"),
        ("(x^3 - 2)^2 + (y - x)^2", "sos"),
        ("x^4 + y^4 + z^4 + w^4 - 4x y z w", "sos"),
        ("x^2y^2 + y^2z^2 + z^2x^2 + w^4 - 4x y z w", "nonnegative"),
        ("(xy - 1)^2 + x^2 - 1e-6", "negative somewhere"),
        ("1e40 + x + z^2 + (2z + 3xz)^2", "negative somewhere"),
        ("-1", "negative somewhere"),
    ],
)
def test_certify_sos_reference_input_matches_verdict(text, verdict):
    assert certify_sos(expand_text(text)).verdict == verdict


def test_certificate_as_json_with_witness_verifies_independently():
    record = json.loads(certificate_as_json(ex.certify(PLANE)))
    assignment = dict(zip(["x", "y", "v1", "v2"], map(Fraction, ["3/7", "-2", "5/3", "1/9"]), strict=True))
    gram = np.array([list(map(Fraction, row)) for row in record["gram"]])
    monomials = np.array([evaluate_text(text, assignment) for text in record["monomials"]])
    assert monomials @ gram @ monomials == evaluate_text(record["multiplier"], assignment) * evaluate_text(
        record["form"], assignment
    )
    assert np.linalg.eigvalsh(gram.astype(float))[0] > 0
    moments = {name: Fraction(moment) for name, moment in record["witness"]["moments"].items()}
    pairs = (term.split("*", 1) for term in record["witness"]["form"].replace(" - ", " + -").split(" + "))
    assert sum(Fraction(number) * moments[monomial] for number, monomial in pairs) < 0


def test_squares_as_text_parsed_again_equals_form():
    certificate = certify_sos("2a^4 + 2a^3*b - a^2*b^2 + 5b^4")
    assert read_polynomial(squares_as_text(certificate)).exact == certificate.form


@pytest.mark.parametrize(
    ("rows", "is_semidefinite"),
    [
        ([[0, 0], [0, 0]], True),
        ([[1, 1, 0], [1, 1, 0], [0, 0, 2]], True),
        ([[0, 1], [1, 0]], False),
        ([[0, 1], [1, 1]], False),
        ([[1, 0], [1, 1]], False),
        ([[1, 1], [1, 1 - fmpq(1, 10**60)]], False),
        ([[-1, 0], [0, -1]], False),
    ],
)
def test_factor_semidefinite_boundary_cases_are_classified_exactly(rows, is_semidefinite):
    assert (factor_semidefinite(fmpq_mat(rows)) is not None) == is_semidefinite


def test_certify_sos_invalid_evidence_is_undecided(monkeypatch):
    valid = certify_sos(MOTZKIN)
    evidence, ring = valid.evidence, valid.form.context()
    indefinite = fmpq_mat([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -3, 0], [0, 0, 0, 1]])
    monomials = [(2, 1, 0, 0), (1, 2, 0, 0), (1, 1, 0, 0), (0, 0, 0, 0)]
    assert SumOfSquares(ring, monomials, indefinite).expand() == valid.form
    for invalid in (
        replace(evidence, squares=SumOfSquares(ring, monomials, indefinite), multiplier=None),
        replace(evidence, multiplier=evidence.multiplier + 1),
        replace(evidence, witness=None),
        replace(evidence, witness=DualWitness(monomials[:1], {(0, 0, 0, 0): fmpq(-1)})),
        replace(evidence, squares=None, counterexample=FormCounterexample((fmpq(1),) * 2, (fmpq(0),) * 2)),
    ):
        monkeypatch.setattr(certification, "search_certificate", lambda *_, invalid=invalid: invalid)
        assert certify_sos(MOTZKIN).verdict == "undecided"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x^18", "Degree"),
        ("a+b+c+d+e+f+g", "Variables"),
        ("x+" * 1001 + "x", "Characters"),
        ("(a^2 + b^2 + c^2 + d^2 + 1)^4", "Gram"),
        ("(1e-40x + y + 1)^16 + x^16", "Digits"),
        ("ht^2 + wt^2", r"h\*t"),
        ("exp(x)", "not allowed"),
        ("1/x", "Division"),
        (None, "text"),
    ],
    ids=range(9),
)
def test_certify_invalid_text_names_cause(text, cause):
    with pytest.raises(ex.InputError, match=cause):
        ex.certify(text)


def test_certify_raising_progress_callback_cancels_search():
    def interrupt(fraction, message):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ex.certify(OCTIC, progress=interrupt)


FORMULAS = st.recursive(
    st.sampled_from(["x", "y", "z", "x^2", "y^4", "0", "1", "3", "0.1", "1e-30", "1e200"]),
    lambda inner: (
        st.builds("({}{}{})".format, inner, st.sampled_from("++-*/"), inner)
        | st.builds("({})^{}".format, inner, st.sampled_from([0, 2, 2, 3, 4, -1, 99]))
    ),
    max_leaves=6,
)


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(st.text(max_size=30) | st.text("xyz0123456789+-*/^(). e²", max_size=16) | FORMULAS)
def test_certify_arbitrary_text_decides_or_raises_in_bounded_steps(text):
    fractions = []
    try:
        verdict = ex.certify(text, progress=lambda fraction, message: fractions.append(fraction)).verdict
    except ex.InputError:
        assert not fractions
    else:
        assert verdict in ("sos-convex", "convex", "not convex")
        assert len(fractions) < 500
        assert all(0 <= fraction <= 1 for fraction in fractions)
