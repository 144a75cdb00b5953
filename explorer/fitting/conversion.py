"""Conversion of `data`, `weights` and `log_scale` arguments to arrays. No row is excluded here."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices, Mask
from explorer.errors import InputError
from explorer.fitting.alignment import (
    align_to_rows,
    convert_to_floats,
    convert_to_frame,
    is_record,
    is_series,
    select_columns,
)
from explorer.fitting.findings import format_column_names, format_row_count
from explorer.fitting.row_errors import InvalidRowsError, RowViolation, format_row_name
from explorer.limits import FIT_COLUMNS, FIT_ROWS


class NumericTable(NamedTuple):
    """Column names, (N, p) values and (N,) weights. Missing entries are NaN."""

    columns: tuple[str, ...]
    values: Array
    weights: Array
    row_labels: Any = None
    """The input's pandas index, if it has one. It names rows in errors."""
    weight_column: str = "weights"


def convert_to_table(data: Any, weights: Any = None) -> NumericTable:
    """Return `data` and `weights` as arrays. `weights` may name a column of `data`."""
    data = convert_to_frame(data)
    if isinstance(weights, str):
        data, weights = split_column(data, weights, "weights")
    weights = align_to_rows(weights, data, "weights")
    if hasattr(data, "to_frame"):
        data = data.to_frame("x" if data.name is None else data.name)
    row_labels = data.index if hasattr(data, "iloc") else None
    if hasattr(data, "iloc"):
        _check_shape(data.shape)
        columns = tuple(map(str, data.columns))
        values = _convert_rows(data, "The data", row_labels, columns)
    else:
        if isinstance(data, np.ndarray) and data.ndim in (1, 2):  # Before a copy is made.
            _check_shape((*data.shape, 1))
        values = _convert_rows(data, "The data")
        values = values[:, None] if values.ndim == 1 else values
        if values.ndim != 2:
            raise InputError(f"The data must be a column or a table of rows; got shape {values.shape}.")
        _check_shape(values.shape)
        columns = _make_column_names(values.shape[1])
    if weights is None:
        return NumericTable(columns, values, np.ones(len(values)), row_labels)
    weight_column = str(weights.name) if is_series(weights) and weights.name is not None else "weights"
    row_weights = _convert_rows(weights, "The weights", row_labels, (weight_column,))
    if row_weights.shape != (len(values),):
        raise InputError(
            f"There are {format_row_count(len(values))} but weights of shape {row_weights.shape}. "
            "Give one weight a row."
        )
    return NumericTable(columns, values, row_weights, row_labels, weight_column)


def select_table(columns: tuple[str, ...], data: Any, weights: Any = None) -> NumericTable:
    """Return a model's `columns` of `data`, and the weights. A record is one row."""
    if isinstance(weights, str):
        weights = split_column(convert_to_frame(data), weights, "weights")[1]
    selected = select_columns(data, columns, "data")
    if len(columns) > 1 and is_record(data) and np.ndim(selected) == 1:
        selected = convert_to_floats(selected, "The data")[None]
    table = convert_to_table(selected, weights)
    if len(table.columns) != len(columns):
        raise InputError(
            f"The model has {len(columns)} columns and the data {len(table.columns)}. "
            f"Give the model's columns: {', '.join(columns)}."
        )
    return table._replace(columns=columns)


def split_column(data: Any, name: str, parameter_name: str) -> tuple[Any, Any]:
    """Return the DataFrame `data` without the column `name`, and that column."""
    labels = [label for label in getattr(data, "columns", ()) if str(label) == name]
    if len(labels) != 1:
        raise InputError(
            f"The data must have one column named “{name}” to use as {parameter_name}. Check the name."
        )
    return data.drop(columns=labels), data[labels[0]]


