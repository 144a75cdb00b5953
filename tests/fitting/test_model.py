"""A model's seeds, immutability and methods."""

import copy
import pickle

import numpy as np
import pytest

import explorer as ex
from explorer.fitting.estimation import compare, refit
from explorer.fitting.insight.formulas import formula_latex, formula_text
from explorer.fitting.insight.rows import least_likely
from explorer.fitting.insight.summary import summarize
from explorer.fitting.insight.verdict import judge
from explorer.fitting.single import power_sums, quadrature

ROWS = np.random.default_rng(0).gamma(4, size=(80, 2))


@pytest.fixture(scope="module")
def model():
    return ex.fit(ROWS, support=ex.Box([0, 0], np.inf))


def test_rvs_default_seed_gives_new_draws(model):
    assert not np.isin(model.rvs(5), model.rvs(5)).any()


def test_rvs_integer_seed_repeats(model):
    np.testing.assert_array_equal(model.rvs(5, seed=3), model.rvs(5, seed=3))


@pytest.mark.parametrize(
    "compute",
    [
        lambda model, seed: model.rvs(5, seed),
        lambda model, seed: ex.fit(ROWS[:, 0], seed=seed).comparison.folds,
        lambda model, seed: compare(ROWS, 2, seed=seed).folds,
        lambda model, seed: summarize(model, seed=seed).mean.value,
    ],
    ids=["rvs", "fit", "compare", "summarize"],
)
def test_seed_generator_repeats_and_advances(model, compute):
    generator = np.random.default_rng(1)
    first = compute(model, generator)
    np.testing.assert_array_equal(first, compute(model, np.random.default_rng(1)))
    assert not np.array_equal(first, compute(model, generator))
    assert not np.array_equal(first, compute(model, None))


def test_seed_invalid_raises(model):
    with pytest.raises(ex.InputError, match="Generator or None"):
        judge(model, ROWS, seed=1.5)


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))]
)
def test_model_arrays_cannot_be_made_writable(model, duplicate):
    model = duplicate(model)
    coordinates, comparison = model.coordinates, model.comparison
    for array in (
        *(model.coefficients, model.gram, model.certificate.gram, model.support.lower),
        *(coordinates.center, coordinates.axes, coordinates.inverse_axes, coordinates.log_scale),
        *(comparison.positions, comparison.folds, comparison.weights, comparison.best.row_scores),
    ):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)


def test_model_read_only_arrays_add_no_kernel_specialization(model):
    refit(model, ROWS).rvs(2, seed=0)
    ex.load(model.to_json().encode()).logpdf(model.coordinates.axes)
    for kernel in (power_sums._evaluate_parts, power_sums._sum_monomials, quadrature._integrate_rays):
        assert len(kernel.signatures) == 1


def test_score_fitted_rows_equals_log_likelihood():
    rows, weights = np.vstack([ROWS, [np.nan, 1]]), 1e307 * (np.arange(81) % 4)
    weighted = ex.fit(rows, 4, weights=weights, log_scale=True)
    assert weighted.score(rows, weights=weights) == pytest.approx(weighted.log_likelihood, abs=1e-9)


def test_score_row_outside_support_is_negative_infinity(model):
    assert model.score([[1, 1], [-1, 1]]) == -np.inf
    assert model.score([[1, 1], [-1, 1]], weights=[1, 0]) == model.logpdf([1, 1])


@pytest.mark.parametrize(
    ("rows", "weights", "message"), [([[np.nan, 1]], None, "No row"), ([[1, 1]], [-1], "negative")]
)
def test_score_unusable_rows_raise(model, rows, weights, message):
    with pytest.raises(ex.InputError, match=message):
        model.score(rows, weights=weights)


def test_model_methods_forward_arguments_to_analyses(model):
    np.testing.assert_array_equal(
        model.summarize([0.3], seed=2).quantiles.value, summarize(model, [0.3], 2).quantiles.value
    )
    np.testing.assert_array_equal(
        model.find_outliers(ROWS, count=3, seed=2).tail_probabilities.value,
        least_likely(model, ROWS, 3, 2).tail_probabilities.value,
    )
    weights = np.arange(len(ROWS)) < 20
    assert model.check_fit(ROWS, weights=weights) == judge(model, ROWS, weights) != judge(model, ROWS)
    assert model.to_text() == formula_text(model)
    assert model.to_latex(3, names=False) == formula_latex(model, 3, names=False)


def test_with_columns_new_names_keep_density(model):
    renamed = model.with_columns(("a", "b"))
    assert renamed.logpdf({"b": 2.0, "a": 1.0}) == model.logpdf([1.0, 2.0])
    with pytest.raises(ex.InputError, match="2 names"):
        model.with_columns(("a",))
