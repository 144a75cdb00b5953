"""Labelled weights, rows, flags and supports are matched by label."""

import numpy as np
import pandas as pd
import pytest

import explorer as ex
from explorer.fitting.descent.course import set_course
from explorer.fitting.estimation import compare, fit_groups, refit
from explorer.fitting.insight.curves import conditional
from explorer.fitting.insight.rows import quantile_pairs, row_log_densities
from explorer.fitting.insight.scores import held_out_scores
from explorer.fitting.tent.estimator import log_concave_mle

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.beta(2, 3, (60, 2)) * [1, 10], columns=["a", "b"], index=range(100, 160))
WEIGHTS = pd.Series(RNG.exponential(size=60), index=FRAME.index)
SHUFFLED = WEIGHTS.sample(frac=1, random_state=0)
ROW = pd.Series({"note": "text", "b": 4.0, "a": 0.3})


@pytest.fixture(scope="module")
def model():
    return ex.fit(FRAME, 2)


@pytest.mark.parametrize(
    ("data", "weights"),
    [
        (FRAME, SHUFFLED),
        (FRAME, SHUFFLED.to_dict()),
        (FRAME["a"], SHUFFLED),
        (FRAME[FRAME["a"] > 0.3], SHUFFLED),
        (FRAME.sample(frac=1, replace=True, random_state=1), WEIGHTS),
        (FRAME, pd.concat([SHUFFLED, pd.Series([-1.0, -2.0], index=[7, 7])])),
    ],
    ids=["shuffled", "dict", "series", "filtered", "resampled", "superset"],
)
def test_fit_labelled_weights_match_rows_by_label(data, weights):
    expected = np.average(data, axis=0, weights=WEIGHTS.loc[data.index])
    np.testing.assert_allclose(ex.fit(data, 2, weights=weights).coordinates.center, expected)


def test_fit_identical_repeated_index_matches_by_position():
    actual = ex.fit(FRAME.set_axis([0, 1] * 30), 2, weights=WEIGHTS.set_axis([0, 1] * 30))
    np.testing.assert_allclose(actual.coordinates.center, np.average(FRAME, axis=0, weights=WEIGHTS))


def test_fit_multi_index_weights_match_by_whole_label():
    index = pd.MultiIndex.from_product([["u", "v"], range(30)])
    actual = ex.fit(FRAME.set_axis(index), 2, weights=WEIGHTS.set_axis(index).iloc[::-1])
    np.testing.assert_allclose(actual.coordinates.center, np.average(FRAME, axis=0, weights=WEIGHTS))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (WEIGHTS.drop(117), "no value for the row labelled 117"),
        (WEIGHTS.reset_index(drop=True), "no value for the row labelled 100"),
        (pd.concat([WEIGHTS, WEIGHTS.loc[[105]]]), "more than one value for the row labelled 105"),
    ],
)
def test_fit_unmatched_weight_label_raises_naming_it(weights, message):
    with pytest.raises(ex.InputError, match=message):
        ex.fit(FRAME, 2, weights=weights)


@pytest.mark.parametrize(
    "compute",
    [
        lambda model, data, weights: refit(model, data, weights).coefficients,
        lambda model, data, weights: quantile_pairs(model, data, weights)[0].expected,
        lambda model, data, weights: held_out_scores(model, data, weights).fit.value,
        lambda model, data, weights: compare(FRAME, 2, weights=weights).best.score,
        lambda model, data, weights: log_concave_mle(data["a"], weights).log_likelihood,
    ],
    ids=["refit", "quantile_pairs", "held_out_scores", "compare", "log_concave_mle"],
)
def test_weighted_functions_reordered_input_give_same_result(model, compute):
    actual = compute(model, FRAME.assign(note="text")[["note", "b", "a"]], SHUFFLED)
    np.testing.assert_array_equal(actual, compute(model, FRAME, WEIGHTS.to_numpy()))


def test_fit_groups_shuffled_groups_match_by_label():
    groups = FRAME["a"] > 0.4
    models = fit_groups(FRAME, groups.iloc[::-1], weights=SHUFFLED, degree=2)
    expected = np.average(FRAME[groups], axis=0, weights=WEIGHTS[groups])
    np.testing.assert_allclose(models[True].coordinates.center, expected)


