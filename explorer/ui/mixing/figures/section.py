"""The background of the page's maps: the density and the boundary on a line or a plane through the target."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.target import Target
from explorer.mixing.grid_function import GridFunction, compute_cell_centers
from explorer.walks.formula_analysis.modes import drop_negligible_peaks
from explorer.walks.formula_analysis.peaks import find_peaks

_BOUNDARY_POINT_COUNT = 721  # one for each half degree
_CURVE_SHAPE, _HEATMAP_SHAPE = (400,), (120, 120)
_MIN_ZOOM_FACTOR = 3  # the whole body is shown unless cropping to the mass magnifies by more than this
# The mass ends where the log-density has dropped by base + rate × dimension. Empirical.
_BASE_LOG_DROP, _LOG_DROP_PER_DIMENSION = 5, 2
_EXTENT_CANDIDATES = 2.0 ** np.arange(-20, 30, 0.5)
_EXTENT_RAY_COUNT = 40


@dataclass(frozen=True)
class TargetSection:
    """A plane through a target's centre. For n ≤ 2 it is the whole space, in its own coordinates."""

    origin: Array
    axes: Array
    """Orthonormal rows: the point at coordinates p is `origin + p @ axes`."""
    boundary: Array
    """Points on the body's boundary, with NaN in unbounded directions."""
    visible_boundary: Array
    """`boundary`, cropped to the region that holds the mass if that is much smaller."""
    density: GridFunction
    """Relative to its maximum."""

    def compute_grid_points(self, shape: tuple[int, ...]) -> Array:
        """Return a grid over the visible region, as points of the whole space."""
        return self.origin + compute_cell_centers(self.density.lower, self.density.upper, shape) @ self.axes

    def project_points(self, points: Array) -> Array:
        """Return the coordinates of the orthogonal projections of `points`."""
        return (points - self.origin) @ self.axes.T


def compute_section(target: Target, direction: Array | None = None) -> TargetSection:
    """Return the section along x₁ and x₂, or for n > 2 along `direction` and an orthogonal axis."""
    dimension = target.dimension
    axes = np.eye(min(dimension, 2), dimension)
    if dimension > 2 and direction is not None:
        orthogonal = np.eye(dimension)[np.argmin(np.abs(direction))]
        orthogonal -= (orthogonal @ direction) * direction
        axes = np.array([direction, orthogonal / np.linalg.norm(orthogonal)])
    projected_center = axes @ target.center
    origin = target.center - projected_center @ axes

    angles = np.linspace(0, 2 * np.pi, _BOUNDARY_POINT_COUNT)
    rays = np.array([[-1.0], [1.0]]) if dimension == 1 else np.column_stack([np.cos(angles), np.sin(angles)])
    lengths = target.body.compute_chords(target.center, rays @ axes).upper
    boundary = projected_center + np.where(np.isinf(lengths), np.nan, lengths)[:, np.newaxis] * rays
    # The visible region includes every mode with non-negligible mass.
    modes = [target.center, *(peak.point for peak in drop_negligible_peaks(find_peaks(target)))]
    mass_extent = max(
        float(np.linalg.norm(axes @ mode - projected_center)) + _find_mass_extent(target, mode, rays @ axes)
        for mode in modes
    )
    if mass_extent < lengths.max() / _MIN_ZOOM_FACTOR:
        lengths = np.minimum(lengths, mass_extent)
    visible_boundary = projected_center + lengths[:, np.newaxis] * rays

    lower, upper = visible_boundary.min(axis=0), visible_boundary.max(axis=0)
    shape = _CURVE_SHAPE if dimension == 1 else _HEATMAP_SHAPE
    log_densities = target.log_density(origin + compute_cell_centers(lower, upper, shape) @ axes).reshape(
        shape
    )
    max_log_density = max(log_densities.max(), float(target.log_density(target.center)))
    values = np.where(np.isfinite(log_densities), np.exp(log_densities - max_log_density), np.nan)
    return TargetSection(origin, axes, boundary, visible_boundary, GridFunction(lower, upper, values))


def _find_mass_extent(target: Target, mode: Array, rays: Array) -> float:
    """Return the distance from `mode` at which the density is negligible along all `rays`."""
    threshold = float(target.log_density(mode)) - _BASE_LOG_DROP - _LOG_DROP_PER_DIMENSION * target.dimension
    rays = rays[:: len(rays) // _EXTENT_RAY_COUNT + 1]
    extents = (
        length for length in _EXTENT_CANDIDATES if target.log_density(mode + length * rays).max() < threshold
    )
    return float(next(extents, _EXTENT_CANDIDATES[-1]))
