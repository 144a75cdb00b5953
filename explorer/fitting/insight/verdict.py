"""Goodness of fit: tests of the data for multimodality and for heavy tails."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer.fitting.coordinates import fit_coordinates, select_subsample
from explorer.fitting.findings import FitFinding, FitFindingCode, format_finding
from explorer.fitting.insight.multimodality import Antimode, find_antimode
from explorer.fitting.interface import DensityModel, validate_model_observations
from explorer.fitting.observations import Observations
from explorer.fitting.selection import HeavyTailEvidence

_MAX_TESTED_ROWS = 50_000
"""Bounds the cost of the antimode and kurtosis tests."""
_LOW_POWER_ROW_COUNT = 50
"""With fewer rows, the absence of evidence is reported as inconclusive. Empirical."""
_KURTOSIS_Z_SCORE, _SMALL_SAMPLE_CORRECTION = 3, 15
"""The threshold is 3 + 15/√N standard errors, since the kurtosis of a small sample is skewed. Empirical."""

_NO_EVIDENCE_CODES = {
    (True, True): FitFindingCode.NO_EVIDENCE_OF_MISFIT,
    (True, False): FitFindingCode.NO_EVIDENCE_OF_MULTIMODALITY,
    (False, True): FitFindingCode.NO_EVIDENCE_OF_HEAVY_TAILS,
}
"""By whether modes and tails were tested."""


@dataclass(frozen=True)
class GoodnessOfFit:
    """The evidence in the data against a model.

    Attributes
    ----------
    valley : Antimode or None
        A significant antimode, if the model is unimodal and the data have one.
    heavy_tails : HeavyTailEvidence or None
        A clearly better heavy-tailed fit, if the model has light tails and one exists.
    findings : tuple of FitFinding
        The conclusions, each with a code.
    """

    valley: Antimode | None
    heavy_tails: HeavyTailEvidence | None
    findings: tuple[FitFinding, ...]

    @property
    def suits(self) -> bool:
        """Whether there is no evidence of a second mode, or of tails heavier than the model's."""
        return self.valley is None and self.heavy_tails is None

    @property
    def sentences(self) -> tuple[str, ...]:
        """`findings` as plain text."""
        return tuple(map(format_finding, self.findings))


def judge(
    model: DensityModel,
    data: Any,
    weights: Any = None,
    seed: SeedLike = 0,
    progress: ProgressCallback = ignore_progress,
) -> GoodnessOfFit:
    """Test the data for a second mode and, if the model has light tails, for heavy tails.

    Parameters
    ----------
    model : FittedDensity
        The model.
    data : array_like of shape (N, p), DataFrame, Series or dict
        Rows, matched to the model's columns by label.
    weights : array_like of shape (N,), Series or str, optional
        A weight for each row, or the name of a column of `data`.
    seed : int, numpy.random.Generator or None, default 0
        Sets the folds, and the jitter of rounded values.
    progress : callable, optional
        Called with the fraction done and a label. Raise from it to cancel.

    Returns
    -------
    GoodnessOfFit
        The evidence against the model, as findings and as sentences.

    Examples
    --------
    >>> from explorer import fit
    >>> rows = np.random.default_rng(0).normal(size=(2, 200)) + [[0], [6]]
    >>> judge(fit(rows.ravel(), degree=4), rows.ravel()).suits
    False
    """
    observations = validate_model_observations(model, data, weights)
    subsample = observations.select_rows(select_subsample(observations.row_count, _MAX_TESTED_ROWS))
    seed = resolve_seed(seed)  # All cross-validations must use the same folds.
    antimode = find_antimode(subsample, seed) if model.is_unimodal else None
    heavy_tails = None
    if not model.has_heavy_tails and _has_excess_kurtosis(subsample):
        heavy_tails = model.compare_heavy_tails(observations, seed, progress)

    findings = []
    if antimode is not None:
        findings.append(_build_multimodal_finding(antimode, subsample))
    if heavy_tails is not None:
        findings.append(FitFinding(FitFindingCode.HEAVY_TAILS, degree=heavy_tails.degree, s=heavy_tails.s))
    if not findings and (code := _NO_EVIDENCE_CODES.get((model.is_unimodal, not model.has_heavy_tails))):
        findings.append(FitFinding(code))
        if subsample.row_count < _LOW_POWER_ROW_COUNT:
            findings.append(FitFinding(FitFindingCode.LOW_POWER, row_count=subsample.row_count))
    return GoodnessOfFit(antimode, heavy_tails, tuple(findings))


def _has_excess_kurtosis(observations: Observations) -> bool:
    """Mardia's kurtosis test, which screens out data for which cross-validation is not worth its cost."""
    values, weights, dimension = observations.values, observations.weights, observations.dimension
    whitened = fit_coordinates(values, weights, 0, observations.log_scale).whiten(values)
    kurtosis = float(weights @ np.square(whitened).sum(axis=0) ** 2)
    gaussian_kurtosis = dimension * (dimension + 2)
    sqrt_count = math.sqrt(observations.effective_row_count)
    z_score = _KURTOSIS_Z_SCORE + _SMALL_SAMPLE_CORRECTION / sqrt_count
    return kurtosis - gaussian_kurtosis > z_score * math.sqrt(8 * gaussian_kurtosis) / sqrt_count


def _build_multimodal_finding(antimode: Antimode, observations: Observations) -> FitFinding:
    """Round the location to two digits of the column's range, however far the column is from zero."""
    if antimode.column is None:
        return FitFinding(FitFindingCode.MULTIMODAL)
    values = observations.values[antimode.column]
    digits = 2 + math.ceil(math.log10(1 + np.abs(values).max() / np.ptp(values)))
    location = float(f"{antimode.location:.{digits}g}")
    return FitFinding(FitFindingCode.MULTIMODAL, column=observations.columns[antimode.column], value=location)
