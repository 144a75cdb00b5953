"""Plotly traces and shapes in the app's style, as dicts. `trace_options` override a trace's attributes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array, Indices
from explorer.plotting.style import GRAY, apply_opacity

Trace = dict[str, Any]
LOG_AXIS_TICKS = {"dtick": "D2", "tickformat": ",~g"}
"""Ticks for a logarithmic axis over a few decades: 0.1, 0.2, 0.5, 1."""


def build_line(
    name: str, x: ArrayLike, y: ArrayLike, color: str, dash: str = "solid", **trace_options: Any
) -> Trace:
    """Return a line trace. With an empty `name` it is omitted from the legend."""
    line = {"color": color, "dash": dash, "width": 2.5 if dash == "solid" else 2}
    legend_options = {"name": name, "showlegend": bool(name)}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line} | legend_options | trace_options


def build_path(name: str, points: Array, color: str, dash: str = "solid", **trace_options: Any) -> Trace:
    """Return a line trace through `points`, of shape (m, 2)."""
    return build_line(name, points[:, 0], points[:, 1], color, dash, **trace_options)


def build_markers(
    name: str, x: ArrayLike, y: ArrayLike, color: str, symbol: str = "circle", **trace_options: Any
) -> Trace:
    """Return a scatter trace of markers."""
    marker = {"color": color, "symbol": symbol, "size": 14 if symbol == "star" else 9}
    return build_line(name, x, y, color, mode="markers", marker=marker) | trace_options


def build_error_bars(name: str, x: Array, y: Array, errors: Array, color: str, dash: str = "solid") -> Trace:
    """Return a line trace with markers, and vertical bars from `y - errors` to `y + errors`."""
    error_bars = {"array": errors, "color": color, "thickness": 1.2, "width": 3}
    return build_line(name, x, y, color, dash, mode="lines+markers", error_y=error_bars)


def build_band(name: str, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, color: str) -> Trace:
    """Return a trace that shades the region between the curves `lower` and `upper`."""
    polygon = np.concatenate([x, np.flip(x)]), np.concatenate([lower, np.flip(upper)])
    return build_line(name, *polygon, color) | {
        "fill": "toself",
        "fillcolor": apply_opacity(color, 0.16),
        "hoverinfo": "skip",
        "showlegend": False,
        "line": {"width": 0},
    }


def build_mesh(points: Array, triangles: Indices) -> Trace:
    """Return a 3-D mesh. Each row of `triangles` has three row indices into `points`, of shape (m, 3)."""
    return {"type": "mesh3d"} | dict(zip("xyzijk", [*points.T, *triangles.T], strict=True))


def build_grid_mesh(grid: Array, min_height: float = -np.inf) -> Trace:
    """Return a mesh through `grid`, of shape (rows, columns, 3), where its z is above `min_height`.

    Plotly's surface trace resamples its grid, and takes several times as long to draw.
    """
    row_count, column_count, _ = grid.shape
    cell_origins = (np.arange(row_count - 1)[:, None] * column_count + np.arange(column_count - 1)).ravel()
    vertex_offsets = np.array([[0, column_count, 1], [1, column_count, column_count + 1]])
    triangles = cell_origins[:, None, None] + vertex_offsets
    points = grid.reshape(-1, 3)
    return build_mesh(points, triangles[(points[triangles, 2] > min_height).all(axis=2)])


def build_reference_line(text: str, *, x: float | None = None, y: float | None = None) -> dict[str, Any]:
    """Return a vertical line at `x` or a horizontal one at `y`, labelled `text`, for a layout's `shapes`."""
    position = {"x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper"}
    label = {"text": text, "font": {"color": GRAY, "size": 12}, "textangle": 0, "textposition": "end"}
    if x is None:
        position = {"y0": y, "y1": y, "x0": 0, "x1": 1, "xref": "paper"}
        label |= {"yanchor": "bottom", "xanchor": "right"}
    else:
        label |= {"yanchor": "top", "xanchor": "left"}
    return {"type": "line", "line": {"color": GRAY, "width": 1, "dash": "dot"}, "label": label} | position
