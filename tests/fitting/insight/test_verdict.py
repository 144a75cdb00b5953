"""The tests for multimodality and heavy tails: detection and false positives."""

import numpy as np
import pytest

import explorer as ex
from explorer.fitting.findings import FitFindingCode
from explorer.fitting.insight.verdict import judge
from explorer.tables.catalog import EXAMPLES


def fit_and_judge(data, degree=2, weights=None, **options):
    return judge(ex.fit(data, degree=degree, weights=weights, **options), data, weights)


@pytest.mark.parametrize("columns", [["eruptions"], ["waiting"], ["eruptions", "waiting"]])
def test_judge_old_faithful_finds_antimode(columns):
    verdict = fit_and_judge(ex.read_table(EXAMPLES["Old Faithful"].path).frame[columns])
    low, high = {"eruptions": (2.5, 3.6), "waiting": (60, 72)}[columns[verdict.valley.column]]
    assert low < verdict.valley.location < high
    assert verdict.heavy_tails is None
    (finding,) = verdict.findings
    assert (finding.code, finding.column) == (FitFindingCode.MULTIMODAL, columns[verdict.valley.column])
    assert finding.value == pytest.approx(verdict.valley.location, rel=0.01)
    assert f"in “{finding.column}” near {finding.value:g}," in verdict.sentences[0]


@pytest.mark.parametrize(
    "columns", [["DAX"], ["SMI"], ["CAC"], ["FTSE"], ["DAX", "FTSE"], ["DAX", "SMI", "CAC", "FTSE"]]
)
def test_judge_stock_returns_rejects_only_light_tails(columns):
    data = ex.read_table(EXAMPLES["Stock returns"].path).frame[columns]
    verdict = fit_and_judge(data, degree=4 if len(columns) < 3 else 2)
    assert verdict.valley is None
    assert [finding.code for finding in verdict.findings] == [FitFindingCode.HEAVY_TAILS]
    assert verdict.heavy_tails.s < 0 < verdict.heavy_tails.gain
    assert fit_and_judge(data, s=verdict.heavy_tails.s).suits


@pytest.mark.parametrize("dimension", [1, 2, 4])
@pytest.mark.parametrize("row_count", [12, 40, 200, 1_000, 10_000])
def test_judge_gaussian_samples_give_no_false_positive(dimension, row_count):
    assert all(
        fit_and_judge(np.random.default_rng(seed).normal(size=(row_count, dimension))).suits
        for seed in range(10)
    )


@pytest.mark.parametrize("seed", range(3))
def test_judge_unimodal_non_gaussian_data_find_no_antimode(seed):
    rng = np.random.default_rng(seed)
    for data in (
        rng.normal(size=5_000).round(),
        rng.random((5_000, 2)),
        rng.exponential(size=500),
        rng.standard_cauchy(300),
    ):
        assert fit_and_judge(data, s=-0.2).valley is None
    assert fit_and_judge(1 + rng.poisson(4, 5_000), log_scale=True, s=-0.2).valley is None
    assert fit_and_judge(rng.normal(size=500), weights=rng.lognormal(0, 1.5, 500)).suits


def test_judge_skewed_data_find_no_heavy_tails():
    assert fit_and_judge(ex.read_table(EXAMPLES["Tumours"].path).frame[["pc1", "pc2"]]).suits


def test_judge_oblique_modes_find_antimode_without_column():
    rng = np.random.default_rng(0)
    along, across = 10 * rng.normal(size=600), rng.normal(size=600) + rng.choice([-2.5, 2.5], 600)
    verdict = fit_and_judge(np.column_stack([along + across, along - across]))
    assert verdict.valley is not None and verdict.valley.column is None
    assert "along a linear combination of the columns" in verdict.sentences[0]


@pytest.mark.parametrize(
    ("row_count", "s", "expected"),
    [
        (200, 0, [FitFindingCode.NO_EVIDENCE_OF_MISFIT]),
        (200, -0.1, [FitFindingCode.NO_EVIDENCE_OF_MULTIMODALITY]),
        (12, 0, [FitFindingCode.NO_EVIDENCE_OF_MISFIT, FitFindingCode.LOW_POWER]),
    ],
)
def test_judge_no_evidence_reports_tests_performed(row_count, s, expected):
    verdict = fit_and_judge(np.random.default_rng(0).normal(size=row_count), s=s)
    assert [finding.code for finding in verdict.findings] == expected
    assert len(verdict.sentences) == len(expected)
