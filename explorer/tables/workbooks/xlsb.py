"""Scan the binary records of an .xlsb sheet ([MS-XLSB], sections 2.1.4 and 2.4)."""

import struct
import zipfile
from collections.abc import Iterator

from explorer._util.progress import raise_if_cancelled
from explorer.tables.validation import check_table_size
from explorer.tables.workbooks.relationships import read_part, read_relationships
from explorer.tables.workbooks.scan import SheetScan

_ROW_HEADER, _SHEET_ENTRY = 0, 156  # BrtRowHdr and BrtBundleSh.
_FILLED_CELLS = range(2, 12)  # BrtCellRk to BrtFmlaError.
_HIDDEN_FLAG_OFFSET, _HIDDEN_FLAG = 11, 0x10  # fDyZero.
_SHEET_STRINGS_OFFSET = 8
_NULL_STRING_LENGTH = 0xFFFFFFFF


def scan_xlsb_sheet(archive: zipfile.ZipFile, workbook_part: str, sheet_name: str) -> SheetScan:
    """Scan the sheet `sheet_name` of the workbook in `workbook_part`, and check its size."""
    relationship_ids = dict(
        _parse_sheet_entry(body)
        for record_type, body in _iterate_records(read_part(archive, workbook_part))
        if record_type == _SHEET_ENTRY
    )
    part = read_relationships(archive, workbook_part)[relationship_ids[sheet_name]].part
    scan, row, row_count, column_count = SheetScan(), 1, 0, 0
    for record_type, body in _iterate_records(archive.read(part)):
        if record_type == _ROW_HEADER:
            raise_if_cancelled()
            row = int.from_bytes(body[:4], "little") + 1
            if body[_HIDDEN_FLAG_OFFSET] & _HIDDEN_FLAG:
                scan.hidden_rows.append(range(row, row + 1))
        elif record_type in _FILLED_CELLS:
            row_count = max(row_count, row)
            column_count = max(column_count, int.from_bytes(body[:4], "little") + 1)
    check_table_size(row_count, column_count)
    return scan


def _iterate_records(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the type and the body of each record."""
    offset = 0
    while offset < len(content):
        record_type, offset = _parse_varint(content, offset, 2)
        size, offset = _parse_varint(content, offset, 4)
        yield record_type, content[offset : offset + size]
        offset += size


def _parse_varint(content: bytes, offset: int, max_bytes: int) -> tuple[int, int]:
    """Return the integer at `offset`, which has 7 bits in each byte, and the offset after it."""
    value = 0
    for index in range(max_bytes):
        value |= (content[offset + index] & 0x7F) << 7 * index
        if content[offset + index] < 0x80:
            break
    return value, offset + index + 1


def _parse_sheet_entry(body: bytes) -> tuple[str, str]:
    """Return a sheet's name and its relationship ID."""
    strings, offset = [], _SHEET_STRINGS_OFFSET
    for _ in range(2):
        (length,) = struct.unpack_from("<I", body, offset)
        start = offset + 4
        offset = start if length == _NULL_STRING_LENGTH else start + 2 * length
        strings.append(body[start:offset].decode("utf-16-le"))
    relationship_id, name = strings
    return name, relationship_id
