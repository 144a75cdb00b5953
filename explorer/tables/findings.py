"""What the reader records about a file: its layout, its excluded rows and its assumptions."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

import numpy as np

from explorer._util.arrays import Indices


class FileFormat(StrEnum):
    """The format of a file, detected from its content."""

    TEXT = auto()
    EXCEL = auto()
    OPENDOCUMENT = auto()
    PARQUET = auto()


@dataclass(frozen=True)
class TableLayout:
    """Where a table was found in its file.

    Attributes
    ----------
    file_format : FileFormat
        `"text"`, `"excel"`, `"opendocument"` or `"parquet"`.
    separator : str or None
        The separator of a text file, as `read_table` takes it.
    sheet : str or None
        The name of the sheet of a workbook.
    header_row : int or None
        The row of column names, counted from 1. None if there is none, and for Parquet.
    """

    file_format: FileFormat
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None


class TableFindingCode(StrEnum):
    """The kinds of `TableFinding`. Those in `EXCLUSION_CODES` mean that the finding's rows are excluded."""

    ABOVE_TABLE = auto()
    UNITS_ROW = auto()
    BLANK_ROW = auto()
    HEADER_TOO_WIDE = auto()
    TOO_MANY_CELLS = auto()
    TOO_FEW_CELLS = auto()
    REPEATED_HEADER = auto()
    SECOND_TABLE = auto()
    TEXT_BELOW_TABLE = auto()
    TEXT_BETWEEN_ROWS = auto()
    DECLARED_TOTAL = auto()
    SUMMARY_ROW = auto()

    MULTIPLE_SHEETS = auto()
    PADDED_ROW = auto()
    MERGED_HEADER = auto()
    POSSIBLE_TOTAL = auto()
    UNMATCHED_SUMMARY_LABEL = auto()
    DECIMAL_COMMA = auto()
    THOUSANDS_SEPARATOR = auto()
    COLUMN_UNIT = auto()
    NON_NUMERIC_CELL = auto()
    TEXT_COLUMN = auto()
    UNUSABLE_COLUMN = auto()
    HIDDEN_ROW = auto()
    UNSAVED_FORMULA = auto()


EXCLUSION_CODES = frozenset(
    {
        TableFindingCode.ABOVE_TABLE,
        TableFindingCode.UNITS_ROW,
        TableFindingCode.BLANK_ROW,
        TableFindingCode.HEADER_TOO_WIDE,
        TableFindingCode.TOO_MANY_CELLS,
        TableFindingCode.TOO_FEW_CELLS,
        TableFindingCode.REPEATED_HEADER,
        TableFindingCode.SECOND_TABLE,
        TableFindingCode.TEXT_BELOW_TABLE,
        TableFindingCode.TEXT_BETWEEN_ROWS,
        TableFindingCode.DECLARED_TOTAL,
        TableFindingCode.SUMMARY_ROW,
    }
)


@dataclass(frozen=True, eq=False)
class TableFinding:
    """One group of excluded rows, or one assumption that the reader made.

    Attributes
    ----------
    code : TableFindingCode
        The kind of finding. It determines which other attributes are set.
    rows : ndarray of int, shape (k,)
        The rows concerned, counted from 1 as a spreadsheet shows them. Empty for a whole column or file.
    column : str or None
        The column concerned.
    cell : str or None
        An example cell, for `thousands_separator` and `non_numeric_cell`.
    unit : str or None
        The unit or currency, for `column_unit`.
    column_count : int or None
        The expected number of cells, for `too_many_cells` and `too_few_cells`.
    sheet_names : tuple of str
        The workbook's sheets, for `multiple_sheets`.
    """

    code: TableFindingCode
    rows: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    column: str | None = None
    cell: str | None = None
    unit: str | None = None
    column_count: int | None = None
    sheet_names: tuple[str, ...] = ()

    @property
    def is_exclusion(self) -> bool:
        """Whether `rows` are excluded from the table."""
        return self.code in EXCLUSION_CODES
