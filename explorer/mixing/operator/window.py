"""The box that a Cartesian grid covers: the region where the target or the walk has non-negligible mass."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array, Mask
from explorer.densities.target import Target
from explorer.geometry.body import Body
from explorer.mixing.findings import MethodNotApplicableError, MixingFinding, MixingFindingCode
from explorer.mixing.grid_function import compute_cell_centers
from explorer.mixing.operator.peaks import PeakLocations

NEGLIGIBLE_LOG_DENSITY_DROP = 40.0
"""Points this far below the log-density at the peak and the start are omitted: e⁻⁴⁰ ≈ 4e-18."""
_POINTS_PER_AXIS = 65  # of the search lattice; odd, so that it includes the centre
_MAX_ZOOM_COUNT = 40  # each iteration shrinks an axis by a factor of 4 at most
_CONVERGED_WIDTH_RATIO = 0.9  # the search ends when no axis shrinks below this fraction; empirical
_UNBOUNDED_EXTENT = 1e5  # in radii; far more than any grid can resolve


@dataclass(frozen=True)
class GridWindow:
    """An axis-parallel box."""

    lower: Array
    upper: Array

    def contains(self, points: Array) -> Mask:
        """Return whether each row of `points` is in the box."""
        return ((points >= self.lower) & (points <= self.upper)).all(axis=1)


def find_mass_window(
    target: Target, radius: float, peaks: PeakLocations, start: Body | Array | None = None
) -> GridWindow:
    """Return a box that contains all but a negligible part of the target, and of the walk from `start`."""
    points = np.vstack([peaks.reference, peaks.points])
    log_density = float(target.log_density(peaks.reference))
    if isinstance(start, Body):
        lower, upper = np.clip(start.bounds, *_compute_finite_bounds(target, radius))
        lattice = compute_cell_centers(lower, upper, (_POINTS_PER_AXIS,) * target.dimension)
        candidates = np.vstack([points, lattice])
        start_points = candidates[start.contains(candidates)]
    else:
        start_points = points[:0] if start is None else start[np.newaxis]
    start_log_densities = target.log_density(start_points)
    if np.isfinite(start_log_densities).any():
        points = np.vstack([points, start_points])
        log_density = min(log_density, start_log_densities.max())
    return find_superlevel_window(target, radius, points, log_density - NEGLIGIBLE_LOG_DENSITY_DROP)


def find_superlevel_window(
    target: Target, radius: float, known_points: Array, threshold: float
) -> GridWindow:
    """Return the body's bounding box, shrunk to where the log-density exceeds `threshold`.

    `known_points` are tested in addition to a lattice, which alone would miss a narrow mode.
    """
    known_points = known_points[target.log_density(known_points) > threshold]
    lower, upper = finite_bounds = _compute_finite_bounds(target, radius)
    for _ in range(_MAX_ZOOM_COUNT):
        points = compute_cell_centers(lower, upper, (_POINTS_PER_AXIS,) * target.dimension)
        is_above = target.log_density(points) > threshold
        if is_above.any() and not (target.body.contains(points) & ~is_above).any():
            break
        points, widths = np.vstack([known_points, points[is_above]]), upper - lower
        # Shrinking gradually keeps a narrow ridge from falling between the lattice points.
        margin = np.maximum(2 * widths / _POINTS_PER_AXIS, (widths / 4 - np.ptp(points, axis=0)) / 2)
        lower = np.maximum(lower, points.min(axis=0) - margin)
        upper = np.minimum(upper, points.max(axis=0) + margin)
        if (upper - lower > _CONVERGED_WIDTH_RATIO * widths).all():
            break
    if (np.isinf(target.body.bounds) & (finite_bounds == [lower, upper])).any():
        raise MethodNotApplicableError(MixingFinding(MixingFindingCode.TAIL_TOO_LONG))
    return GridWindow(lower, upper)


def _compute_finite_bounds(target: Target, radius: float) -> Array:
    """Return the corners of the body's bounding box, with each infinite bound replaced by a distant one."""
    bounds, extent = np.array(target.body.bounds), _UNBOUNDED_EXTENT * radius
    return np.where(np.isinf(bounds), [target.center - extent, target.center + extent], bounds)
