"""A density histogram of one column, as a filled line."""

import numpy as np

from explorer._util.arrays import Array
from explorer.plotting import style
from explorer.plotting.marks import Trace, build_path

_LARGE_SAMPLE_SIZE = 1_000
"""Larger samples get more bins, and their range is trimmed so that outliers do not set the bin width."""
_TRIMMED_QUANTILES = (0.002, 0.998)
_SMALL_SAMPLE_BIN_COUNT, _LARGE_SAMPLE_BIN_COUNT = 25, 60
_MAX_RESOLUTION_STEPS = 1e4
"""Data with a finer resolution than the range divided by this are treated as continuous."""


def build_histogram_trace(values: Array) -> Trace:
    """Return the histogram of `values` as a line trace, since Plotly drops bar traces during an animation."""
    low = high = 0.0
    if len(values) > _LARGE_SAMPLE_SIZE:
        low, high = np.quantile(values, _TRIMMED_QUANTILES, method="nearest")
    if low == high:
        low, high = values.min(), values.max()
    # The bin width is a multiple of the data's resolution, to avoid aliasing.
    resolution = max(float(np.median(np.diff(np.unique(values)))), (high - low) / _MAX_RESOLUTION_STEPS)
    bin_count = _SMALL_SAMPLE_BIN_COUNT if len(values) < _LARGE_SAMPLE_SIZE else _LARGE_SAMPLE_BIN_COUNT
    width = resolution * max(round((high - low) / bin_count / resolution), 1)
    edges = np.arange(low - resolution / 2, high + width, width)
    heights = np.histogram(values, edges)[0] / len(values) / width
    vertices = np.column_stack([np.repeat(edges, 2), np.pad(np.repeat(heights, 2), 1)])
    shading = {"fill": "tozeroy", "fillcolor": style.apply_opacity(style.GRAY, 0.25), "line": {"width": 0}}
    return build_path("Data", vertices, style.GRAY, hoverinfo="skip") | shading
