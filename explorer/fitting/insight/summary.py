"""The mode, moments and quantiles of a fitted density, in the data's units."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array, Mask
from explorer._util.seeds import SeedLike
from explorer._util.validation import validate_array
from explorer.errors import InputError
from explorer.fitting.insight.fitted_scale import (
    compute_bounds,
    compute_column_scales,
    compute_log_density,
    invert_log_scale,
)
from explorer.fitting.insight.importance_sampling import (
    IntegrationEstimate,
    WeightedSample,
    build_weighted_sample,
)
from explorer.fitting.interface import DensityModel

DEFAULT_PROBABILITIES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)

_MIN_TAIL_INDEX = 0.1
"""A heavier proposal would overflow."""
_SIMPLEX_SIZES = (0.1, 0.01)
"""One Nelder–Mead run for each. The second recovers from a simplex that degenerated on a bound."""
_MODE_DECIMALS = 7
"""In standard units. A smooth maximum is determined to about the square root of the machine precision."""
_NELDER_MEAD_OPTIONS = {"xatol": 1e-7, "fatol": 1e-13, "maxfev": 4000}


@dataclass(frozen=True, eq=False)
class DensitySummary:
    """Statistics of a fitted density, in the data's units. Those that are undefined or infinite are NaN.

    Attributes
    ----------
    mode : ndarray of shape (p,)
        The point of highest density.
    mean : IntegrationEstimate of shape (p,)
        The mean.
    deviation : IntegrationEstimate of shape (p,)
        The standard deviations.
    covariance : IntegrationEstimate of shape (p, p)
        The covariance matrix.
    correlation : IntegrationEstimate of shape (p, p)
        The correlation matrix.
    probabilities : ndarray of shape (Q,)
        The probabilities of `quantiles`.
    quantiles : IntegrationEstimate of shape (Q, p)
        The quantiles of each column.
    """

    mode: Array
    mean: IntegrationEstimate
    deviation: IntegrationEstimate
    covariance: IntegrationEstimate
    correlation: IntegrationEstimate
    probabilities: Array
    quantiles: IntegrationEstimate


def summarize(
    model: DensityModel, probabilities: ArrayLike = DEFAULT_PROBABILITIES, seed: SeedLike = 0
) -> DensitySummary:
    """Compute the mode, moments and quantiles of a model.

    Parameters
    ----------
    model : FittedDensity
        The model.
    probabilities : array_like of shape (Q,), default (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
        The probabilities of the quantiles, strictly between 0 and 1.
    seed : int, numpy.random.Generator or None, default 0
        Randomises the integration rule.

    Returns
    -------
    DensitySummary
        The statistics in the data's units, with their integration errors.

    Examples
    --------
    >>> from explorer import fit
    >>> summarize(fit([1, 2, 2.5, 3, 3.5, 4, 5, 7], degree=2)).mean.value.round(3)
    array([3.5])
    """
    levels = validate_array("probabilities", probabilities, ndim=1)
    if ((levels <= 0) | (levels >= 1)).any():
        raise InputError("probabilities must lie strictly between 0 and 1.")
    sample, log_scale = build_weighted_sample(model, seed), model.coordinates.log_scale
    # A moment's estimate has finite variance only if the proposal's tail is as heavy as its integrand's.
    tail_index = _compute_tail_index(model)
    moment_tail_index = max(tail_index - (2 if tail_index > 2 else 1), _MIN_TAIL_INDEX)
    moment_sample = sample
    if tail_index > 1 and moment_tail_index < tail_index / 2:
        moment_sample = build_weighted_sample(model, seed, max_tail_index=moment_tail_index)
    mean_mask, variance_mask = (np.where(_has_moment(model, order), 1.0, np.nan) for order in (1, 2))

    def compute_mean(replicate: WeightedSample) -> Array:
        return mean_mask * np.einsum(
            "i,ij->j", replicate.weights, invert_log_scale(replicate.values, log_scale)
        )

    def compute_covariance(replicate: WeightedSample) -> Array:
        centered = (invert_log_scale(replicate.values, log_scale) - compute_mean(replicate)) * variance_mask
        return (centered.T * replicate.weights) @ centered

    def compute_deviation(replicate: WeightedSample) -> Array:
        return np.sqrt(compute_covariance(replicate).diagonal())

    def compute_correlation(replicate: WeightedSample) -> Array:
        covariance = compute_covariance(replicate)
        return covariance / np.sqrt(covariance.diagonal()) / np.sqrt(covariance.diagonal())[:, None]

    def compute_quantiles(replicate: WeightedSample) -> Array:
        quantiles = [replicate.compute_quantiles(column, levels) for column in range(model.dimension)]
        return invert_log_scale(np.column_stack(quantiles), log_scale)

    with np.errstate(over="ignore", invalid="ignore"):
        return DensitySummary(
            mode=_find_mode(model, sample),
            mean=moment_sample.estimate_statistic(compute_mean),
            deviation=moment_sample.estimate_statistic(compute_deviation),
            covariance=moment_sample.estimate_statistic(compute_covariance),
            correlation=moment_sample.estimate_statistic(compute_correlation),
            probabilities=levels,
            quantiles=sample.estimate_statistic(compute_quantiles),
        )


def _compute_tail_index(model: DensityModel) -> float:
    """Return the order from which moments on the fitted scale are infinite."""
    unbounded_count = np.count_nonzero(~np.isfinite(compute_bounds(model)).all(axis=0))
    return float(model.tail_exponent - unbounded_count) if unbounded_count else math.inf


def _has_moment(model: DensityModel, order: int) -> Mask:
    """Return whether each column has a finite moment of this `order`, in the data's units."""
    lower, upper = compute_bounds(model)
    return np.where(
        model.coordinates.log_scale,
        np.isfinite(upper) | (not model.has_heavy_tails),
        (np.isfinite(lower) & np.isfinite(upper)) | (_compute_tail_index(model) > order),
    )


def _find_mode(model: DensityModel, sample: WeightedSample) -> Array:
    """Maximise the density in the data's units, from the best point of `sample`."""
    from scipy.optimize import minimize

    log_scale, center, scales = (
        model.coordinates.log_scale,
        model.coordinates.center,
        compute_column_scales(model),
    )
    lower, upper = compute_bounds(model)
    if model.has_heavy_tails and np.isinf(lower[log_scale]).any():  # The density has a pole at x = 0.
        return np.full(model.dimension, np.nan)

    def compute_energy(standardized: Array) -> float:
        values = center + scales * standardized
        return float(values[log_scale].sum() - compute_log_density(model, values[None])[0])

    best_index = np.argmax(sample.log_densities - sample.values[:, log_scale].sum(axis=1))
    mode = (sample.values[best_index] - center) / scales
    lower, upper = (lower - center) / scales, (upper - center) / scales
    inset = 1e-12 + 8 * np.finfo(float).eps * np.abs(center / scales)  # Rounding must not leave the support.
    bounds = list(zip(lower + inset, upper - inset, strict=True))
    for size in _SIMPLEX_SIZES:
        simplex = np.vstack([mode, mode + size * np.eye(len(mode))])
        options = _NELDER_MEAD_OPTIONS | {"adaptive": len(mode) > 2, "initial_simplex": simplex}
        mode = minimize(compute_energy, mode, method="Nelder-Mead", bounds=bounds, options=options).x
    return invert_log_scale(center + scales * mode.round(_MODE_DECIMALS).clip(lower, upper), log_scale)
