"""A grid of unparsed cells, and the operations on its columns of Arrow strings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer._util.arrays import Indices, Mask
from explorer._util.progress import raise_if_cancelled
from explorer.tables.findings import TableLayout

_PADDING_CHARACTERS = " \t\r\n\0\x1a\u00a0\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class CellGrid:
    """Columns of trimmed strings, all of one length. Index 0 is the file's row 1."""

    columns: list[pa.Array]
    cell_counts: Indices
    """The number of cells in each row of the file. Shorter rows are padded with empty strings."""
    layout: TableLayout
    """The file format, and the separator or sheet. The header row is not known yet."""
    typed_columns: list[pa.Array] | None = None
    """The cells as typed, where `columns` spells them differently for the number parser."""

    def __len__(self) -> int:
        return len(self.cell_counts)

    def get_row(self, index: int) -> list[str]:
        """Return the cells of the row at `index`."""
        return [column[index].as_py() for column in self.columns]


def trim_cells(column: pa.Array) -> pa.Array:
    """Return the strings without leading and trailing whitespace or zero-width characters."""
    raise_if_cancelled()
    return pc.utf8_trim(column, _PADDING_CHARACTERS)


def format_cells(column: pa.Array) -> pa.Array:
    """Return cells of any scalar type as strings, with "" for a null."""
    if pa.types.is_duration(column.type):  # Arrow's cast gives a count without its unit.
        column = pa.array(pd.Series(column.to_numpy(zero_copy_only=False)).astype("str"))
    return column.cast(pa.string()).fill_null("")


def convert_to_mask(flags: pa.Array) -> Mask:
    """Return Arrow booleans as a NumPy mask."""
    return np.asarray(flags.to_numpy(zero_copy_only=False), dtype=bool)


def match_cells(column: pa.Array, pattern: str) -> Mask:
    """Return which strings match the whole of `pattern`, ignoring case."""
    raise_if_cancelled()
    if not len(column):  # Compiling the pattern is most of the cost for a wide table.
        return np.zeros(0, dtype=bool)
    return convert_to_mask(pc.match_substring_regex(column, f"^(?:{pattern})$", ignore_case=True))


def is_filled(column: pa.Array) -> Mask:
    """Return which strings are not empty."""
    return convert_to_mask(pc.not_equal(column, ""))
