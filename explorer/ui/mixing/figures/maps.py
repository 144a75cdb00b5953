"""Figures on a section of the body: a cut, the walk's density, local conductance, and two proposal balls."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.geometry.body import Body
from explorer.mixing.cuts import Contours, Cut, Planes, Spheres
from explorer.mixing.grid_function import GridFunction
from explorer.mixing.operator.exact_decay import DensitySnapshots
from explorer.mixing.theory.one_step import MIN_INSIDE_FRACTION
from explorer.plotting.marks import Trace, build_line, build_markers, build_path, build_reference_line
from explorer.plotting.outlines import compute_projection_outline
from explorer.plotting.style import (
    BLUE,
    DENSITY_SCALE,
    GRAY,
    GREEN,
    ORANGE,
    RED,
    SURFACE_SCALE,
    apply_opacity,
    create_figure,
)
from explorer.ui.mixing.figures.local_conductance import LocalConductanceMap
from explorer.ui.mixing.figures.section import TargetSection

_ANGLES = np.linspace(0, 2 * np.pi, 181)
_UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_MAX_PIXELS_PER_AXIS, _MAX_CURVE_POINT_COUNT = 200, 2000  # larger grids are subsampled to limit the payload
_DENSITY_AXIS_TITLE = "Density, relative to its peak"


def plot_cut(
    section: TargetSection, cut: Cut | None, axis_titles: tuple[str, ...], start: Body | Array | None = None
) -> go.Figure:
    """Plot the density on a section, with a cut and the projection of the start."""
    is_unbounded = isinstance(start, Body) and not start.is_bounded
    start_outline = None if start is None or is_unbounded else _project_start(section, start)
    traces = _build_background_traces(section, start_outline)
    if start_outline is not None:
        traces.append(_build_start_trace(start_outline))
    if cut is not None:
        traces.append(_build_cut_trace(section, cut))
    return _plot_section(traces, axis_titles)


def plot_density_snapshot(
    snapshots: DensitySnapshots, step: int, section: TargetSection, axis_titles: tuple[str, ...]
) -> go.Figure:
    """Plot the walk's density after `step` steps: as a curve beside the target's, or as a heatmap."""
    density, name = snapshots.walk_densities[step], f"After {step:,} steps"
    target_max = np.nanmax(snapshots.target_density.values)
    max_density = max(np.nanmax(density.values), target_max)
    if density.values.ndim == 1:
        traces = [
            _build_curve("Target", snapshots.target_density, ORANGE, "dash"),
            _build_curve(name, density, BLUE),
        ]
        x_title = "Distance |x| from the centre" if snapshots.is_radial else axis_titles[0]
        y_max = 1.05 * min(max_density, 5 * target_max)
        return create_figure(traces, x=x_title, y="Density", yaxis_range=[0, y_max])
    heatmap = _build_heatmap(name, density, zmin=0, zmax=max_density, **_build_colorbar_options("Density"))
    return _plot_section([heatmap, _build_boundary_trace(section, density)], axis_titles)


def plot_local_conductance(local_map: LocalConductanceMap, axis_titles: tuple[str, ...]) -> go.Figure:
    """Plot the acceptance probability of a step, with the boundary of K_r."""
    acceptance, inside_fraction = local_map.local_conductance, local_map.inside_fraction
    if inside_fraction.values.ndim == 1:
        traces = [
            _build_curve("Accepted", acceptance, BLUE),
            _build_curve("Inside the body", inside_fraction, ORANGE, "dash"),
        ]
        threshold = build_reference_line(
            "K<sub>r</sub> is where this fraction is inside", y=MIN_INSIDE_FRACTION
        )
        return create_figure(
            traces, x=axis_titles[0], y="Fraction of proposals", yaxis_range=[0, 1.05], shapes=[threshold]
        )
    name = "Local conductance"
    heatmap = _build_heatmap(name, acceptance, colorscale=SURFACE_SCALE, **_build_colorbar_options(name))
    traces = [heatmap, _build_boundary_trace(local_map.section, inside_fraction)]
    if (inside_fraction.values > MIN_INSIDE_FRACTION).any():
        traces.append(_build_contour("Boundary of K<sub>r</sub>", inside_fraction, MIN_INSIDE_FRACTION))
    return _plot_section(traces, axis_titles)


def plot_proposal_balls(
    section: TargetSection, radius: float, u: Array, v: Array, axis_titles: tuple[str, ...]
) -> go.Figure:
    """Plot the proposal balls about `u` and `v`, on a section through both."""
    traces = _build_background_traces(section)
    for name, point, color, dash, height in (("u", u, ORANGE, "solid", 0.06), ("v", v, GREEN, "dash", 0.12)):
        center = section.project_points(point)
        if len(center) == 1:
            center, unit_ball = np.array([center[0], height]), np.array([[-1, 0], [1, 0]])
        else:
            unit_ball = _UNIT_CIRCLE
        fill = {"fill": "toself", "fillcolor": apply_opacity(color, 0.15)}
        traces.append(build_path(f"Ball about {name}", center + radius * unit_ball, color, dash, **fill))
        traces.append(build_markers("", center[:1], center[1:], color))
    return _plot_section(traces, axis_titles)


def _plot_section(traces: list[Trace], axis_titles: tuple[str, ...]) -> go.Figure:
    if len(axis_titles) == 1:
        return create_figure(
            traces, x=axis_titles[0], y=_DENSITY_AXIS_TITLE, yaxis_rangemode="tozero", showlegend=True
        )
    axis = {"showgrid": False}
    return create_figure(
        traces, x=axis_titles[0], y=axis_titles[1], equal=True, xaxis=axis, yaxis=axis, showlegend=True
    )


def _build_background_traces(section: TargetSection, extra_points: Array | None = None) -> list[Trace]:
    if len(section.axes) == 1:
        return [_build_curve("Density", section.density, BLUE)]
    # A constant density gets a light shade, so that the traces over it remain visible.
    is_constant = np.nanmin(section.density.values) > 0.99
    return [
        _build_heatmap("Density", section.density, zmin=0, zmax=2.5 if is_constant else 1),
        _build_boundary_trace(section, section.density, extra_points),
    ]


def _build_boundary_trace(
    section: TargetSection, function: GridFunction, extra_points: Array | None = None
) -> Trace:
    """Return the part of the body's boundary within the bounding box of `function` and `extra_points`."""
    points = np.vstack([function.lower, function.upper, *([] if extra_points is None else extra_points)])
    margin = 0.02 * np.ptp(points, axis=0)
    lower, upper = points.min(axis=0) - margin, points.max(axis=0) + margin
    is_visible = ((section.boundary >= lower) & (section.boundary <= upper)).all(axis=1)
    boundary = np.where(is_visible[:, None], section.boundary, np.nan)
    return build_path("Body", boundary, GRAY, showlegend=False, hoverinfo="skip")


