"""The decay of a target far from its peak, which can determine the spectral gap however small its mass.

A walk with bounded steps and a positive gap has a target with exponential tails.
"""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.target import Target

_DISTANCES = 1.25 ** np.arange(-6, 125)  # in radii, up to 1e12
_THOUSANDFOLD_INDEX_STEP = 31  # 1.25³¹ ≈ 1000
# Pattern search on the angle. Each iteration divides the spacing by 4, down to machine precision.
_ANGLE_COUNT, _REFINEMENT_COUNT = 64, 24
_STENCIL = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4]) / 4  # nearest first, so that ties keep the current angle
_SUBEXPONENTIAL_SLOPE_RATIO = 0.99  # over a thousandfold distance; detects exp(−|x|ᵖ) up to p = 0.998
_SLOPE_TOLERANCE = 0.05  # smaller relative decreases of the decay rate are ignored; empirical


@dataclass(frozen=True)
class TailEnvelope:
    """The point of highest density at each distance from a peak, as far as the support extends."""

    distances: Array
    points: Array
    log_densities: Array

    @property
    def slopes(self) -> Array:
        """The rate at which the log-density falls between consecutive distances."""
        return -np.diff(self.log_densities) / np.diff(self.distances)

    @property
    def is_subexponential(self) -> bool:
        """Whether the rate of decay still tends to 0 at the largest distances."""
        if len(self.distances) <= 3 * _THOUSANDFOLD_INDEX_STEP:
            return False
        # Long secants average out an oscillating factor.
        indices = -1 - _THOUSANDFOLD_INDEX_STEP * np.arange(3)
        far_slope, near_slope = -np.diff(self.log_densities[indices]) / np.diff(self.distances[indices])
        return bool(far_slope < _SUBEXPONENTIAL_SLOPE_RATIO * near_slope)

    def find_slowest_log_density(self, drop: float) -> float:
        """Return the log-density beyond which the decay no longer slows down, or +inf if it never does.

        A rate counts as slow if it is below the mean rate over the first `drop` of the log-density.
        """
        values = self.log_densities
        negligible_indices = np.flatnonzero(values < values[:1] - drop)
        if not len(negligible_indices):
            return np.inf
        interval = [negligible_indices[0] - 1, negligible_indices[0]]
        mean_slope = drop / np.interp(drop, values[0] - values[interval], self.distances[interval])
        later_slopes = np.minimum.accumulate(self.slopes[::-1])[::-1][1:]
        is_slowing = later_slopes < (1 - _SLOPE_TOLERANCE) * np.minimum(self.slopes[:-1], mean_slope)
        return float(values[np.flatnonzero(is_slowing)[-1] + 1 :].max()) if is_slowing.any() else np.inf


def compute_tail_envelopes(target: Target, radius: float, origin: Array) -> list[TailEnvelope]:
    """Return the envelope about `origin` in two dimensions, or one for each side of it in one dimension."""
    lower, upper = target.body.bounds
    distances = radius * _DISTANCES
    distances = distances[distances < np.linalg.norm(np.maximum(origin - lower, upper - origin))]
    if target.dimension == 1:
        curves = [origin + sign * distances[:, np.newaxis] for sign in (-1, 1)]
    else:
        curves = [_maximize_on_circles(target, origin, distances)]
    envelopes = []
    for points in curves:
        values = target.log_density(points)
        is_finite = np.isfinite(values)
        envelopes.append(TailEnvelope(distances[is_finite], points[is_finite], values[is_finite]))
    return envelopes


def _maximize_on_circles(target: Target, origin: Array, distances: Array) -> Array:
    """Return the point of highest density on each circle about `origin`, by pattern search on the angle."""
    # At large distances, only a recession direction is certain to lie in a narrow body.
    rays, spacing = target.body.recession_directions, 2 * np.pi / _ANGLE_COUNT
    initial_angles = np.append(spacing * np.arange(_ANGLE_COUNT), np.arctan2(rays[:, 1], rays[:, 0]))
    angles, rows = np.tile(initial_angles, (len(distances), 1)), np.arange(len(distances))
    for iteration in range(_REFINEMENT_COUNT):
        points = origin + distances[:, None, None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        best_columns = target.log_density(points).argmax(axis=1)
        angles = angles[rows, best_columns, np.newaxis] + spacing / 4**iteration * _STENCIL
    return points[rows, best_columns]