def convert_log_scale(log_scale: Any, columns: tuple[str, ...]) -> Mask:
    """Return one flag for each column, from a bool, column names, or flags by position or by label."""
    if log_scale is None or isinstance(log_scale, bool | np.bool_):
        return np.full(len(columns), bool(log_scale))
    if isinstance(log_scale, Mapping) or (is_series(log_scale) and log_scale.dtype.kind == "b"):
        flags = {str(label): flag for label, flag in log_scale.items()}
        unknown = [label for label in flags if label not in columns]
        if not unknown:
            log_scale = [flags.get(name, False) for name in columns]
        elif not (is_series(log_scale) and unknown == list(map(str, range(len(columns))))):
            raise InputError(
                f"log_scale has the label “{unknown[0]}”, which is not among {format_column_names(columns)}."
            )
    is_collection = isinstance(log_scale, Iterable) and not isinstance(log_scale, str)
    items = list(log_scale) if is_collection else [log_scale]
    if len(items) == len(columns) and all(isinstance(item, bool | np.bool_) for item in items):
        return np.array(items, dtype=bool)
    if unmatched := [name for name in map(str, items) if name not in columns]:
        raise InputError(
            f"log_scale must be True, False, one of those for each column, or names among "
            f"{format_column_names(columns)}; got “{unmatched[0]}”."
        )
    return np.isin(columns, list(map(str, items)))


def check_cells(
    violation: RowViolation,
    is_invalid: Mask,
    cells: np.ndarray,
    columns: tuple[str, ...],
    row_labels: Any,
    input_positions: Indices | None = None,
) -> None:
    """Raise `InvalidRowsError` if the (N, p) mask `is_invalid` marks any of the `cells`.

    If `cells` are part of a larger input, `input_positions` are their rows' positions there.
    """
    if not is_invalid.any():
        return
    positions = np.flatnonzero(is_invalid.any(axis=1))
    first = positions[0]
    if input_positions is not None:
        positions = input_positions[positions]
    raise InvalidRowsError(
        violation,
        positions,
        tuple(columns[index] for index in np.flatnonzero(is_invalid.any(axis=0))),
        {columns[index]: cells[first].item(index) for index in np.flatnonzero(is_invalid[first])},
        format_row_name(int(positions[0]), row_labels),
    ) from None


def _convert_rows(rows: Any, name: str, row_labels: Any = None, columns: tuple[str, ...] = ()) -> Array:
    """Call `convert_to_floats`. If particular rows make it fail, the error names them."""
    try:
        return convert_to_floats(rows, name)
    except InputError:
        _check_row_lengths(rows)
        _check_text_cells(rows, row_labels, columns)
        raise


def _check_row_lengths(rows: Any) -> None:
    if not isinstance(rows, list | tuple):
        return
    lengths = np.array([len(row) if isinstance(row, list | tuple) else np.size(row) for row in rows])
    if len(positions := np.flatnonzero(lengths != np.bincount(lengths).argmax())):
        row_name = format_row_name(int(positions[0]))
        raise InvalidRowsError(RowViolation.UNEQUAL_LENGTH, positions, (), {}, row_name) from None


def _check_text_cells(rows: Any, row_labels: Any, columns: tuple[str, ...]) -> None:
    import pandas as pd

    try:
        frame = pd.DataFrame(rows)
        is_number = frame.apply(pd.to_numeric, errors="coerce").notna().to_numpy()
    except TypeError, ValueError, OverflowError:  # `rows` is not a table of scalars.
        return
    columns = columns or _make_column_names(frame.shape[1])
    is_aligned = len(columns) == frame.shape[1] and (row_labels is None or len(row_labels) == len(frame))
    if is_aligned and is_number.any(axis=0).all():  # Otherwise a whole column or the shape is at fault.
        is_text = frame.notna().to_numpy() & ~is_number
        check_cells(RowViolation.NOT_A_NUMBER, is_text, frame.to_numpy(object), columns, row_labels)


def _make_column_names(count: int) -> tuple[str, ...]:
    return ("x",) if count == 1 else tuple(f"x{index + 1}" for index in range(count))


def _check_shape(shape: tuple[int, ...]) -> None:
    FIT_ROWS.check_value(shape[0])
    FIT_COLUMNS.check_value(shape[1])
    if shape[1] == 0:
        raise InputError("The data have no columns. Choose at least one.")
