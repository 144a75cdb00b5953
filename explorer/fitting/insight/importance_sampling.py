"""Randomised quasi-Monte Carlo importance samples of a fitted density, and statistics with their errors.

Independent shifts of one lattice give the standard errors. With few columns, they are far below those of
as many random draws.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.numerics import compute_standard_error, exp_relative_to_max
from explorer._util.seeds import SeedLike, resolve_seed
from explorer.fitting.insight.fitted_scale import compute_log_density
from explorer.fitting.interface import DensityModel

# By min(dimension, 3). Beyond two columns a longer lattice gains little and the replicates are skewed, so
# there are more of them. These values and those of the proposal are empirical.
_LATTICE_SIZES = {1: 2**13, 2: 2**14, 3: 2**14}
_REPLICATE_COUNTS = {1: 8, 2: 8, 3: 16}
_MAX_TAIL_INDICES = {1: 1.5, 2: 1.5, 3: 3.0}
_MIN_TAIL_INDEX = 0.4
_MEDIAN_RADIUS_FACTOR = 1.15
"""The proposal's median radius over √p, which is about that of a standard Gaussian."""
_CUBE_MARGIN = 1e-12
"""Keeps the inverse distribution functions finite."""
_LOG_WEIGHT_CUTOFF = 300
"""Points whose log-weight is this far below the maximum are dropped, before their squares underflow."""
_FIXED_POINT_ITERATIONS = 60
"""Enough for double precision, since each iteration at least halves the error."""


@dataclass(frozen=True, eq=False)
class IntegrationEstimate:
    """A statistic of a fitted density, computed by numerical integration.

    Attributes
    ----------
    value : ndarray
        The estimate.
    error : ndarray
        The standard error of the integration, with the shape of `value`. It excludes sampling error.
    """

    value: Array
    error: Array


@dataclass(frozen=True, eq=False)
class WeightedSample:
    """(N, p) `values` on the fitted scale, with their `log_densities` and `weights` that sum to 1."""

    values: Array
    log_densities: Array
    weights: Array
    replicate_indices: np.ndarray
    """The independent shift of the lattice that each point belongs to, in increasing order."""

    def estimate_statistic(self, statistic: Callable[[WeightedSample], Array]) -> IntegrationEstimate:
        """Return the mean of `statistic` over the replicates, and its standard error."""
        results = np.array([statistic(replicate) for replicate in self._replicates])
        with np.errstate(invalid="ignore", over="ignore"):
            value, error = results.mean(axis=0), compute_standard_error(results)
            if self.values.shape[1] == 1:
                # In one dimension, the discretisation error that all replicates share dominates.
                halves = (
                    replicate.select_points(np.argsort(replicate.values[:, 0])[::2])
                    for replicate in self._replicates
                )
                coarse_value = np.mean([statistic(half) for half in halves], axis=0)
                error = np.hypot(error, coarse_value - value)
            return IntegrationEstimate(value, error)

    def compute_resolution(self, levels: Array) -> Array:
        """Return the weight of one point at each log-density in `levels`.

        It is a lower bound on the error of the mass beyond that level, even if all replicates agree.
        """
        order = np.argsort(self.log_densities)
        nearest = np.searchsorted(self.log_densities, levels, sorter=order)[:, None] + np.arange(-2, 2)
        return self.weights[order[nearest.clip(0, len(order) - 1)]].max(axis=1) * np.isfinite(levels)

    def compute_quantiles(self, column: int, probabilities: Array) -> Array:
        """Return quantiles of one column, on the fitted scale."""
        return compute_weighted_quantiles(self.values[:, column], self.weights, probabilities)

    def select_points(self, indices: slice | Indices) -> WeightedSample:
        """Return a subset of the points, with renormalised weights."""
        weights = self.weights[indices]
        return WeightedSample(
            self.values[indices],
            self.log_densities[indices],
            weights / weights.sum(),
            self.replicate_indices[indices],
        )

    @cached_property
    def _replicates(self) -> list[WeightedSample]:
        boundaries = np.searchsorted(self.replicate_indices, np.arange(self.replicate_indices[-1] + 2))
        return [self.select_points(slice(start, stop)) for start, stop in pairwise(boundaries)]


