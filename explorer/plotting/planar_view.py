"""A planar section or projection of a density, as the background for chords, needles and slabs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.densities.density import Density
from explorer.densities.extent import estimate_ray_extents
from explorer.densities.initial_point import find_initial_point
from explorer.geometry.bodies import normalize_rows
from explorer.geometry.body import Body
from explorer.plotting.annotations import build_annotation
from explorer.plotting.marks import Trace, build_line, build_markers, build_path
from explorer.plotting.outlines import compute_projection_outline
from explorer.plotting.style import (
    BLUE,
    DENSITY_SCALE,
    GRAY,
    ORANGE,
    apply_opacity,
    create_fixed_margin_figure,
    escape_html,
)

Y_RANGE_1D = (0, 1.12)
"""The vertical range of a one-dimensional view, in which the density's maximum is 1."""

# The window and its resolution. All of these values are empirical.
_RAY_ANGLES = np.linspace(0, 2 * np.pi, 361)
_PIXEL_COUNT, _NODE_COUNT_1D = 141, 705
_EXTENT_MARGIN = 1.2  # The window reaches this multiple of the density's extent.
_MAX_OUTLINE_FACTOR = 1e3  # An unbounded outline is cut off at this multiple of the density's extent.
_BOUNDED_QUANTILES, _UNBOUNDED_QUANTILES = (5e-4, 1 - 5e-4), (0.01, 0.99)  # Of the draws in a projection.
_MAX_OUTLINE_RATIO = 2.5  # A projection shows the whole body if it is within this multiple of those ranges.
_MAX_ASPECT_RATIO = 5  # Above this, the axes get different scales.
_PLOTTED_DRAW_COUNT = 3000
_RELATIVE_OFFSET = 1e-9  # Moves a point off the boundary, or off a line, by more than rounding.

_DRAW_COLOR_SCALE = (
    (0.0, apply_opacity(BLUE, 0)),
    (1 / 3, apply_opacity(BLUE, 0.5)),
    (1.0, apply_opacity(BLUE, 0.85)),
)
_UNIFORM_COLOR_LEVEL = 0.3  # A constant density is drawn at this fraction of the colour scale.
_MIN_UNIFORM_VALUE = 0.99
_SEGMENT_HEIGHT_1D = 0.06


@dataclass(frozen=True, eq=False)
class PlanarView:
    """A window on the plane or line `origin + coordinates @ axes`.

    Relative coordinates are 0 at `center`, and −1 and 1 at the sides of the window.

    Attributes
    ----------
    origin : ndarray of shape (dimension,)
    axes : ndarray of shape (axis_count, dimension)
        One or two orthonormal rows.
    limits : ndarray of shape (axis_count, 2)
        The window's (low, high) on each axis.
    center : ndarray of shape (axis_count,)
        The coordinates of the density's centre.
    outline : ndarray of shape (point_count, axis_count)
        The body's boundary.
    density_grid : ndarray or None
        In a section, f over its maximum: along the line, or indexed by (y, x). It is NaN outside the body.
    draws : ndarray of shape (draw_count, 2) or None
        In a projection, the coordinates of draws.
    """

    origin: Array
    axes: Array
    limits: Array
    center: Array
    outline: Array
    density_grid: Array | None = None
    draws: Array | None = None

    def embed_relative(self, relative: Array) -> Array:
        """Return the points of the ambient space that have the coordinates `relative`."""
        return self.origin + (self.center + relative * self._get_half_widths(relative)) @ self.axes

    def to_relative(self, coordinates: Array) -> Array:
        """Convert the view's `coordinates` to relative coordinates."""
        offsets = coordinates - self.center
        return np.asarray(offsets / self._get_half_widths(offsets))

    def project_points(self, points: Array) -> Array:
        """Return the (x, y) at which to plot `points`. In one dimension, y is just above the axis."""
        coordinates = (points - self.origin) @ self.axes.T
        if coordinates.shape[1] == 1:
            return np.column_stack([coordinates, np.full(len(points), _SEGMENT_HEIGHT_1D)])
        return coordinates

    def _get_half_widths(self, offsets: Array) -> Array:
        """Return the distance from `center` to the side of the window towards which each offset points."""
        sides = np.where(offsets < 0, self.limits[:, 0], self.limits[:, 1])
        return np.abs(sides - self.center).clip(min=1e-300)


def build_section_view(
    density: Density, body: Body, ends: Array | None = None, log_drop: float = 7.0
) -> PlanarView:
    """Return the section through the centre along x₁ and x₂, or the one that contains the chord `ends`.

    The window extends until log f has dropped by `log_drop`.
    """
    n, point = body.dimension, find_initial_point(density, body)
    axes = np.eye(min(n, 2), n)
    if n > 2 and ends is not None:
        direction = normalize_rows(ends[1:] - ends[:1])[0]
        # The perturbation defines a plane even if the chord's line passes through the centre.
        perturbation = _RELATIVE_OFFSET * np.abs(ends).max() * np.eye(n)[np.abs(direction).argmin()]
        offset = ends[0] - point + perturbation
        axes = np.array([direction, normalize_rows((offset - (offset @ direction) * direction)[None])[0]])
    center = axes @ point
    origin = point - center @ axes
    rays = (
        np.array([[-1.0], [1.0]]) if n == 1 else np.column_stack([np.cos(_RAY_ANGLES), np.sin(_RAY_ANGLES)])
    )
    exit_distances = body.compute_chords(point, rays @ axes)[1]
    extents = estimate_ray_extents(density, body, point, rays @ axes, log_drop)
    visible_outline = center + np.minimum(exit_distances, _EXTENT_MARGIN * extents)[:, None] * rays
    outline = center + np.minimum(exit_distances, _MAX_OUTLINE_FACTOR * extents.max())[:, None] * rays
    if n == 2 and body.is_bounded:
        outline = close_polygon(compute_projection_outline(body, axes))
        if (_EXTENT_MARGIN * extents > exit_distances).all():
            visible_outline = outline
    visible_points = (
        visible_outline if ends is None else np.vstack([visible_outline, (ends - origin) @ axes.T])
    )
    limits = _compute_limits(visible_points)

    nodes = [np.linspace(low, high, _PIXEL_COUNT if n > 1 else _NODE_COUNT_1D) for low, high in limits]
    grid = origin + np.stack(np.meshgrid(*nodes), axis=-1) @ axes
    is_inside = body.contains(point + (1 - _RELATIVE_OFFSET) * (grid - point))
    log_densities = np.where(is_inside, density.log_density(grid), np.nan)
    log_max = np.max(log_densities[np.isfinite(log_densities)], initial=float(density.log_density(point)))
    density_grid = np.exp(np.minimum(log_densities - log_max, 0))
    return PlanarView(origin, axes, limits, center, outline, density_grid=density_grid)


