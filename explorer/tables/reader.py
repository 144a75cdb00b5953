"""`read_table`: detect a file's format, and parse it as a `Table`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from explorer import limits
from explorer._util.validation import validate_integer
from explorer.errors import InputError
from explorer.tables.assembly import NoNumericDataError
from explorer.tables.delimited import split_text
from explorer.tables.excel import is_workbook, read_sheet_names, read_sheet_table
from explorer.tables.extraction import extract_table
from explorer.tables.findings import TableFinding, TableFindingCode
from explorer.tables.messages import quote_text
from explorer.tables.parquet import is_parquet, read_parquet
from explorer.tables.table import Table

TableSource = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | IO[str]

FILE_EXTENSIONS = ("csv", "tsv", "txt", "dat", "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet")
"""The usual extensions of the formats that `read_table` reads. It detects the format from the content."""


def read_table(
    source: TableSource,
    *,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    totals: bool | None = None,
) -> Table:
    r"""Read delimited text, an Excel or OpenDocument workbook, or a Parquet file.

    The format is detected from the content, and so is each option that is None. Titles, units, blank rows,
    footnotes and totals are excluded, and recorded in the result.

    Parameters
    ----------
    source : str, path-like, bytes or file object
        A path, the file's content as bytes, or a file open for reading. A `str` is always a path.
    sheet : str or int, optional
        The name of a workbook's sheet, or its index from 0 with visible sheets first. By default, the first
        sheet that has a table of numbers. Ignored for other formats.
    separator : str, optional
        The separator of a text file: `","`, `";"`, `"\t"`, `"|"`, `" "`, two spaces for aligned columns, or
        `""` for one column. Ignored for other formats.
    decimal : {".", ","}, optional
        The decimal mark in ambiguous cells such as 1,234. Unambiguous cells keep their own mark.
    header : int, optional
        The number of the row of column names, counted from 1, or 0 if there is none. Ignored for Parquet.
    totals : bool, optional
        True also excludes the last row of numbers, and False keeps every summary row.

    Returns
    -------
    Table
        The data as `frame`, of shape (N, k), with each row's number in the file and the reader's findings.

    Raises
    ------
    AmbiguousTable
        If `decimal` or `separator` cannot be detected. It is an `InputError` that names the option to pass.
    InputError
        If the file is unreadable, has no numeric column or exceeds a size limit, or an option is invalid.

    Examples
    --------
    >>> table = read_table(b"Trial 7\n\nmass;length\n1,5;20\n2,25;31\nTotal;51\n")
    >>> table.frame["mass"].tolist()
    [1.5, 2.25]
    >>> table.notes[2]
    'Left out row 6: totals or other summaries of the data.'
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ','; got {decimal!r}.")
    if header is not None:
        header = validate_integer("header", header)
    content = _read_bytes(source)
    with np.errstate(all="ignore"):  # Cells may be infinite, and their sums may overflow.
        if is_parquet(content):
            return read_parquet(content, decimal, totals)
        if is_workbook(content):
            return _read_workbook(content, sheet, decimal, header, totals)
        return extract_table(split_text(content, separator), decimal=decimal, header=header, totals=totals)


def _read_bytes(source: TableSource) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            limits.FILE_BYTES.check_value(Path(source).stat().st_size)
            with Path(source).open("rb") as file:
                return _read_bytes(file)
        except InputError:
            raise
        except OSError, ValueError:
            path = quote_text(source, max_length=120)
            raise InputError(
                f"There is no readable file at {path}. Give a path, or the content as bytes."
            ) from None
    content = source.read(limits.FILE_BYTES.max_value + 1) if hasattr(source, "read") else source
    if not isinstance(content, str | bytes | bytearray | memoryview):
        raise InputError(f"source must be a path, bytes or an open file; got {type(source).__name__}.")
    limits.FILE_BYTES.check_value(len(content))
    return content.encode(errors="replace") if isinstance(content, str) else bytes(content)


def _read_workbook(
    content: bytes, sheet: str | int | None, decimal: str | None, header: int | None, totals: bool | None
) -> Table:
    names = read_sheet_names(content)
    quoted_names = ", ".join(map(quote_text, names))
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        sheet = names[sheet]
    if sheet is not None and sheet not in names:
        raise InputError(f"This workbook has no sheet {quote_text(sheet)}. Choose one of {quoted_names}.")
    candidates = names if sheet is None else [str(sheet)]
    for name in candidates:
        try:
            table = read_sheet_table(content, name, decimal=decimal, header=header, totals=totals)
        except NoNumericDataError:
            if len(candidates) == 1:
                raise
            continue
        if len(names) == 1:
            return table
        findings = [TableFinding(TableFindingCode.MULTIPLE_SHEETS, sheet_names=tuple(names)), *table.findings]
        return replace(table, findings=tuple(sorted(findings, key=lambda finding: not finding.is_exclusion)))
    raise InputError(f"No sheet of this workbook has a column of numbers. Its sheets are {quoted_names}.")
