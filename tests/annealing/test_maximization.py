"""Maximisers against closed forms and a linear program."""

import numpy as np
import pytest
from scipy.optimize import linprog

import explorer as ex
from explorer.annealing.barrier import LogBarrier
from explorer.densities.families import PolynomialDensity
from explorer.densities.target import Target
from explorer.geometry.builders import random_polytope


def build_cube(n, half_width=1.0):
    return ex.Box(np.full(n, -half_width), half_width)


def project_onto_simplex(point):
    """Return the nearest point with coordinates that are at least 0 and sum to 1."""
    ordered = np.sort(point)[::-1]
    return np.maximum(point - ((ordered.cumsum() - 1) / np.arange(1, len(point) + 1)).max(), 0)


def assert_maximizer_matches(density, body, expected, tolerance=1e-9):
    result = ex.maximize(density, body)
    assert result.x == pytest.approx(expected, rel=1e-12, abs=tolerance)
    assert body.contains(result.x) and result.log_value == density.log_density(result.x)
    return result


@pytest.mark.parametrize("n", [1, 2, 40])
def test_maximize_peak_outside_body_returns_projection(n):
    peak = 3 * np.random.default_rng(n).standard_normal(n) + 2
    assert_maximizer_matches(ex.Cauchy(m=peak), build_cube(n), peak.clip(-1, 1))
    assert_maximizer_matches(ex.StudentT(3, m=-peak), ex.Box(np.zeros(n), np.inf), (-peak).clip(min=0))
    assert_maximizer_matches(ex.Gaussian(peak), ex.Simplex(n), project_onto_simplex(peak))
    assert_maximizer_matches(
        ex.Gaussian(peak), ex.CrossPolytope(n), np.sign(peak) * project_onto_simplex(np.abs(peak))
    )
    result = assert_maximizer_matches(
        ex.SConcave(-0.3), ex.Ball(20 * peak, 1), 20 * peak - peak / np.linalg.norm(peak)
    )
    assert result.single_peak and not result.exact


@pytest.mark.parametrize("seed", range(12))
def test_maximize_curved_boundary_satisfies_optimality_condition(seed):
    rng, n = np.random.default_rng(seed), (3, 10, 25)[seed % 3]
    body = ex.Cone(n) if seed % 2 else ex.Ellipsoid(np.ones(n), np.geomspace(1, 0.01, n))
    shape, peak = 300 * rng.standard_normal((n, n)), 100 * rng.standard_normal(n)
    density = ex.Gaussian(peak, np.diag(1 / (shape**2).sum(axis=0))) if seed < 8 else ex.Cauchy(shape, peak)
    result = ex.maximize(density, body, seed=seed).x
    gradient = density.compute_gradient(result)
    highest_point, lowest_point = body.find_support_points(np.array([gradient, -gradient]))
    assert gradient @ (highest_point - result) < 1e-9 * gradient @ (highest_point - lowest_point)


def test_maximize_peak_inside_body_is_exact():
    result = assert_maximizer_matches(ex.Cauchy(m=[0.3, -0.2]), build_cube(2), [0.3, -0.2], tolerance=0)
    assert result.exact and result.value == 1
    uniform_result = ex.maximize(ex.Uniform(), ex.Simplex(4))
    assert uniform_result.exact and uniform_result.value == 1 and ex.Simplex(4).contains(uniform_result.x)


def test_maximize_log_linear_formula_matches_linear_program():
    body, coefficients = random_polytope(30, 150), np.random.default_rng(0).integers(1, 50, 30)
    formula = ex.Formula(
        "exp(" + " + ".join(f"{coefficient} x{i + 1}" for i, coefficient in enumerate(coefficients)) + ")"
    )
    assert_maximizer_matches(
        formula, body, linprog(-coefficients, body.A, body.b, bounds=(None, None)).x, tolerance=1e-7
    )


