"""Figures of multivariate densities: highest-density regions, a pair plot, a surface and isosurfaces."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.fitting.insight.curves import DensityCurve
from explorer.fitting.insight.regions import HighestDensityRegion
from explorer.fitting.insight.surface import DensitySurface
from explorer.plotting import style
from explorer.plotting.marks import Trace, build_grid_mesh
from explorer.ui.fit.figures.curves import build_marginal_subplot
from explorer.ui.fit.figures.layers import FitLayer
from explorer.ui.fit.figures.layout import FitSubplot, build_column_axis, get_density_title, plot_grid

MAX_PLOTTED_ROWS = 2_500
"""Empirical: more SVG markers than this make the browser slow to redraw."""
MIN_CROWDED_LAYER_COUNT = 4
"""From this many layers, each is drawn at a lower resolution to limit the figure's size."""
_DASHES = ("solid", "dash", "dot")
_MIN_RELATIVE_HEIGHT = 0.004  # Groups' surfaces are cut off below this, to avoid z-fighting near zero.


def plot_regions(layers: Sequence[FitLayer], regions: Sequence[Sequence[HighestDensityRegion]]) -> go.Figure:
    """Return the regions of bivariate models over their rows. `regions` is indexed by layer."""
    subplot = _build_pair_subplot(layers, regions, (0, 1), MAX_PLOTTED_ROWS, marker_size=5.5)
    return style.create_figure(subplot.traces, height=500, xaxis=subplot.x_axis, yaxis=subplot.y_axis)


def plot_pairs(
    layers: Sequence[FitLayer],
    regions: Sequence[Mapping[tuple[int, int], Sequence[HighestDensityRegion]]],
    curves: Sequence[Sequence[DensityCurve]],
) -> go.Figure:
    """Return a pair plot with the marginals on its diagonal. The arguments are indexed by layer."""
    dimension = layers[0].model.dimension
    max_row_count = 2 * MAX_PLOTTED_ROWS // len(regions[0])
    subplots = {}
    for pair in regions[0]:
        pair_regions = [layer_regions[pair] for layer_regions in regions]
        subplots[pair[1], pair[0]] = _build_pair_subplot(layers, pair_regions, pair, max_row_count, 3.5)
    for column, column_curves in enumerate(zip(*curves, strict=True)):
        subplots[column, column] = build_marginal_subplot(layers, column_curves, column)
        subplots[column, column].y_axis["visible"] = False
    unlabeled = {"title": {"text": ""}, "showticklabels": False}
    for (row, column), (_, x_axis, y_axis) in subplots.items():
        x_axis["range"] = subplots[column, column].x_axis["range"]
        if row != column:
            y_axis["range"] = subplots[row, row].x_axis["range"]
        if row < dimension - 1:
            x_axis |= unlabeled
        if column > 0:
            y_axis |= unlabeled
    return plot_grid(subplots, 520 if dimension == 3 else 130 * dimension, x_gap=0.02, y_gap=0.025)


def plot_surfaces(layers: Sequence[FitLayer], surfaces: Sequence[DensitySurface]) -> go.Figure:
    """Return bivariate models as surfaces."""
    traces = []
    for layer, surface in zip(layers, surfaces, strict=True):
        heights = surface.density
        min_height = _MIN_RELATIVE_HEIGHT * heights.max() if layer.name else -np.inf
        appearance = {
            "intensity": heights.ravel(),
            "colorscale": ((0.0, layer.color), (1.0, layer.color)) if layer.name else style.SURFACE_SCALE,
            "showscale": False,
            "lighting": {"ambient": 0.75, "diffuse": 0.6, "specular": 0.1},
        }
        mesh = build_grid_mesh(np.dstack([*np.meshgrid(surface.x, surface.y), heights]), min_height)
        traces.append(mesh | appearance | layer.build_legend_entry("Fit", is_visible=bool(layer.name)))
    model = layers[0].model
    z_axis = {"title": {"text": get_density_title(model, [0, 1])}}
    axes = [build_column_axis(model, 0), build_column_axis(model, 1), z_axis]
    return style.create_figure(traces, height=500, scene=_build_scene(axes, z_aspect=0.6))