@pytest.mark.parametrize(
    "row",
    [
        ROW,
        ROW.to_dict(),
        ROW.to_frame().T,
        [ROW],
        [ROW.to_dict()],
        {"b": [4.0], "a": 0.3},
        pd.Series([0.3, 4]),
    ],
)
def test_logpdf_labelled_row_matches_columns_by_label(model, row):
    expected = [model.logpdf([0.3, 4.0])]
    np.testing.assert_array_equal(np.ravel(model.logpdf(row)), expected)
    np.testing.assert_array_equal(row_log_densities(model, row), expected)


@pytest.mark.parametrize(
    "row",
    [
        pd.Series({"a": 0.3, "c": 4.0}),
        {"a": 0.3},
        FRAME.rename(columns={"b": "B"}),
        FRAME[["a", "b", "b"]],
    ],
)
def test_logpdf_unmatched_column_raises_naming_it(model, row):
    with pytest.raises(ex.InputError, match="“b”"):
        model.logpdf(row)


def test_logpdf_series_for_one_column_is_column_of_values():
    single = ex.fit(FRAME["a"], 2)
    np.testing.assert_array_equal(single.logpdf(ROW[["b", "a"]]), single.logpdf([4.0, 0.3]))


def test_logpdf_model_of_array_matches_frame_by_position(model):
    np.testing.assert_allclose(ex.fit(FRAME.to_numpy(), 2).logpdf(FRAME), model.logpdf(FRAME))


def test_tent_logpdf_reordered_frame_matches_by_label():
    tent = log_concave_mle(FRAME[:12])
    np.testing.assert_array_equal(tent.logpdf(FRAME[["b", "a"]]), tent.logpdf(FRAME.to_numpy()))


def test_conditional_series_matches_by_label(model):
    expected = conditional(model, "a", {"b": 4.0}).quantiles
    np.testing.assert_array_equal(conditional(model, "a", ROW[["b"]]).quantiles, expected)
    with pytest.raises(ex.InputError, match="“b” is missing"):
        conditional(model, "a", {"c": 4.0})


@pytest.mark.parametrize("flags", [{"b": True, "a": False}, pd.Series({"b": True, "a": False}), {"b": True}])
def test_fit_labelled_log_scale_matches_by_label(flags):
    assert ex.fit(FRAME, 2, log_scale=flags).coordinates.log_scale.tolist() == [False, True]


@pytest.mark.parametrize(
    ("swapped", "ordered"),
    [
        (ex.Box([0, 0], [10, 1]), ex.Box([0, 0], [1, 10])),
        (ex.Ball([5, 0], 6), ex.Ball([0, 5], 6)),
        (ex.Polytope([[-1, 0], [1, 2]], [0, 12]), ex.Polytope([[0, -1], [2, 1]], [0, 12])),
    ],
)
def test_fit_named_support_matches_columns_by_name(swapped, ordered):
    actual = ex.fit(FRAME, 2, support=swapped.with_names(["b", "a"]))
    np.testing.assert_allclose(actual.pdf(FRAME), ex.fit(FRAME, 2, support=ordered).pdf(FRAME), rtol=1e-6)
    assert actual.support.names == refit(actual, FRAME.to_numpy()).support.names == ("a", "b")
    assert ex.load(actual.to_json().encode()).support == actual.support
    assert actual.target.body.names == ("x1", "x2")


def test_fit_cyclic_support_names_match_columns():
    data = FRAME.assign(c=100 * WEIGHTS / WEIGHTS.max())
    support = ex.Box([0, 0, 0], [10, 100, 1]).with_names(["b", "c", "a"])
    assert ex.fit(data, 2, support=support).support.upper.tolist() == [1, 10, 100]


def test_fit_unmatched_support_name_raises_naming_it():
    with pytest.raises(ex.InputError, match="“c” is not among"):
        ex.fit(FRAME, 2, support=ex.Box([0, 0], [1, 10]).with_names(["a", "c"]))


def test_fit_permuted_default_names_use_order_that_contains_rows():
    data = FRAME.set_axis(["x2", "x1"], axis=1)
    for upper in ([1, 10], [10, 1]):
        assert ex.fit(data, 2, support=ex.Box([0, 0], upper)).support.upper.tolist() == [1, 10]
    with pytest.raises(ex.InputError, match="by name or by position"):
        ex.fit(data, 2, support=ex.Box([0, 0], [10, 20]))
    assert set_course(data, 2).optimum.support.upper[0] < 2
