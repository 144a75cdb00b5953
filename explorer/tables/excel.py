"""Read the sheets of an Excel or OpenDocument workbook."""

import io
import unicodedata
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from explorer import limits
from explorer._util.arrays import Indices
from explorer.errors import InputError
from explorer.tables.assembly import NoNumericDataError
from explorer.tables.cells import CellGrid, trim_cells
from explorer.tables.extraction import extract_table
from explorer.tables.findings import FileFormat, TableFinding, TableFindingCode, TableLayout
from explorer.tables.messages import format_table_finding, quote_text
from explorer.tables.table import Table
from explorer.tables.validation import check_table_size, convert_reader_errors
from explorer.tables.workbooks.ods import CONTENT_PART, scan_ods_sheets
from explorer.tables.workbooks.relationships import find_related_part, read_relationships
from explorer.tables.workbooks.scan import SheetScan
from explorer.tables.workbooks.xlsb import scan_xlsb_sheet
from explorer.tables.workbooks.xlsx import check_xlsx_size, scan_xlsx_sheet

_ZIP_SIGNATURE, _XLS_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(content: bytes) -> bool:
    """Return whether `content` starts with the signature of a ZIP archive or an .xls file."""
    return content.startswith((_ZIP_SIGNATURE, _XLS_SIGNATURE))


def read_sheet_names(content: bytes) -> list[str]:
    """Return the names of a workbook's sheets, visible ones first. Other files have none."""
    if not is_workbook(content):
        return []
    with convert_reader_errors("workbook"):
        if content.startswith(_ZIP_SIGNATURE):
            _check_archive(content)
        sheets = _open_workbook(content).sheets_metadata
    ordered = sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    return [sheet.name for sheet in ordered if sheet.typ == SheetTypeEnum.WorkSheet]


def read_sheet_table(
    content: bytes, name: str, *, decimal: str | None, header: int | None, totals: bool | None
) -> Table:
    """Return the table in the sheet `name`. Call `read_sheet_names` first: it checks the archive's size."""
    with convert_reader_errors("workbook"):
        file_format, scan = _scan_sheet(content, name)
        grid = _read_grid(content, name, scan, file_format)
    findings = []
    if scan.unsaved_formulas:
        rows = [range(block.row, block.row + block.row_count) for block in scan.unsaved_formulas]
        row_numbers = np.arange(1, max(block.stop for block in rows))
        findings.append(
            TableFinding(TableFindingCode.UNSAVED_FORMULA, _select_row_numbers(row_numbers, rows))
        )
    try:
        table = extract_table(grid, decimal=decimal, header=header, totals=totals)
    except NoNumericDataError:
        if findings:  # Reading another sheet instead would hide the cause.
            raise InputError(
                f"Sheet {quote_text(name)} has no numbers. {format_table_finding(findings[0])}"
            ) from None
        raise
    if len(hidden_rows := _select_row_numbers(table.rows, scan.hidden_rows)):
        findings.append(TableFinding(TableFindingCode.HIDDEN_ROW, hidden_rows))
    return replace(table, findings=(*table.findings, *findings))


def _select_row_numbers(row_numbers: Indices, ranges: list[range]) -> Indices:
    """Return those of the increasing `row_numbers` that are in any of `ranges`."""
    is_selected = np.zeros(row_numbers[-1] + 1, dtype=bool)
    for rows in ranges:
        is_selected[rows.start : rows.stop] = True
    return row_numbers[is_selected[row_numbers]]


def _scan_sheet(content: bytes, name: str) -> tuple[FileFormat, SheetScan]:
    if content.startswith(_XLS_SIGNATURE):
        return FileFormat.EXCEL, SheetScan()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        workbook_part = find_related_part(archive, "", "officeDocument")
        if workbook_part is None:
            return FileFormat.OPENDOCUMENT, scan_ods_sheets(archive)[name]
        scan_sheet = scan_xlsb_sheet if workbook_part.endswith(".bin") else scan_xlsx_sheet
        return FileFormat.EXCEL, scan_sheet(archive, workbook_part, name)


def _read_grid(content: bytes, name: str, scan: SheetScan, file_format: FileFormat) -> CellGrid:
    sheet = _open_workbook(content).get_sheet_by_name(name, load_merged_cells=False)
    last_row, last_column = sheet.end or (0, 0)
    check_table_size(last_row + 1, last_column + 1)
    rows = sheet.to_python(skip_empty_area=False)
    for block, text in (scan.identifier_texts | dict.fromkeys(scan.unsaved_formulas, "")).items():
        columns = slice(block.column - 1, block.column - 1 + block.column_count)
        for row in rows[block.row - 1 : block.row - 1 + block.row_count]:
            row[columns] = [text] * len(row[columns])
    typed_columns, unambiguous_columns = [], []
    for cells in zip(*rows, strict=True):
        typed_columns.append(trim_cells(pa.array(map(_format_cell, cells), pa.string())))
        # A fourth decimal prevents the number 1.234 from being parsed as 1234 with a thousands separator.
        is_float = pa.array([isinstance(cell, float) for cell in cells])
        padded = pc.replace_substring_regex(typed_columns[-1], r"\.\d{3}$", r"\00")
        unambiguous_columns.append(pc.if_else(is_float, padded, typed_columns[-1]))
    cell_counts = np.full(len(rows), len(typed_columns))
    return CellGrid(unambiguous_columns, cell_counts, TableLayout(file_format, sheet=name), typed_columns)


def _open_workbook(content: bytes) -> CalamineWorkbook:
    return CalamineWorkbook.from_filelike(io.BytesIO(content))


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return unicodedata.normalize("NFC", str(cell))


def _check_archive(content: bytes) -> None:
    """Check the limits before parsing, because calamine allocates the bounding rectangle of all cells."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.UNPACKED_BYTES.check_value(sum(member.file_size for member in archive.infolist()))
        check_xlsx_size(archive)
        if CONTENT_PART in archive.namelist():
            scan_ods_sheets(archive)
            return
        workbook_part = find_related_part(archive, "", "officeDocument") or ""
        if not any(link.kind == "worksheet" for link in read_relationships(archive, workbook_part).values()):
            raise InputError("This is an archive, but not a workbook. Save the table as .xlsx, .ods or CSV.")
