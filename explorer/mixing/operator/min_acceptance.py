"""The minimum local conductance ℓ(x), the acceptance probability of a step from x, in one or two dimensions.

The walk leaves a small set about x with probability ℓ(x), so ℓ(x) bounds φ and the spectral gap from above.
"""

from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.target import Target
from explorer.mixing.metropolis import compute_acceptance_probability

# A cheap polar rule (directions × Gauss nodes) selects candidates for an accurate one. Empirical.
_SCREENING_DIRECTION_COUNT, _SCREENING_NODE_COUNT = 32, 12
_FINAL_DIRECTION_COUNT, _FINAL_NODE_COUNT = 1024, 48
_CANDIDATE_COUNT = 2
_SUPPORT_DIRECTION_COUNT = 24  # finds every vertex with an exterior angle above 15°
_INWARD_OFFSET = 1e-9  # relative; keeps a vertex inside the body despite rounding
_MAX_LOG_DENSITY_MAGNITUDE = 1e12  # beyond it, differences of the log-density are lost to rounding
_MIN_RELATIVE_ERROR = 0.01  # added because two rules can agree by accident; empirical


class MinAcceptance(NamedTuple):
    """The smallest acceptance probability found, and its quadrature error."""

    value: float
    error: float

    @property
    def upper(self) -> float:
        """The upper bound that it gives on φ and on the spectral gap."""
        return self.value + self.error


def estimate_min_acceptance(target: Target, radius: float, points: Array) -> MinAcceptance:
    """Minimise ℓ(x) over `points` and the extreme points of the body."""
    vertices = target.body.find_support_points(_build_directions(target.dimension, _SUPPORT_DIRECTION_COUNT))
    vertices = np.unique(vertices[np.isfinite(vertices).all(axis=1)], axis=0)
    points = np.vstack([points, vertices + _INWARD_OFFSET * (target.center - vertices)])
    points = points[np.abs(target.log_density(points)) < _MAX_LOG_DENSITY_MAGNITUDE]
    if not len(points):
        return MinAcceptance(1.0, 0.0)
    screened = _integrate_acceptance(
        target, radius, points, _SCREENING_DIRECTION_COUNT, _SCREENING_NODE_COUNT
    )
    candidates = points[np.argsort(screened)[:_CANDIDATE_COUNT]]
    fine = _integrate_acceptance(target, radius, candidates, _FINAL_DIRECTION_COUNT, _FINAL_NODE_COUNT)
    coarse = _integrate_acceptance(
        target, radius, candidates, _FINAL_DIRECTION_COUNT // 2, _FINAL_NODE_COUNT // 2
    )
    # A ridge or a vertex's cone may lie between two directions.
    angular_error = (target.dimension - 1) * 2 / _FINAL_DIRECTION_COUNT
    errors = np.abs(fine - coarse) + _MIN_RELATIVE_ERROR * fine + angular_error
    index = np.argmin(fine + errors)
    return MinAcceptance(float(fine[index]), float(errors[index]))


def _build_directions(dimension: int, count: int) -> Array:
    if dimension == 1:
        return np.array([[-1.0], [1.0]])
    angles = 2 * np.pi * (np.arange(count) + 0.5) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _integrate_acceptance(
    target: Target, radius: float, points: Array, direction_count: int, node_count: int
) -> Array:
    """Return ℓ at each point in polar coordinates, with nodes concentrated near it for a narrow peak."""
    dimension = target.dimension
    directions = _build_directions(dimension, direction_count)
    nodes, weights = np.polynomial.legendre.leggauss(node_count)
    nodes = (nodes + 1) / 2
    weights = 1.5 * dimension * weights * nodes ** (3 * dimension - 1)
    lengths = np.clip(target.body.compute_chords(points[:, np.newaxis], directions).upper, 0, radius)
    proposals = points[:, None, None] + (lengths[..., None] * nodes**3)[..., None] * directions[:, None]
    acceptance = compute_acceptance_probability(
        target.log_density(points)[:, None, None], target.log_density(proposals)
    )
    return ((lengths / radius) ** dimension * (acceptance @ weights)).mean(axis=1)
