"""Build a `Table` from parsed columns: exclude summary rows, then choose each column's type by its use."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer._util.arrays import Array, Indices, Mask
from explorer.errors import InputError
from explorer.tables.cells import convert_to_mask, format_cells, match_cells
from explorer.tables.findings import TableFinding, TableFindingCode, TableLayout
from explorer.tables.identifiers import (
    has_identifier_digits,
    has_identifier_name,
    has_integer_values,
    has_text_levels,
    is_running_index,
)
from explorer.tables.number_parsing import MISSING_TEXT_PATTERN
from explorer.tables.summary_rows import find_summary_rows
from explorer.tables.table import Table

_INT64_LITERAL = r"-?\d{1,18}"  # Every integer of 18 digits fits in an int64.
_ABBREVIATION = r"(?-i:[A-Z]{2,3})"


class NoNumericDataError(InputError):
    """A grid has no table of numbers. Another sheet of the same workbook may have one."""


@dataclass(frozen=True)
class SourceColumn:
    """A column's cells as typed, and their values if most are numbers."""

    cells: pa.Array
    """Strings, or the numbers or durations of a Parquet file."""
    values: Array | None = None
    is_text: Mask | None = None
    """Which cells of a numeric column are text. None if there are none."""
    is_index: bool = False
    """Whether the file marks the column as its row index."""

    def select_rows(self, is_selected: Mask) -> SourceColumn:
        """Return the rows that `is_selected` marks."""
        if is_selected.all():
            return self
        values = None if self.values is None else self.values[is_selected]
        is_text = None if self.is_text is None else self.is_text[is_selected]
        return SourceColumn(self.cells.filter(is_selected), values, is_text, self.is_index)


def assemble_table(
    columns: dict[str, SourceColumn],
    row_numbers: Indices,
    layout: TableLayout,
    findings: list[TableFinding],
    totals: bool | None,
) -> Table:
    """Return the table of `columns`, with `findings` and its own. `totals` is as in `read_table`."""
    is_kept, summary_findings = _exclude_summary_rows(columns, row_numbers, totals)
    if not is_kept.any():
        raise NoNumericDataError(
            "No row of data is left in this table. Check the header row and the totals row."
        )
    row_numbers = row_numbers[is_kept]
    columns = {name: column.select_rows(is_kept) for name, column in columns.items()}
    identifiers = _find_identifiers(columns)
    numbers = {name: column.values for name, column in columns.items() if column.values is not None}
    text_names = [name for name in numbers if _needs_text_type(columns[name], name in identifiers)]
    if len(text_names) == len(numbers):  # They are all that there is to analyse. `cells` has them as typed.
        text_names = []
    numbers = {name: values for name, values in numbers.items() if name not in text_names}

    findings = [finding for finding in findings if finding.column not in text_names] + summary_findings
    findings += [TableFinding(TableFindingCode.TEXT_COLUMN, column=name) for name in text_names]
    for name in numbers:
        if (is_text := columns[name].is_text) is not None and is_text.any():
            cell = columns[name].cells[is_text.argmax()].as_py()
            findings.append(TableFinding(TableFindingCode.NON_NUMERIC_CELL, row_numbers[is_text], name, cell))
    findings.sort(key=lambda finding: finding.rows[0] if finding.is_exclusion else np.inf)

    missing_markers = _find_missing_markers([columns[name] for name in numbers])
    frame = pd.DataFrame(
        {
            name: _convert_numbers(column.cells, numbers[name])
            if name in numbers
            else _convert_text(format_cells(column.cells), missing_markers)
            for name, column in columns.items()
        }
    )
    source_cells = pa.table({name: column.cells for name, column in columns.items()})
    return Table(frame, row_numbers, layout, tuple(findings), identifiers, source_cells)


