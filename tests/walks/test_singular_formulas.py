"""Poles, slow tails and extreme magnitudes: infinite results raise, and finite ones are accurate."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln

import explorer as ex
from explorer.densities.target import Target
from explorer.geometry.builders import from_inequalities
from explorer.walks.formula_analysis.poles import regularize_poles

INTERVAL, SQUARE, CENTERED_SQUARE = ex.Box([0], [1]), ex.Box([0, 0], [1, 1]), ex.Box([-1, -1], [1, 1])
HALF_LINE, LINE = ex.Box([0], [np.inf]), ex.Box([-np.inf], [np.inf])
PLANE, HALF_PLANE = ex.Box([-np.inf] * 2, np.inf), ex.Box([0, -np.inf], np.inf)
SLANTED_STRIP = from_inequalities("-1 <= x - y <= 1")[0]


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("1 + 0.001/x", INTERVAL),
        ("1 + 1e-30/x", INTERVAL),
        ("1 + 0.001/(1 - x)", INTERVAL),
        ("1 + 0.001/abs(x - 0.3)", INTERVAL),
        ("1 + 0.001/abs(x - y)", SQUARE),
        ("1 + 0.001/r^2", CENTERED_SQUARE),
        ("1 + 0.001/(x + y)^2", SQUARE),
        ("1 + 0.01/abs(0.5 - r^2)", CENTERED_SQUARE),
        ("1/(x abs(log(x/2)))", INTERVAL),
        ("exp(0.001/x)", INTERVAL),
        ("1/(x^2 + y^4)^0.8", CENTERED_SQUARE),
        ("x^(-0.6) abs(x - y)^(-0.6) y^(-0.9)", SQUARE),
        ("1/((2 + x) log(2 + x))", HALF_LINE),
        ("1/(1 + x/1e8)", HALF_LINE),
        ("abs(sin(x)/x)", LINE),
        ("exp(-x^2) + 1e-30", LINE),
        ("exp(x)/(1 + exp(x))", LINE),
        ("exp(-(x - y)^2)", SLANTED_STRIP),
        ("exp(-(x - 2y)^2)", PLANE),
    ],
)
@pytest.mark.parametrize("solve", [ex.integrate, ex.sample])
def test_sample_and_integrate_infinite_mass_raises(text, body, solve):
    with pytest.raises(ex.InputError, match="is infinite"):
        solve(ex.Formula(text), body, seed=0)


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("x^(-0.99)", INTERVAL),
        ("(1 - x)^(-0.97)", INTERVAL),
        ("1/(x + 1e-9)", INTERVAL),
        ("1/(x log(x/2)^2)", INTERVAL),
        ("1/r", CENTERED_SQUARE),
        ("1/(x + y)", SQUARE),
        ("1/sqrt(x^2 + y^4)", CENTERED_SQUARE),
        ("(1 - cos(x))/x^2", LINE),
        ("(sin(x) sin(y)/(x y))^2", PLANE),
        ("exp(-x/1e100)", HALF_LINE),
        ("exp(-x^0.1)", HALF_LINE),
        ("1/(1 + x)^1.02", HALF_LINE),
        ("exp(-x^2/1e20)", SLANTED_STRIP),
        ("*".join(f"(1 + x{i + 1})^(-1.5)" for i in range(8)), ex.Box([0] * 8, np.inf)),
    ],
)
def test_regularize_poles_finite_mass_preserves_density(text, body):
    target = regularize_poles(Target(ex.Formula(text), body))
    assert target.log_density(target.center) == pytest.approx(ex.Formula(text).log_density(target.center))


@pytest.mark.parametrize(
    ("text", "body", "log_mass"),
    [
        ("(sin(x)/x)^2", LINE, math.log(math.pi)),
        ("x^2*exp(-x/1e8)", HALF_LINE, math.log(2e24)),
        ("x^3/(exp(x) - 1)", HALF_LINE, math.log(math.pi**4 / 15)),
        ("-log(x)", INTERVAL, 0.0),
        ("x^(-0.95)*exp(-x)", HALF_LINE, gammaln(0.05)),
        ("(1 - x)^(-0.9)", INTERVAL, math.log(10)),
        ("x1^3000*x2^5000*(1-x1-x2)^2000", ex.Simplex(2), gammaln([3001, 5001, 2001]).sum() - gammaln(10003)),
        ("x^2001 + (1 - x)^2001", ex.Box([0.4], [0.6]), math.log(2 / 2002) + 2002 * math.log(0.6)),
    ],
)
def test_integrate_singular_formula_matches_closed_form(text, body, log_mass):
    integral = ex.integrate(ex.Formula(text), body, error=0.025)
    assert integral.problem is None and abs(integral.log_value - log_mass) < 3.5 * integral.log_error


@pytest.mark.parametrize(
    ("text", "body", "marginal"),
    [
        ("x^(-0.95)*exp(-x)", HALF_LINE, stats.gamma(0.05)),
        ("(x*y*(1 - x - y))^(-0.9)", ex.Simplex(2), stats.beta(0.1, 0.2)),
    ],
)
def test_sample_pole_on_facet_matches_marginal(text, body, marginal):
    draws = ex.sample(ex.Formula(text), body, seed=0).draws
    assert draws.min() >= 0 and body.contains(draws).all()
    levels = np.array([1e-9, 1e-5, 1e-2, 0.5, 0.999])
    assert (draws[..., :1] < levels).mean(axis=(0, 1)) == pytest.approx(marginal.cdf(levels), abs=0.04)


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("-log(x)", INTERVAL),
        ("sqrt(-log(1 - x))", INTERVAL),
        ("1 + 1e-9/x", INTERVAL),
        ("-log(r/2)", CENTERED_SQUARE),
        ("x", HALF_LINE),
        ("exp(x - y^2)", PLANE),
        ("tanh(x) + 1", LINE),
    ],
)
def test_maximize_without_maximum_raises(text, body):
    with pytest.raises(ex.InputError, match="no maximum"):
        ex.maximize(ex.Formula(text), body)


@pytest.mark.parametrize(
    ("density", "body", "maximum"),
    [
        (ex.Formula("1/(1+r^2)"), PLANE, 1),
        (ex.Formula("1 + exp(-(x - 3)^2 - y^2)"), PLANE, 2),
        (ex.Formula("exp(-(x - y)^2)"), PLANE, 1),
        (ex.Formula("min(x, 1)"), HALF_LINE, 1),
        (ex.Formula("(sin(x)/x)^2"), LINE, 1),
        (ex.Formula("(1 - cos(x))/x^2"), LINE, 0.5),
        (ex.Formula("log(1 + x)/x"), INTERVAL, 1),
        (ex.Formula("1 - x^0.1"), INTERVAL, 1),
        (ex.Formula("1/(x + 1e-6)"), INTERVAL, 1e6),
        (ex.Formula("x^2*exp(-x/1e8)"), HALF_LINE, 4e16 * math.exp(-2)),
        (ex.SConcave(-1), ex.Box([1, 0], np.inf), 0.5),
        (ex.Uniform(), HALF_PLANE, 1),
    ],
    ids=repr,
)
def test_maximize_finite_maximum_is_found(density, body, maximum):
    assert ex.maximize(density, body).value == pytest.approx(maximum, rel=1e-6)


@pytest.mark.parametrize(
    ("text", "point", "expected"),
    [
        ("exp(-x^2) + exp(-(x - 1)^2)", 100.0, -(99.0**2)),
        ("exp(-x^2) - exp(-2x^2)", 100.0, -1e4),
        ("exp(x)/(1 + exp(x))", 1e3, 0.0),
        ("max(exp(-x), 0)", 1e4, -1e4),
        ("log(1 + exp(x))", 1e4, math.log(1e4)),
        ("x^1001 (x - 1)^1001", -0.1, 1001 * math.log(0.11)),
        ("x^(2^2)", -2.0, math.log(16)),
    ],
)
def test_log_density_beyond_the_range_of_floats_is_finite(text, point, expected):
    assert ex.Formula(text).log_density([point]) == pytest.approx(expected, abs=1e-9)
