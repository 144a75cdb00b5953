"""Extract the table from a grid of cells, and record why each other row is excluded."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explorer._util.arrays import Indices, Mask
from explorer.tables.assembly import NoNumericDataError, SourceColumn, assemble_table
from explorer.tables.cells import CellGrid, convert_to_mask, is_filled, match_cells
from explorer.tables.columns import parse_numeric_columns, resolve_decimal_marks
from explorer.tables.delimited import WHITESPACE_SEPARATORS
from explorer.tables.findings import TableFinding, TableFindingCode
from explorer.tables.header import (
    HeaderLocation,
    locate_header,
    make_unique_names,
    merge_header_rows,
    read_column_names,
)
from explorer.tables.messages import quote_text
from explorer.tables.number_parsing import ParsedColumn, parse_numbers
from explorer.tables.table import Table

_FOOTNOTE = r"\W.*|.*:.*|(?:\S+ ){3}.*"  # Starts with a symbol, has a colon, or has four words.
# Both empirical.
_MAX_OVERLONG_ROW_FRACTION = (
    0.1  # With no header, more rows than this beyond the modal width widen the table.
)
_ROW_NAME_SAMPLE_SIZE = 200  # The cells that decide whether the first column holds row names.


class _RowFilter:
    """The rows that are still in the table, and a finding for each group of excluded rows."""

    def __init__(self, row_count: int) -> None:
        self.is_kept = np.ones(row_count, dtype=bool)
        self.findings: list[TableFinding] = []

    def exclude_rows(self, indices: Indices, code: TableFindingCode, column_count: int | None = None) -> None:
        """Exclude the rows at `indices`. A row that is already excluded keeps its first `code`."""
        indices = indices[self.is_kept[indices]]
        if len(indices):
            self.is_kept[indices] = False
            self.findings.append(TableFinding(code, indices + 1, column_count=column_count))


class _NamedColumns(NamedTuple):
    column_indices: dict[str, int]
    """The index in the grid, by name."""
    header_index: int | None
    has_unnamed_first_column: bool
    findings: list[TableFinding]


def extract_table(grid: CellGrid, *, decimal: str | None, header: int | None, totals: bool | None) -> Table:
    """Return the table in `grid`. The keywords are those of `read_table`."""
    filled_masks = [is_filled(column) for column in grid.columns]
    is_nonblank = np.any(filled_masks, axis=0) if filled_masks else np.zeros(0, dtype=bool)
    if not is_nonblank.any():
        raise NoNumericDataError("This table is empty. Check that the file was saved or exported in full.")
    location = locate_header(grid, is_nonblank, header)
    row_filter = _RowFilter(len(grid))
    _exclude_preamble_and_blanks(location, is_nonblank, row_filter)
    named = _align_columns(grid, filled_masks, location, row_filter)

    indices = np.flatnonzero(row_filter.is_kept)
    columns = {name: _take_rows(grid.columns[index], indices) for name, index in named.column_indices.items()}
    parsed_columns = parse_numeric_columns(columns)
    if not parsed_columns:
        example = " | ".join(grid.get_row(indices[0])[:4]) if len(indices) else ""
        raise NoNumericDataError(
            f"No column holds numbers: the first row reads {quote_text(example)}. Check the separator and "
            "the header row, and that each column has one unit."
        )
    _exclude_text_rows(columns, parsed_columns, indices, row_filter)
    resolved = resolve_decimal_marks(columns, parsed_columns, indices + 1, grid.layout.separator, decimal)

    is_kept = row_filter.is_kept[indices]
    source_columns: dict[str, SourceColumn] = {}
    for name, index in named.column_indices.items():
        cells = _take_rows(grid.typed_columns[index], indices) if grid.typed_columns else columns[name]
        has_text = name in parsed_columns and parsed_columns[name].is_text.any()
        is_text = parsed_columns[name].is_text if has_text else None
        # pandas and R leave the header cell above their row index blank.
        is_index = named.has_unnamed_first_column and not source_columns
        source_columns[name] = SourceColumn(cells, resolved.values.get(name), is_text, is_index).select_rows(
            is_kept
        )
    layout = replace(grid.layout, header_row=None if named.header_index is None else named.header_index + 1)
    findings = [*row_filter.findings, *named.findings, *resolved.findings]
    return assemble_table(source_columns, indices[is_kept] + 1, layout, findings, totals)


def _take_rows(column: pa.Array, indices: Indices) -> pa.Array:
    """Return the cells at the increasing `indices`, without a copy if they are contiguous."""
    is_contiguous = len(indices) and indices[-1] - indices[0] == len(indices) - 1
    return column[indices[0] : indices[-1] + 1] if is_contiguous else column.take(indices)


def _exclude_preamble_and_blanks(location: HeaderLocation, is_nonblank: Mask, row_filter: _RowFilter) -> None:
    preamble = np.flatnonzero(is_nonblank[: location.data_start])
    table_start = location.data_start if location.header_index is None else location.header_index
    row_filter.exclude_rows(preamble[preamble < table_start], TableFindingCode.ABOVE_TABLE)
    row_filter.exclude_rows(preamble[preamble > table_start], TableFindingCode.UNITS_ROW)
    # The header, and the blank rows before and after the data, get no finding.
    row_filter.is_kept[: location.data_start] = False
    if not (is_nonblank & row_filter.is_kept).any():
        raise NoNumericDataError(
            "This table has a header but no rows of data. Check the file, or the header row."
        )
    row_filter.is_kept[np.flatnonzero(is_nonblank)[-1] + 1 :] = False
    row_filter.exclude_rows(np.flatnonzero(~is_nonblank), TableFindingCode.BLANK_ROW)


def _align_columns(
    grid: CellGrid, filled_masks: list[Mask], location: HeaderLocation, row_filter: _RowFilter
) -> _NamedColumns:
    """Name the non-empty columns, and exclude the rows whose cells do not align with them."""
    cell_counts, is_kept = grid.cell_counts, row_filter.is_kept  # `exclude_rows` updates `is_kept` in place.
    width = int(np.bincount(cell_counts[is_kept]).argmax())
    while width > 1 and not filled_masks[width - 1][is_kept].any():
        width -= 1
    is_whitespace_separated = grid.layout.separator in WHITESPACE_SEPARATORS
    header_index = location.header_index
    if header_index is not None and is_whitespace_separated and cell_counts[header_index] > width:
        row_filter.findings.append(
            TableFinding(TableFindingCode.HEADER_TOO_WIDE, np.array([header_index + 1]))
        )
        location, header_index = HeaderLocation(None, location.data_start), None
    if header_index is not None:
        width = max(width, int(cell_counts[header_index]))
    elif (
        len(grid.columns) > width
        and not is_whitespace_separated
        and (cell_counts[is_kept] > width).mean() > _MAX_OVERLONG_ROW_FRACTION
    ):
        width = int(cell_counts[is_kept].max())

    if len(filled_masks) > width:
        long_rows = np.flatnonzero(np.any(filled_masks[width:], axis=0))
        row_filter.exclude_rows(long_rows, TableFindingCode.TOO_MANY_CELLS, width)
    short_rows = np.flatnonzero(is_kept & (cell_counts < width))
    if is_whitespace_separated:
        row_filter.exclude_rows(short_rows, TableFindingCode.TOO_FEW_CELLS, width)
    has_row_names = _is_row_name_column(grid.columns[0].filter(is_kept)[:_ROW_NAME_SAMPLE_SIZE])
    names = read_column_names(grid, location, width, has_row_names)
    column_indices = [index for index in range(width) if names[index] or filled_masks[index][is_kept].any()]
    unique_names = make_unique_names([names[index] for index in column_indices])

    if header_index is not None and is_kept.any():
        header_cells = grid.get_row(header_index)
        matches = [
            convert_to_mask(pc.equal(grid.columns[index], header_cells[index])) for index in range(width)
        ]
        row_filter.exclude_rows(np.flatnonzero(np.all(matches, axis=0)), TableFindingCode.REPEATED_HEADER)
    short_counts = cell_counts[short_rows]
    is_padded = is_kept[short_rows] & (short_counts > 1) & (short_counts <= max(column_indices, default=0))
    findings = []
    if is_padded.any():
        findings.append(TableFinding(TableFindingCode.PADDED_ROW, short_rows[is_padded] + 1))
    if merge_header_rows(grid, location):
        findings.append(TableFinding(TableFindingCode.MERGED_HEADER))
    has_unnamed_first_column = (
        len(column_indices) > 1 and not names[column_indices[0]] and bool(names[column_indices[1]])
    )
    indices_by_name = dict(zip(unique_names, column_indices, strict=True))
    return _NamedColumns(indices_by_name, header_index, has_unnamed_first_column, findings)


def _is_row_name_column(column: pa.Array) -> bool:
    """Return whether `column` is distinct text or increasing integers."""
    parsed = parse_numbers(column)
    values = parsed.get_values(".")
    if parsed.is_text.all():
        return len(column.unique()) == len(column)
    return bool((values == np.floor(values)).all() and (np.diff(values) > 0).all())


def _exclude_text_rows(
    columns: dict[str, pa.Array],
    parsed_columns: dict[str, ParsedColumn],
    indices: Indices,
    row_filter: _RowFilter,
) -> None:
    """Exclude comments, footnotes and any second table. `indices` are the grid rows of `columns`."""
    has_number = np.any([parsed.is_number for parsed in parsed_columns.values()], axis=0)
    text_counts = np.sum([parsed.is_text for parsed in parsed_columns.values()], axis=0)
    filled_counts = np.sum([is_filled(column) for column in columns.values()], axis=0)
    follows_gap = np.diff(indices, prepend=indices[0]) > 1
    last_data_row = int(np.flatnonzero(has_number)[-1])
    is_below = np.arange(len(indices)) > last_data_row

    is_header = ~has_number & (text_counts >= min(2, len(parsed_columns))) & (filled_counts > 1) & ~is_below
    follows_title = np.append(False, (follows_gap & (filled_counts == 1) & ~has_number)[:-1])
    later_headers = np.flatnonzero(is_header & (follows_gap | follows_title))
    if len(later_headers) and has_number[: later_headers[0]].any():
        second_table_start = later_headers[0] - follows_title[later_headers[0]]
        row_filter.exclude_rows(indices[second_table_start:], TableFindingCode.SECOND_TABLE)
    has_one_cell = (filled_counts == 1) & (len(columns) > 1)
    # A single word in a text column is a data row with missing numbers, unless it looks like a footnote.
    first_column = next(iter(columns.values()))
    is_footnote = np.zeros(len(indices), dtype=bool)
    is_footnote[last_data_row:] = has_one_cell[last_data_row:] & match_cells(
        first_column[last_data_row:], _FOOTNOTE
    )
    is_detached = has_one_cell & np.maximum.accumulate(is_below & follows_gap)
    is_footer = is_below & (is_detached | is_footnote | (text_counts == filled_counts))
    row_filter.exclude_rows(indices[is_footer], TableFindingCode.TEXT_BELOW_TABLE)
    row_filter.exclude_rows(indices[has_one_cell & (text_counts == 1)], TableFindingCode.TEXT_BETWEEN_ROWS)
