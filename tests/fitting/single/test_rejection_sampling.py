"""A model's draws follow its density."""

import numpy as np
import pytest
from scipy import integrate, stats

import explorer as ex
from explorer._util.progress import ignore_progress
from explorer.fitting.single.rejection_sampling import ShellEnvelope, sample_by_rejection

RNG = np.random.default_rng(0)
ROWS, PROPORTIONS = RNG.gamma(2, size=(300, 6)), RNG.dirichlet([0.7] * 3, 300)[:, :2]


@pytest.mark.parametrize(
    "options", [{}, {"s": -0.5}, {"support": ex.Box([0], [np.inf])}, {"log_scale": True}]
)
def test_rvs_one_column_matches_integrated_density(options):
    model, grid = ex.fit(ROWS[:, 0], 8, **options), np.linspace(-10, 60, 70_001)
    cumulative = integrate.cumulative_trapezoid(model.pdf(grid), grid, initial=0)
    draws = model.rvs(100_000, seed=0)[:, 0]
    assert stats.kstest(draws, lambda x: np.interp(x, grid, cumulative)).pvalue > 0.001
    assert abs(stats.spearmanr(draws[1:], draws[:-1]).statistic) < 0.012


@pytest.mark.parametrize(("dimension", "degrees_of_freedom"), [(2, 1), (5, 3)])
def test_rvs_student_t_has_f_distributed_squared_radius(dimension, degrees_of_freedom):
    model = ex.fit(ROWS[:, :dimension], 2, s=-2 / (dimension + degrees_of_freedom))
    log_densities = model.logpdf(model.rvs(50_000, seed=0))
    # The mode of a quadratic potential solves a linear system.
    quadratic = np.zeros((dimension, dimension))
    quadratic[np.triu_indices(dimension)] = model.coefficients[dimension + 1 :]
    mode = model.coordinates.to_data(
        -np.linalg.solve(quadratic + quadratic.T, model.coefficients[1 : dimension + 1])
    )
    ratio = np.expm1(model.s * (log_densities - model.logpdf(mode))) * degrees_of_freedom / dimension
    assert stats.kstest(ratio, stats.f(dimension, degrees_of_freedom).cdf).pvalue > 0.001


def test_rvs_simplex_support_gives_corner_its_probability():
    model = ex.fit(PROPORTIONS, 4, support=ex.Simplex(2))
    draws = model.rvs(200_000, seed=0)
    corner_mass = integrate.dblquad(lambda y, x: model.pdf([x, y]), 0.9, 1, 0, lambda x: 1 - x)[0]
    assert ex.Simplex(2).contains(draws).all()
    assert stats.binomtest(int(np.sum(draws[:, 0] > 0.9)), len(draws), corner_mass).pvalue > 0.001


def test_rvs_light_tails_match_data_mean():
    draws = ex.fit(ROWS[:, :4], 4).rvs(100_000, seed=0)
    assert draws.mean(axis=0) == pytest.approx(ROWS[:, :4].mean(axis=0), abs=0.018)


def test_sample_by_rejection_low_envelope_gives_exact_draws():
    radii = np.linspace(0, 8, 41)
    envelope = ShellEnvelope(np.eye(1), radii, -(radii[:-1] ** 2) / 1.5)
    draws = sample_by_rejection(
        envelope, lambda w: -(w[:, 0] ** 2) / 2, 50_000, np.random.default_rng(0), ignore_progress
    )
    assert stats.kstest(draws[:, 0], "norm").pvalue > 0.001


def test_rvs_seed_repeats_and_size_is_validated():
    model = ex.fit(ROWS[:, :2], 4)
    assert np.array_equal(model.rvs(5, seed=1), model.rvs(5, seed=1))
    assert not np.array_equal(model.rvs(5, seed=1), model.rvs(5, seed=2))
    assert model.rvs(0, seed=0).shape == (0, 2)
    with pytest.raises(ex.InputError, match="fewer draws"):
        model.rvs(10**10)
