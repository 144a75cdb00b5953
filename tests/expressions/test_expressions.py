from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer as ex
from explorer.densities.families import PolynomialDensity
from explorer.expressions.monomials import build_monomial_basis, evaluate_monomials
from explorer.expressions.parser import parse_formula
from explorer.expressions.polynomials import expand_polynomial

POINTS = np.random.default_rng(0).uniform(0.2, 1.4, (20, 2))
X, Y = POINTS.T


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("exp(-abs(x1) - x2^2)", np.exp(-X - Y**2)),
        ("2xy² + 3(x + 1)", 2 * X * Y**2 + 3 * (X + 1)),
        ("e^(−x**2/2) / cosh(y)", np.exp(-(X**2) / 2) / np.cosh(Y)),
        ("2^-x^2 * (x - 2)*(y - 2)", 2 ** -(X**2) * (X - 2) * (Y - 2)),
        ("(1 + r^2)^-1.5", (1 + X**2 + Y**2) ** -1.5),
        ("max(x, y, 0.7) - min(x, 0.1)/2/2", np.maximum(POINTS.max(axis=1), 0.7) - 0.025),
        ("3 + sin(π x) cos(y) + tanh(x) + ln(y)", 3 + np.sin(np.pi * X) * np.cos(Y) + np.tanh(X) + np.log(Y)),
        ("sqrt(x)^y + cosh(x)", np.sqrt(X) ** Y + np.cosh(X)),
        ("5", np.full(20, 5.0)),
    ],
)
def test_formula_valid_text_matches_numpy_and_finite_differences(text, values):
    density = ex.Formula(text)
    np.testing.assert_allclose(density.log_density(POINTS), np.log(values), atol=1e-12)
    offsets = 1e-6 * np.eye(2)
    finite_differences = (
        density.log_density(POINTS[:, None] + offsets) - density.log_density(POINTS[:, None] - offsets)
    ) / 2e-6
    np.testing.assert_allclose(density.compute_gradient(POINTS), finite_differences, atol=1e-6)


def test_formula_log_density_in_far_tail_does_not_underflow():
    assert ex.Formula("2 exp(-x^2) / cosh(x)").log_density([[1000.0]]) == pytest.approx(
        -1e6 - 1000 + np.log(4)
    )


def test_polynomial_density_random_coefficients_matches_monomial_expansion():
    coefficients = np.random.default_rng(1).normal(size=28)
    expected = evaluate_monomials(build_monomial_basis(2, 6), POINTS) @ coefficients
    np.testing.assert_allclose(PolynomialDensity(coefficients, 2, 6).log_density(POINTS), -expected)


def test_expand_polynomial_decimal_coefficients_is_exact():
    assert expand_polynomial(parse_formula("(x + 0.1y)^2 - x^2 - 1/3")) == {
        ("x", "y"): Fraction(1, 5),
        ("y", "y"): Fraction(1, 100),
        (): Fraction(-1, 3),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "found the end"),
        ("exp(x", "Expected '\\)'"),
        ("__import__('os')", "has no meaning"),
        ("open(x)", "no function 'open'"),
        ("x.real", "has no meaning"),
        ("1/2x", "ambiguous"),
        ("|x|", "abs"),
        ("min(x)", "two or more"),
        ("1e999999", "exponent"),
        ("x999", "at most 200"),
        ("(" * 100 + "x" + ")" * 100, "nesting"),
        ("-" * 100 + "x", "nesting"),
        ("x+" * 2000 + "x", "Characters"),
    ],
)
def test_formula_invalid_text_raises_with_cause(text, cause):
    with pytest.raises(ex.InputError, match=cause):
        ex.Formula(text)


@pytest.mark.parametrize(
    "text", ["9^9^9", "(9^300)^300", "x^100", "(a+b+c+d+f+g+h+i+j)^16", "1/x", "1/0", "sqrt(x)"]
)
def test_expand_polynomial_oversize_or_nonpolynomial_raises_input_error(text):
    with pytest.raises(ex.InputError):
        expand_polynomial(parse_formula(text))


FRAGMENTS = ["x", "y", "x1", "r", "e", "0", "2", ".5", "1e99", *"+-*/^(),² ", "exp(", "log(", "max(", "cosh("]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join) | st.text(max_size=20))
def test_formula_any_text_returns_density_or_raises_input_error(text):
    try:
        density = ex.Formula(text)
        density.build_form(density.min_dimension)
    except ex.InputError as error:
        assert str(error)
    else:
        assert not np.isnan(
            density.log_density(np.linspace(-2, 2, 5)[:, None] * np.ones(density.min_dimension))
        ).any()