def build_projection_view(body: Body, draws: Array) -> PlanarView:
    """Return the projections of `body` and of a subset of `draws` onto the plane of x₁ and x₂."""
    axes = np.eye(2, body.dimension)
    quantiles = _BOUNDED_QUANTILES if body.is_bounded else _UNBOUNDED_QUANTILES
    limits, outline = _compute_limits(np.quantile(draws[:, :2], quantiles, axis=0)), np.empty((0, 2))
    if body.is_bounded:
        outline = close_polygon(compute_projection_outline(body, axes)[:, :2])
        if (np.ptp(outline, axis=0) < _MAX_OUTLINE_RATIO * np.ptp(limits, axis=1)).all():
            limits = _compute_limits(outline)
    thinned_draws = draws[:: max(len(draws) // _PLOTTED_DRAW_COUNT, 1), :2]
    return PlanarView(
        np.zeros(body.dimension), axes, limits, limits.mean(axis=1), outline, draws=thinned_draws
    )


def plot_planar_view(
    view: PlanarView, overlays: Sequence[Trace], names: Sequence[str], annotations: Sequence[Trace] = ()
) -> go.Figure:
    """Plot `view` under `overlays` and `annotations`, with `names` as the titles of its axes."""
    widths = np.ptp(view.limits, axis=1)
    axes = [{"range": row, "showgrid": False} for row in view.limits + widths[:, None] * [-0.04, 0.04]]
    layout: dict[str, Any] = {"showlegend": False, "annotations": annotations, "xaxis": axes[0]}
    if len(axes) == 1:
        assert view.density_grid is not None
        nodes = np.linspace(view.limits[0, 0], view.limits[0, 1], len(view.density_grid))
        curve = build_line(
            "Density", nodes, view.density_grid, BLUE, fill="tozeroy", fillcolor=apply_opacity(BLUE, 0.16)
        )
        layout |= {"yaxis": {"range": list(Y_RANGE_1D)}, "y": "Density, relative to its maximum"}
        return create_fixed_margin_figure([curve, *overlays], x=escape_html(names[0]), **layout)
    layout |= {"yaxis": axes[1], "equal": widths.max() < _MAX_ASPECT_RATIO * widths.min()}
    traces = [_build_heatmap(view), build_path("Body", view.outline, GRAY, hoverinfo="skip"), *overlays]
    return create_fixed_margin_figure(traces, x=escape_html(names[0]), y=escape_html(names[1]), **layout)


def build_endpoint_markers(ends: Array) -> Trace:
    """Return markers at the projected `ends` of a segment, large enough to hold their labels."""
    markers = build_markers("Ends", ends[:, 0], ends[:, 1], ORANGE, hoverinfo="skip")
    return markers | {"marker": {"color": ORANGE, "size": 20}}


def build_endpoint_labels(ends: Array, letters: str) -> list[Trace]:
    """Return annotations with one of `letters` at each of the projected `ends`."""
    return [
        build_annotation(f"<b>{letter}</b>", end[0], end[1], "#1b2433", yshift=1)
        for letter, end in zip(letters, ends, strict=True)
    ]


def close_polygon(vertices: Array) -> Array:
    """Return `vertices` with the first one repeated at the end."""
    return np.vstack([vertices, vertices[:1]])


def _build_heatmap(view: PlanarView) -> Trace:
    x, y = (np.linspace(low, high, _PIXEL_COUNT) for low, high in view.limits)
    heatmap = {"type": "heatmap", "x": x, "y": y, "showscale": False, "zmin": 0, "hoverinfo": "skip"}
    if view.density_grid is None:
        assert view.draws is not None
        # Draws are binned into one image, since the browser takes 0.1 s for every thousand markers.
        bin_limits = view.limits + np.ptp(view.limits, axis=1)[:, None] * [-0.5, 0.5] / (_PIXEL_COUNT - 1)
        counts = np.histogram2d(view.draws[:, 0], view.draws[:, 1], _PIXEL_COUNT, bin_limits)[0].T.astype(int)
        return heatmap | {"name": "Draws", "z": counts, "zmax": 3, "colorscale": _DRAW_COLOR_SCALE}
    # The square root keeps the tails visible.
    values = np.sqrt(view.density_grid, dtype=np.float32)
    is_uniform = np.nanmin(values, initial=1) > _MIN_UNIFORM_VALUE
    return heatmap | {
        "name": "√density",
        "z": values,
        "zmax": 1 / _UNIFORM_COLOR_LEVEL if is_uniform else 1.15,
        "colorscale": DENSITY_SCALE,
        "zsmooth": "fast",
    }


def _compute_limits(points: Array) -> Array:
    return np.column_stack([points.min(axis=0), points.max(axis=0)])
