"""An error that particular rows cause names them, and a group without a fit does not block the others."""

import pickle

import numpy as np
import pandas as pd
import pytest

import explorer as ex
from explorer.fitting.estimation import fit_groups
from explorer.fitting.groups import make_file_suffixes
from explorer.fitting.row_errors import InvalidRowsError, RowViolation

VALUES = np.random.default_rng(0).uniform(1, 2, size=(12, 3))


def build_frame():
    """Return valid rows with a text index. The first has a missing value, so it is excluded."""
    frame = pd.DataFrame(VALUES, index=list("abcdefghijkl"), columns=["cost", "hours", "w"], dtype=object)
    frame.loc["a", "cost"] = np.nan
    return frame


@pytest.mark.parametrize("groups", [None, ["p", "q"] * 6])
@pytest.mark.parametrize(
    ("column", "value", "options", "expected_violation"),
    [
        ("hours", 0, {"log_scale": True}, RowViolation.NONPOSITIVE_ON_LOG_SCALE),
        ("hours", -2.5, {"log_scale": ["hours"]}, RowViolation.NONPOSITIVE_ON_LOG_SCALE),
        ("hours", 9, {"support": ex.Box([0, 0], [3, 3])}, RowViolation.OUTSIDE_BOUNDS),
        ("cost", -1, {"support": ex.Box([0, -np.inf], [np.inf] * 2)}, RowViolation.OUTSIDE_BOUNDS),
        ("hours", 9, {"support": ex.Polytope([[0, 1], [1, 1]], [3, 50])}, RowViolation.OUTSIDE_CONSTRAINTS),
        ("w", -1, {}, RowViolation.NEGATIVE_WEIGHT),
        ("cost", -1e200, {}, RowViolation.TOO_LARGE),
        ("hours", "n.d.", {}, RowViolation.NOT_A_NUMBER),
        ("w", "heavy", {}, RowViolation.NOT_A_NUMBER),
    ],
)
def test_fit_invalid_rows_error_has_positions_and_column(column, value, options, expected_violation, groups):
    frame = build_frame()
    frame.loc[["d", "e", "j"], column] = value
    with pytest.raises(InvalidRowsError) as raised:
        fit_groups(frame, groups, weights="w", **options) if groups else ex.fit(frame, weights="w", **options)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.violation, error.column, error.columns) == (expected_violation, column, (column,))
    assert error.positions.tolist() == [3, 4, 9]
    assert str(error).startswith(f"The row with index label 'd' (position 3) has “{column}” = {value},")
    assert "2 more rows have the same problem." in str(error)


@pytest.mark.parametrize("support", [ex.Polytope([[1, 1]], [5]), ex.Ball([1.5, 1.5], 1)])
def test_fit_joint_constraint_error_names_every_column(support):
    rows = np.vstack([VALUES[:, :2], [3, 2.5]])
    with pytest.raises(InvalidRowsError, match=r"^The row at position 12 has “x1” = 3 and “x2” = 2.5,"):
        ex.fit(rows, support=support)


def test_fit_invalid_cells_in_two_columns_error_counts_all_rows():
    with pytest.raises(InvalidRowsError, match=r"“b” = 0,.*1 more row has .*, in “a” and “b”") as raised:
        ex.fit({"a": [1, 2, 0, 4], "b": [0, 1, 5, 2]}, log_scale=True)
    assert (raised.value.positions.tolist(), raised.value.column) == ([0, 2], "b")


def test_fit_excluded_rows_are_not_refused():
    rows = {"x": [1, 2, 4, -1, -5], "w": [1, 1, 1, 0, None]}
    assert ex.fit(rows, 2, weights="w", log_scale=True, support=ex.Box([0], [9])).rows == 3


def test_fit_far_outlier_without_convergence_error_names_row():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), index=range(100, 200))
    frame.iloc[1], frame.iloc[5] = np.nan, 1e30
    with pytest.raises(InvalidRowsError, match=r"label 105 \(position 5\).*did not converge") as raised:
        ex.fit(frame, 4, -0.2)
    assert (raised.value.violation, raised.value.positions.tolist()) == (RowViolation.FAR_OUTLIER, [5])


def test_fit_ragged_rows_error_names_short_row():
    with pytest.raises(InvalidRowsError, match=r"position 1 .*equal length"):
        ex.fit([[1, 2], [3], [4, 6], [2, 9]])


def test_score_negative_weight_error_names_index_label():
    data = pd.Series([1.0, 2, 4], index=[10, 20, 30])
    with pytest.raises(InvalidRowsError, match=r"index label 20 \(position 1\) has “weights” = -3"):
        ex.fit(data, 2).score(data, weights=[1, -3, 1])


@pytest.mark.parametrize(
    ("rows", "options", "expected_cause"),
    [
        ([[1, 2]], {}, "at least 3 rows"),
        ([[np.nan, 2]] * 4, {}, "no row has"),
        ([[1, 2], [1, 3], [1, 5]], {}, "“x1” is constant"),
        ([[1, 2], [2, 4], [4, 8]], {}, "collinear"),
        ([[1, 1]] * 20 + [[2, 3], [3, 1]], {"s": -0.2}, "collapse"),
    ],
)
def test_fit_groups_unfittable_group_is_skipped_with_cause(rows, options, expected_cause):
    labels = ["a"] * len(rows) + ["b"] * 12
    models = fit_groups(np.vstack([rows, VALUES[:, :2]]), labels, degree=2, **options)
    assert list(models) == ["b"] and list(models.skipped) == ["a"]
    assert models["b"].log_likelihood == ex.fit(VALUES[:, :2], 2, **options).log_likelihood
    assert models.skipped["a"].positions.tolist() == list(range(len(rows)))
    assert expected_cause in models.skipped["a"].cause
    assert str(models.skipped["a"]) in models["b"].notes and "Group “a”" in models["b"].notes[-1]


def test_fit_groups_no_fittable_group_raises_with_every_cause():
    with pytest.raises(ex.InputError, match=r"No group.*Groups “a” and “b”: .*2 rows.*Group “c”: .*constant"):
        fit_groups([1, 2, 3, 3], list("abcc"))


@pytest.mark.parametrize("options", [{"degree": 3}, {"log_scale": ["y"]}, {"support": ex.Simplex(2)}])
def test_fit_groups_invalid_argument_error_names_no_group(options):
    with pytest.raises(ex.InputError) as raised:
        fit_groups(VALUES[:, 0], ["a", "b"] * 6, **options)
    assert "group" not in str(raised.value).lower()


def test_fit_groups_numeric_text_labels_sort_by_value():
    labels = np.array(["10", "control", "2", None] * 3)
    models = fit_groups(VALUES[:, 0], labels, degree=2)
    assert list(models) == ["2", "10", "control"]
    for label, model in models.items():
        assert model.coordinates.center[0] == pytest.approx(VALUES[labels == label, 0].mean())


def test_make_file_suffixes_similar_labels_are_distinct_and_safe():
    labels = ["A+", "A-", "a+", "02016", "../x", "North East"]
    assert make_file_suffixes(labels) == ["-A+", "-A-", "-a+_", "-02016", "-..%2Fx", "-North-East"]
