"""An animation of the density and the chain's samples over the iterations, drawn over the data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.fitting.coordinates import select_subsample
from explorer.fitting.descent.course import DescentProblem
from explorer.plotting import style
from explorer.plotting.marks import Trace, build_path
from explorer.ui.descent.figures.density_outlines import CONTOUR_MASSES, DescentFrame
from explorer.ui.descent.figures.histogram import build_histogram_trace

_MAX_PLOTTED_ROWS = 3_000
"""More markers would slow the animation in the browser."""
_INSTANT_TRANSITION = {
    "mode": "immediate",
    "frame": {"duration": 0, "redraw": False},
    "transition": {"duration": 0},
}


def plot_descent_animation(
    course: DescentProblem, frames: Sequence[DescentFrame], optimum: Array, names: Sequence[str]
) -> go.Figure:
    """Plot the animation, paused at the last of `frames`. `optimum` is the outline of θ*."""
    rows = course.observations.values.T
    assert course.problem.support is not None
    lower, upper = course.problem.support.bounds
    peak = optimum[..., 1].max()
    y_max = float(np.clip(1.05 * frames[-1].lines[..., 1].max(), 1.6 * peak, 3 * peak))
    layout: dict[str, Any] = {"xaxis_range": [lower[0], upper[0]]}
    if len(names) == 1:
        data, title = build_histogram_trace(rows[:, 0]), "Density"
        layout["yaxis_range"] = [-0.13 * y_max, y_max]
    else:
        data = _build_scatter_trace("Data", rows[select_subsample(len(rows), _MAX_PLOTTED_ROWS)], style.GRAY)
        title = style.escape_html(names[1])
        layout["yaxis_range"] = [lower[1], upper[1]]
    optimum_path = np.pad(optimum, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
    optimum_trace = build_path("Optimum", optimum_path, style.GREEN, "dash", hoverinfo="skip")
    frame_traces = [_build_frame_traces(frame, y_max) for frame in frames]
    animation = style.create_figure(
        [data, *frame_traces[-1], optimum_trace],
        x=style.escape_html(names[0]),
        y=title,
        height=460,
        legend_traceorder="normal",
        **layout,
        **_build_playback_controls([str(frame.iteration) for frame in frames]),
    )
    animation.frames = [
        {
            "name": str(frame.iteration),
            "traces": list(range(1, 1 + len(traces))),
            "data": [{"x": trace["x"], "y": trace["y"]} for trace in traces],
        }
        for frame, traces in zip(frames, frame_traces, strict=True)
    ]
    return animation


def _build_frame_traces(frame: DescentFrame, y_max: float) -> list[Trace]:
    points = frame.points
    if points.shape[1] == 1:  # a trace plot below the axis, with the sample index increasing downwards
        points = np.column_stack([points, np.linspace(-0.02, -0.11, len(points)) * y_max])
    name = (
        "Density"
        if len(frame.lines) == 1
        else f"Density ({', '.join(f'{100 * m:g}' for m in CONTOUR_MASSES)}%)"
    )
    fill = "toself" if len(frame.lines) > 1 else "tozeroy"
    line_style = {
        "fill": fill,
        "fillcolor": style.apply_opacity(style.BLUE, 0.1),
        "legendgroup": "density",
        "hoverinfo": "skip",
    }
    lines = [
        build_path(name * (index == 0), contour, style.BLUE) | line_style
        for index, contour in enumerate(frame.lines)
    ]
    return [_build_scatter_trace("Chain", points, style.ORANGE), *lines]


def _build_scatter_trace(name: str, points: Array, color: str) -> Trace:
    marker = {"color": color, "size": 4.5, "opacity": 0.75}
    return build_path(name, points, color, mode="markers", marker=marker, hoverinfo="skip")


def _build_playback_controls(labels: list[str]) -> dict[str, Any]:
    """Return Plotly's play button and slider, which run in the browser without a server request."""
    playback = _INSTANT_TRANSITION | {"frame": {"duration": 180, "redraw": False}}
    anchor = {"y": 0, "yanchor": "top", "xanchor": "left", "x": 0}
    button = {
        "type": "buttons",
        "showactive": False,
        "pad": {"t": 52},
        "bgcolor": "#e6effb",
        "bordercolor": style.BLUE,
        "font": {"color": "#17477a"},
        "buttons": [{"label": "▶ Replay", "method": "animate", "args": [None, playback]}],
    }
    slider = {
        "active": len(labels) - 1,
        "pad": {"t": 36, "l": 92, "r": 56},
        "currentvalue": {"prefix": "Iteration ", "xanchor": "right", "offset": 2},
        "ticklen": 0,
        "minorticklen": 0,
        "bgcolor": style.apply_opacity(style.BLUE, 0.8),
        "activebgcolor": style.BLUE,
        "borderwidth": 0,
        "steps": [
            {"label": label, "method": "animate", "args": [[label], _INSTANT_TRANSITION]} for label in labels
        ],
    }
    return {"updatemenus": [button | anchor], "sliders": [slider | anchor]}
