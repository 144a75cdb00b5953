"""Renders a Plotly chart, with a CSV download of its data."""

import html
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

_PLOTLY_CONFIG = {
    "displaylogo": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
}


def render_chart(
    figure: go.Figure,
    name: str,
    *,
    alt: str | None = None,
    data: Callable[[], str | bytes] | None = None,
    **widget_options: Any,
) -> None:
    """Render `figure`. `name` is unique on the page, and names the downloads; `alt` is for screen readers.

    `data` returns the CSV download, by default the figure's traces. It is called only on a click.
    `widget_options` go to `st.plotly_chart`.
    """
    with st.container(key=f"chart-{name}", gap=None):
        image_config = {"toImageButtonOptions": {"filename": name, "scale": 2}}
        default_options: dict[str, Any] = {"key": f"figure-{name}", "config": _PLOTLY_CONFIG | image_config}
        st.plotly_chart(figure, alt=alt, **(default_options | widget_options))
        st.download_button(
            "Data",
            data or (lambda: export_traces_csv(figure)),
            f"{name}.csv",
            "text/csv",
            key=f"data-{name}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def export_traces_csv(figure: go.Figure) -> bytes:
    """Return a CSV file with the columns series, x, y and z, and one row for each point of `figure`."""
    # Imported on a click, so that rendering a chart does not load pandas.
    import pandas as pd

    from explorer.tables.downloads import csv_bytes

    rows = [
        (html.unescape(trace.name or f"{trace.type} {index}"), *point)
        for index, trace in enumerate(figure.data, start=1)
        for point in _iterate_trace_points(trace)
    ]
    return csv_bytes(pd.DataFrame(rows, columns=["series", "x", "y", "z"]))


def _iterate_trace_points(trace: Any) -> Iterator[tuple[Any, ...]]:
    x, y, z = (np.asarray(getattr(trace, axis, None)) for axis in "xyz")
    if z.ndim == 2:
        columns, rows = np.meshgrid(range(z.shape[1]), range(z.shape[0]))
        x = x if x.ndim == 2 else x[columns] if x.ndim else columns
        y = y if y.ndim == 2 else y[rows] if y.ndim else rows
    if x.ndim or y.ndim:
        yield from zip(*(axis.ravel().tolist() for axis in np.broadcast_arrays(x, y, z)), strict=True)