def _exclude_summary_rows(
    columns: dict[str, SourceColumn], row_numbers: Indices, totals: bool | None
) -> tuple[Mask, list[TableFinding]]:
    """Return which rows are kept, and the findings on those that are or may be summaries."""
    is_kept, findings = np.ones(len(row_numbers), dtype=bool), []

    def record_rows(code: TableFindingCode, indices: Indices) -> None:
        if len(indices):
            findings.append(TableFinding(code, row_numbers[indices]))
            is_kept[indices] &= not findings[-1].is_exclusion

    numbers = {name: column.values for name, column in columns.items() if column.values is not None}
    has_number = np.any([~np.isnan(values) for values in numbers.values()], axis=0)
    if totals is False or not has_number.any():
        return is_kept, findings
    last_index = np.flatnonzero(has_number)[-1]
    if totals:
        record_rows(TableFindingCode.DECLARED_TOTAL, np.array([last_index]))
    if len(indices := np.flatnonzero(has_number & is_kept)):
        is_candidate = has_number & is_kept
        candidates = {name: column.select_rows(is_candidate) for name, column in columns.items()}
        identifiers = _find_identifiers(candidates)
        summed_names = [name for name in numbers if name not in identifiers] or list(numbers)
        text_masks = [column.is_text for column in candidates.values() if column.is_text is not None]
        summary = find_summary_rows(
            np.array([candidates[name].values for name in summed_names]).T,
            [
                column.cells
                for name, column in candidates.items()
                if pa.types.is_string(column.cells.type)
                and (name not in summed_names or column.is_text is not None)
            ],
            np.any([np.zeros(len(indices), dtype=bool), *text_masks], axis=0),
        )
        record_rows(TableFindingCode.SUMMARY_ROW, indices[summary.is_summary])
        record_rows(TableFindingCode.POSSIBLE_TOTAL, indices[summary.possible_totals])
        record_rows(TableFindingCode.UNMATCHED_SUMMARY_LABEL, indices[summary.unmatched_labels])
    data_end = np.flatnonzero(has_number & is_kept).max(initial=-1) + 1
    if len(closing_totals := data_end + np.flatnonzero(has_number[data_end:])):  # They end the data.
        footer = np.arange(closing_totals[0], len(is_kept))
        record_rows(TableFindingCode.TEXT_BELOW_TABLE, footer[is_kept[footer]])
    return is_kept, findings


def _find_identifiers(columns: dict[str, SourceColumn]) -> list[str]:
    def is_identifier(index: int, name: str, column: SourceColumn) -> bool:
        if column.values is None:
            return column.is_index or has_identifier_name(name)
        if not has_integer_values(column.values):
            return False
        return (
            column.is_index
            or has_identifier_name(name)
            or has_identifier_digits(column.cells, column.values)
            or (len(columns) > 1 and is_running_index(name, column.cells, column.values, index == 0))
        )

    return [
        name for index, (name, column) in enumerate(columns.items()) if is_identifier(index, name, column)
    ]


def _needs_text_type(column: SourceColumn, is_identifier: bool) -> bool:
    """Return whether a numeric dtype would alter identifiers or drop labels."""
    assert column.values is not None
    if not is_identifier:
        return column.is_text is not None and has_text_levels(column.cells, column.is_text)
    if pa.types.is_floating(column.cells.type):
        return False
    is_plain_integer = match_cells(format_cells(column.cells), r"-?\d{1,15}(?:\.0+)?")
    return not is_plain_integer.all() or has_identifier_digits(column.cells, column.values)


def _find_missing_markers(numeric_columns: list[SourceColumn]) -> list[str]:
    """Return the spellings, such as NA, with which the numeric columns mark a missing value."""
    markers = set()
    for column in numeric_columns:
        if pa.types.is_string(column.cells.type) and column.values is not None:
            unparsed = column.cells.filter(np.isnan(column.values)).unique()
            markers |= set(unparsed.filter(match_cells(unparsed, MISSING_TEXT_PATTERN)).to_pylist())
    return sorted(markers - {""})


def _convert_numbers(cells: pa.Array, values: Array) -> np.ndarray:
    """Return `values`, as int64 if every cell is an integer."""
    if pa.types.is_string(cells.type):
        is_int64 = has_integer_values(values) and match_cells(cells, _INT64_LITERAL).all()
    else:
        is_int64 = pa.types.is_integer(cells.type) and (np.abs(values) < 2.0**63).all()
    return cells.cast(pa.int64()).to_numpy(zero_copy_only=False, writable=True) if is_int64 else values


def _convert_text(cells: pa.Array, missing_markers: list[str]) -> pd.Series:
    """Return the strings as typed. Empty cells are missing, and so are the file's `missing_markers`."""
    if "NA" in missing_markers:
        labels = cells.unique()
        labels = labels.filter(~match_cells(labels, MISSING_TEXT_PATTERN))
        if match_cells(labels, _ABBREVIATION).any():  # Beside EU or ZA, it is North America or Namibia.
            missing_markers = [marker for marker in missing_markers if marker != "NA"]
    is_missing = convert_to_mask(pc.is_in(cells, pa.array(["", *missing_markers])))
    return pd.Series(pc.if_else(is_missing, None, cells) if is_missing.any() else cells, dtype="str")
