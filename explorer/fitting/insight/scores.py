"""The held-out likelihood of a model, compared with a Gaussian's and a kernel density estimate's."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer.errors import InputError
from explorer.fitting.coordinates import fit_coordinates, select_subsample
from explorer.fitting.interface import DensityModel, validate_model_observations
from explorer.fitting.observations import Observations
from explorer.fitting.rank import validate_full_rank
from explorer.fitting.selection import estimate_mean, estimate_mean_difference

_MAX_SCORED_ROWS = 4_000
"""Bounds the cost of the kernel estimate, which is proportional to training rows times scored rows."""
_KERNEL_BATCH_SIZE = 32
"""Bounds the size of the matrix of kernel values."""


@dataclass(frozen=True)
class HeldOutScore:
    """The held-out likelihood of one method.

    Attributes
    ----------
    value : float
        The mean held-out log-density, in the data's units.
    error : float
        The standard error of `value`.
    lead : float
        The model's score minus this method's.
    lead_error : float
        The standard error of `lead`. The differences are paired, so it is far below `error`.
    """

    value: float
    error: float
    lead: float
    lead_error: float


@dataclass(frozen=True)
class HeldOutScores:
    """The scores of a model and two baselines, on the same rows and folds.

    Attributes
    ----------
    fit : HeldOutScore
        The model's score.
    gaussian : HeldOutScore
        The score of a Gaussian, which ignores the support.
    kernel : HeldOutScore
        The score of a Gaussian kernel estimate with Scott's bandwidth, which ignores the support.
    row_count : int
        The number of rows that were scored.
    """

    fit: HeldOutScore
    gaussian: HeldOutScore
    kernel: HeldOutScore
    row_count: int


def held_out_scores(
    model: DensityModel,
    data: Any,
    weights: Any = None,
    seed: SeedLike = 0,
    progress: ProgressCallback = ignore_progress,
) -> HeldOutScores:
    """Cross-validate a model's hyperparameters, a Gaussian and a kernel density estimate.

    Parameters
    ----------
    model : FittedDensity
        The model.
    data : array_like of shape (N, p), DataFrame, Series or dict
        Rows, matched to the model's columns by label.
    weights : array_like of shape (N,), Series or str, optional
        A weight for each row, or the name of a column of `data`.
    seed : int, numpy.random.Generator or None, default 0
        Sets the folds.
    progress : callable, optional
        Called with the fraction done and a label. Raise from it to cancel.

    Returns
    -------
    HeldOutScores
        The three scores, on at most 4,000 rows.

    Examples
    --------
    >>> from explorer import fit
    >>> rows = np.random.default_rng(0).gamma(4, size=500)
    >>> held_out_scores(fit(rows, degree=4), rows).gaussian.lead > 0
    True
    """
    observations = validate_model_observations(model, data, weights)
    result = model.cross_validate(observations, resolve_seed(seed), scale_progress(progress, 0, 0.7))
    observations = observations.select_rows(np.searchsorted(observations.positions, result.positions))
    is_scored = np.zeros(observations.row_count, dtype=bool)
    is_scored[select_subsample(observations.row_count, _MAX_SCORED_ROWS)] = True
    baseline_scores = np.empty((2, observations.row_count))
    for fold in (folds := np.unique(result.folds)):
        progress(0.7 + 0.3 * fold / len(folds), "Scoring a Gaussian and a kernel estimate")
        is_test = is_scored & (result.folds == fold)
        training_set = observations.select_rows(result.folds != fold)
        baseline_scores[:, is_test] = _score_baselines(training_set, observations.values[:, is_test])
    model_scores, scored = result.candidates[0].row_scores[is_scored], observations.select_rows(is_scored)
    fit, gaussian, kernel = (
        HeldOutScore(
            *estimate_mean(row_scores, scored.weights),
            *estimate_mean_difference(model_scores, row_scores, scored.weights),
        )
        for row_scores in (model_scores, *(baseline_scores[:, is_scored] + scored.compute_log_jacobians()))
    )
    return HeldOutScores(fit, gaussian, kernel, scored.row_count)


def _score_baselines(training_set: Observations, test_values: Array) -> Array:
    """Return the (2, N) log-densities of the Gaussian and the kernel estimate at (p, N) `test_values`."""
    try:
        validate_full_rank(training_set.values, training_set.columns)
    except InputError:
        raise InputError("There are too few distinct rows for cross-validation. Add rows.") from None
    dimension, effective_count = training_set.dimension, training_set.effective_row_count
    coordinates = fit_coordinates(training_set.values, training_set.weights, 0, training_set.log_scale)
    training_points, test_points = coordinates.whiten(training_set.values), coordinates.whiten(test_values)
    log_constant = -coordinates.log_determinant - dimension / 2 * math.log(math.tau)
    # Scott's rule, applied to the unbiased covariance as in scipy.stats.gaussian_kde.
    bandwidth = effective_count ** (-1 / (dimension + 4)) / math.sqrt(1 - 1 / effective_count + 1e-12)
    offsets = np.log(training_set.weights) - np.square(training_points / bandwidth).sum(axis=0) / 2
    log_sums = np.empty(test_points.shape[1])
    for start in range(0, len(log_sums), _KERNEL_BATCH_SIZE):
        batch = slice(start, start + _KERNEL_BATCH_SIZE)
        exponents = (test_points[:, batch].T / bandwidth**2) @ training_points + offsets
        maxima = exponents.max(axis=1)
        log_sums[batch] = maxima + np.log(np.exp(exponents - maxima[:, None]).sum(axis=1))
    energies = np.square(test_points).sum(axis=0) / 2
    kernel_scores = log_sums - energies / bandwidth**2 - dimension * math.log(bandwidth)
    return log_constant + np.array([-energies, kernel_scores])
