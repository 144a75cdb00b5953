"""The analyses, against closed forms and SciPy."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import explorer as ex
from explorer.fitting.estimation import compare
from explorer.fitting.insight.bands import bootstrap_band
from explorer.fitting.insight.curves import conditional, marginals
from explorer.fitting.insight.formulas import formula_latex, formula_text
from explorer.fitting.insight.regions import pair_regions, regions
from explorer.fitting.insight.rows import least_likely, quantile_pairs, row_log_densities
from explorer.fitting.insight.scores import held_out_scores
from explorer.fitting.insight.summary import summarize
from explorer.fitting.insight.surface import surface


def fit_gaussian(dimension, row_count=300):
    """A fit of degree 2 is the Gaussian with the rows' own mean and covariance."""
    rng = np.random.default_rng(dimension)
    data = (rng.normal(size=(row_count, dimension)) @ (np.eye(dimension) + 0.5) + 3) * 10.0 ** np.arange(
        dimension
    )
    return ex.fit(data, degree=2), data, data.mean(axis=0), np.atleast_2d(np.cov(data.T, ddof=0))


def compute_squared_distances(points, mean, covariance):
    return np.einsum("ij,jk,ik->i", points - mean, np.linalg.inv(covariance), points - mean)


def assert_covers(estimate, expected, scale, max_relative_error):
    """Assert that the stated error covers `expected`, and is at most `max_relative_error` times `scale`."""
    assert np.all(np.abs(estimate.value - expected) <= 5 * estimate.error + 2e-5 * scale)
    assert np.all(estimate.error <= max_relative_error * scale)


@pytest.mark.parametrize(("dimension", "max_relative_error"), [(1, 1e-3), (2, 5e-3), (3, 1e-2), (6, 3e-2)])
def test_summarize_gaussian_matches_closed_forms(dimension, max_relative_error):
    model, _, mean, covariance = fit_gaussian(dimension)
    summary, deviation = summarize(model), np.sqrt(covariance.diagonal())
    np.testing.assert_allclose(summary.mode / deviation, mean / deviation, atol=1e-4)
    assert_covers(summary.mean, mean, deviation, max_relative_error)
    assert_covers(summary.covariance, covariance, np.outer(deviation, deviation), max_relative_error)
    assert_covers(
        summary.quantiles,
        stats.norm.ppf(summary.probabilities[:, None], mean, deviation),
        deviation,
        max_relative_error,
    )


def test_summarize_log_scale_matches_lognormal():
    data = np.random.default_rng(0).lognormal(1, 0.7, 200)
    mu, sigma = np.log(data).mean(), np.log(data).std()
    summary = summarize(ex.fit(data, degree=2, log_scale=True))
    assert summary.mode[0] == pytest.approx(math.exp(mu - sigma**2), rel=1e-4)
    assert summary.mean.value[0] == pytest.approx(math.exp(mu + sigma**2 / 2), rel=1e-3)


def test_summarize_heavy_tails_give_nan_for_undefined_moments():
    data = np.random.default_rng(0).standard_cauchy(400)
    cauchy = ex.fit(data, degree=2, s=-1)
    summary = summarize(cauchy, [0.5, 0.75, 0.99])
    median, quartile, percentile = summary.quantiles.value[:, 0]
    assert (percentile - median) / (quartile - median) == pytest.approx(math.tan(0.49 * math.pi), rel=5e-3)
    assert np.isnan([summary.mean.value[0], summary.deviation.value[0]]).all()
    finite_mean_summary = summarize(ex.fit(data, degree=2, s=-0.7))
    assert np.isfinite(finite_mean_summary.mean.value[0]) and np.isnan(finite_mean_summary.deviation.value[0])


def test_analyses_mode_on_bound_respect_support():
    data = np.random.default_rng(1).exponential(size=(500, 2)) ** 1.1
    model = ex.fit(data, degree=2, support=ex.Box([0, 0], [np.inf, np.inf]))
    np.testing.assert_allclose(summarize(model).mode, 0, atol=1e-5)
    assert all(-1e-12 <= region.edge.min() < 1e-5 for region in regions(model))
    curve = marginals(model)[0]
    expected = integrate.quad(lambda y: model.pdf([curve.x[0], y]), 0, 60)[0]
    assert curve.density[0] == pytest.approx(expected, abs=3 * curve.error[0])
    assert curve.error[0] < 0.02 * expected


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_regions_gaussian_are_chi_squared_ellipsoids(dimension):
    model, _, mean, covariance = fit_gaussian(dimension)
    for region in regions(model):
        masses = stats.chi2.cdf(
            compute_squared_distances(region.edge.reshape(-1, dimension), mean, covariance), dimension
        )
        np.testing.assert_allclose(masses, region.mass, atol=5 * region.error + 2e-4)


@pytest.mark.parametrize("dimension", [3, 6])
def test_pair_regions_and_marginals_gaussian_match_closed_forms(dimension):
    model, _, mean, covariance = fit_gaussian(dimension)
    for pair, pair_results in pair_regions(model).items():
        for region in pair_results:
            radii = np.sqrt(
                compute_squared_distances(region.edge, mean[list(pair)], covariance[np.ix_(pair, pair)])
            )
            np.testing.assert_allclose(radii, stats.chi.ppf(region.mass, 2), rtol=0.05)
    for column, curve in enumerate(marginals(model)):
        expected = stats.norm.pdf(curve.x, mean[column], math.sqrt(covariance[column, column]))
        np.testing.assert_allclose(
            curve.density, expected, atol=5 * curve.error.max() + 0.005 * expected.max()
        )


