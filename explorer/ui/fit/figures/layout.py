"""Axes in the data's units, and grids of subplots."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.fitting.model import FittedDensity
from explorer.plotting import style
from explorer.plotting.marks import Trace

_MAX_TITLE_LENGTH = 40


class FitSubplot(NamedTuple):
    """The traces and the Plotly axis settings of one subplot."""

    traces: list[Trace]
    x_axis: dict[str, Any]
    y_axis: dict[str, Any]


def build_column_axis(
    model: FittedDensity, column: int, required: Sequence[Array] = (), optional: Sequence[Array] = ()
) -> dict[str, Any]:
    """Return a column's axis. It covers the `required` values, and `optional` ones within a span of them."""
    is_log = bool(model.coordinates.log_scale[column])
    name = model.columns[column]
    name = name if len(name) <= _MAX_TITLE_LENGTH else name[: _MAX_TITLE_LENGTH - 1] + "…"
    axis: dict[str, Any] = {
        "title": {"text": style.escape_html(name) + (" (log scale)" if is_log else "")},
        "type": "log" if is_log else "linear",
        "minexponent": 7,
        "separatethousands": True,
    }
    if required:
        covered, extra = (np.concatenate([[], *map(np.ravel, arrays)]) for arrays in (required, optional))
        if is_log:
            with np.errstate(divide="ignore"):
                covered, extra = np.log10(covered).clip(-300, 300), np.log10(extra)
        span = np.ptp(covered)
        covered = np.append(covered, extra[(extra > covered.min() - span) & (extra < covered.max() + span)])
        margin = 0.03 * np.ptp(covered)
        axis["range"] = [covered.min() - margin, covered.max() + margin]
    return axis


def get_density_title(model: FittedDensity, columns: Sequence[int]) -> str:
    """Return the axis title for the density of `columns`."""
    return "density on the log scale" if model.coordinates.log_scale[list(columns)].any() else "density"


def plot_grid(
    subplots: Mapping[tuple[int, int], FitSubplot], height: int, x_gap: float, y_gap: float
) -> go.Figure:
    """Return `subplots`, keyed by (row, column), as one figure. The gaps are fractions of its size."""
    row_count, column_count = (1 + max(indices) for indices in zip(*subplots, strict=True))
    x_step, y_step = (1 + x_gap) / column_count, (1 + y_gap) / row_count
    traces = []
    layout: dict[str, Any] = {}
    for number, ((row, column), subplot) in enumerate(subplots.items(), start=1):
        suffix = str(number) if number > 1 else ""
        left, top = column * x_step, 1 - row * y_step
        x_position = {"anchor": f"y{suffix}", "domain": [left, min(left + x_step - x_gap, 1)]}
        y_position = {"anchor": f"x{suffix}", "domain": [max(top - y_step + y_gap, 0), top]}
        layout[f"xaxis{suffix}"] = style.AXIS_STYLE | subplot.x_axis | x_position
        layout[f"yaxis{suffix}"] = style.AXIS_STYLE | subplot.y_axis | y_position
        legend = {"showlegend": False} if number > 1 else {}
        traces += [
            trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} | legend for trace in subplot.traces
        ]
    return style.create_figure(traces, height=height, **layout)


def plot_wrapped_row(subplots: Sequence[FitSubplot], height: int) -> go.Figure:
    """Return up to three `subplots` in one row, or up to six in two."""
    column_count = len(subplots) if len(subplots) <= 3 else (len(subplots) + 1) // 2
    grid = {divmod(index, column_count): subplot for index, subplot in enumerate(subplots)}
    return plot_grid(grid, height, x_gap=0.09, y_gap=0.16)
