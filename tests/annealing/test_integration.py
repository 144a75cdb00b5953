"""Integrals against closed forms, and their standard errors against their empirical coverage."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import gammaln, log_ndtr

import explorer as ex
from explorer.annealing import integration
from explorer.annealing.findings import IntegrationCode
from explorer.densities.families import PolynomialDensity
from explorer.geometry.builders import random_rotation
from explorer.walks.diagnostics import MixingWarning

PI, UNIFORM = math.pi, ex.Uniform()


def build_cube(n, half_width=1.0):
    return ex.Polytope(np.vstack([np.eye(n), -np.eye(n)]), np.full(2 * n, half_width))


def build_simplex(n):
    return ex.Polytope(np.vstack([-np.eye(n), np.ones(n)]), np.append(np.zeros(n), 1))


def build_whole_space(n):
    return ex.Box(np.full(n, -np.inf), np.inf)


def compute_log_ball_volume(n):
    return n / 2 * math.log(PI) - gammaln(n / 2 + 1)


def compute_log_student_mass(df, n):
    return gammaln(df / 2) - gammaln((df + n) / 2) + n / 2 * math.log(df * PI)


def build_heptagon_product(count):
    """Return a rotated and scaled product of heptagons, and its log-volume."""
    angles, scales = np.arange(7) * 2 * PI / 7, np.geomspace(1, 30, 2 * count)
    rows = np.kron(np.eye(count), np.column_stack([np.cos(angles), np.sin(angles)]))
    body = ex.Polytope(rows @ random_rotation(2 * count) * scales, np.ones(len(rows)))
    return body, count * math.log(7 * math.tan(PI / 7)) - np.log(scales).sum()


def assert_integral_matches(density, body, expected, error=0.02):
    result = ex.integrate(density, body, error=error)
    assert result.problem is None and 0 < result.log_error < 1.25 * (error or 0.01)
    assert abs(result.log_value - expected) < 3.5 * result.log_error


@pytest.mark.parametrize("n", [1, 3, 20])
def test_integrate_uniform_on_named_shapes_matches_volume(n):
    assert_integral_matches(UNIFORM, build_cube(n), n * math.log(2))
    assert_integral_matches(UNIFORM, build_simplex(n), -gammaln(n + 1))
    assert_integral_matches(
        UNIFORM, ex.Ball(np.full(n, 7.0), 2), compute_log_ball_volume(n) + n * math.log(2)
    )


@pytest.mark.parametrize("n", [2, 10])
def test_integrate_cross_polytope_from_facets_matches_volume(n):
    body = ex.Polytope(list(itertools.product([-1, 1], repeat=n)), np.ones(2**n))
    assert_integral_matches(UNIFORM, body, n * math.log(2) - gammaln(n + 1))


def test_integrate_high_dimension_matches_volume():
    assert_integral_matches(UNIFORM, *build_heptagon_product(20), error=0.04)
    assert_integral_matches(UNIFORM, build_cube(200), 200 * math.log(2), error=0.1)


@pytest.mark.parametrize(("n", "expected"), [(2, 1.64291), (10, 1.99336), (50, -27.68137)])
def test_integrate_cauchy_on_cube_matches_reference(n, expected):
    assert_integral_matches(ex.Cauchy(), build_cube(n, 5), expected)


@pytest.mark.parametrize(
    ("system", "volume"),
    [
        (([[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, 1e-6, 1e-6]), 2e-6),
        (([[1e16, 0], [-1, 0], [0, 1], [0, -1]], [2e22, -1e6, 1e-3, 0]), 1000),
        (([[1, 0], [-1, 0]], [3, 0], [[1, -1]], [0]), 3 * math.sqrt(2)),
        ((-np.eye(3), np.zeros(3), [[1, 1, 1]], [1]), math.sqrt(3) / 2),
        ((np.vstack([np.eye(3), -np.eye(3)]), [1, 1, 0, 0, 0, 0]), 1),
    ],
    ids=["thin", "badly scaled", "segment", "triangle in space", "implied equality"],
)
def test_integrate_degenerate_body_reaches_default_error(system, volume):
    assert_integral_matches(UNIFORM, ex.Polytope(*system), math.log(volume), error=None)


@pytest.mark.parametrize(
    ("density", "body", "expected"),
    [
        (ex.Cauchy(), ex.Polytope(-np.eye(2), [0, 0]), math.log(PI / 2)),
        (
            ex.StudentT(0.5, A=[2, 5, 0.1], m=[9, 9, 9]),
            build_whole_space(3),
            compute_log_student_mass(0.5, 3),
        ),
        (ex.Gaussian(), ex.Box([6] * 5, np.inf), 5 * (log_ndtr(-6) + math.log(2 * PI) / 2)),
        (ex.Gaussian([0.3, 0.2], 1e-16), build_cube(2), math.log(2e-16 * PI)),
        (ex.SConcave(1), build_cube(10, 10), compute_log_ball_volume(10) - math.log(11)),
        (PolynomialDensity([0, 0, 0, 0, 1], 1, 4), build_whole_space(1), math.log(2) + gammaln(1.25)),
    ],
    ids=["orthant", "no mean", "far tail", "narrow", "compact support", "fitted"],
)
def test_integrate_unbounded_or_oversized_body_matches_closed_form(density, body, expected):
    assert_integral_matches(density, body, expected)


@pytest.mark.parametrize(
    ("formula", "body", "mass"),
    [
        ("exp(-20((x-2)^2 + (y-2)^2)) + 3exp(-5((x+2)^2 + (y+1)^2))", build_cube(2, 5), 0.65 * PI),
        ("exp(-(x-9)^2 - (y-9)^2) + exp(-2((x+5)^2 + (y+7)^2))", build_whole_space(2), 1.5 * PI),
        ("max(1 - (x-3)^2 - (y-3)^2, 0) + 2max(1 - (x+3)^2 - (y+3)^2, 0)", build_cube(2, 5), 1.5 * PI),
        ("x^(-0.5)", ex.Box([0], [1]), 2),
        ("x y^2 z^3", ex.Polytope(-np.eye(3), np.zeros(3), [[1, 1, 1]], [1]), 12 * 3**0.5 / 40320),
    ],
    ids=["two peaks", "two peaks far apart", "two supports", "mild pole", "with an equality"],
)
def test_integrate_formula_matches_closed_form(formula, body, mass):
    assert_integral_matches(ex.Formula(formula), body, math.log(mass))


@pytest.mark.parametrize(
    ("density", "body", "expected"),
    [
        (UNIFORM, build_simplex(8), -gammaln(9)),
        (UNIFORM, *build_heptagon_product(3)),
        (ex.Cauchy(), build_cube(2, 5), 1.64291),
    ],
    ids=["simplex", "heptagons", "cauchy"],
)
def test_integrate_repeated_seeds_gives_calibrated_errors(density, body, expected):
    results = [ex.integrate(density, body, error=0.03, seed=seed) for seed in range(50)]
    z_scores = np.array([(run.log_value - expected) / run.log_error for run in results])
    assert (np.abs(z_scores) < 2).mean() >= 0.9
    assert 0.7 < z_scores.std() < 1.3 and abs(z_scores.mean()) < 0.5


def test_integrate_phases_run_from_gaussian_to_target():
    body, fractions = build_simplex(10), []
    result = ex.integrate(
        ex.Cauchy(), body, error=0.05, progress=lambda fraction, _: fractions.append(fraction)
    )
    first, *_, last = result.phases
    assert (first.power, first.log_error, last.power, last.pull) == (0, 0, 1, 0)
    assert last.log_value == result.log_value == pytest.approx(math.log(result.value))
    assert all(body.contains(phase.draws).all() for phase in result.phases[1:])
    assert not body.contains(first.draws).all()
    assert fractions == sorted(fractions) and fractions[0] >= 0 and 0.9 < fractions[-1] <= 1


def test_integrate_same_seed_is_independent_of_thread_count(monkeypatch):
    values = []
    for cores, seed in [(1, 3), (4, 3), (4, 4)]:
        monkeypatch.setattr("os.cpu_count", lambda cores=cores: cores)
        values.append(ex.integrate(UNIFORM, build_simplex(12), seed=seed).log_value)
    assert values[0] == values[1] != values[2]


def test_integrate_exhausted_budget_warns(monkeypatch):
    monkeypatch.setattr(integration, "_MAX_DEFAULT_WORK", 1.0)
    with pytest.warns(MixingWarning, match="disagree"):
        result = ex.integrate(UNIFORM, build_simplex(100))
    finding = result.findings[0]
    assert finding.code is IntegrationCode.FEW_EFFECTIVE_CHAINS and 1 <= finding.value < finding.limit
    assert f"{finding.value:.1f} effective chains" in result.problem


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((UNIFORM, ex.Polytope(-np.eye(2), [0, 0])), {}, "unbounded"),
        ((ex.Formula("1/x"), ex.Box([0], [1])), {}, "infinite"),
        ((ex.Formula("1/abs(x - 0.3)"), build_cube(1)), {}, "infinite"),
        ((build_cube(2), UNIFORM), {}, "first argument"),
        ((UNIFORM, build_cube(2)), {"error": 0}, "above 0"),
        ((UNIFORM, build_cube(2)), {"error": 1e-9}, "error"),
        ((UNIFORM, build_cube(2)), {"seed": -1}, "seed"),
    ],
)
def test_integrate_invalid_input_raises(arguments, options, message):
    with pytest.raises(ex.InputError, match=message):
        ex.integrate(*arguments, **options)
