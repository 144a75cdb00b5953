"""Diagnostics against ArviZ, and the findings of chains that fail in each way."""

import numpy as np
import pytest
from arviz_stats.base import array_stats

from explorer.walks.diagnostics import append_radius, diagnose_chains
from explorer.walks.findings import (
    ConvergenceCode,
    ConvergenceFinding,
    format_convergence_cause,
    format_convergence_problem,
)


@pytest.mark.parametrize("shape", [(4, 200, 3), (3, 101, 2), (1, 400, 2)])
@pytest.mark.parametrize("digits", [0, 12], ids=["ties", "no ties"])
def test_diagnose_chains_heavy_tailed_draws_matches_arviz(shape, digits):
    rng = np.random.default_rng(0)
    draws = (rng.standard_t(2, shape) + 0.2 * rng.normal(size=shape).cumsum(axis=1)).round(digits)
    draws[:, -1] += 100  # No chain may end where it began, which would count as frozen.
    series, diagnostics = np.moveaxis(append_radius(draws), 2, 0), diagnose_chains(draws)
    chains = series.reshape(len(series), max(shape[0], 2), -1)
    assert diagnostics.bulk_ess == pytest.approx(array_stats.ess(series, method="bulk"), rel=1e-9)
    assert diagnostics.tail_ess == pytest.approx(array_stats.ess(series, method="tail", prob=0.05), rel=1e-9)
    assert diagnostics.rhat == pytest.approx(array_stats.rhat(chains), rel=1e-9)


def draw_gaussian_chains(draw_count):
    return np.random.default_rng(0).standard_normal((4, draw_count, 2))


def test_diagnose_chains_independent_draws_have_no_findings():
    diagnostics = diagnose_chains(draw_gaussian_chains(1000))
    assert diagnostics.findings == () and diagnostics.problem is None
    assert diagnostics.well_mixed and not diagnostics.frozen


def test_diagnose_chains_shifted_chain_reports_rhat_before_ess():
    draws = draw_gaussian_chains(1000)
    draws[0, :, 1] += 2
    diagnostics = diagnose_chains(draws, names=["a", "{b}"])
    assert diagnostics.findings == (
        ConvergenceFinding(ConvergenceCode.HIGH_RHAT, diagnostics.rhat[1], 1.01, "{b}"),
        ConvergenceFinding(ConvergenceCode.LOW_ESS, diagnostics.bulk_ess[1], 400, "{b}"),
    )
    assert f"disagree on {{b}} (R-hat {diagnostics.rhat[1]:.3f}, above 1.01)" in diagnostics.problem


def test_diagnose_chains_constant_chain_reports_frozen_count():
    draws = draw_gaussian_chains(100)
    draws[2] = 0.5
    diagnostics = diagnose_chains(draws)
    assert diagnostics.findings == (ConvergenceFinding(ConvergenceCode.FROZEN, 1, 4),) and diagnostics.frozen
    assert diagnostics.problem.startswith("Frozen: 1 of 4 chains")


@pytest.mark.parametrize("draw_count", [10, 60])
def test_diagnose_chains_few_draws_fail_unless_independent(draw_count):
    draws = draw_gaussian_chains(draw_count)
    expected_code = ConvergenceCode.TOO_SHORT if draw_count < 50 else ConvergenceCode.LOW_ESS
    assert diagnose_chains(draws).findings[-1].code is expected_code
    assert diagnose_chains(draws, is_independent=True).well_mixed


@pytest.mark.parametrize("code", ConvergenceCode)
def test_format_convergence_problem_every_code_appends_remedy_to_cause(code):
    finding = ConvergenceFinding(code, value=1, limit=2, quantity="x1", location=(3.0, 4.0))
    cause, problem = format_convergence_cause(finding), format_convergence_problem(finding)
    assert problem.startswith(f"{cause} ") and problem.endswith(".") and "None" not in problem
