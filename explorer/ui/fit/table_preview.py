"""The Table view, and the caption that reports how the file was read and which rows are excluded."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from explorer.fitting.groups import format_skipped_groups
from explorer.fitting.table_rows import format_row_exclusions
from explorer.tables.messages import format_layout, format_table_finding
from explorer.tables.table import Table
from explorer.ui.fit.rows import MAX_SHOWN_COLUMNS, render_rows
from explorer.ui.fit.state import FitInput, FitPageState
from explorer.ui.framework.text import escape_markdown

# These bound what is sent to the browser for a large table.
_HEAD_ROW_COUNT, _TAIL_ROW_COUNT = 200, 5
_MAX_CAPTION_NOTES, _MAX_TABLE_NOTES = 6, 40


def render_source_caption(state: FitPageState) -> None:
    """Render an example's credit or an upload's layout, notes on its rows, and any skipped groups."""
    source, fit_input = state.source, state.fit_input
    if fit_input is None:
        notes = [f"The saved model in {source.name}, without its data."]
    else:
        table = fit_input.table
        if source.example:
            notes = [source.example.description, f"Source: {source.example.credit}"]
        else:
            notes = [f"{source.name}: {format_layout(table.layout, *table.frame.shape)}"]
        notes += [*_format_exclusions(fit_input), *map(format_table_finding, table.findings)]
    if len(notes) > _MAX_CAPTION_NOTES + 1:
        notes[_MAX_CAPTION_NOTES:] = [f"The Table view has {len(notes) - _MAX_CAPTION_NOTES} more notes."]
    st.caption(escape_markdown(" ".join(notes)))
    if fit_input and fit_input.skipped_groups:
        # Not `st.warning`, whose box would push the chart out of a laptop's window.
        causes = escape_markdown(format_skipped_groups(fit_input.skipped_groups))
        st.markdown(f":orange-badge[:material/warning: Not fitted] :small[{causes}]")


def render_table(state: FitPageState) -> None:
    """Render the table's preview, with notes on the rows that the fit excludes."""
    fit_input = state.fit_input
    assert fit_input
    render_table_preview(fit_input.table, _format_exclusions(fit_input), fit_input.settings.data.columns)


def render_table_preview(
    table: Table, extra_notes: Sequence[str] = (), fitted_columns: Sequence[str] = ()
) -> None:
    """Render the first and last rows of `table`, and the reader's notes. Only `fitted_columns` are parsed."""
    row_count, column_count = table.frame.shape
    indices = np.union1d(
        np.arange(min(row_count, _HEAD_ROW_COUNT)), np.arange(max(row_count - _TAIL_ROW_COUNT, 0), row_count)
    )
    render_rows(table, indices, {}, parsed_columns=fitted_columns)
    notes = [*table.notes[:_MAX_TABLE_NOTES], *extra_notes]
    if len(indices) < row_count:
        notes.append(f"This shows the first {_HEAD_ROW_COUNT} rows and the last {_TAIL_ROW_COUNT}.")
    if column_count > MAX_SHOWN_COLUMNS:
        notes.append(f"This shows the first {MAX_SHOWN_COLUMNS} columns.")
    st.markdown("\n".join(f"- {escape_markdown(note)}" for note in notes))


def _format_exclusions(fit_input: FitInput) -> list[str]:
    data = fit_input.settings.data
    return format_row_exclusions(fit_input.table, fit_input.exclusions, data.group_column, data.weight_column)
