"""Detection of constant and collinear columns, for which no density exists."""

import numpy as np

from explorer._util.arrays import Array, Mask
from explorer.errors import InputError
from explorer.fitting.coordinates import compute_robust_scale, select_subsample
from explorer.fitting.findings import format_column_names

_MIN_RANGE = 1e-290
"""The reciprocal of a smaller range would overflow in whitening."""
_ROUNDING_ERROR = 4 * np.finfo(float).eps
_MAX_RELATIVE_ROUNDING = 1e-3
"""Caps the allowance for columns whose offset dwarfs their scale. Empirical."""
_EIGENVALUE_TOLERANCE = 1e-14
"""Relative to the largest eigenvalue: a small multiple of the eigensolver's rounding error."""
_MIN_LOADING = 1e-4
"""A column with a smaller entry in a null vector is not reported as collinear. Empirical."""
_SCREENING_ROW_COUNT = 50_000
"""Full rank on a subsample implies full rank, so all rows are tested only if the subsample fails."""


def validate_full_rank(values: Array, columns: tuple[str, ...]) -> None:
    """Raise `InputError` if the (p, N) `values` lie in a proper affine subspace."""
    names = np.array(columns)
    minima, maxima = values.min(axis=1), values.max(axis=1)
    magnitudes = np.maximum(-minima, maxima)
    is_constant = maxima - minima <= np.maximum(_ROUNDING_ERROR * magnitudes, _MIN_RANGE)
    if is_constant.any():
        raise InputError(
            f"{format_column_names(names[is_constant])} {'are' if is_constant.sum() > 1 else 'is'} constant: "
            "every row has the same value, so there is no density to fit. Choose other columns."
        )
    subsample = values[:, select_subsample(values.shape[1], _SCREENING_ROW_COUNT)]
    if _find_collinear_columns(subsample).any() and (is_collinear := _find_collinear_columns(values)).any():
        raise InputError(
            f"Columns {format_column_names(names[is_collinear])} are linearly dependent (collinear), "
            "so they have no joint density. Remove one of them."
        )


def _find_collinear_columns(values: Array) -> Mask:
    """Mark the columns in an exact linear relation. Outliers are shrunk, since they could imitate one."""
    if len(values) == 1:
        return np.zeros(1, dtype=bool)
    scales, medians = compute_robust_scale(values)[:, None], np.median(values, axis=1, keepdims=True)
    central_row = values[:, [np.abs((values - medians) / scales).max(axis=0).argmin()]]
    offsets = (values - central_row) / scales
    offsets /= np.maximum(np.abs(offsets).max(axis=0), 1)
    eigenvalues, eigenvectors = np.linalg.eigh(offsets @ offsets.T)
    rounding = min(_ROUNDING_ERROR * np.abs(central_row / scales).max(), _MAX_RELATIVE_ROUNDING)
    is_null = eigenvalues < (_EIGENVALUE_TOLERANCE + rounding**2) * eigenvalues[-1]
    return (np.abs(eigenvectors[:, is_null]) > _MIN_LOADING).any(axis=1)
