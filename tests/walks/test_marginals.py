import numpy as np
import pytest

import explorer as ex
from explorer.densities.exact_sampling import build_exact_sampler
from explorer.densities.target import Target
from explorer.walks.watching.marginals import exact_marginal

ONES = np.ones(6)
CASES = [
    (ex.SConcave(0.5), ex.Box([-1], [3])),
    (ex.SConcave(-0.5), ex.Simplex(2).transformed(4 * np.eye(2), -1)),
    (ex.SConcave(1), ex.Box([-50, -50], [50, 50])),
    (ex.Cauchy(m=[1, 0, 0.5]), ex.CrossPolytope(3).scaled(2)),
    (ex.Gaussian(), ex.Cone(3).scaled(2)),
    (ex.Uniform(), ex.Simplex(6)),
    (ex.Uniform(), ex.CrossPolytope(6)),
    (ex.Uniform(), ex.Cone(6, end=0.3)),
    (ex.Uniform(), ex.Ellipsoid(ONES, np.eye(6) + np.tri(6))),
    (ex.SConcave(-0.2), ex.Ball(0 * ONES, 3)),
    (ex.Gaussian(mean=0.3), ex.Box(-2 * ONES, 1.5 * ONES)),
    (ex.Cauchy(), ex.Box(-ONES, 2 * ONES)),
    (ex.Cauchy(), ex.Box([-np.inf, -1, 0], np.inf)),
    (ex.SConcave(-0.5), ex.Box([-1], [np.inf])),
]


@pytest.mark.parametrize(("density", "body"), CASES, ids=lambda part: type(part).__name__)
def test_exact_marginal_known_case_matches_exact_draws(density, body):
    target = Target(density, body)
    draws = build_exact_sampler(target, min_acceptance_rate=0.005)(20_000, np.random.default_rng(1))
    for axis in {0, target.dimension - 1}:
        nodes, densities = exact_marginal(target, axis, spread=np.median(np.abs(draws[:, axis])))
        expected_cdf = np.append(0, np.cumsum(np.diff(nodes) * (densities[1:] + densities[:-1]) / 2))
        empirical_cdf = np.searchsorted(np.sort(draws[:, axis]), nodes) / len(draws)
        assert np.abs(expected_cdf - empirical_cdf).max() < 1.95 / np.sqrt(
            len(draws)
        )  # Kolmogorov's 0.1% level


def test_exact_marginal_disc_quadrature_matches_semicircle():
    # This Gaussian is nearly uniform on the disc, but has no closed-form marginal.
    target = Target(ex.Gaussian(covariance=1e12), ex.Ball([3, 1], 1))
    nodes, densities = exact_marginal(target, 0, spread=0.5)
    assert densities == pytest.approx(2 / np.pi * np.sqrt(1 - (nodes - 3) ** 2), abs=1e-3)


@pytest.mark.parametrize("body", [ex.Simplex(5), ex.Box([-np.inf, 0], [np.inf, 1])])
def test_exact_marginal_unknown_case_returns_none(body):
    assert exact_marginal(Target(ex.SConcave(0), body), 0, spread=1.0) is None
