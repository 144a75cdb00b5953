"""Figures of the path to a maximum: its points on the body, and its optimality gap."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.annealing.maximization import MaximizationResult
from explorer.densities.target import Target
from explorer.plotting import style
from explorer.plotting.marks import Trace
from explorer.plotting.scene import Scene
from explorer.ui.sample.figures.common import build_outline_trace, pad_axis_range, plot_in_scene

_HEATMAP_SIZE = 121


def plot_path(
    scene: Scene, target: Target, result: MaximizationResult, names: Sequence[str], height: int
) -> go.Figure:
    """Return the path on the body; in one dimension, on the graph of the density."""
    points = result.path[:, list(scene.axes)]
    # The window follows the mass, and a maximum may lie outside it.
    limits = np.column_stack(
        [np.minimum(scene.limits[:, 0], points[-1]), np.maximum(scene.limits[:, 1], points[-1])]
    )
    if len(scene.axes) == 1:
        nodes = np.union1d(np.linspace(limits[0, 0], limits[0, 1], 400), result.x)
        relative_densities = _compute_relative_density(target.log_density(nodes[:, None]), result)
        graph = {
            "x": nodes,
            "y": relative_densities,
            "mode": "lines",
            "name": "density",
            "line": {"color": style.BLUE},
        }
        path_traces = _build_path_traces(
            points[:, 0], _compute_relative_density(result.path_log_values, result), result.annealed
        )
        x_axis = {"range": pad_axis_range(limits[0])}
        title = style.escape_html(names[0])
        return style.create_figure(
            [graph, *path_traces], x=title, y="density over its maximum", height=height, xaxis=x_axis
        )
    heatmaps = (
        [_build_density_heatmap(target, result, limits)]
        if target.dimension == 2 and not target.body.is_lower_dimensional
        else []
    )
    traces = [
        *heatmaps,
        build_outline_trace(scene),
        *_build_path_traces(points[:, 0], points[:, 1], result.annealed),
    ]
    return plot_in_scene(replace(scene, limits=limits), traces, names, height)


def plot_optimality_gap(result: MaximizationResult, height: int) -> go.Figure:
    """Return the final log f minus log f along the path, clipped below at machine precision."""
    gaps = (result.log_value - result.path_log_values).clip(min=1e-16 * max(abs(result.log_value), 1))
    path_traces = _build_path_traces(np.arange(len(gaps), dtype=float), gaps, result.annealed)[:-1]
    return style.create_figure(
        path_traces, x="point of the path", y="optimality gap in log f", log_y=True, height=height
    )


def _compute_relative_density(log_values: Array, result: MaximizationResult) -> Array:
    return np.asarray(np.exp(np.minimum(log_values - result.log_value, 0)))


def _build_density_heatmap(target: Target, result: MaximizationResult, limits: Array) -> Trace:
    x, y = (np.linspace(low, high, _HEATMAP_SIZE) for low, high in limits)
    relative_densities = _compute_relative_density(
        target.log_density(np.stack(np.meshgrid(x, y), axis=-1)), result
    ).astype(np.float32)
    color_scale = {
        "colorscale": ((0, style.apply_opacity(style.BLUE, 0)), style.DENSITY_SCALE[1]),
        "zmin": 0,
        "zmax": 1,
    }
    return color_scale | {
        "type": "heatmap",
        "x": x,
        "y": y,
        "z": relative_densities,
        "name": "density over its maximum",
        "zsmooth": "best",
        "showscale": False,
        "hoverinfo": "skip",
    }


def _build_path_traces(x: Array, y: Array, annealed_count: int) -> list[Trace]:
    """Return traces for the annealing segment, the polishing segment and the final point."""

    def build_segment(name: str, indices: slice, color: str, dash: str) -> Trace:
        line = {"color": color, "width": 1.3, "dash": dash}
        return {
            "x": x[indices],
            "y": y[indices],
            "mode": "lines+markers",
            "name": name,
            "line": line,
            "marker": {"size": 5},
        }

    star = {"symbol": "star", "size": 15, "color": style.RED, "line": {"color": "white", "width": 1}}
    return [
        build_segment("annealing", slice(annealed_count), style.ORANGE, "solid"),
        build_segment("polishing", slice(annealed_count - 1, None), style.GREEN, "dot"),
        {
            "x": x[-1:],
            "y": y[-1:],
            "mode": "markers",
            "name": "best point",
            "marker": star,
            "cliponaxis": False,
        },
    ]
