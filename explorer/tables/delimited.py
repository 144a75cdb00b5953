"""Split delimited text into a grid of cells, detecting its encoding and its separator."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from explorer import limits
from explorer._util.progress import raise_if_cancelled
from explorer.errors import InputError
from explorer.tables.cells import CellGrid, trim_cells
from explorer.tables.findings import FileFormat, TableLayout
from explorer.tables.messages import quote_text
from explorer.tables.table import AmbiguousTable
from explorer.tables.validation import check_table_size

SEPARATORS = ("\t", ";", "|", ",", " ", "  ", "")
"""In order of preference. Two spaces mean a run of two or more, so that a cell can contain single spaces."""

WHITESPACE_SEPARATORS = {" ": r" +|\t[ \t]*", "  ": r"[ \t]{2,}|\t"}
"""The pattern that each whitespace separator matches."""

# A lower rank is preferred. Latin-1 decodes any bytes, and all keep ASCII digits and separators.
_ENCODING_RANKS = {"utf_8": 0, "utf_16": 1, "cp1252": 2, "cp932": 3, "gbk": 3, "cp1250": 3, "latin_1": 4}
_CONTROL_CHARACTER = re.compile(r"[\x01-\x08\x0e-\x19]")
_MAX_CONTROL_FRACTION = 0.01  # Random bytes have 8%.
_PLACEHOLDER_DELIMITER = "\x1f"  # Replaces the separators that are not one character.
_NUMBER_LIKE = re.compile(
    r"[-+−($€£ ]*[.,]?\d+(?:[.,'’ \xa0\u202f]\d{3})*(?:[.,]\d*)?(?:[eE][-+]?\d+)?[-)%]?(?: ?[^\d\s,;|]{1,5})?"
)

# Separator detection. All empirical.
_MAX_SAMPLE_LINES, _MAX_SAMPLE_CHARACTERS = 200, 400_000
_MAX_HEADER_INDEX = 60  # A header is searched for only above this row.
_NUMBER_LENGTH_LIMIT = 64  # Bounds the backtracking of `_NUMBER_LIKE`.
_MAX_PREAMBLE_ROWS = 3  # Rows with digits, such as a dated title, that need not have the table's width.
_MIN_SINGLE_COLUMN_DIGIT_RATIO = (
    0.9  # One column is a candidate if it parses this fraction of commas' digits.
)


class _SeparatorScore(NamedTuple):
    """The result of splitting the sample with one separator."""

    has_header: bool
    digit_count: int
    """The number of digits in cells that look like numbers."""
    column_count: int
    has_text_cells: bool = False
    """Whether rows with numbers have other cells too."""


class _CsvText(NamedTuple):
    """Text in standard CSV syntax, and its one-character delimiter."""

    text: str
    delimiter: str


def split_text(content: bytes, separator: str | None) -> CellGrid:
    """Return the cells of delimited text. If `separator` is None, it is detected."""
    text = _decode_text(content)
    prefix = text[:_MAX_SAMPLE_CHARACTERS]
    sample = "\n".join(prefix.split("\n")[:-1][:_MAX_SAMPLE_LINES]) or prefix
    if separator is None:
        separator = _detect_separator(sample)
    elif separator not in SEPARATORS:
        raise InputError(f"separator must be one of {list(SEPARATORS)}; got {separator!r}.")
    column_count = _score_separator(sample, separator).column_count
    raise_if_cancelled()
    layout = TableLayout(FileFormat.TEXT, separator)
    return _parse_grid(_convert_to_csv(text, separator), column_count, layout)


def _decode_text(content: bytes) -> str:
    """Return `content` as NFC text in which every line ends with a line feed."""
    matches = charset_normalizer.from_bytes(content, cp_isolation=list(_ENCODING_RANKS), threshold=math.inf)
    # The library's own ranking needs prose. For a table it can put cp1252 above valid UTF-8.
    decoded = min(
        matches, key=lambda match: min(map(_ENCODING_RANKS.__getitem__, match.could_be_from_charset))
    )
    text = unicodedata.normalize("NFC", str(decoded)).lstrip("\ufeff")
    prefix = text[:_MAX_SAMPLE_CHARACTERS]
    if len(_CONTROL_CHARACTER.findall(prefix)) > _MAX_CONTROL_FRACTION * len(prefix):
        raise InputError(
            "This file is not text, a workbook or Parquet. Save it as CSV in UTF-8, or as .xlsx."
        )
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").rstrip("\n") + "\n"
    # NumPy writes its header as a comment, whose "#" would count as a cell.
    return re.sub(r"\A(?:#.*\n)+", lambda comments: re.sub(r"(?m)^# (?![^\n]*[,;\t])", "", comments[0]), text)


def _detect_separator(sample: str) -> str:
    """Return the separator that yields a header, and then the most digits in numbers."""
    scores = {separator: _score_separator(sample, separator) for separator in SEPARATORS}
    comma, single_column = scores[","], scores[""]
    candidates = [separator for separator in SEPARATORS if scores[separator].column_count > 1]
    # Splitting on whitespace, or not at all, can make a separating comma a decimal mark: "Room 101,5", "1,2".
    if comma.column_count > 1 and comma.digit_count:
        candidates = [
            separator
            for separator in candidates
            if separator not in WHITESPACE_SEPARATORS
            or (
                (scores[separator].has_header or not scores[separator].has_text_cells)
                and not comma.has_header
            )
        ]
    if not candidates or (
        single_column.digit_count >= _MIN_SINGLE_COLUMN_DIGIT_RATIO * comma.digit_count
        and not (comma.has_header and comma.column_count > 1)
    ):
        candidates.append("")
    best = max(
        candidates, key=lambda candidate: (scores[candidate].has_header, scores[candidate].digit_count)
    )
    if best == "," and not comma.has_header and single_column.digit_count == comma.digit_count > 0:
        example = next(line for line in sample.split("\n") if "," in line)
        raise AmbiguousTable(
            f"With no header, a row like {quote_text(example)} could be one number or several. Which is it?",
            "separator",
            {"commas separate columns": ",", "each row is one number": ""},
        )
    return best


def _score_separator(sample: str, separator: str) -> _SeparatorScore:
    rows = [[cell.strip() for cell in row] for row in _parse_records(*_convert_to_csv(sample, separator))]
    rows = [row for row in rows if any(row)]
    numeric_cells = [
        [cell for cell in row if len(cell) < _NUMBER_LENGTH_LIMIT and _NUMBER_LIKE.fullmatch(cell)]
        for row in rows
    ]
    widths = Counter(len(row) for row, numbers in zip(rows, numeric_cells, strict=True) if numbers)
    if not widths:
        return _SeparatorScore(False, 0, max(map(len, rows), default=1))
    width, frequency = max(widths.items(), key=lambda item: item[::-1])
    if 2 * frequency < sum(bool(re.search(r"\d", "".join(row))) for row in rows) - _MAX_PREAMBLE_ROWS:
        return _SeparatorScore(False, 0, width)
    regular_rows = [numbers for row, numbers in zip(rows, numeric_cells, strict=True) if len(row) == width]
    digit_count = sum(map(str.isdigit, "".join(cell for numbers in regular_rows for cell in numbers)))
    max_header_width = width if separator in WHITESPACE_SEPARATORS else math.inf
    has_header = any(
        not numeric_cells[index]
        and width <= len(rows[index]) <= max_header_width
        and numeric_cells[index + 1]
        for index in range(min(len(rows) - 1, _MAX_HEADER_INDEX))
    )
    has_text_cells = any(0 < len(numbers) < width for numbers in regular_rows)
    return _SeparatorScore(has_header, digit_count, width, has_text_cells)


def _convert_to_csv(text: str, separator: str) -> _CsvText:
    if separator in WHITESPACE_SEPARATORS:
        delimiter = " " if separator == " " else _PLACEHOLDER_DELIMITER
        if separator == "  " or any(whitespace in text for whitespace in ("  ", "\t", "\n ", " \n")):
            text = "\n".join(line.strip(" \t") for line in text.split("\n"))
            text = re.sub(WHITESPACE_SEPARATORS[separator], delimiter, text)
        return _CsvText(text.lstrip(" "), delimiter)
    if separator and ' "' in text:
        text = re.sub(f'{re.escape(separator)} +"(?!")', f'{separator}"', text)
    return _CsvText(text, separator or _PLACEHOLDER_DELIMITER)


def _parse_records(text: str, delimiter: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text), delimiter=delimiter))
    except csv.Error:  # A cell exceeds the module's size limit, so `delimiter` is probably wrong.
        return []


def _parse_grid(source: _CsvText, column_count: int, layout: TableLayout) -> CellGrid:
    """Parse the rows of `column_count` cells with Arrow, and the few ragged rows in Python."""
    text, delimiter = source
    line_count = text.count("\n")
    check_table_size(line_count, column_count)
    ragged_rows: dict[int, list[str]] = {}

    def collect_ragged_row(row: arrow_csv.InvalidRow) -> str:
        has_quotes = '"' in row.text
        ragged_rows[row.number - 1] = (
            [*_parse_records(row.text, delimiter), [""]][0] if has_quotes else row.text.split(delimiter)
        )
        return "skip"

    names = [str(index) for index in range(column_count)]
    encoded = text.encode(errors="replace")
    try:
        regular_rows = arrow_csv.read_csv(
            pa.BufferReader(encoded),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(encoded) + 1),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=collect_ragged_row,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        raise InputError("This text cannot be split into rows. Save the table again as CSV.") from None
    row_count = regular_rows.num_rows + len(ragged_rows)
    if row_count < line_count:
        _check_quotes(text, delimiter)
    columns = [column.combine_chunks() for column in regular_rows.columns]
    cell_counts = np.full(row_count, column_count)
    if ragged_rows:
        cell_counts[list(ragged_rows)] = [len(row) for row in ragged_rows.values()]
        check_table_size(row_count, cell_counts.max())
        columns = _insert_ragged_rows(columns, ragged_rows, row_count)
    return CellGrid([trim_cells(column) for column in columns], cell_counts, layout)


def _insert_ragged_rows(
    columns: list[pa.Array], ragged_rows: dict[int, list[str]], row_count: int
) -> list[pa.Array]:
    regular_count = row_count - len(ragged_rows)
    is_ragged = np.zeros(row_count, dtype=bool)
    is_ragged[list(ragged_rows)] = True
    order = np.where(is_ragged, regular_count + np.cumsum(is_ragged), np.cumsum(~is_ragged)) - 1
    padding = pa.repeat("", regular_count)
    merged = []
    for index in range(max(len(columns), *map(len, ragged_rows.values()))):
        regular = columns[index] if index < len(columns) else padding
        ragged = pa.array(
            [row[index] if index < len(row) else "" for row in ragged_rows.values()], pa.string()
        )
        merged.append(pa.concat_arrays([regular, ragged]).take(order))
    return merged


def _check_quotes(text: str, delimiter: str) -> None:
    """Reject an unclosed quotation mark, which would silently merge the following rows into one cell."""
    reader = csv.reader(io.StringIO(re.sub(r'" +(?=[,;|\t\n])', '"', text)), delimiter=delimiter, strict=True)
    row_count = 0
    try:
        for row_count, _ in enumerate(reader, start=1):
            limits.TABLE_ROWS.check_value(row_count)
    except csv.Error:
        raise InputError(
            f"Row {row_count + 1} opens a quotation mark that its cell does not close. "
            "Remove it, or close it."
        ) from None
