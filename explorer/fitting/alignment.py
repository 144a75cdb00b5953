"""Matching labelled arguments (pandas objects and mappings) to a table's rows and columns by label."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explorer._util.arrays import Array
from explorer.errors import InputError
from explorer.geometry.labels import POSITIONAL_REMEDY, make_default_names


def is_series(value: object) -> bool:
    """Return whether `value` is a pandas Series, without importing pandas."""
    return hasattr(value, "iloc") and getattr(value, "ndim", None) == 1


def is_record(value: object) -> bool:
    """Return whether `value` has one entry for each label: a Series or a mapping."""
    return is_series(value) or isinstance(value, Mapping)


def has_placeholder_names(names: Sequence[str]) -> bool:
    """Return whether `names` are those that an array's columns get here or in pandas."""
    count = len(names)
    return tuple(names) in (make_default_names(count), tuple(map(str, range(count))), ("x",))


def convert_to_frame(data: Any) -> Any:
    """Return a mapping of columns, or a list of records, as a DataFrame; any other `data` is unchanged."""
    is_records = isinstance(data, list | tuple) and len(data) > 0 and all(map(is_record, data))
    if not (is_records or isinstance(data, Mapping)):
        return data
    import pandas as pd

    try:
        return pd.DataFrame([pd.Series(row) for row in data] if is_records else dict(data))
    except (ValueError, TypeError, pd.errors.InvalidIndexError) as error:
        raise InputError(f"The data do not form a table: {error}. Give equally long columns.") from None


def align_to_rows(values: Any, data: Any, name: str) -> Any:
    """Return a Series or mapping of `values` in the order of the index of `data`.

    Labels that `data` lacks are ignored. If either side has no labels, `values` keep their order.
    """
    if not (is_record(values) and hasattr(data, "iloc")):
        return values
    import pandas as pd

    values = values if is_series(values) else pd.Series(values)
    if values.index.equals(data.index):
        return values
    # A MultiIndex would otherwise match on its leading levels alone.
    labels, expected = values.index.to_flat_index(), data.index.to_flat_index()
    is_repeated = labels.duplicated(keep=False)
    indices = labels[~is_repeated].get_indexer(expected)
    if len(unmatched := expected[indices < 0]):
        reason = "more than one value" if unmatched[:1].isin(labels[is_repeated])[0] else "no value"
        raise InputError(
            f"{name} has {reason} for the row labelled {unmatched[:1].tolist()[0]!r}. "
            f"Give it the data's index, {POSITIONAL_REMEDY}"
        )
    return values.iloc[np.flatnonzero(~is_repeated)[indices]]


def find_label_indices(labels: Sequence[Any], columns: Sequence[str], name: str) -> list[int] | None:
    """Return the index in `labels` of each of `columns`, or None if they are to be matched by position.

    That is so if they share no name, and `labels` are 0, 1, … or `columns` are default names.
    """
    names = [str(label) for label in labels]
    if names == list(columns):
        return list(range(len(names)))
    is_unlabeled = names == list(map(str, range(len(names)))) or has_placeholder_names(columns)
    if is_unlabeled and set(names).isdisjoint(columns):
        return None
    for column in columns:
        if names.count(column) != 1 or columns.count(column) != 1:
            reason = "cannot match the repeated label" if column in names else "has no label"
            raise InputError(
                f"{name} {reason} “{column}”. Label it with the columns {', '.join(columns)}, "
                + POSITIONAL_REMEDY
            )
    return [names.index(column) for column in columns]


def select_columns(x: Any, columns: Sequence[str], name: str) -> Any:
    """Return the `columns` of a DataFrame, a record or a list of records, with the columns on the last axis.

    A mapping's values may be arrays, which are broadcast. With one column a Series is a column of values.
    """
    if isinstance(x, Mapping):
        labels = list(x)
        if (indices := find_label_indices(labels, columns, name)) is None:
            raise InputError(f"{name} has no label “{columns[0]}”. Use the keys {', '.join(columns)}.")
        x = {labels[index]: x[labels[index]] for index in indices}
        if any(map(is_series, x.values())):
            return convert_to_frame(x)
        arrays = [convert_to_floats(each, name) for each in x.values()]
        try:
            return np.stack(np.broadcast_arrays(*arrays), axis=-1)
        except ValueError:
            raise InputError(f"The values of {name} differ in shape. Give equally long columns.") from None
    if isinstance(x, list | tuple) and len(x) > 0 and is_record(x[0]):
        return [select_columns(row, columns, name) for row in x]
    if hasattr(x, "columns") or (is_series(x) and len(columns) > 1):
        labels = list(x.index if is_series(x) else x.columns)
        if (indices := find_label_indices(labels, columns, name)) not in (None, list(range(len(labels)))):
            return x.take(indices, axis=x.ndim - 1) if hasattr(x, "iloc") else x[list(columns)]
    return x


def convert_to_floats(values: Any, name: str) -> Array:
    """Return `values` as floats, with NaN for missing and masked entries. `name` starts error messages."""
    if hasattr(values, "iloc") and values.ndim == 2 and values.shape[1]:  # Each column has its own dtype.
        columns = [convert_to_floats(column, f"Column “{label}”") for label, column in values.items()]
        return np.array(columns).T
    try:
        values = values if hasattr(getattr(values, "dtype", None), "kind") else np.asarray(values)
        if values.dtype.kind in "cmMV":
            raise TypeError
        if hasattr(values, "iloc"):
            return values.to_numpy(dtype=float, na_value=np.nan)
        return np.asarray(np.ma.filled(np.ma.asarray(values, dtype=float), np.nan))
    except TypeError, ValueError, OverflowError:
        raise InputError(
            f"{name} must hold real numbers only, in rows of equal length. Leave out text and dates."
        ) from None
