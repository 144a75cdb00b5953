"""Linear algebra on arrays of either floats or high-precision Decimals."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from decimal import Context, Decimal, localcontext
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray
from scipy.linalg import lapack

NumberArray = NDArray[Any]
"""An array of floats, or an object array of Decimals or rationals."""
DECIMAL_DIGITS = 110
"""The working precision, which resolves semidefinite margins of about 1e-46 and form values of 1e-90."""


def use_high_precision() -> AbstractContextManager[Context]:
    """Return a context with `DECIMAL_DIGITS` digits, independent of the thread's Decimal settings."""
    return localcontext(Context(prec=DECIMAL_DIGITS))


def to_decimal(number: fmpq) -> Decimal:
    """Return the nearest Decimal."""
    return Decimal(int(number.p)) / Decimal(int(number.q))


def to_number_array(numbers: Iterable[fmpq], high_precision: bool) -> NumberArray:
    """Return `numbers` as Decimals if `high_precision`, and otherwise as floats."""
    return np.array([to_decimal(number) for number in numbers], dtype=object if high_precision else float)


def factor_cholesky(matrix: NumberArray) -> NumberArray | None:
    """Return the lower triangular L with matrix = LLᵀ, or None if it is not positive definite."""
    if matrix.dtype != object:
        factor, failed = lapack.dpotrf(matrix, lower=True)
        return None if failed or not np.isfinite(factor).all() else factor
    factor = np.zeros_like(matrix)
    for k in range(len(matrix)):
        column = matrix[k:, k] - factor[k:, :k] @ factor[k, :k]
        if column[0] <= 0:
            return None
        factor[k:, k] = column / Decimal(column[0]).sqrt()
    return factor


def solve_lower_triangular(factor: NumberArray, right_hand_side: NumberArray) -> NumberArray:
    """Return L⁻¹·right_hand_side, where L is the lower triangular `factor`."""
    if factor.dtype != object:
        return lapack.dtrtrs(factor, right_hand_side, lower=True)[0]
    solution = right_hand_side.copy()
    for k in range(len(factor)):
        solution[k] = (right_hand_side[k] - factor[k, :k] @ solution[:k]) / factor[k, k]
    return solution


def solve_cholesky(factor: NumberArray, right_hand_side: NumberArray) -> NumberArray:
    """Return (LLᵀ)⁻¹·right_hand_side, where L is the lower triangular `factor`."""
    if factor.dtype != object:
        return lapack.dpotrs(factor, right_hand_side, lower=True)[0]
    return solve_lower_triangular(
        factor.T[::-1, ::-1], solve_lower_triangular(factor, right_hand_side)[::-1]
    )[::-1]
