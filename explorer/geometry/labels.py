"""Variable names, and alignment of pandas arguments by label."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from collections.abc import Set as AbstractSet

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer.errors import InputError

Labels = tuple[Hashable, ...]

POSITIONAL_REMEDY = "or pass .to_numpy() to match by position."
"""The end of every error message about labels that do not match."""


def make_default_names(dimension: int) -> tuple[str, ...]:
    """Return x1, …, xn."""
    return tuple(f"x{index + 1}" for index in range(dimension))


def validate_names(names: Iterable[str], dimension: int) -> tuple[str, ...]:
    """Return `names` as a tuple of `dimension` distinct, non-blank strings, or raise InputError."""
    if isinstance(names, str | AbstractSet) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list of strings, one for each coordinate; got {names!r}.")
    name_tuple = tuple(names)
    for name in name_tuple:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"names must contain non-blank strings; got {name!r}.")
    if len(name_tuple) != dimension:
        raise InputError(f"names has {len(name_tuple)} entries, for {dimension} coordinates.")
    for name, count in Counter(name_tuple).items():
        if count > 1:
            raise InputError(f"names must be distinct; {name!r} occurs {count} times.")
    return tuple(map(str, name_tuple))


def get_labels(value: object, axis: int = -1) -> Labels | None:
    """Return the labels along an axis of a Series or DataFrame, or None for any other value."""
    if not (hasattr(value, "iloc") and hasattr(value, "axes")):  # Avoids importing pandas.
        return None
    return tuple(value.axes[axis])


def infer_names(*candidates: Labels | None) -> tuple[str, ...] | None:
    """Return the first of `candidates` that consists of distinct, non-blank strings."""
    for labels in filter(None, candidates):
        valid_names = {label for label in labels if isinstance(label, str) and label.strip()}
        if len(valid_names) == len(labels):
            return tuple(map(str, labels))
    return None


def align_axis(
    name: str, array: Array, labels: Labels | None, expected: Sequence[Hashable] | None, axis: int = -1
) -> Array:
    """Reorder an axis of `array` from `labels` to `expected`.

    The order is kept if either is None, or is the default index 0, 1, … and no permutation of the other.
    A difference in length is left for the caller's shape check.
    """
    if labels is None or expected is None or labels == tuple(expected) or len(labels) != len(expected):
        return array
    index_by_label = {label: index for index, label in enumerate(labels)}
    if len(index_by_label) == len(labels) and index_by_label.keys() == set(expected):
        return array.take([index_by_label[label] for label in expected], axis=axis)
    if tuple(range(len(labels))) in (labels, tuple(expected)):
        return array
    missing = [label for label in expected if label not in index_by_label]
    cause = f"it has no label {missing[0]!r}" if missing else "the labels are not unique"
    raise InputError(
        f"{name} cannot be matched by label: {cause}. Use the same labels throughout, {POSITIONAL_REMEDY}"
    )


def align_to_names(name: str, value: ArrayLike, names: Sequence[str] | None) -> ArrayLike:
    """Return a Series or DataFrame with its last axis in the order of `names`, if it has any as a label."""
    labels = get_labels(value)
    if labels is None or names is None or set(labels).isdisjoint(names):
        return value
    return align_axis(name, np.asarray(value), labels, names)
