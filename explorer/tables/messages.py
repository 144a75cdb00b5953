"""The plain-text sentences for the reader's findings, and the formatting that error messages share."""

import re

from explorer._util.arrays import Indices
from explorer.tables.findings import FileFormat, TableFinding, TableFindingCode, TableLayout

_MAX_LISTED_ROWS = 5

_TEXT_FORMAT_NAMES = {
    "\t": "tab-separated text",
    ";": "semicolon-separated text",
    "|": "bar-separated text",
    ",": "comma-separated text",
    " ": "space-separated text",
    "  ": "text in aligned columns",
    "": "text in one column",
}

_EXCLUSION_REASONS = {
    TableFindingCode.ABOVE_TABLE: "above the table",
    TableFindingCode.UNITS_ROW: "units or a second line of names",
    TableFindingCode.BLANK_ROW: "blank",
    TableFindingCode.HEADER_TOO_WIDE: "more names than there are columns",
    TableFindingCode.TOO_MANY_CELLS: "more cells than the table's {column_count}",
    TableFindingCode.TOO_FEW_CELLS: (
        "fewer cells than the table's {column_count}, and no telling which are missing"
    ),
    TableFindingCode.REPEATED_HEADER: "the header again",
    TableFindingCode.SECOND_TABLE: "a second table; choose its header row to read it",
    TableFindingCode.TEXT_BELOW_TABLE: "text below the table",
    TableFindingCode.TEXT_BETWEEN_ROWS: "text between the rows",
    TableFindingCode.DECLARED_TOTAL: "totals",
    TableFindingCode.SUMMARY_ROW: "totals or other summaries of the data",
}


def format_layout(layout: TableLayout, row_count: int, column_count: int) -> str:
    """Return the sentence that gives a table's shape, file format and header row."""
    header = "no header" if layout.header_row is None else f"names in row {layout.header_row}"
    match layout.file_format:
        case FileFormat.TEXT:
            source = f"{_TEXT_FORMAT_NAMES[layout.separator or '']}, with {header}"
        case FileFormat.EXCEL:
            source = f"sheet {quote_text(layout.sheet)} of an Excel workbook, with {header}"
        case FileFormat.OPENDOCUMENT:
            source = f"sheet {quote_text(layout.sheet)} of an OpenDocument spreadsheet, with {header}"
        case FileFormat.PARQUET:
            source = "a Parquet file"
    return (
        f"Read {_format_count(row_count, 'row')} and {_format_count(column_count, 'column')} from {source}."
    )


def format_table_finding(finding: TableFinding) -> str:
    """Return `finding` as one sentence."""
    column, cell = quote_text(finding.column), quote_text(finding.cell)
    match finding.code:
        case TableFindingCode.MULTIPLE_SHEETS:
            return f"Its sheets are {', '.join(map(quote_text, finding.sheet_names))}."
        case TableFindingCode.PADDED_ROW:
            return f"Cells absent from the end of {format_row_numbers(finding.rows)} count as missing."
        case TableFindingCode.MERGED_HEADER:
            return "Names that were blank or repeated are completed from the header's other row."
        case TableFindingCode.POSSIBLE_TOTAL:
            return f"Row {finding.rows[0]} equals the sum of those above, and is kept. Is it a total?"
        case TableFindingCode.UNMATCHED_SUMMARY_LABEL:
            rows = format_row_numbers(finding.rows)
            return f"Kept {rows}: labelled like a summary, but the numbers do not match one."
        case TableFindingCode.DECIMAL_COMMA:
            return "Commas are read as decimal marks."
        case TableFindingCode.THOUSANDS_SEPARATOR:
            return f"In {column}, {cell} is read as {re.sub('[.,]', '', finding.cell or '')}."
        case TableFindingCode.COLUMN_UNIT:
            return f"{column} is in {finding.unit}."
        case TableFindingCode.NON_NUMERIC_CELL:
            rows = format_row_numbers(finding.rows)
            return f"In {column}, what is not a number counts as missing, such as {cell}: {rows}."
        case TableFindingCode.TEXT_COLUMN:
            return f"{column} holds identifiers or labels, and is kept as text."
        case TableFindingCode.UNUSABLE_COLUMN:
            return f"Left out column {column}: it holds lists, records or binary data."
        case TableFindingCode.HIDDEN_ROW:
            return (
                f"Rows that the sheet hides or filters out are included: {format_row_numbers(finding.rows)}."
            )
        case TableFindingCode.UNSAVED_FORMULA:
            return (
                f"Formulas in {format_row_numbers(finding.rows)} have no saved values, and count as missing. "
                "Open the workbook in a spreadsheet program and save it again."
            )
        case _:
            return format_exclusion(finding.rows, format_exclusion_reason(finding))


def format_exclusion_reason(finding: TableFinding) -> str:
    """Return the phrase that says why the rows of an exclusion `finding` are excluded."""
    return _EXCLUSION_REASONS[finding.code].format(column_count=finding.column_count)


def format_exclusion(row_numbers: Indices, reason: str) -> str:
    """Return the sentence that lists excluded rows and their `reason`."""
    return f"Left out {format_row_numbers(row_numbers)}: {reason}."


def format_row_numbers(row_numbers: Indices) -> str:
    """Return "row 4", "rows 4 and 9" or "120 rows (4, 9, 12, 13, 20, …)"."""
    listed = [str(number) for number in row_numbers[:_MAX_LISTED_ROWS]]
    if len(row_numbers) == 1:
        return f"row {listed[0]}"
    if len(row_numbers) <= _MAX_LISTED_ROWS:
        return f"rows {', '.join(listed[:-1])} and {listed[-1]}"
    return f"{len(row_numbers):,} rows ({', '.join(listed)}, …)"


def quote_text(text: object, max_length: int = 40) -> str:
    """Return `text` in quotation marks, on one line and truncated to `max_length` characters."""
    line = " ".join(str(text).split())
    return f"“{line if len(line) <= max_length else line[: max_length - 1] + '…'}”"


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
