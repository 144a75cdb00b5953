"""Typed findings: the notes of a result, the mixing guarantee, and the hypotheses of the theorems."""

import math
import pickle

import numpy as np
import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.mixing.findings import MethodNotApplicableError, MixingFinding, MixingFindingCode
from explorer.mixing.theory import hypotheses
from explorer.mixing.theory.guarantee import GuaranteeCode, MixingGuarantee, check_mixing_guarantee
from explorer.mixing.theory.hypotheses import HypothesisCode
from explorer.mixing.theory.theorems import constants

SQUARE, PLANE = ex.Box([-1, -1], [1, 1]), ex.Box([-np.inf] * 2, [np.inf] * 2)
NARROW_STRIP = ex.Box([-np.inf, -0.1], [np.inf, 0.1])


def test_finding_each_code_has_distinct_message():
    values = {"width_in_radii": 1e4, "max_step_count": 10, "last_step": 20}
    messages = {str(MixingFinding(code, values)) for code in MixingFindingCode}
    assert len(messages) == len(MixingFindingCode)


def test_method_not_applicable_error_pickled_keeps_finding_and_message():
    finding = MixingFinding(MixingFindingCode.TOO_MANY_STEPS, {"max_step_count": 1234})
    error = pickle.loads(pickle.dumps(MethodNotApplicableError(finding)))
    assert error.finding == finding and "steps to 1,234 at most" in str(error)


@pytest.mark.parametrize(
    ("density", "body", "expected_code"),
    [
        (ex.Cauchy(), PLANE, MixingFindingCode.HEAVY_TAIL),
        (ex.Formula("x^(-0.1)"), ex.Box([0], [1]), MixingFindingCode.POLE),
        (ex.Formula("max(abs(x)-1,0)"), ex.Box([-2], [2]), MixingFindingCode.GAP_BELOW_ROUNDING_ERROR),
        (ex.Uniform(), ex.Simplex(3), MixingFindingCode.GAP_DIMENSION_TOO_HIGH),
    ],
    ids=str,
)
def test_conductance_zero_or_missing_gap_reports_cause(density, body, expected_code):
    phi = ex.conductance(density, body, radius=1, draws=2000)
    assert phi.findings[0].code is expected_code
    assert phi.notes[0] == str(MixingFinding(expected_code))


@pytest.mark.parametrize(
    ("density", "body", "is_guaranteed", "expected_code"),
    [
        (ex.Gaussian(), SQUARE, True, GuaranteeCode.THEOREM_5),
        (ex.Cauchy(), PLANE, True, GuaranteeCode.THEOREM_6),
        (ex.Formula("exp(-x^2-y^2)"), SQUARE, None, GuaranteeCode.CONCAVITY_UNKNOWN),
        (ex.SConcave(-1.5), SQUARE, False, GuaranteeCode.CONCAVITY_TOO_LOW),
        (ex.SConcave(1), SQUARE, False, GuaranteeCode.NOT_SMOOTH),
        (ex.Gaussian(), PLANE, False, GuaranteeCode.UNBOUNDED_BODY),
        (ex.Cauchy(), NARROW_STRIP, None, GuaranteeCode.INSCRIBED_BALL_NOT_FOUND),
    ],
    ids=str,
)
def test_check_mixing_guarantee_each_case_returns_code(density, body, is_guaranteed, expected_code):
    assert check_mixing_guarantee(Target(density, body)) == MixingGuarantee(is_guaranteed, expected_code)


def test_hypothesis_checks_low_concavity_and_point_start_fail_with_values():
    problem_constants = constants(ex.SConcave(-1.5), SQUARE, start=np.zeros(2))
    concavity = hypotheses.check_concavity_threshold(problem_constants)
    assert concavity.is_satisfied is False and concavity.values == {"s": -1.5, "min_s": -1}
    warm_start = hypotheses.check_warm_start(problem_constants)
    assert warm_start.is_satisfied is False and warm_start.values == {"log_warmness": math.inf}
    assert hypotheses.check_smoothness(problem_constants).is_satisfied is True


@pytest.mark.parametrize(("radius", "expected"), [(0.1 + 0.2, True), (0.3001, False)])
def test_check_radius_near_bound_tolerates_only_rounding(radius, expected):
    assert hypotheses.check_radius(HypothesisCode.LEMMA_9_RADIUS, radius, 0.3).is_satisfied is expected
