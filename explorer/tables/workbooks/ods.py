"""Scan the XML of an OpenDocument spreadsheet, in which one element can stand for many rows or cells."""

import re
import zipfile
from xml.parsers import expat

from explorer import limits
from explorer._util.progress import raise_if_cancelled
from explorer.tables.validation import check_table_size
from explorer.tables.workbooks.scan import MIN_INEXACT_DIGITS, CellBlock, SheetScan

CONTENT_PART = "content.xml"
"""The standard fixes this name."""

_CELL_TAGS = ("table:table-cell", "table:covered-table-cell")
_VALUE_ATTRIBUTES = frozenset(
    f"office:{name}"
    for name in ("value-type", "value", "string-value", "date-value", "time-value", "boolean-value")
)
_PADDED_INTEGER = re.compile(r"0\d+")


def scan_ods_sheets(archive: zipfile.ZipFile) -> dict[str, SheetScan]:
    """Scan every sheet, by name, and check their sizes: calamine loads all of them at once."""
    scanner, parser = _OdsScanner(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = scanner.start_element
    parser.CharacterDataHandler = scanner.read_text
    with archive.open(CONTENT_PART) as stream:
        parser.ParseFile(stream)
    return scanner.scans


class _OdsScanner:
    """Expat handlers that track the rows and columns of the current cell."""

    def __init__(self) -> None:
        self.scans: dict[str, SheetScan] = {}
        self._earlier_cell_count = self._row_count = self._column_count = 0
        self._rows = self._columns = range(1, 1)
        self._start_sheet("")

    def start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELL_TAGS:
            self._start_cell(attributes)
        elif tag == "table:table-row":
            raise_if_cancelled()
            self._rows = _advance_range(self._rows, attributes.get("table:number-rows-repeated"))
            self._columns = range(1, 1)
            if attributes.get("table:visibility", "visible") != "visible":
                self._scan.hidden_rows.append(self._rows)
        elif tag == "table:table":
            self._start_sheet(attributes.get("table:name", ""))

    def read_text(self, text: str) -> None:
        if self._integer and _PADDED_INTEGER.fullmatch(text) and text == self._integer.zfill(len(text)):
            self._scan.identifier_texts[self._get_block()] = text

    def _start_sheet(self, name: str) -> None:
        self._scan = self.scans[name] = SheetScan()
        self._earlier_cell_count += self._row_count * self._column_count
        self._rows = self._columns = range(1, 1)
        self._row_count = self._column_count = 0
        self._integer = ""

    def _start_cell(self, attributes: dict[str, str]) -> None:
        self._columns = _advance_range(self._columns, attributes.get("table:number-columns-repeated"))
        value, has_formula = attributes.get("office:value", ""), "table:formula" in attributes
        self._integer = value if value.isdecimal() else ""
        has_value = not _VALUE_ATTRIBUTES.isdisjoint(attributes)
        if not (has_value or has_formula):
            return
        if self._rows.stop - 1 > self._row_count or self._columns.stop - 1 > self._column_count:
            self._row_count, self._column_count = (
                self._rows.stop - 1,
                max(self._column_count, self._columns.stop - 1),
            )
            check_table_size(self._row_count, self._column_count)
            limits.TABLE_CELLS.check_value(self._earlier_cell_count + self._row_count * self._column_count)
        if not has_value:
            self._scan.unsaved_formulas.append(self._get_block())
        elif len(self._integer) >= MIN_INEXACT_DIGITS:
            self._scan.identifier_texts[self._get_block()] = value

    def _get_block(self) -> CellBlock:
        return CellBlock(self._rows.start, self._columns.start, len(self._rows), len(self._columns))


def _advance_range(previous: range, repeat_count: str | None) -> range:
    return range(previous.stop, previous.stop + max(int(repeat_count or 1), 1))
