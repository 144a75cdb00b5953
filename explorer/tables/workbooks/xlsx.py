"""Scan the XML of an .xlsx sheet. Regular expressions are several times faster here than an XML parser."""

import re
import zipfile
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree

from explorer._util.progress import raise_if_cancelled
from explorer.tables.validation import check_table_size
from explorer.tables.workbooks.relationships import find_related_part, read_part, read_relationships
from explorer.tables.workbooks.scan import MIN_INEXACT_DIGITS, CellBlock, SheetScan

_REFERENCE = re.compile(rb"""\br=["']([A-Za-z]*)(\d+)["']""")
_FILLED_CELL_TAG = re.compile(rb"""<(?:\w+:)?c [^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>/]*>""")
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row ([^<>]*?\bhidden=["'](?:1|true)["'][^<>]*)>""")
_FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c ([^<>]*)>\s*<(?:\w+:)?f\b(?:[^<>]*/>|[^<>]*>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_INTEGER_CELL = re.compile(rb"<(?:\w+:)?c ([^<>]*)>\s*<(?:\w+:)?v>(-?\d+)<")
_LONG_INTEGER = re.compile(rb"v>-?\d{%d,}<" % MIN_INEXACT_DIGITS)
_STYLE_INDEX = re.compile(rb"""\bs=["'](\d+)""")
_STRING_TYPE = re.compile(rb"""\bt=["']s""")
_PADDED_FORMAT = re.compile(r"00[0 -]*")  # Such as 00000 for a postal code.

_CHUNK_BYTES = 2**22  # Bounds the memory for scanning a sheet's XML.
_CHUNK_OVERLAP_BYTES = 2**14  # Longer than a cell and its formula, so one across two chunks is found.
_MAX_COLUMN_LETTERS = 8  # Far beyond the column limit; bounds the work for a malformed reference.


def check_xlsx_size(archive: zipfile.ZipFile) -> None:
    """Check the extent of the cells in every member, whatever its name."""
    for part in archive.namelist():
        row_count = column_count = 0
        for chunk, _ in _iterate_chunks(archive, part):
            if references := _FILLED_CELL_TAG.findall(chunk):
                column_letters, row_numbers = zip(*references, strict=True)
                row_count = max(row_count, *map(int, set(row_numbers)))
                column_count = max(column_count, *map(_parse_column_letters, set(column_letters)))
        check_table_size(row_count, column_count)


def scan_xlsx_sheet(archive: zipfile.ZipFile, workbook_part: str, sheet_name: str) -> SheetScan:
    """Scan the sheet `sheet_name` of the workbook in `workbook_part`."""
    workbook = ElementTree.fromstring(read_part(archive, workbook_part))
    sheet = next(sheet for sheet in workbook.iterfind(".//{*}sheet") if sheet.get("name") == sheet_name)
    relationship_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    part = read_relationships(archive, workbook_part)[relationship_id].part
    padded_formats = _read_padded_formats(archive, workbook_part)
    scan, zero_formulas, has_computed_formula = SheetScan(), [], False
    for chunk, end in _iterate_chunks(archive, part):
        if b"hidden=" in chunk:
            scan.hidden_rows += [
                range(block.row, block.row + 1) for block, _ in _find_elements(_HIDDEN_ROW, chunk, end)
            ]
        if b"<f" in chunk or b":f" in chunk:
            for position, match in _find_elements(_FORMULA_CELL, chunk, end):
                if match[2] == b"0":
                    zero_formulas.append(position)
                elif match[2] or _STRING_TYPE.search(match[1]):
                    has_computed_formula = True
                else:
                    scan.unsaved_formulas.append(position)
        if padded_formats or _LONG_INTEGER.search(chunk):
            for position, match in _find_elements(_INTEGER_CELL, chunk, end):
                if text := _format_identifier(match[1], match[2].decode(), padded_formats):
                    scan.identifier_texts[position] = text
    # XlsxWriter saves 0 for every formula, and asks for a calculation when the file is opened.
    needs_calculation = any(
        item.get("fullCalcOnLoad") in ("1", "true") for item in workbook.iterfind("{*}calcPr")
    )
    if needs_calculation and not has_computed_formula:
        scan.unsaved_formulas += zero_formulas
    return scan


def _iterate_chunks(archive: zipfile.ZipFile, part: str) -> Iterator[tuple[bytes, int]]:
    """Yield overlapping chunks of `part`, each with the offset at which the next one starts."""
    with archive.open(part) as stream:
        chunk = stream.read(_CHUNK_BYTES)
        while following := stream.read(_CHUNK_BYTES):
            raise_if_cancelled()
            yield chunk + following[:_CHUNK_OVERLAP_BYTES], len(chunk)
            chunk = following
        yield chunk, len(chunk)


def _find_elements(
    pattern: re.Pattern[bytes], chunk: bytes, end: int
) -> Iterator[tuple[CellBlock, re.Match[bytes]]]:
    """Yield the position and the match of each element before `end`. Group 1 is its attributes."""
    parse_column_letters = cache(_parse_column_letters)
    for match in pattern.finditer(chunk):
        if match.start() < end and (reference := _REFERENCE.search(match[1])):
            yield CellBlock(int(reference[2]), parse_column_letters(reference[1])), match


def _read_padded_formats(archive: zipfile.ZipFile, workbook_part: str) -> dict[int, str]:
    """Return the number formats that add leading zeros, by style index."""
    if not (part := find_related_part(archive, workbook_part, "styles")):
        return {}
    styles = ElementTree.fromstring(read_part(archive, part))
    codes = {
        item.get("numFmtId"): re.sub(r'[\\"]', "", item.get("formatCode", ""))
        for item in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    style_codes = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {index: code for index, code in enumerate(style_codes) if _PADDED_FORMAT.fullmatch(code)}


def _format_identifier(attributes: bytes, digits: str, padded_formats: dict[int, str]) -> str | None:
    """Return an integer cell as the sheet shows it, or None if its float value shows the same."""
    if _STRING_TYPE.search(attributes):  # The integer is an index into the shared strings.
        return None
    style = _STYLE_INDEX.search(attributes)
    if code := padded_formats.get(int(style[1]) if style else 0):
        digits = digits.zfill(width := code.count("0"))
        return digits[:-width] + code.replace("0", "{}").format(*digits[-width:])
    return digits if len(digits) >= MIN_INEXACT_DIGITS else None


def _parse_column_letters(letters: bytes) -> int:
    """Return a column's number: 1 for A, 27 for AA."""
    digits = reversed(letters.upper()[:_MAX_COLUMN_LETTERS])
    return sum((letter - ord("A") + 1) * 26**exponent for exponent, letter in enumerate(digits))
