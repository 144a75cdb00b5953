"""Projection onto the sos-convex cone, and minimax approximation."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import explorer as ex
from explorer.sos.approximation import approximate_convex
from explorer.sos.cone import get_sos_convex_cone
from explorer.sos.interior_point import minimize_quadratic
from explorer.sos.nearest import nearest_sos_convex
from explorer.sos.polynomial import read_polynomial
from explorer.sos.projection import project


@pytest.mark.parametrize("scale", [1, 1e-6, 1e6])
@pytest.mark.parametrize(
    ("text", "expected", "expected_distance"),
    [
        ("x^4 - x^2", "x^4", 1.0),
        ("x^4 + x^3", "1.06084*x^4 + 0.84774*x^3 + 0.25404*x^2", 0.30236),
        ("x^2*y^2", "(3*x^4 + 18*x^2*y^2 + 3*y^4)/19", 0.22942),
        ("-x^2 + 1e9x", "1e9x", 1.0),
    ],
)
def test_nearest_sos_convex_any_scale_matches_reference(text, expected, expected_distance, scale):
    result = nearest_sos_convex(f"{scale}*({text})")
    assert result.distance / scale == pytest.approx(expected_distance, abs=1e-5)
    assert result.after.coefficients(4) / scale == pytest.approx(
        read_polynomial(expected).coefficients(4), abs=1e-5
    )


@pytest.mark.parametrize("text", ["x^3 - 3xy^2", "(1 - x)^2 + 4(y - x^2)^2", "x + 1"])
def test_nearest_sos_convex_any_input_is_certified_exactly(text):
    assert ex.certify(str(nearest_sos_convex(text).after.exact)).verdict == "sos-convex"


def test_project_weighted_norm_matches_interior_point_solver():
    rng, cone = np.random.default_rng(0), get_sos_convex_cone(2, 4)
    start, factor = rng.normal(size=cone.coefficient_count), rng.normal(size=(40, cone.coefficient_count - 1))
    expected = minimize_quadratic(cone, factor.T @ factor, np.zeros(cone.coefficient_count - 1), start)
    result = project(cone, start, norm=factor.T @ factor)
    assert result.coefficients == pytest.approx(expected.coefficients, abs=1e-4)
    assert result.distance == pytest.approx(np.sqrt(2 * expected.value), rel=1e-6)


def test_project_concurrent_calls_match_sequential_calls():
    cone = get_sos_convex_cone(2, 4)
    starts = np.random.default_rng(1).normal(size=(24, cone.coefficient_count))
    sequential = [project(cone, start).coefficients for start in starts]
    with ThreadPoolExecutor(4) as pool:
        concurrent = list(pool.map(lambda start: project(cone, start).coefficients, starts[::-1]))
    assert np.array_equal(sequential, concurrent[::-1])


def test_approximate_convex_absolute_value_matches_minimax_errors():
    result = approximate_convex("abs(x)")
    convex, unconstrained = (
        [approximant.error for approximant in approximants]
        for approximants in (result.sos_convex, result.unconstrained)
    )
    assert result.sos_convex[0].coefficients == pytest.approx([0.125, 0, 1], abs=2e-3)
    # The classical minimax errors of |x| at degrees 2, 4 and 6.
    assert unconstrained[:3] == pytest.approx([0.125, 0.06762, 0.04593], rel=6e-3)
    assert convex == sorted(convex, reverse=True)
    assert convex[-1] < convex[0] / 2
    assert all(a > b - 1e-3 for a, b in zip(convex, unconstrained, strict=True))
    curvature = np.polynomial.Polynomial(result.sos_convex[-1].coefficients).deriv(2)
    assert curvature(np.linspace(-5, 5, 10_001)).min() >= 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sin(3x)", "not convex"),
        ("xy", "not convex"),
        ("log(x)", "undefined"),
        ("z", "two"),
        ("x)+(x", "Expected"),
    ],
)
def test_approximate_convex_invalid_function_names_cause(text, cause):
    with pytest.raises(ex.InputError, match=cause):
        approximate_convex(text)