def build_weighted_sample(
    model: DensityModel, seed: SeedLike = 0, *, max_tail_index: float = math.inf
) -> WeightedSample:
    """Return an importance sample. The proposal's P(radius > r) falls no faster than r^−`max_tail_index`."""
    dimension = model.dimension
    rng = np.random.default_rng(resolve_seed(seed))
    lattice_size, replicate_count = _LATTICE_SIZES[min(dimension, 3)], _REPLICATE_COUNTS[min(dimension, 3)]
    lattice = _build_lattice(lattice_size, dimension if dimension <= 2 else dimension + 1)
    cube = np.concatenate([lattice + rng.random(lattice.shape[1]) for _ in range(replicate_count)])
    cube = np.clip(cube - np.floor(cube), _CUBE_MARGIN, 1 - _CUBE_MARGIN)
    if dimension == 1:
        directions, probabilities = np.sign(cube - 0.5), np.abs(2 * cube[:, 0] - 1)
    elif dimension == 2:
        angles = math.tau * cube[:, 1]
        directions, probabilities = np.column_stack([np.cos(angles), np.sin(angles)]), cube[:, 0]
    else:
        from scipy.special import ndtri

        normal = ndtri(cube[:, 1:])
        directions, probabilities = normal / np.linalg.norm(normal, axis=1, keepdims=True), cube[:, 0]

    # With tail index a, the radius has the Dagum distribution function (1 + (r/scale)^−a)^(−p/a). So the
    # proposal's density is finite at the origin, and has heavier tails than the model's.
    tail_index = np.clip(model.degrees_of_freedom / 2, _MIN_TAIL_INDEX, _MAX_TAIL_INDICES[min(dimension, 3)])
    tail_index = min(float(tail_index), max_tail_index)
    median_radius = _MEDIAN_RADIUS_FACTOR * math.sqrt(dimension)
    scale = median_radius * (2 ** (tail_index / dimension) - 1) ** (1 / tail_index)
    odds = 1 / np.expm1(-tail_index / dimension * np.log(probabilities))
    radii = scale * odds ** (1 / tail_index)
    log_proposal = -(dimension / tail_index + 1) * np.log1p(odds)

    values = model.coordinates.center + (directions * radii[:, None]) @ model.coordinates.axes.T
    log_densities = compute_log_density(model, values)
    log_weights = log_densities - log_proposal
    is_kept = log_weights > log_weights.max() - _LOG_WEIGHT_CUTOFF
    weights = exp_relative_to_max(log_weights[is_kept])
    replicate_indices = np.repeat(np.arange(replicate_count, dtype=np.int8), lattice_size)
    return WeightedSample(
        values[is_kept], log_densities[is_kept], weights / weights.sum(), replicate_indices[is_kept]
    )


def compute_weighted_quantiles(values: Array, weights: Array, probabilities: Array) -> Array:
    """Return quantiles by linear interpolation, with each weight centred on its value."""
    order = np.argsort(values)
    return np.interp(probabilities, compute_midranks(weights[order]), values[order])


def compute_midranks(weights: Array) -> Array:
    """Return the fraction of the total weight that precedes the midpoint of each weight."""
    return (np.cumsum(weights) - weights / 2) / weights.sum()


def _build_lattice(point_count: int, dimension: int) -> Array:
    """Return equal steps in the first coordinate, and a generalised golden-ratio sequence in the others."""
    ratio = 2.0
    for _ in range(_FIXED_POINT_ITERATIONS):
        ratio = (1 + ratio) ** (1 / max(dimension, 2))
    return np.outer(np.arange(point_count), [1 / point_count, *ratio ** -np.arange(1.0, dimension)])
