"""Highest-density regions: the smallest sets with a given mass. They are traced as convex sets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.seeds import SeedLike
from explorer.errors import InputError
from explorer.fitting.insight.fitted_scale import compute_bounds, compute_log_density, invert_log_scale
from explorer.fitting.insight.importance_sampling import (
    WeightedSample,
    build_weighted_sample,
    compute_weighted_quantiles,
)
from explorer.fitting.interface import DensityModel

DEFAULT_MASSES = (0.5, 0.9, 0.99)

_MAX_ASINH_DISTANCE, _BISECTION_COUNT = 25.0, 26
"""Bisection in asinh of the distance covers very heavy tails, to a relative precision below 1e-6."""
_LEVEL_STRIDE, _RANGE_STRIDE = 5, 8
"""Levels and ranges need fewer points than the histogram does."""

# The smoothed histogram of a pair of columns. These values are empirical.
_BIN_COUNT = 96
_BANDWIDTH = 1.8
"""In bins."""
_RANGE_PROBABILITY, _RANGE_FACTOR = 0.999, 1.25
_MIN_RADIUS, _MIN_DENSITY = 1e-12, 1e-30
"""Avoid 0/0 and log 0."""


@dataclass(frozen=True, eq=False)
class HighestDensityRegion:
    """The set where the log-density on the fitted scale exceeds a level.

    Attributes
    ----------
    mass : float
        The probability of the region.
    error : float
        The standard error of `mass`.
    level : float
        The log-density on the boundary.
    edge : ndarray of shape (2, 1), (M, 2) or (L, M, 3)
        The boundary in the data's units: an interval's ends, a closed curve, or a surface by polar angle
        and azimuth.
    """

    mass: float
    error: float
    level: float
    edge: Array


def regions(
    model: DensityModel, masses: Sequence[float] = DEFAULT_MASSES, seed: SeedLike = 0
) -> list[HighestDensityRegion]:
    """Compute the highest-density regions of a model.

    Parameters
    ----------
    model : FittedDensity
        A unimodal model of one to three columns.
    masses : sequence of float, default (0.5, 0.9, 0.99)
        The probability of each region, strictly between 0 and 1.
    seed : int, numpy.random.Generator or None, default 0
        Randomises the integration rule.

    Returns
    -------
    list of HighestDensityRegion
        One region for each of `masses`.

    Examples
    --------
    >>> from explorer import fit
    >>> regions(fit([-1, 1, -1, 1], degree=2), [0.9])[0].edge.ravel().round(2)
    array([-1.64,  1.64])
    """
    if model.dimension > 3:
        raise InputError(f"regions takes up to three columns; got {model.dimension}. Use pair_regions.")
    _check_unimodal(model)
    sample, coordinates = build_weighted_sample(model, seed), model.coordinates
    return [
        replace(region, edge=invert_log_scale(region.edge, coordinates.log_scale))
        for region in _trace_regions(sample, partial(compute_log_density, model), coordinates.axes, masses)
    ]


def pair_regions(
    model: DensityModel,
    masses: Sequence[float] = DEFAULT_MASSES,
    seed: SeedLike = 0,
    progress: ProgressCallback = ignore_progress,
) -> dict[tuple[int, int], list[HighestDensityRegion]]:
    """Compute the highest-density regions of the marginal density of each pair of columns.

    Parameters
    ----------
    model : FittedDensity
        A unimodal model.
    masses : sequence of float, default (0.5, 0.9, 0.99)
        The probability of each region, strictly between 0 and 1.
    seed : int, numpy.random.Generator or None, default 0
        Randomises the integration rule.
    progress : callable, optional
        Called with the fraction done and a label. Raise from it to cancel.

    Returns
    -------
    dict
        For the column indices (i, j) with i < j, a `HighestDensityRegion` for each of `masses`.
    """
    if model.dimension == 2:
        return {(0, 1): regions(model, masses, seed)}
    _check_unimodal(model)
    sample, coordinates = build_weighted_sample(model, seed), model.coordinates
    lower, upper = compute_bounds(model)
    subsample = sample.select_points(slice(None, None, _LEVEL_STRIDE))
    pairs, result = list(combinations(range(model.dimension), 2)), {}
    for index, (first, second) in enumerate(pairs):
        progress(index / len(pairs), "Projecting on pairs of columns")
        pair = [first, second]
        # The triangular factor of the pair's scatter matrix. Forming that matrix could overflow.
        axes = np.linalg.qr(coordinates.axes[pair].T).R.T
        compute_log_marginal = _fit_histogram(
            sample.values[:, pair], sample.weights, coordinates.center[pair], axes
        )
        values = subsample.values[:, pair]
        projection = replace(subsample, values=values, log_densities=compute_log_marginal(values))
        log_scale = coordinates.log_scale[pair]
        result[first, second] = [
            replace(region, edge=invert_log_scale(region.edge.clip(lower[pair], upper[pair]), log_scale))
            for region in _trace_regions(projection, compute_log_marginal, axes, masses)
        ]
    return result


def _check_unimodal(model: DensityModel) -> None:
    if not model.is_unimodal:
        raise InputError("Regions are traced as convex sets, so model must be unimodal.")


def _trace_regions(
    sample: WeightedSample,
    log_density_function: Callable[[Array], Array],
    axes: Array,
    masses: Sequence[float],
) -> list[HighestDensityRegion]:
    """Find each level, and then its boundary by bisection along rays from the region's centroid."""
    if not all(0 < mass < 1 for mass in masses):
        raise InputError("masses must lie strictly between 0 and 1.")
    levels = compute_weighted_quantiles(sample.log_densities, sample.weights, 1 - np.array(masses))
    errors = sample.estimate_statistic(
        lambda replicate: (replicate.log_densities >= levels[:, None]) @ replicate.weights
    ).error
    errors = np.hypot(errors, sample.compute_resolution(levels))
    unit_vectors = _build_unit_vectors(len(axes))
    directions = unit_vectors.reshape(-1, len(axes)) @ axes.T
    result = []
    for mass, error, level in zip(masses, errors, levels, strict=True):
        is_in_region = sample.log_densities >= level
        centroid = np.average(sample.values[is_in_region], axis=0, weights=sample.weights[is_in_region])
        inner, outer = np.zeros(len(directions)), np.full(len(directions), _MAX_ASINH_DISTANCE)
        for _ in range(_BISECTION_COUNT):
            midpoint = (inner + outer) / 2
            is_inside = log_density_function(centroid + np.sinh(midpoint)[:, None] * directions) >= level
            inner, outer = np.where(is_inside, midpoint, inner), np.where(is_inside, outer, midpoint)
        edge = centroid + np.sinh(inner)[:, None] * directions
        result.append(
            HighestDensityRegion(mass, float(error), float(level), edge.reshape(unit_vectors.shape))
        )
    return result


