"""A chart that draws rows, with a count of those outside its axes."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from explorer.fitting.findings import format_row_count
from explorer.tables.messages import format_row_numbers, quote_text
from explorer.ui.fit.figures.clipping import find_clipped_rows
from explorer.ui.fit.figures.layers import FitLayer
from explorer.ui.fit.state import FitPageState
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.text import escape_markdown

_MAX_LISTED_ROWS = 5


def render_data_chart(
    state: FitPageState, layers: Sequence[FitLayer], figure: go.Figure, name: str, alt: str
) -> None:
    """Call `render_chart`, and count the fitted rows of `layers` that are outside the axes of `figure`."""
    render_chart(figure, name, alt=alt)
    row_sets = [layer.observations for layer in layers if layer.observations]
    if not (state.fit_input and (clipped := find_clipped_rows(figure, row_sets))):
        return
    row_numbers = state.fit_input.table.rows[np.unique(np.concatenate(list(clipped.values())))]
    caption = (
        f"{format_row_count(len(row_numbers))} {'is' if len(row_numbers) == 1 else 'are'} outside the axes"
    )
    if state.dimension > 1:
        columns = layers[0].model.columns
        counts = (f"{len(rows):,} in {quote_text(columns[column])}" for column, rows in clipped.items())
        caption += f" ({', '.join(counts)})"
    listed = format_row_numbers(row_numbers[:_MAX_LISTED_ROWS])
    caption += f", starting with {listed}." if len(row_numbers) > _MAX_LISTED_ROWS else f": {listed}."
    st.caption(f":material/open_in_full: {escape_markdown(caption)}")
