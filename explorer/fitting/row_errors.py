"""The error for rows that a fit refuses."""

from collections.abc import Mapping
from enum import StrEnum, auto
from typing import Any

from explorer._util.arrays import Indices
from explorer.errors import InputError
from explorer.fitting.findings import format_column_names

_MAX_CELL_LENGTH = 40


class RowViolation(StrEnum):
    """The requirement that the rows of an `InvalidRowsError` violate."""

    UNEQUAL_LENGTH = auto()
    NOT_A_NUMBER = auto()
    NEGATIVE_WEIGHT = auto()
    NONPOSITIVE_ON_LOG_SCALE = auto()
    OUTSIDE_BOUNDS = auto()
    OUTSIDE_CONSTRAINTS = auto()
    TOO_LARGE = auto()
    FAR_OUTLIER = auto()


# The cause, and the remedy other than removing the rows.
_TEMPLATES = {
    RowViolation.UNEQUAL_LENGTH: ("differs from most rows, and rows must have equal length", "Pad with None"),
    RowViolation.NOT_A_NUMBER: (
        "has {cells}, and data must hold real numbers",
        "Use None for a missing value",
    ),
    RowViolation.NEGATIVE_WEIGHT: (
        "has {cells}, and a weight cannot be negative",
        "Use weights of 0 or more",
    ),
    RowViolation.NONPOSITIVE_ON_LOG_SCALE: (
        "has {cells}, and a log scale needs values above 0",
        "Turn off the log scale",
    ),
    RowViolation.OUTSIDE_BOUNDS: ("has {cells}, which is outside the bounds", "Widen the bounds"),
    RowViolation.OUTSIDE_CONSTRAINTS: (
        "has {cells}, which is outside the constraints on the support",
        "Relax the constraints or bounds",
    ),
    RowViolation.TOO_LARGE: ("has {cells}, and values beyond 1e150 would overflow", "Rescale the column"),
    RowViolation.FAR_OUTLIER: (
        "has {cells}, which is so far from the other rows that the fit did not converge",
        "Use degree 2 or a log scale",
    ),
}


class InvalidRowsError(InputError):
    """Particular rows prevent a fit. The message names the first one, and counts the others.

    Parameters
    ----------
    violation : RowViolation
        The requirement that the rows violate.
    positions : ndarray of int, shape (k,)
        The position in the input of every row that violates it, in increasing order.
    columns : tuple of str
        The columns at fault in any of those rows. Weights that have no name are called "weights".
    cells : mapping of str to object
        The first row's values at fault, by column.
    row_name : str
        The first row's name in the message.

    Attributes
    ----------
    violation, positions, columns, cells, row_name
        As in Parameters.
    column : str or None
        The first column at fault in the first row.

    Examples
    --------
    >>> from explorer import fit
    >>> try:
    ...     fit({"mass": [2, 0, 3, -1]}, log_scale=True)
    ... except InvalidRowsError as error:
    ...     print(error.positions, error.column)
    [1 3] mass
    """

    def __init__(
        self,
        violation: RowViolation,
        positions: Indices,
        columns: tuple[str, ...],
        cells: Mapping[str, object],
        row_name: str,
    ) -> None:
        self.violation, self.positions, self.columns = violation, positions, columns
        self.cells, self.row_name = dict(cells), row_name
        super().__init__(self._format_message())

    @property
    def column(self) -> str | None:
        """The first column at fault in the first row, or None if the row's length is at fault."""
        return next(iter(self.cells), None)

    def _format_message(self) -> str:
        cause, remedy = _TEMPLATES[self.violation]
        cells = " and ".join(f"“{name}” = {_format_cell(cell)}" for name, cell in self.cells.items())
        first = f"{self.row_name} {cause.format(cells=cells)}."
        if (other_count := len(self.positions) - 1) == 0:
            return f"{first} {remedy}, or remove that row."
        others = "1 more row has" if other_count == 1 else f"{other_count:,} more rows have"
        location = f", in {format_column_names(self.columns)}" if len(self.columns) > len(self.cells) else ""
        return f"{first} {others} the same problem{location}. {remedy}, or remove those rows."


def format_row_name(position: int, row_labels: Any = None) -> str:
    """Name a row by its position, and by its label in the pandas index `row_labels` if that differs."""
    label = position if row_labels is None else row_labels[position : position + 1].tolist()[0]
    if repr(label) == str(position):
        return f"The row at position {position}"
    return f"The row with index label {label!r} (position {position})"


def _format_cell(cell: object) -> str:
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return text if len(text) <= _MAX_CELL_LENGTH else text[: _MAX_CELL_LENGTH - 1] + "…"