def _build_unit_vectors(dimension: int) -> Array:
    if dimension == 1:
        return np.array([[-1.0], [1.0]])
    angles = np.linspace(0, math.tau, 241 if dimension == 2 else 49)
    if dimension == 2:
        return np.column_stack([np.cos(angles), np.sin(angles)])
    polar, azimuth = np.meshgrid(np.linspace(0, math.pi, 33), angles, indexing="ij")
    return np.stack(
        [np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], axis=-1
    )


def _fit_histogram(values: Array, weights: Array, center: Array, axes: Array) -> Callable[[Array], Array]:
    """Return the log-density of a smoothed histogram of (N, 2) `values`, whose bins widen in the tails."""
    from scipy.ndimage import gaussian_filter, map_coordinates

    inverse_axes = np.linalg.inv(axes)

    def compress_points(points: Array) -> tuple[Array, Array]:
        """Map the whitened radius r to asinh(r/2). Return the (2, N) images and the log-Jacobians."""
        whitened = inverse_axes @ (points - center).T
        radii = np.sqrt(np.einsum("ij,ij->j", whitened, whitened)) + _MIN_RADIUS
        ratios = np.arcsinh(radii / 2) / radii
        return whitened * ratios, np.log(ratios / np.sqrt(4 + radii**2))

    compressed, _ = compress_points(values)
    half_width = _RANGE_FACTOR * compute_weighted_quantiles(
        np.abs(compressed[:, ::_RANGE_STRIDE]).max(axis=0),
        weights[::_RANGE_STRIDE],
        np.array(_RANGE_PROBABILITY),
    )
    bin_width = 2 * half_width / _BIN_COUNT
    bins = np.floor((compressed + half_width) / bin_width).clip(-1, _BIN_COUNT).astype(int) + 1
    masses = np.bincount(bins[0] * (_BIN_COUNT + 2) + bins[1], weights, (_BIN_COUNT + 2) ** 2)
    smoothed = gaussian_filter(masses.reshape(_BIN_COUNT + 2, -1)[1:-1, 1:-1], _BANDWIDTH, mode="constant")
    log_densities = np.log(smoothed / bin_width**2 + _MIN_DENSITY) - np.log(np.abs(axes.diagonal())).sum()

    def interpolate_log_density(points: Array) -> Array:
        images, log_jacobians = compress_points(points)
        indices = (images + half_width) / bin_width - 0.5
        return map_coordinates(log_densities, indices, order=1, cval=log_densities.min()) + log_jacobians

    return interpolate_log_density
