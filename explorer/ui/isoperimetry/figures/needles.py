"""A needle on a planar view, its weight h with Lemma 4's partition, and its shape for several s."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from explorer._util.numerics import exp_relative_to_max
from explorer.mixing.isoperimetry.needles import NEEDLE_GRID, Needle
from explorer.plotting.marks import build_line, build_markers, build_path
from explorer.plotting.planar_view import (
    PlanarView,
    build_endpoint_labels,
    build_endpoint_markers,
    close_polygon,
    plot_planar_view,
)
from explorer.plotting.style import (
    BLUE,
    DASHES,
    GRAY,
    GREEN,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    apply_opacity,
    create_fixed_margin_figure,
)

_PLOTTED_NODES = slice(None, None, 10)
_MAX_HALF_WIDTH = 0.055  # Of the needle, as a fraction of the window.
_CUT_TOLERANCE = 1e-9  # Includes the nodes at α and β despite rounding.
_MAX_PLOTTED_LOG = 600  # Keeps values from overflow and underflow.


def plot_needle_location(view: PlanarView, needle: Needle | None, names: Sequence[str]) -> go.Figure:
    """Plot `needle` on `view`, as a trapezium whose width is proportional to l."""
    if needle is None:
        return plot_planar_view(view, [], names)
    ends = view.project_points(needle.ends)
    window_size = np.append(np.ptp(view.limits, axis=1), 1)[:2]
    direction = (ends[1] - ends[0]) / window_size
    normal = _MAX_HALF_WIDTH * window_size * direction[::-1] * [-1, 1] / np.hypot(*direction)
    offsets = np.outer(exp_relative_to_max(needle.log_width)[[0, -1]], normal)
    outline = close_polygon(np.vstack([ends + offsets, (ends - offsets)[::-1]]))
    polygon = build_path(
        "Needle", outline, ORANGE, fill="toself", fillcolor=apply_opacity(ORANGE, 0.35), hoverinfo="skip"
    )
    overlays = [polygon, build_endpoint_markers(ends)]
    return plot_planar_view(view, overlays, names, build_endpoint_labels(ends, "ab"))


def plot_needle_weight(needle: Needle, alpha: float, beta: float) -> go.Figure:
    """Plot h and its two factors, with the interval from `alpha` to `beta` shaded."""
    t = NEEDLE_GRID[_PLOTTED_NODES]
    power = needle.ends.shape[1] - 1
    weight, density, width_factor = (
        exp_relative_to_max(log_values)[_PLOTTED_NODES]
        for log_values in (needle.log_weight, needle.log_density, power * needle.log_width)
    )
    is_shaded = (alpha - _CUT_TOLERANCE <= t) & (t <= beta + _CUT_TOLERANCE)
    fill = {
        "fill": "tozeroy",
        "fillcolor": apply_opacity(RED, 0.2),
        "hoverinfo": "skip",
        "line": {"width": 0},
    }
    traces = [
        build_line("h = f · lⁿ⁻¹", t, weight, BLUE, fill="tozeroy", fillcolor=apply_opacity(BLUE, 0.1)),
        build_line("f", t, density, GRAY, "dot"),
        build_line("lⁿ⁻¹", t, width_factor, ORANGE, "dash"),
        build_line("From α to β", t[is_shaded], weight[is_shaded], RED) | fill,
    ]
    if not needle.unimodal:
        antimode = needle.valley.t
        traces.append(
            build_markers("Antimode", [antimode], [np.interp(antimode, t, weight)], RED, "triangle-up")
        )
    return create_fixed_margin_figure(
        traces, x="t, from a to b", y="Relative to its maximum", yaxis_range=[0, 1.06]
    )


def plot_needle_comparison(needles: Mapping[str, Needle]) -> go.Figure:
    """Plot h(t)/h(0) for up to five named `needles`."""
    traces = []
    for (name, needle), color, dash in zip(
        needles.items(), (GREEN, SKY, GRAY, PURPLE, RED), DASHES, strict=False
    ):
        log_ratios = (needle.log_weight - needle.log_weight[0])[_PLOTTED_NODES]
        ratios = np.exp(log_ratios.clip(-_MAX_PLOTTED_LOG, _MAX_PLOTTED_LOG))
        traces.append(build_line(name, NEEDLE_GRID[_PLOTTED_NODES], ratios, color, dash))
    return create_fixed_margin_figure(traces, x="t, from a to b", y="h(t) / h(0)", log_y=True, height=300)
