"""Validators for the arguments of public functions. `name` is the argument's name in error messages."""

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer.errors import InputError


def validate_integer(name: str, value: object, *, min_value: int = 0) -> int:
    """Return `value` as an int. Raise InputError if it is a bool, not an integer, or below `min_value`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < min_value:
        raise InputError(f"{name} must be an integer, {min_value} or more; got {value!r}.")
    return int(value)


def validate_finite(name: str, value: object) -> float:
    """Return `value` as a float. Raise InputError if it is a bool or not a finite real number."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number; got {value!r}.")
    return float(value)


def validate_positive(name: str, value: object) -> float:
    """Return `value` as a float. Raise InputError unless it is finite and positive."""
    number = validate_finite(name, value)
    if number <= 0:
        raise InputError(f"{name} must be above 0; got {number:g}.")
    return number


def validate_array(
    name: str, value: ArrayLike, *, ndim: int | None = None, allow_infinite: bool = False
) -> Array:
    """Return a C-ordered float copy of `value`, with leading axes added to reach `ndim`.

    Raise InputError if it is ragged, not numeric, has more than `ndim` axes, or contains NaN or, unless
    `allow_infinite`, an infinity.
    """
    try:
        array = np.array(value, dtype=float, ndmin=ndim or 0, order="C")
    except TypeError, ValueError, OverflowError:
        raise InputError(f"{name} must contain numbers only, in rows of equal length.") from None
    if ndim is not None and array.ndim != ndim:
        expected = "a vector" if ndim == 1 else "a matrix"
        raise InputError(f"{name} must be {expected}; got an array of shape {array.shape}.")
    if np.isnan(array).any() or (not allow_infinite and np.isinf(array).any()):
        raise InputError(f"{name} contains a missing or infinite value. Replace it with a finite number.")
    return array
