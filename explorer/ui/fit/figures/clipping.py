"""Finds the rows that lie outside the axes of a finished figure."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array, Indices, Mask
from explorer.fitting.observations import Observations
from explorer.plotting.marks import Trace


def tag_data_trace(**column_by_axis: int) -> Trace:
    """Return the keys that mark a trace as drawing rows, with the column on each of its axes x, y and z."""
    return {"meta": {"column_by_axis": column_by_axis}}


def find_clipped_rows(figure: go.Figure, row_sets: Sequence[Observations]) -> dict[int, Indices]:
    """Return, by column, the positions of the rows outside an axis on which `figure` draws that column."""
    clipped = {}
    for column, (lower, upper) in sorted(_get_column_ranges(figure).items()):
        positions = [rows.positions[~is_in_range(rows, column, lower, upper)] for rows in row_sets]
        if len(all_positions := np.sort(np.concatenate(positions))):
            clipped[column] = all_positions
    return clipped


def is_in_range(rows: Observations, column: int, lower: float, upper: float) -> Mask:
    """Mark the rows within a Plotly axis range, which is in decimal logarithms for a log axis."""
    values: Array = rows.values[column] / np.log(10) if rows.log_scale[column] else rows.values[column]
    return (lower <= values) & (values <= upper)


def _get_column_ranges(figure: go.Figure) -> dict[int, tuple[float, float]]:
    """Return the range that all the axes of each drawn column share."""
    ranges: dict[int, tuple[float, float]] = {}
    for trace in figure.data:
        for letter, column in (trace.meta or {}).get("column_by_axis", {}).items():
            if trace.type == "scatter3d":
                axis = figure.layout.scene[f"{letter}axis"]
            else:
                axis = figure.layout[f"{letter}axis{(trace[f'{letter}axis'] or letter)[1:]}"]
            lower, upper = ranges.get(column, axis.range)
            ranges[column] = max(lower, axis.range[0]), min(upper, axis.range[1])
    return ranges