def test_regions_skewed_heavy_tails_contain_stated_mass():
    rng = np.random.default_rng(2)
    model = ex.fit(rng.gamma(2, size=(600, 2)) / rng.gamma(4, size=(600, 1)), degree=4, s=-0.3)
    log_densities = model.logpdf(model.rvs(40_000, seed=1))
    for region in regions(model):
        assert np.mean(log_densities >= region.level) == pytest.approx(region.mass, abs=0.008)
        np.testing.assert_allclose(model.logpdf(region.edge), region.level, atol=1e-4)
    grid = surface(model, 20)
    assert grid.density[7, 3] == pytest.approx(model.pdf([grid.x[3], grid.y[7]]))


@pytest.mark.parametrize("distance", [0.5, 6])
def test_conditional_gaussian_matches_linear_regression(distance):
    model, _, mean, covariance = fit_gaussian(3)
    given = mean[[0, 2]] + distance * np.sqrt(covariance.diagonal()[[0, 2]])
    slope = np.linalg.solve(covariance[np.ix_([0, 2], [0, 2])], covariance[1, [0, 2]])
    expected = stats.norm(
        mean[1] + slope @ (given - mean[[0, 2]]), math.sqrt(covariance[1, 1] - slope @ covariance[1, [0, 2]])
    )
    actual = conditional(model, "x2", {"x1": given[0], "x3": given[1]})
    np.testing.assert_allclose(actual.quantiles, expected.ppf([0.05, 0.5, 0.95]), atol=1e-3 * expected.std())
    np.testing.assert_allclose(actual.curve.density, expected.pdf(actual.curve.x), rtol=2e-3)


def test_least_likely_missing_values_keep_input_positions():
    model, data, mean, covariance = fit_gaussian(2)
    distances = compute_squared_distances(data, mean, covariance)
    frame = pd.DataFrame(np.vstack([[np.nan, 1], data]), columns=["x1", "x2"]).assign(note="a")
    outliers = least_likely(model, frame, 5)
    assert (outliers.positions - 1).tolist() == np.argsort(-distances)[:5].tolist()
    assert_covers(outliers.tail_probabilities, stats.chi2.sf(distances[outliers.positions - 1], 2), 1, 2e-4)
    expected = [np.nan, *stats.multivariate_normal(mean, covariance).logpdf(data)]
    np.testing.assert_allclose(row_log_densities(model, frame), expected, atol=1e-4)


def test_quantile_pairs_many_rows_keep_extreme_order_statistics():
    model, data, mean, covariance = fit_gaussian(1, row_count=5_000)
    (pairs,) = quantile_pairs(model, data)
    ranks = np.searchsorted(np.sort(data[:, 0]), pairs.observed)
    assert ranks[0] == 0 and ranks[-1] == 4_999 and len(ranks) < 300
    expected = stats.norm.ppf((ranks + 0.5) / 5_000, mean[0], math.sqrt(covariance[0, 0]))
    np.testing.assert_allclose(pairs.expected, expected, atol=0.01)
    assert np.mean((pairs.lower <= pairs.observed) & (pairs.observed <= pairs.upper)) > 0.85


def test_held_out_scores_baselines_match_scipy():
    data = np.random.default_rng(0).gamma(3, size=(300, 2))
    scores, folds = held_out_scores(ex.fit(data, degree=4), data), compare(data, degree=4).folds
    kernel, gaussian = np.empty((2, 300))
    for fold in set(folds):
        training_rows, is_test = data[folds != fold], folds == fold
        kernel[is_test] = stats.gaussian_kde(training_rows.T).logpdf(data[is_test].T)
        gaussian[is_test] = stats.multivariate_normal(
            training_rows.mean(axis=0), np.cov(training_rows.T, ddof=0)
        ).logpdf(data[is_test])
    assert scores.kernel.value == pytest.approx(kernel.mean(), abs=1e-8)
    assert (scores.gaussian.value, scores.gaussian.error) == pytest.approx(
        (gaussian.mean(), stats.sem(gaussian))
    )
    assert scores.gaussian.lead == pytest.approx(scores.fit.value - scores.gaussian.value)
    model_scores = compare(data, degree=4).candidates[0].row_scores
    assert scores.gaussian.lead_error == pytest.approx(stats.sem(model_scores - gaussian))


def test_bootstrap_band_gaussian_has_asymptotic_width_at_mode():
    model, data, _, _ = fit_gaussian(1, row_count=800)
    band, curve = bootstrap_band(model, data), marginals(model)[0]
    peak = np.argmax(curve.density)
    # The peak is 1/(σ√2π), and σ has a relative error of 1/√(2N).
    assert (band.upper - band.lower)[peak] / curve.density[peak] == pytest.approx(
        2 * 1.96 / math.sqrt(1600), rel=0.2
    )
    assert band.lower[peak] < curve.density[peak] < band.upper[peak]
    with pytest.raises(ex.InputError, match="Bootstrap refits"):
        bootstrap_band(model, data, fits=10**6)


@pytest.mark.parametrize("options", [{}, {"s": -0.2, "log_scale": [True, False]}])
def test_formula_text_evaluated_equals_pdf(options):
    names = ["a\nimport os", "b_{1} & $5"]
    data = pd.DataFrame(
        np.random.default_rng(0).gamma(3, size=(200, 2)) + np.array([0, 1.7e9]), columns=names
    )
    model = ex.fit(data, degree=4, support=ex.Box([0, -np.inf], [np.inf, np.inf]), **options)
    values = {"x1": data.iloc[:, 0], "x2": data.iloc[:, 1], "exp": np.exp, "log": np.log, "__builtins__": {}}
    exec(formula_text(model).replace("^", "**"), values)
    np.testing.assert_allclose(values["f"], model.pdf(data), rtol=1e-9)
    assert "f is 0 unless 0.0 <= x1." in formula_text(model)
    assert r"\text{b\_\{1\} \& \$5}" in formula_latex(model)