@pytest.mark.parametrize(
    ("density", "body", "expected"),
    [
        (ex.Gaussian([1e4, 0.3], 1e-6), build_cube(2), [1, 0.3]),
        (ex.Gaussian([2, 0.3, 0.1], [1, 1e-10, 1e6]), build_cube(3), [1, 0.3, 0.1]),
        (ex.SConcave(1), ex.Box([0.7, 0.7], [5, 5]), [0.7, 0.7]),
        (
            ex.Gaussian([3, 0]),
            ex.Polytope([[1, 1], [1, -1], [-1, 1]], [1, 1e-6, 1e-6]),
            [0.5000005, 0.4999995],
        ),
        (ex.Gaussian([5, 0, 0]), ex.Cone(3), [1, 0, 0]),
        (PolynomialDensity([0, -4, 0, 0, 1], 1, 4, s=-0.2), ex.Box([-np.inf], [np.inf]), [1]),
    ],
    ids=["far away", "badly scaled", "small support", "thin", "apex", "fitted"],
)
def test_maximize_ill_conditioned_target_matches_closed_form(density, body, expected):
    assert_maximizer_matches(density, body, expected)


@pytest.mark.parametrize(
    ("formula", "body", "expected"),
    [
        ("exp(-abs(x - 0.3) - abs(y - 2) - abs(x + z))", build_cube(3), [0.3, 1, -0.3]),
        ("exp(-100(y - x^2)^2 - (1 - x)^2)", build_cube(2, 3), [1, 1]),
        ("x y^2 z^3", ex.Polytope(-np.eye(3), np.zeros(3), [[1, 1, 1]], [1]), [1 / 6, 2 / 6, 3 / 6]),
        ("exp(10cos(2pi(x+y-1)) - (x+y-1)^2 + 10cos(2pi(x-2y-1)) - (x-2y-1)^2)", build_cube(2, 5), [1, 0]),
        (
            "exp(-r^2) + 1.05exp(-4((x1-3)^2 + (x2+3)^2 + (x3-2)^2 + (x4-3)^2))",
            build_cube(4, 5),
            [3, -3, 2, 3],
        ),
        ("max(1 - (x-3)^2 - (y-3)^2, 0) + 2max(1 - (x+3)^2 - (y+3)^2, 0)", build_cube(2, 5), [-3, -3]),
    ],
    ids=[
        "non-smooth on a facet",
        "rosenbrock",
        "with an equality",
        "hundreds of peaks",
        "narrow peak",
        "two supports",
    ],
)
def test_maximize_formula_matches_closed_form(formula, body, expected):
    result = assert_maximizer_matches(ex.Formula(formula), body, expected)
    assert not result.exact and not result.single_peak


def test_maximize_same_seed_repeats_path_to_maximizer():
    density, body = ex.Cauchy(m=[3, 0.5]), ex.Ball([0, 0], 1)
    result, repeated, other = (ex.maximize(density, body, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(result.path, repeated.path) and not np.array_equal(result.path[:2], other.path[:2])
    assert np.array_equal(result.path[-1], result.x) and 1 < result.annealed < len(result.path)
    assert np.array_equal(result.path_log_values, density.log_density(result.path))
    assert result.path_log_values.max() <= result.log_value + 1e-14


@pytest.mark.parametrize("formula", ["1/sqrt(x)", "1/abs(x - 0.3)"])
def test_maximize_formula_with_pole_raises(formula):
    with pytest.raises(ex.InputError, match="no maximum"):
        ex.maximize(ex.Formula(formula), ex.Box([0, 0], [1, 1]))


@pytest.mark.parametrize("body", [ex.Simplex(3), ex.Cone(3), ex.CrossPolytope(3)], ids=repr)
def test_log_barrier_derivatives_match_finite_differences(body):
    barrier, point = (
        LogBarrier(Target(ex.Uniform(), body).get_kernel_data().region),
        np.array([0.3, 0.2, 0.1]),
    )
    pairs = [
        (barrier.compute_value_and_gradient(point + step), barrier.compute_value_and_gradient(point - step))
        for step in 1e-6 * np.eye(3)
    ]
    numeric_gradient, numeric_hessian = (
        [(up[part] - down[part]) / 2e-6 for up, down in pairs] for part in (0, 1)
    )
    hessian_factor = barrier.compute_hessian_factor(point)
    assert barrier.compute_value_and_gradient(point)[1] == pytest.approx(numeric_gradient, rel=1e-6)
    assert hessian_factor.T @ hessian_factor == pytest.approx(np.array(numeric_hessian), rel=1e-6)
    assert barrier.compute_value_and_gradient(10 * point)[0] == np.inf
