"""Infer which columns are numeric and which decimal mark each uses."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from explorer._util.arrays import Array, Indices
from explorer.tables.findings import TableFinding, TableFindingCode
from explorer.tables.messages import quote_text
from explorer.tables.number_parsing import (
    ParsedColumn,
    is_possibly_numeric,
    parse_numbers,
)
from explorer.tables.table import AmbiguousTable

_MIN_TWICE_GROUPED_VALUE = 1e6  # From here a grouped number has two separators, so it is unambiguous.


class ResolvedColumns(NamedTuple):
    """The values of each numeric column, by name, and the findings on their decimal marks and units."""

    values: dict[str, Array]
    findings: list[TableFinding]


def parse_numeric_columns(columns: dict[str, pa.Array]) -> dict[str, ParsedColumn]:
    """Return the parsed form of each column that has more numbers than text cells."""
    parsed_columns = {
        name: parse_numbers(column) for name, column in columns.items() if is_possibly_numeric(column)
    }
    return {
        name: parsed
        for name, parsed in parsed_columns.items()
        if parsed.is_number.sum() > parsed.is_text.sum()
    }


def resolve_decimal_marks(
    columns: dict[str, pa.Array],
    parsed_columns: dict[str, ParsedColumn],
    row_numbers: Indices,
    separator: str | None,
    decimal: str | None,
) -> ResolvedColumns:
    """Choose a decimal mark for each of `parsed_columns`, or raise `AmbiguousTable`.

    A cell like 1,234 follows `decimal` if given, else the rest of its column, else the other columns.
    """
    column_marks = {name: parsed.decimal_marks for name, parsed in parsed_columns.items()}
    file_marks = set().union(*column_marks.values())
    values = {}
    findings = [TableFinding(TableFindingCode.DECIMAL_COMMA)] if "," in file_marks else []
    for name, parsed in parsed_columns.items():
        mark = "."
        if len(ambiguous := np.flatnonzero(parsed.is_ambiguous)):
            cell = columns[name][ambiguous[0]].as_py()
            mark = decimal or _infer_decimal_mark(column_marks[name] or file_marks, parsed, cell, separator)
            if not mark:
                raise _build_ambiguity_error(name, row_numbers[ambiguous[0]], cell)
            if mark not in cell:
                findings.append(TableFinding(TableFindingCode.THOUSANDS_SEPARATOR, column=name, cell=cell))
        values[name] = parsed.get_values(mark)
        if parsed.unit:
            findings.append(TableFinding(TableFindingCode.COLUMN_UNIT, column=name, unit=parsed.unit))
    return ResolvedColumns(values, findings)


def _infer_decimal_mark(known_marks: set[str], parsed: ParsedColumn, cell: str, separator: str | None) -> str:
    """Return the decimal mark of a column with the ambiguous `cell`, or "" if it cannot be inferred."""
    if known_marks:
        return next(iter(known_marks)) if len(known_marks) == 1 else ""
    values = parsed.get_values(".")
    if (np.abs(values[~parsed.is_ambiguous]) >= _MIN_TWICE_GROUPED_VALUE).any() and "," in cell:
        return "."
    # Small integers in the same column as 1.234 suggest that its mark is a thousands separator.
    has_integers = bool((parsed.is_number & ~parsed.is_ambiguous).any())
    if "," in cell:
        return "." if separator == "," and has_integers else ""
    return "" if separator == ";" or (separator == "\t" and has_integers) else "."


def _build_ambiguity_error(column_name: str, row_number: int, cell: str) -> AmbiguousTable:
    cell_mark, other_mark = (",", ".") if "," in cell else (".", ",")
    ungrouped = cell.replace(cell_mark, "")
    return AmbiguousTable(
        f"In row {row_number} of {quote_text(column_name)}, does {quote_text(cell)} have three decimals, "
        f"or does it mean {ungrouped}?",
        "decimal",
        {"three decimals": cell_mark, f"it means {ungrouped}": other_mark},
    )
