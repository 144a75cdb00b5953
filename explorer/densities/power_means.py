"""The power mean M_s(a, b; λ) = ((1 − λ)aˢ + λbˢ)^(1/s) of Definition 1, in logarithms."""

import math

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline, jit_kernel

_MAX_ASINH_POWER = 21.0  # The bisection is on asinh(s), so it covers |s| up to about 6.6e8.
_BISECTION_COUNT = 36  # Resolves asinh(s) to 42 / 2³⁶, or 6e-10.


def compute_log_power_mean(log_a: ArrayLike, log_b: ArrayLike, weight: ArrayLike, s: float) -> Array:
    """Return log M_s(a, b; `weight`). M_s is the geometric mean at s = 0, the minimum at −∞, and 0 if ab = 0.

    >>> np.exp(compute_log_power_mean(np.log(1), np.log(3), [0.5], -1))
    array([1.5])
    """
    arguments, shape = _stack_arguments(log_a, log_b, weight, s)
    return _compute_log_means(arguments).reshape(shape)


def invert_power_mean(log_a: ArrayLike, log_b: ArrayLike, weight: ArrayLike, log_value: ArrayLike) -> Array:
    """Return the largest s with M_s(a, b; `weight`) ≤ value, rounded up: ∞ if all do, and −∞ if none does."""
    arguments, shape = _stack_arguments(log_a, log_b, weight, log_value)
    return _bisect_powers(arguments).reshape(shape)


def _stack_arguments(*values: ArrayLike) -> tuple[Array, tuple[int, ...]]:
    """Broadcast `values`, and return them flattened as the rows of one array, with their common shape."""
    stacked = np.array(np.broadcast_arrays(*values), dtype=float, order="C")
    return stacked.reshape(len(values), -1), stacked.shape[1:]


@jit_inline
def _evaluate_log_mean(log_a: float, log_b: float, weight: float, s: float) -> float:
    if weight == 0 or weight == 1:
        return log_b if weight else log_a
    if log_a == log_b or min(log_a, log_b) == -math.inf:
        return min(log_a, log_b)
    if s == 0:
        return log_a + weight * (log_b - log_a)
    # Factor out the larger of aˢ and bˢ, so that nothing overflows.
    if s * (log_b - log_a) > 0:
        log_a, log_b, weight = log_b, log_a, 1 - weight
    return log_a + math.log1p(weight * math.expm1(s * (log_b - log_a))) / s


@jit_kernel
def _compute_log_means(arguments: Array) -> Array:
    log_means = np.empty(arguments.shape[1])
    for i in range(len(log_means)):
        log_means[i] = _evaluate_log_mean(arguments[0, i], arguments[1, i], arguments[2, i], arguments[3, i])
    return log_means


@jit_kernel
def _bisect_powers(arguments: Array) -> Array:
    powers = np.empty(arguments.shape[1])
    for i in range(len(powers)):
        log_a, log_b, weight, log_value = arguments[0, i], arguments[1, i], arguments[2, i], arguments[3, i]
        if not log_value < _evaluate_log_mean(log_a, log_b, weight, math.inf):
            powers[i] = math.inf
        elif log_value < min(log_a, log_b):
            powers[i] = -math.inf
        else:
            low, high = -_MAX_ASINH_POWER, _MAX_ASINH_POWER
            for _ in range(_BISECTION_COUNT):
                midpoint = (low + high) / 2
                if _evaluate_log_mean(log_a, log_b, weight, math.sinh(midpoint)) <= log_value:
                    low = midpoint
                else:
                    high = midpoint
            powers[i] = math.sinh(high) if high < _MAX_ASINH_POWER else math.inf
    return powers
