"""Selection of the degree and s by cross-validation."""

import numpy as np
import pytest
from scipy import stats

import explorer as ex
from explorer.fitting.estimation import compare
from explorer.fitting.selection import MAX_CROSS_VALIDATION_ROWS


@pytest.mark.parametrize("seed", range(3))
def test_fit_gaussian_rows_select_gaussian(seed):
    model = ex.fit(np.random.default_rng(seed).normal(size=(1000, 2)), s="auto")
    assert (model.degree, model.s) == (2, 0)


def test_fit_student_t_rows_select_true_s():
    model = ex.fit(stats.multivariate_t([0, 0], df=3).rvs(2000, random_state=0), s="auto")
    assert (model.degree, model.s) == (2, -0.4)


def test_fit_quartic_rows_select_degree_four():
    model = ex.fit(stats.gennorm(4).rvs((1000, 2), random_state=0))
    assert model.degree == 4
    assert [candidate.degree for candidate in model.comparison.candidates] == [2, 4, 6, 8]


def test_fit_selected_model_has_small_divergence_beyond_data():
    distribution = stats.gamma(3)
    grid = distribution.ppf((np.arange(50_000) + 0.5) / 50_000)
    fits = [ex.fit(distribution.rvs(500, random_state=seed), s="auto") for seed in range(8)]
    assert max(np.mean(distribution.logpdf(grid) - model.logpdf(grid)) for model in fits) < 0.04


def test_compare_row_scores_match_fit_on_training_rows():
    rng = np.random.default_rng(0)
    rows, weights = np.append(np.nan, rng.gamma(3, size=200)), rng.random(201)
    comparison = compare(rows, 4, -0.2, weights=weights, log_scale=True)
    (candidate,) = comparison.candidates
    test_rows, training_rows = (
        comparison.positions[comparison.folds == 0],
        comparison.positions[comparison.folds != 0],
    )
    model = ex.fit(rows[training_rows], 4, -0.2, weights=weights[training_rows], log_scale=True)
    assert candidate.row_scores[comparison.folds == 0] == pytest.approx(
        model.logpdf(rows[test_rows]), abs=0.01
    )
    assert candidate.score == pytest.approx(np.average(candidate.row_scores, weights=weights[1:]))


def test_compute_difference_equal_weights_give_paired_standard_error():
    comparison = compare(np.random.default_rng(0).gamma(3, size=100))
    first, second = (candidate.row_scores for candidate in comparison.candidates[:2])
    assert comparison.compute_difference(first, second) == pytest.approx(
        (np.mean(first - second), stats.sem(first - second))
    )


def test_compare_subsample_keeps_rows_of_large_weight():
    weights = np.ones(5 * MAX_CROSS_VALIDATION_ROWS)
    weights[:100] = 1000
    comparison = compare(np.random.default_rng(0).normal(size=len(weights)), 2, weights=weights)
    assert len(comparison.positions) == MAX_CROSS_VALIDATION_ROWS
    assert comparison.weights[comparison.positions < 100].sum() == pytest.approx(0.5, abs=0.01)


def test_fit_same_seed_repeats_with_increasing_progress():
    rows, fractions = np.random.default_rng(0).gamma(3, size=300), []
    model = ex.fit(rows, s="auto", seed=5, progress=lambda fraction, label: fractions.append(fraction))
    assert model.to_json() == ex.fit(rows, s="auto", seed=5).to_json()
    assert np.diff([0, *fractions, 1]).min() > -0.01