def plot_isosurfaces(
    layers: Sequence[FitLayer], regions: Sequence[Sequence[HighestDensityRegion]]
) -> go.Figure:
    """Return the regions of trivariate models as translucent isosurfaces around their rows."""
    traces = []
    for layer, layer_regions in zip(layers, regions, strict=True):
        for index, region in enumerate(layer_regions):
            appearance = {"color": layer.color, "opacity": 0.62 - 0.52 * region.mass, "hoverinfo": "skip"}
            traces.append(
                build_grid_mesh(region.edge) | appearance | _build_legend_entry(layer, region, index)
            )
        points = layer.build_data_trace((0, 1, 2), MAX_PLOTTED_ROWS // len(layers), marker_size=2.5)
        traces.append(points | {"type": "scatter3d"})
    axes = [_build_region_axis(layers, regions, column, column) for column in range(3)]
    return style.create_figure(traces, height=520, scene=_build_scene(axes, z_aspect=0.9))


def _build_pair_subplot(
    layers: Sequence[FitLayer],
    regions: Sequence[Sequence[HighestDensityRegion]],
    pair: tuple[int, int],
    max_row_count: int,
    marker_size: float,
) -> FitSubplot:
    contours, points = [], []
    # The small subplots of a pair plot need fewer vertices on each contour.
    stride = 1 if layers[0].model.dimension == 2 else 3 if len(layers) < MIN_CROWDED_LAYER_COUNT else 6
    for layer, layer_regions in zip(layers, regions, strict=True):
        for index, region in reversed(list(enumerate(layer_regions))):
            x, y = region.edge[::stride].T
            opacity = (0.42 - 0.35 * region.mass) * (0.6 if layer.name else 1)
            contour = {
                "x": x,
                "y": y,
                "legendrank": 10 * layer.index + index + 1,
                "mode": "lines",
                "fill": "toself",
                "fillcolor": style.apply_opacity(layer.color, opacity),
                "line": {
                    "color": layer.color,
                    "width": 2 - 0.4 * index,
                    "dash": _DASHES[index % len(_DASHES)],
                },
                "hoverinfo": "skip",
            }
            contours.append(contour | _build_legend_entry(layer, region, index))
        if len(layer.values):
            points.append(layer.build_data_trace(pair, max_row_count // len(layers), marker_size))
    x_axis, y_axis = (_build_region_axis(layers, regions, column, axis) for axis, column in enumerate(pair))
    return FitSubplot(points + contours, x_axis, y_axis)


def _build_region_axis(
    layers: Sequence[FitLayer], regions: Sequence[Sequence[HighestDensityRegion]], column: int, axis: int
) -> dict[str, Any]:
    """Return the axis of `column`, which is coordinate `axis` of the regions."""
    edges = [layer_regions[-1].edge[..., axis] for layer_regions in regions]
    return build_column_axis(layers[0].model, column, edges, [layer.values[:, column] for layer in layers])


def _build_legend_entry(layer: FitLayer, region: HighestDensityRegion, index: int) -> Trace:
    if layer.name:
        return layer.build_legend_entry("Fit", is_visible=index == 0)
    return layer.build_legend_entry(f"{region.mass:.0%} of the mass")


def _build_scene(axes: list[dict[str, Any]], z_aspect: float) -> dict[str, Any]:
    axis_style = {
        "showbackground": False,
        "gridcolor": style.GRAY,
        "zeroline": False,
        "tickfont": {"size": 10},
    }
    scene: dict[str, Any] = {f"{name}axis": axis | axis_style for name, axis in zip("xyz", axes, strict=True)}
    distance = 0.4 + 0.7 * z_aspect
    camera = {
        "eye": {"x": -1.1 * distance, "y": -1.45 * distance, "z": 0.6 * distance},
        "center": {"x": 0, "y": 0, "z": -0.2},
    }
    return scene | {"aspectmode": "manual", "aspectratio": {"x": 1, "y": 1, "z": z_aspect}, "camera": camera}
