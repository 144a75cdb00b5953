"""Validation of rows: exclusions, findings, errors, and reuse of validated rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate

import explorer as ex
from explorer.fitting.estimation import fit_grouped_observations
from explorer.fitting.findings import FitFindingCode
from explorer.fitting.groups import validate_groups
from explorer.fitting.observations import ExclusionReason, validate_observations

BASE = [1, 2, 2.5, 3, 3.5, 4, 5, 7]
WIDE = np.random.default_rng(0).normal(size=(50, 7))


@pytest.mark.parametrize("degree", [2, 4, 12, "auto"])
@pytest.mark.parametrize(
    ("data", "weights", "note"),
    [
        (np.array(BASE) + 1.7e9, None, None),
        (pd.Series(BASE, dtype="Float64"), None, None),
        ([[value] for value in BASE], None, None),
        ([*BASE, None, np.inf], None, "Left out 2 rows with a missing or infinite value."),
        (np.ma.masked_equal([*BASE, -99], -99), None, "Left out 1 row with a missing or infinite value."),
        (
            pd.DataFrame({"x": [*BASE, np.nan, 1e9], "w": [2] * 8 + [0, 0]}),
            "w",
            "Left out 2 rows of weight 0.",
        ),
    ],
)
def test_fit_unusable_rows_are_excluded_with_note(data, weights, note, degree):
    model = ex.fit(data, degree, weights=weights)
    assert model.log_likelihood == pytest.approx(ex.fit(BASE, degree).log_likelihood, abs=1e-6)
    assert model.rows == 8
    assert model.notes == ((note,) if note else ())
    assert [finding.is_row_exclusion for finding in model.findings] == [True] * bool(note)


def test_fit_box_support_has_unit_mass_inside():
    model = ex.fit([0.02, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.98], support=ex.Box([0], [1]))
    assert integrate.quad(model.pdf, 0, 1)[0] == pytest.approx(1, abs=1e-6)
    assert model.pdf([-0.001, 1.001]).tolist() == [0, 0]


@pytest.mark.parametrize("options", [{}, {"degree": 8}, {"s": "auto"}, {"support": ex.Box([0], [np.inf])}])
@pytest.mark.parametrize("seed", range(3))
def test_fit_tied_values_give_finite_density_and_finding(options, seed):
    model = ex.fit([0] * 9 + [1, 3], seed=seed, **options)
    assert np.isfinite(model.logpdf([0, 1, 3])).all()
    assert "heavily tied" in model.notes[0]
    finding = model.findings[0]
    assert (finding.code, finding.column, finding.fraction) == (FitFindingCode.TIED_VALUES, "x", 9 / 11)
    assert not finding.is_row_exclusion


def test_fit_minimum_row_count_selects_degree_two():
    assert ex.fit(WIDE[:4, :3], s="auto").degree == 2


def test_fit_periodic_rows_give_no_tie_finding():
    assert ex.fit(np.tile(np.arange(20.0), 50_000), 2).notes == ()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (
            pd.DataFrame({"x": BASE, "z": WIDE[:8, 0], "y": 2.5 * np.array(BASE) + 1}),
            {},
            "Columns “x” and “y” are",
        ),
        (np.column_stack([WIDE[:, :2], WIDE[:, :2].sum(axis=1)]) + 1.7e9, {}, "linearly dependent"),
        (pd.DataFrame({"time": [1700000000.12345] * 18}), {}, "“time” is constant"),
        ([[1, 4, 2], [3, 1, 7]], {}, "at least 4 rows"),
        ([], {}, "at least 2 rows"),
        ([1, 2, 3, 4], {"weights": [0, 0, 5, 0]}, "only one row has weight"),
        (BASE, {"weights": [1, -1] * 4}, "negative"),
        (BASE, {"weights": [1, 2]}, "one weight a row"),
        (BASE, {"weights": "w"}, "column named “w”"),
        (pd.DataFrame({"x": BASE, "name": list("abcdefgh")}), {}, "Column “name” must hold real numbers"),
        (pd.Series(pd.date_range("2020", periods=9)), {}, "dates"),
        ([[1, 2], [3]], {}, "equal length"),
        (np.ones((3, 3, 3)), {}, "table of rows"),
        ([*BASE, 1e300], {}, "beyond 1e150"),
        (WIDE, {}, "at most 6"),
        (WIDE[:, :3], {"degree": 8}, "Use degree 6, or keep only 2"),
        (BASE, {"degree": 10**400}, "Use degree 12"),
        (BASE, {"degree": 5}, "Use degree 4"),
        (BASE, {"degree": "high"}, "even number"),
        (BASE, {"s": 0.5}, "below 0"),
        (WIDE[:, :2], {"s": -1}, "above -0.98"),
        ([0] * 9 + [1, 3], {"s": -0.5}, "collapse"),
        (BASE, {"method": "magic"}, "'newton'"),
        (BASE, {"support": (0, 10)}, "must be a body"),
        (BASE, {"support": ex.Box([0], [6])}, "position 7 has “x” = 7, which is outside"),
        (BASE, {"support": ex.Simplex(2)}, "dimension 2"),
        (BASE, {"support": ex.Ball([0], 9), "log_scale": True}, "Use a Box"),
        ([0, *BASE], {"log_scale": True}, "position 0 has “x” = 0, and a log scale"),
        (BASE, {"log_scale": ["y"]}, "names among “x”"),
    ],
)
def test_fit_invalid_input_raises_naming_cause(data, options, message):
    with pytest.raises(ex.InputError, match=message):
        ex.fit(data, **options)


def build_grouped_frame():
    """Return 20 rows in groups a and c, of which 0 to 3 are unusable, and an incomplete row in group b."""
    frame = pd.DataFrame({"x": np.exp(WIDE[:21, 0]), "w": 2.0, "group": ["a", "c"] * 10 + ["b"]})
    frame.loc[[0, 1, 20], "x"] = np.nan
    frame.loc[[0, 2], "w"] = [0, np.nan]
    frame.loc[[2, 3], "group"] = None
    return frame


def test_validate_groups_overlapping_reasons_give_disjoint_exclusions():
    frame = build_grouped_frame()
    grouped = validate_groups(frame, "group", weights="w", log_scale=True)
    assert [(reason, positions.tolist()) for reason, positions in grouped.exclusions] == [
        (ExclusionReason.ZERO_WEIGHT, [0]),
        (ExclusionReason.MISSING_VALUE, [1, 20]),
        (ExclusionReason.MISSING_WEIGHT, [2]),
        (ExclusionReason.MISSING_LABEL, [3]),
    ]
    assert [(group.label, group.index) for group in grouped.groups] == [("a", 0), ("c", 2)]
    assert [group.label for group in grouped.skipped] == ["b"]
    observations = grouped.groups[1].observations
    assert observations.positions.tolist() == list(range(5, 20, 2))
    assert observations.exclusions[0].positions.tolist() == [1]
    np.testing.assert_array_equal(observations.data_values[:, 0], frame["x"][observations.positions])


def test_fit_grouped_observations_without_labels_equals_fit():
    (model,) = fit_grouped_observations(validate_groups([*BASE, None]), degree=4).values()
    assert model.to_json() == ex.fit([*BASE, None], 4).to_json()
    with pytest.raises(ex.InputError, match=r"^With 1 column"):
        fit_grouped_observations(validate_groups(BASE), degree=14)


def test_validated_rows_in_fit_and_analyses_are_not_validated_again(monkeypatch):
    rows, options = [None, *BASE], {"weights": range(9), "log_scale": True, "support": ex.Box([0], [9])}
    expected, observations = ex.fit(rows, 4, **options), validate_observations(rows, **options)
    expected_check = expected.check_fit(rows, weights=range(9))
    expected_positions = expected.find_outliers(rows).positions
    monkeypatch.delattr("explorer.fitting.observations.validate_support")
    model = ex.fit(observations, 4)
    assert model.to_json() == expected.to_json()
    assert model.check_fit(observations) == expected_check
    assert model.score(observations) == pytest.approx(model.log_likelihood, abs=1e-9)
    np.testing.assert_array_equal(model.find_outliers(observations).positions, expected_positions)


def test_validated_rows_with_conflicting_arguments_raise():
    observations = validate_observations(BASE)
    with pytest.raises(ex.InputError, match="already validated"):
        ex.fit(observations, log_scale=True)
    with pytest.raises(ex.InputError, match="already validated"):
        ex.fit(BASE, 2).check_fit(observations, weights=BASE)
    with pytest.raises(ex.InputError, match="other columns, log_scale or support"):
        ex.fit(BASE, 2, log_scale=True).check_fit(observations)


def test_sample_rows_over_limit_gives_ordered_subset():
    observations = validate_observations(np.exp(WIDE[:, :2]), log_scale=True)
    sample = observations.sample_rows(10, seed=0)
    assert sample.row_count == 10 and (np.diff(sample.positions) > 0).all()
    np.testing.assert_array_equal(sample.data_values, np.exp(WIDE[:, :2])[sample.positions])
    assert observations.sample_rows(50, seed=0) is observations
