"""The analyses run on a second kind of model, which implements the interface and has no coefficients."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import stats

import explorer as ex
from explorer.fitting.coordinates import WorkingCoordinates
from explorer.fitting.estimation import refit
from explorer.fitting.findings import FitFinding, FitFindingCode, format_finding
from explorer.fitting.insight.bands import bootstrap_band
from explorer.fitting.insight.curves import marginals
from explorer.fitting.insight.regions import regions
from explorer.fitting.insight.rows import quantile_pairs
from explorer.fitting.interface import Hyperparameters
from explorer.fitting.model import FittedDensity
from explorer.fitting.notation import WorkingFormula

CENTER, SCALE = 10.0, 3.0


@dataclass(frozen=True, eq=False, kw_only=True)
class SymmetricMixture(FittedDensity):
    """An equal mixture of two unit Gaussians at ±`offset`, in one working coordinate."""

    offset: float

    hyperparameters = (Hyperparameters(2, 0.0),) * 2
    certificates = ()
    term_count = 6
    tail_exponent = degrees_of_freedom = math.inf

    def compute_working_log_density(self, points):
        return np.logaddexp(*stats.norm.logpdf(points[0], [[-self.offset], [self.offset]])) - math.log(2)

    def sample_working_points(self, size, rng, progress):
        return rng.normal(rng.choice([-self.offset, self.offset], (size, 1)))

    def refit_observations(self, observations, progress):
        variance = observations.weights @ self.coordinates.whiten(observations.values)[0] ** 2
        return replace(self, offset=math.sqrt(variance - 1))

    def build_formula(self, notation):
        coefficients, monomials = [self.offset**2 / 2, self.offset, 0.5], ["", "w1", "w1*w1"]
        definitions = {
            "g1": notation.format_sum(coefficients, monomials),
            "g2": notation.format_sum(np.multiply(coefficients, [1, -1, 1]), monomials),
        }
        return WorkingFormula(-math.log(2 * math.sqrt(math.tau)), "(exp(-g1) + exp(-g2))", definitions)

    def cross_validate(self, observations, seed, progress):
        raise NotImplementedError

    def compare_heavy_tails(self, observations, seed, progress):
        raise NotImplementedError

    def to_record(self):
        raise NotImplementedError


MIXTURE = SymmetricMixture(
    columns=("x",),
    coordinates=WorkingCoordinates(np.array([CENTER]), np.array([[SCALE]]), np.array([False])),
    support=None,
    rows=500,
    log_likelihood=0.0,
    gaussian_log_likelihood=0.0,
    mass_error=0.0,
    findings=(),
    offset=3.0,
)
ROWS = MIXTURE.rvs(500, seed=0)


def compute_expected_pdf(x):
    return stats.norm.pdf(np.ravel(x), CENTER + SCALE * np.array([[-3], [3]]), SCALE).mean(axis=0)


def test_summarize_mixture_matches_closed_forms():
    summary = MIXTURE.summarize([0.25, 0.75])
    assert summary.mean.value == pytest.approx([CENTER], abs=0.01)
    assert summary.deviation.value == pytest.approx([SCALE * math.sqrt(10)], abs=0.01)
    assert summary.quantiles.value[:, 0] == pytest.approx([1, 19], abs=0.02)
    assert abs(summary.mode[0] - CENTER) == pytest.approx(9, abs=1e-3)


def test_marginals_score_and_formula_mixture_match_closed_form():
    (curve,) = marginals(MIXTURE)
    np.testing.assert_allclose(curve.density, compute_expected_pdf(curve.x))
    assert MIXTURE.score(ROWS) == pytest.approx(np.log(compute_expected_pdf(ROWS)).mean())
    variables = {"x1": curve.x, "exp": np.exp, "__builtins__": {}}
    exec(MIXTURE.to_text(), variables)
    np.testing.assert_allclose(variables["f"], curve.density)


def test_row_analyses_mixture_accept_its_own_draws():
    assert MIXTURE.find_outliers([1, CENTER, 19], count=1).positions.tolist() == [1]
    assert refit(MIXTURE, ROWS).offset == pytest.approx(3, abs=0.15)
    (pairs,) = quantile_pairs(MIXTURE, ROWS)
    assert np.mean((pairs.lower <= pairs.observed) & (pairs.observed <= pairs.upper)) > 0.8
    band = bootstrap_band(MIXTURE, ROWS, fits=20)
    assert np.abs(band.upper - compute_expected_pdf(band.x)).max() < 0.01


def test_optional_members_mixture_claim_nothing():
    assert MIXTURE.target is None
    assert [finding.code for finding in MIXTURE.check_fit(ROWS).findings] == [
        FitFindingCode.NO_EVIDENCE_OF_HEAVY_TAILS
    ]
    with pytest.raises(ex.InputError, match="unimodal"):
        regions(MIXTURE)


@pytest.mark.parametrize("code", FitFindingCode)
def test_notes_every_finding_code_gives_sentence(code):
    finding = FitFinding(
        code, row_count=3, column="{x}", fraction=0.5, value=1.5, degree=4, s=-0.1, text="A."
    )
    assert replace(MIXTURE, findings=(finding,)).notes == (format_finding(finding),)
    assert format_finding(finding).endswith(".")