def _build_curve(name: str, function: GridFunction, color: str, dash: str = "solid") -> Trace:
    stride = len(function.values) // _MAX_CURVE_POINT_COUNT + 1
    fill = {"fill": "tozeroy", "fillcolor": apply_opacity(color, 0.16)} if dash == "solid" else {}
    return build_line(
        name, function.compute_axis_centers(0)[::stride], function.values[::stride], color, dash, **fill
    )


def _build_raster_fields(name: str, function: GridFunction) -> Trace:
    x_stride, y_stride = (count // _MAX_PIXELS_PER_AXIS + 1 for count in function.values.shape)
    return {
        "name": name,
        "x": function.compute_axis_centers(0)[::x_stride],
        "y": function.compute_axis_centers(1)[::y_stride],
        "z": function.values[::x_stride, ::y_stride].T.astype(np.float32),
        "showscale": False,
    }


def _build_colorbar_options(title: str) -> dict[str, Any]:
    return {"showscale": True, "colorbar": {"title": {"text": title, "side": "right"}, "thickness": 12}}


def _build_heatmap(name: str, function: GridFunction, **options: Any) -> Trace:
    hover = {"hovertemplate": "%{z:.3g}<extra></extra>", "hoverongaps": False}
    return (
        _build_raster_fields(name, function)
        | {"type": "heatmap", "colorscale": DENSITY_SCALE}
        | hover
        | options
    )


def _build_contour(name: str, function: GridFunction, level: float) -> Trace:
    contours = {"coloring": "none", "start": level, "end": level, "size": 1}
    style = {
        "contours": contours,
        "line": {"color": RED, "width": 3},
        "showlegend": True,
        "hoverinfo": "skip",
    }
    return _build_raster_fields(name, function) | {"type": "contour", "autocontour": False} | style


def _project_start(section: TargetSection, start: Body | Array) -> Array:
    """Return the projection of `start` on the section: a point, an interval or a closed polygon."""
    if not isinstance(start, Body):
        return section.project_points(start[np.newaxis])
    if start.dimension == 1:
        return np.array(start.bounds)
    vertices = section.project_points(compute_projection_outline(start, section.axes))
    return np.vstack([vertices, vertices[0]])


def _build_start_trace(points: Array) -> Trace:
    if points.shape[1] == 1:
        points = np.column_stack([points, np.full(len(points), 0.03)])
    if len(points) == 1:
        return build_markers("Start", points[:, 0], points[:, 1], ORANGE, "diamond")
    return build_path("Start", points, ORANGE, fill="toself", fillcolor=apply_opacity(ORANGE, 0.3))


def _build_cut_trace(section: TargetSection, cut: Cut) -> Trace:
    family, name = cut.family, "Cut"
    if len(section.axes) == 1:
        positions = _find_cut_positions(cut)
        return build_line(name, np.repeat(positions, 3), np.tile([0, 1.05, np.nan], len(positions)), RED)
    if isinstance(family, Contours):
        return _build_contour(name, family.eigenfunction, cut.level)
    if isinstance(family, Spheres):
        return build_path(name, section.project_points(family.center) + cut.level * _UNIT_CIRCLE, RED)
    normal = section.axes @ family.direction
    tangent = np.array([-normal[1], normal[0]])
    base_point = (cut.level - section.origin @ family.direction) * normal
    # The line ends slightly beyond the boundary points nearest to it.
    distances = np.abs((section.visible_boundary - base_point) @ normal)
    positions = section.visible_boundary @ tangent
    nearest_positions = positions[distances <= distances.min() + 0.03 * np.ptp(distances)]
    margin = 0.03 * np.ptp(positions)
    endpoints = [nearest_positions.min() - margin, nearest_positions.max() + margin]
    return build_path(name, base_point + np.outer(endpoints, tangent), RED)


def _find_cut_positions(cut: Cut) -> Array:
    """Return the boundary points of a one-dimensional cut."""
    family = cut.family
    if isinstance(family, Planes):
        return cut.level * family.direction
    if isinstance(family, Spheres):
        return family.center + np.array([-cut.level, cut.level])
    signs = np.sign(family.eigenfunction.values - cut.level)
    return family.eigenfunction.compute_axis_centers(0)[1:][signs[1:] * signs[:-1] < 0]
