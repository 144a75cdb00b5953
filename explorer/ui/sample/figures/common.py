"""Traces and layout that the page's figures share: the body's outline, axis ranges and histograms."""

import math
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.plotting import style
from explorer.plotting.marks import Trace
from explorer.plotting.scene import Scene

_MAX_BIN_COUNT = 40


def build_outline_trace(scene: Scene) -> Trace:
    """Return the body's boundary in a scene of two coordinates."""
    x, y = np.vstack([scene.outline, scene.outline[:1]]).T
    line = {"color": style.GRAY, "width": 1.5}
    return {
        "x": x,
        "y": y,
        "mode": "lines",
        "line": line,
        "name": "body",
        "showlegend": False,
        "hoverinfo": "skip",
    }


def pad_axis_range(limits: Array, margin: float = 0.03) -> list[float]:
    """Return `limits`, extended on each side by the fraction `margin` of their width."""
    low, high = limits
    return [low - margin * (high - low), high + margin * (high - low)]


def plot_in_scene(scene: Scene, traces: Sequence[Trace], names: Sequence[str], height: int) -> go.Figure:
    """Return a figure of `traces` in the window of a scene of two coordinates."""
    x_title, y_title = (style.escape_html(names[axis]) for axis in scene.axes)
    return style.create_fixed_margin_figure(
        traces,
        x=x_title,
        y=y_title,
        equal=scene.has_equal_scales,
        height=height,
        xaxis={"range": pad_axis_range(scene.limits[0]), "showgrid": False},
        yaxis={"range": pad_axis_range(scene.limits[1]), "showgrid": False},
    )


def build_histogram_trace(values: Array, limits: Array, name: str) -> Trace:
    """Return bars whose area is the fraction of `values` in each, counting those beyond `limits` too."""
    counts, edges = np.histogram(values, min(math.isqrt(len(values)), _MAX_BIN_COUNT), (limits[0], limits[1]))
    width = edges[1] - edges[0]
    return {
        "type": "bar",
        "x": edges[1:] - width / 2,
        "y": counts / (len(values) * width),
        "width": width,
        "name": name,
        "marker": {"color": style.apply_opacity(style.BLUE, 0.55), "line": {"width": 0}},
    }
