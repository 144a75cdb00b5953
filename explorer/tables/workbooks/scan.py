"""The result of scanning a sheet."""

from dataclasses import dataclass, field
from typing import NamedTuple

MIN_INEXACT_DIGITS = 16
"""An integer with this many digits may change when calamine converts it to a float."""


class CellBlock(NamedTuple):
    """A rectangle of equal cells, from its first row and column."""

    row: int
    column: int
    row_count: int = 1
    column_count: int = 1


@dataclass
class SheetScan:
    """What a sheet records besides its cells' values. Rows and columns are counted from 1."""

    hidden_rows: list[range] = field(default_factory=list)
    unsaved_formulas: list[CellBlock] = field(default_factory=list)
    """The formulas that have no saved value."""
    identifier_texts: dict[CellBlock, str] = field(default_factory=dict)
    """The integers that are formatted with leading zeros or are too long for a float."""
