"""Write small files in each format that the reader takes."""

import io
import struct
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as parquet

INPUT_DIRECTORY = Path(__file__).parent / "inputs"
RELATIONSHIP_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def create_csv(rows):
    return "".join(
        ",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows
    ).encode()


def create_workbook(configure_sheet=None, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if configure_sheet:
            configure_sheet(sheet)
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def create_parquet(**columns):
    file = io.BytesIO()
    parquet.write_table(pa.table(columns), file)
    return file.getvalue()


def create_archive(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()


def replace_in_archive(content, replacements):
    """Apply `replacements` to the name and the text of every member."""

    def replace_all(text):
        for old, new in replacements.items():
            text = text.replace(old, new)
        return text

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return create_archive(
            {replace_all(name): replace_all(archive.read(name).decode()) for name in archive.namelist()}
        )


def create_ods(rows, hidden_rows=()):
    def format_cell(cell):
        if cell is None:
            return "<table:table-cell/>"
        if str(cell).startswith("="):
            return f'<table:table-cell table:formula="of:{cell}"/>'
        value = '"string"' if isinstance(cell, str) else f'"float" office:value="{cell}"'
        return f"<table:table-cell office:value-type={value}><text:p>{cell}</text:p></table:table-cell>"

    body = "".join(
        f'<table:table-row table:visibility="{"filter" if number in hidden_rows else "visible"}">'
        f"{''.join(map(format_cell, row))}</table:table-row>"
        for number, row in enumerate(rows, start=1)
    )
    # LibreOffice pads a formatted sheet to its full size.
    body += (
        '<table:table-row table:number-rows-repeated="1048000">'
        '<table:table-cell table:number-columns-repeated="16384"/></table:table-row>'
    )
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    return create_archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="A">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def create_xlsb(rows, hidden_rows=(), last_row_number=None):
    def encode_record(record_type, body=b""):
        type_bytes = [record_type] if record_type < 128 else [record_type & 127 | 128, record_type >> 7]
        return bytes([*type_bytes, len(body)]) + body

    def encode_string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def encode_relationship(kind, target):
        return (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="rId1" Type="{RELATIONSHIP_NAMESPACE}/{kind}" Target="{target}"/>'
            "</Relationships>"
        )

    sheet = encode_record(129) + encode_record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1))
    sheet += encode_record(145)
    for number, row in enumerate(rows, start=1):
        index = (last_row_number if last_row_number and number == len(rows) else number) - 1
        sheet += encode_record(
            0, struct.pack("<IIHBBBI", index, 0, 300, 0, 16 * (number in hidden_rows), 0, 0)
        )
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                sheet += encode_record(6, struct.pack("<II", column, 0) + encode_string(cell))
            elif cell is not None:
                sheet += encode_record(5, struct.pack("<IId", column, 0, cell))
    sheet_entry = encode_record(156, struct.pack("<II", 0, 1) + encode_string("rId1") + encode_string("A"))
    return create_archive(
        {
            "_rels/.rels": encode_relationship("officeDocument", "xl/workbook.bin"),
            "xl/_rels/workbook.bin.rels": encode_relationship("worksheet", "worksheets/sheet1.bin"),
            "xl/workbook.bin": b"".join(
                [*map(encode_record, (131, 143)), sheet_entry, *map(encode_record, (144, 157, 132))]
            ),
            "xl/worksheets/sheet1.bin": sheet + encode_record(146) + encode_record(130),
        }
    )
