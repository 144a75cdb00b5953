"""Rows compared with a fitted density: log-densities, outliers and Q-Q plots."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.seeds import SeedLike
from explorer._util.validation import validate_integer
from explorer.errors import InputError
from explorer.fitting.coordinates import apply_log_scale
from explorer.fitting.insight.fitted_scale import compute_log_density, invert_log_scale
from explorer.fitting.insight.importance_sampling import (
    IntegrationEstimate,
    WeightedSample,
    build_weighted_sample,
    compute_midranks,
)
from explorer.fitting.interface import DensityModel, select_model_table, validate_model_observations
from explorer.fitting.observations import Observations, classify_rows
from explorer.fitting.row_validation import check_weights

DEFAULT_OUTLIER_COUNT = 20

_QQ_POINT_COUNT, _QQ_EXTREME_COUNT = 240, 25
"""A Q-Q plot has Chebyshev-spaced ranks, and every one of the extreme ranks at each end."""


@dataclass(frozen=True, eq=False)
class OutlierResult:
    """The rows of lowest density on the fitted scale, least likely first.

    Attributes
    ----------
    positions : ndarray of shape (K,)
        The rows' positions in the data.
    log_densities : ndarray of shape (K,)
        Their log-densities, in the data's units.
    tail_probabilities : IntegrationEstimate of shape (K,)
        The probability that a draw from the model has a lower density than the row.
    """

    positions: Indices
    log_densities: Array
    tail_probabilities: IntegrationEstimate


@dataclass(frozen=True, eq=False)
class QuantilePairs:
    """The points of one column's Q-Q plot, in the data's units.

    Attributes
    ----------
    expected : ndarray of shape (M,)
        The model's quantiles.
    observed : ndarray of shape (M,)
        The data's order statistics at the same probabilities.
    lower, upper : ndarray of shape (M,)
        A pointwise 95% interval for `observed`, if the model is correct.
    """

    expected: Array
    observed: Array
    lower: Array
    upper: Array


def row_log_densities(model: DensityModel, data: Any) -> Array:
    """Evaluate the log-density of every row.

    Parameters
    ----------
    model : FittedDensity
        The model.
    data : array_like of shape (N, p), DataFrame, Series or dict
        Rows, matched to the model's columns by label.

    Returns
    -------
    ndarray of shape (N,)
        The log-densities in the data's units; NaN for a row with a missing or infinite value.
    """
    values = select_model_table(model, data).values
    is_complete = np.isfinite(values).all(axis=1)
    result = np.full(len(values), np.nan)
    if is_complete.any():
        result[is_complete] = model.logpdf(values[is_complete])
    return result


def compute_mean_log_density(model: DensityModel, data: Any, weights: Any = None) -> float:
    """Return the weighted mean log-density of the complete rows, in the data's units."""
    table = select_model_table(model, data, weights)
    is_used, _ = classify_rows(table)
    if not is_used.any():
        raise InputError("No row has a positive weight and a number in every column, so there is no score.")
    check_weights(table, is_used)
    row_weights = table.weights[is_used]
    return float(np.average(model.logpdf(table.values[is_used]), weights=row_weights / row_weights.max()))


def least_likely(
    model: DensityModel, data: Any, count: int = DEFAULT_OUTLIER_COUNT, seed: SeedLike = 0
) -> OutlierResult:
    """Find the rows at which the density on the fitted scale is lowest.

    Parameters
    ----------
    model : FittedDensity
        The model.
    data : array_like of shape (N, p), DataFrame, Series or dict
        Rows, matched to the model's columns by label. Rows with a missing or infinite value are skipped.
    count : int, default 20
        The maximum number of rows to return.
    seed : int, numpy.random.Generator or None, default 0
        Randomises the integration rule.

    Returns
    -------
    OutlierResult
        The rows' positions, log-densities and tail probabilities, least likely first.

    Examples
    --------
    >>> from explorer import fit
    >>> rows = [1, 2, 2.5, 3, 3.5, 4, 5, 9]
    >>> least_likely(fit(rows, degree=2), rows, 2).positions.tolist()
    [7, 0]
    """
    values = select_model_table(model, data).values
    complete_rows = np.flatnonzero(np.isfinite(values).all(axis=1))
    log_densities = compute_log_density(
        model, apply_log_scale(values[complete_rows], model.coordinates.log_scale)
    )
    order = np.argsort(log_densities, kind="stable")[: validate_integer("count", count, min_value=1)]
    rows, levels = complete_rows[order], log_densities[order]

    def compute_tail_probabilities(replicate: WeightedSample) -> Array:
        bins = np.searchsorted(levels, replicate.log_densities)
        return np.cumsum(np.bincount(bins, replicate.weights, len(levels) + 1), dtype=float)[:-1]

    sample = build_weighted_sample(model, seed)
    estimate = sample.estimate_statistic(compute_tail_probabilities)
    return OutlierResult(
        data.positions[rows] if isinstance(data, Observations) else rows,
        row_log_densities(model, values[rows]),
        IntegrationEstimate(estimate.value, np.hypot(estimate.error, sample.compute_resolution(levels))),
    )


def quantile_pairs(
    model: DensityModel, data: Any, weights: Any = None, seed: SeedLike = 0
) -> list[QuantilePairs]:
    """Compute the points of a Q-Q plot for each column.

    Parameters
    ----------
    model : FittedDensity
        The model.
    data : array_like of shape (N, p), DataFrame, Series or dict
        Rows, matched to the model's columns by label.
    weights : array_like of shape (N,), Series or str, optional
        A weight for each row, or the name of a column of `data`.
    seed : int, numpy.random.Generator or None, default 0
        Randomises the integration rule.

    Returns
    -------
    list of QuantilePairs
        One for each column, with at most 290 points, which include the 25 extremes at each end.
    """
    from scipy.special import betaincinv

    observations, sample = (
        validate_model_observations(model, data, weights),
        build_weighted_sample(model, seed),
    )
    row_count, effective_count = observations.row_count, observations.effective_row_count
    extremes = np.arange(min(_QQ_EXTREME_COUNT, row_count))
    spaced = np.round(row_count * (1 - np.cos(np.linspace(0, np.pi, _QQ_POINT_COUNT))) / 2).astype(int)
    ranks = np.unique(np.concatenate([extremes, spaced.clip(0, row_count - 1), row_count - 1 - extremes]))
    result = []
    for column, values in enumerate(observations.values):
        order = np.argsort(values)
        probabilities = compute_midranks(observations.weights[order])[ranks]
        # The distribution function at an order statistic has a beta distribution.
        interval = betaincinv(
            effective_count * probabilities + 0.5,
            effective_count * (1 - probabilities) + 0.5,
            [[0.025], [0.975]],
        )
        expected, lower, upper = sample.compute_quantiles(column, np.array([probabilities, *interval]))
        quantiles = np.array([expected, values[order[ranks]], lower, upper])
        result.append(QuantilePairs(*invert_log_scale(quantiles, observations.log_scale[column])))
    return result
