"""Rows of the user's table, with their numbers in the file."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from explorer._util.arrays import Indices
from explorer.fitting.row_errors import InvalidRowsError
from explorer.tables.header import make_unique_names
from explorer.tables.number_parsing import MISSING_TEXT_PATTERN
from explorer.tables.table import Table
from explorer.ui.framework.text import escape_markdown

ROW_NUMBER_COLUMN = "row"
# These bound what is sent to the browser for a large table.
MAX_SHOWN_COLUMNS = 60
_MAX_CELL_LENGTH = 80
_MAX_INVALID_ROWS = 5
_MAX_UNSCROLLED_COLUMNS = 8  # In a wider table, the columns at fault are moved to the front.
_GRID_DECIMALS = 4  # The precision to which `st.dataframe` displays a float.


def render_rows(
    table: Table,
    positions: Indices,
    extra_columns: Mapping[str, Any],
    *,
    leading_columns: Sequence[str] = (),
    parsed_columns: Collection[str] = (),
    is_verbatim: bool = False,
) -> None:
    """Render the rows at `positions`: their numbers in the file, `extra_columns`, then the table's columns.

    Cells are shown as typed. Unless `is_verbatim`, `parsed_columns` show the numbers that were read, and
    a marker of a missing number is blank.
    """
    names = list(dict.fromkeys([*leading_columns, *table.frame.columns]))[:MAX_SHOWN_COLUMNS]
    shown = assign_unique_names(table, {ROW_NUMBER_COLUMN: table.rows[positions], **extra_columns})
    values, cells = table.frame.iloc[positions], table.cells.iloc[positions]
    numeric, identifiers = set(table.numeric), set(table.identifiers)
    for name in names:
        is_parsed = name in parsed_columns and name not in identifiers
        if name in numeric and not is_verbatim and _can_show_as_numbers(values[name], cells[name], is_parsed):
            shown[name] = values[name].to_numpy()
        else:
            shown[name] = cells[name].str[:_MAX_CELL_LENGTH].to_numpy()
    st.dataframe(
        pd.DataFrame(shown),
        hide_index=True,
        placeholder="",
        height=min(440, 38 + 33 * len(positions)),
        column_config={name: st.column_config.Column(alignment="right") for name in names if name in numeric},
    )


def render_invalid_rows(table: Table, error: InvalidRowsError) -> None:
    """Render the message of `error`, and its first rows as typed."""
    st.error(escape_markdown(error), icon=":material/error:")
    is_wide = len(table.frame.columns) > _MAX_UNSCROLLED_COLUMNS
    leading_columns = error.columns if is_wide else ()
    render_rows(
        table, error.positions[:_MAX_INVALID_ROWS], {}, leading_columns=leading_columns, is_verbatim=True
    )
    if len(error.positions) > _MAX_INVALID_ROWS:
        st.caption(f"The first {_MAX_INVALID_ROWS} of the {len(error.positions):,} rows.")
    st.subheader("The table as it was read", anchor=False)


def assign_unique_names(table: Table, new_columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return `new_columns` under names that differ from those of the table's columns."""
    names = make_unique_names([*table.frame.columns, *new_columns])[-len(new_columns) :]
    return dict(zip(names, new_columns.values(), strict=True))


def _can_show_as_numbers(values: pd.Series, cells: pd.Series, is_parsed: bool) -> bool:
    """Return whether no cell is a label and, unless `is_parsed`, the grid would spell every number as typed.

    Numbers are preferred because the grid sorts text alphabetically.
    """
    is_number = values.notna()
    if not cells[~is_number].str.fullmatch(f"(?:{MISSING_TEXT_PATTERN})", case=False).all():
        return False
    return is_parsed or all(
        cell == f"{round(value, _GRID_DECIMALS):.15g}"
        for value, cell in zip(values[is_number], cells[is_number], strict=True)
    )
