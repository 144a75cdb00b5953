"""Figures of a run's draws: scatter plot, marginal histograms, traces and autocorrelations."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.plotting import style
from explorer.plotting.scene import Scene
from explorer.ui.sample.figures.common import (
    build_histogram_trace,
    build_outline_trace,
    pad_axis_range,
    plot_in_scene,
)

_MAX_MARKER_COUNT = 1_000  # Each marker is an SVG element, and more would be slow to render.
_MAX_TRACE_LENGTH = 1_000


def plot_draws(scene: Scene, draws: Array, names: Sequence[str], height: int) -> go.Figure:
    """Return (chain, draw, coordinate) draws on the body, in a colour for each chain."""
    thinned_draws = draws[
        :, :: math.ceil(draws.shape[0] * draws.shape[1] / _MAX_MARKER_COUNT), list(scene.axes)
    ]
    markers = [
        {
            "x": chain[:, 0],
            "y": chain[:, 1],
            "mode": "markers",
            "name": f"chain {index + 1}",
            "marker": {"size": 4.5, "color": style.apply_opacity(_get_chain_color(index), 0.7)},
            "hoverinfo": "skip",
        }
        for index, chain in enumerate(thinned_draws)
    ]
    return plot_in_scene(scene, [build_outline_trace(scene), *markers], names, height).update_layout(
        legend_itemsizing="constant"
    )


def plot_marginal(scene: Scene, draws: Array, names: Sequence[str], row: int, height: int) -> go.Figure:
    """Return a histogram of the scene's coordinate `row`, under the target's marginal density."""
    axis, (nodes, densities) = scene.axes[row], scene.marginals[row]
    curve = {
        "x": nodes,
        "y": densities,
        "mode": "lines",
        "name": scene.marginal_label,
        "line": {"color": style.ORANGE},
    }
    layout: dict[str, Any] = {"showlegend": False, "margin": {"t": 8}} if row else {}
    return style.create_fixed_margin_figure(
        [build_histogram_trace(draws[..., axis].ravel(), scene.limits[row], "Draws"), curve],
        x=style.escape_html(names[axis]),
        y="density",
        height=height,
        xaxis={"range": pad_axis_range(scene.limits[row])},
        **layout,
    )


def plot_trace(series: Array, name: str, height: int, *, log_scale: bool = False) -> go.Figure:
    """Return a line for each chain of (chain, draw) `series`."""
    draw_indices = np.arange(0, series.shape[1], math.ceil(series.shape[1] / _MAX_TRACE_LENGTH))
    lines = [
        {
            "x": draw_indices + 1,
            "y": chain[draw_indices],
            "mode": "lines",
            "name": f"chain {index + 1}",
            "line": {"width": 1, "color": style.apply_opacity(_get_chain_color(index), 0.7)},
        }
        for index, chain in enumerate(series)
    ]
    return style.create_figure(
        lines, x="draw", y=style.escape_html(name), log_y=log_scale, height=height, margin={"t": 24}
    )


def plot_autocorrelation(correlations: Array, name: str, height: int) -> go.Figure:
    """Return a bar for each lag from 0."""
    bars = {
        "type": "bar",
        "x": np.arange(len(correlations)),
        "y": correlations,
        "name": style.escape_html(name),
        "marker": {"color": style.BLUE},
    }
    axis = {
        "range": [min(-0.1, correlations.min() - 0.03), 1.03],
        "zeroline": True,
        "zerolinecolor": style.GRAY,
    }
    return style.create_figure(
        [bars], x="lag, in draws", y="autocorrelation", height=height, yaxis=axis, margin={"t": 24}
    )


def _get_chain_color(chain: int) -> str:
    return style.SERIES_COLORS[chain % len(style.SERIES_COLORS)]
