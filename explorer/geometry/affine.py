"""Affine maps in a sparse layout for kernels, and the vector operations that kernels share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer._util.arrays import Array, Indices, Mask
from explorer._util.compilation import jit_inline, jit_inline_ir, jit_subroutine
from explorer.geometry.frames import AffineFrame

IndexRanges = NDArray[np.uint64]
"""(start, stop) pairs. Unsigned, because Numba's check for negative indices prevents vectorisation."""

_CACHE_LINE_BYTES = 64
_CACHE_LINE_FLOATS = _CACHE_LINE_BYTES // 8
_CANCELLATION_TOLERANCE = 1e-14
"""An entry of a matrix product below this fraction of its terms' magnitudes, about 50 ulps, is zero."""
_MAX_RUN_STRIDE = 2
"""Nonzero rows this close share a run, because one zero costs less than starting a loop."""

# The cost model that selects the layout. Empirical.
_DIAGONAL_ENTRY_COST = 0.3
_ROW_OVERHEAD, _ROW_ENTRY_COST = 3, 0.06
_COLUMN_OVERHEAD, _COLUMN_ENTRY_COST = 2, 0.04


class AffineMap(NamedTuple):
    """The map image = offset + rows · point, from ℝᵏ to ℝᵐ.

    Attributes
    ----------
    rows : ndarray of shape (m, k)
        The matrix.
    offset : ndarray of shape (m,)
        The image of the origin.
    row_ranges : ndarray of shape (m, 2)
        Row i is zero outside the columns ``row_ranges[i]``.
    columns : ndarray of shape (k, padded m)
        The transpose of `rows`, with each column padded to whole cache lines.
    column_runs : ndarray of shape (run_count, 2)
        Ranges of rows that cover each column's nonzero entries. One extra last run covers every row.
    column_run_starts : ndarray of shape (k + 2,)
        The runs of column j are ``column_runs[column_run_starts[j]:column_run_starts[j + 1]]``.
    diagonal : ndarray of shape (d,)
        The entries of a block of d rows in which row i uses only coordinate i, as those of a box do.
    diagonal_start : int
        The first row of that block.
    is_column_major : bool
        Whether a product is cheaper by columns than by rows.
    cost : float
        The estimated cost of one product, in the units in which walks count their work.
    """

    rows: Array
    offset: Array
    row_ranges: IndexRanges
    columns: Array
    column_runs: IndexRanges
    column_run_starts: IndexRanges
    diagonal: Array
    diagonal_start: int
    is_column_major: bool
    cost: float


def build_affine_map(matrix: Array, offset: Array, frame: AffineFrame) -> AffineMap:
    """Return x ↦ offset + matrix · x as a map of the working coordinates of `frame`."""
    rows = matrix @ frame.basis
    # Rounding error would make a sparse row dense.
    rows[np.abs(rows) <= _CANCELLATION_TOLERANCE * (np.abs(matrix) @ np.abs(frame.basis))] = 0
    row_count, column_count = rows.shape
    is_nonzero = rows != 0
    row_stops = np.where(is_nonzero.any(axis=1), column_count - is_nonzero[:, ::-1].argmax(axis=1), 0)
    row_ranges = np.column_stack([is_nonzero.argmax(axis=1), row_stops])
    column_runs = [_find_nonzero_runs(column) for column in is_nonzero.T] + [np.array([[0, row_count]])]
    diagonal_start, diagonal = _find_diagonal_block(rows, row_ranges)
    row_cost = (
        _DIAGONAL_ENTRY_COST * len(diagonal)
        + _ROW_OVERHEAD * (row_count - len(diagonal))
        + _ROW_ENTRY_COST * np.diff(row_ranges).sum()
    )
    column_cost = column_count * (_COLUMN_OVERHEAD + _COLUMN_ENTRY_COST * row_count)
    return AffineMap(
        rows=np.ascontiguousarray(rows),
        offset=offset + matrix @ frame.origin,
        row_ranges=row_ranges.astype(np.uint64),
        columns=copy_aligned(np.pad(rows.T, ((0, 0), (0, -row_count % _CACHE_LINE_FLOATS)))),
        column_runs=np.vstack(column_runs).astype(np.uint64),
        column_run_starts=np.cumsum([0, *map(len, column_runs)]).astype(np.uint64),
        diagonal=diagonal,
        diagonal_start=diagonal_start,
        is_column_major=bool(column_cost < row_cost),
        cost=float(min(row_cost, column_cost)),
    )


def copy_aligned(array: Array) -> Array:
    """Return a copy aligned to a cache line for vector loads, and padded against false sharing."""
    buffer = np.empty(array.size + 8 * _CACHE_LINE_FLOATS)
    start = 3 * _CACHE_LINE_FLOATS + (-buffer.ctypes.data % _CACHE_LINE_BYTES) // buffer.itemsize
    result = buffer[start : start + array.size].reshape(array.shape)
    result[...] = array
    return result


def _find_diagonal_block(rows: Array, row_ranges: Indices) -> tuple[int, Array]:
    """Return the `diagonal_start` and `diagonal` of an `AffineMap`."""
    start = int(np.append((row_ranges == [0, 1]).all(axis=1), True).argmax())
    block = row_ranges[start : start + rows.shape[1]]
    is_diagonal = (block == np.arange(len(block))[:, None] + [0, 1]).all(axis=1)
    return start, np.diag(rows[start:])[: np.append(is_diagonal, False).argmin()].copy()


def _find_nonzero_runs(is_nonzero: Mask) -> Indices:
    """Return (start, stop) ranges that cover the true entries of `is_nonzero`."""
    rows = np.flatnonzero(is_nonzero)
    breaks = np.flatnonzero(np.diff(rows) > _MAX_RUN_STRIDE)
    return np.column_stack([np.append(rows[:1], rows[breaks + 1]), np.append(rows[breaks], rows[-1:]) + 1])


@jit_inline
def dot(first: Array, second: Array) -> float:
    """Return the inner product, without the overhead of a BLAS call."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@jit_inline
def copy_into(destination: NDArray[Any], source: NDArray[Any]) -> None:
    """Copy `source` to the start of `destination`."""
    for i in range(len(source)):
        destination[i] = source[i]


@jit_inline
def add_scaled(destination: Array, factor: float, source: Array) -> None:
    """Add factor · source to `destination`, as BLAS's axpy does."""
    for i in range(len(source)):
        destination[i] += factor * source[i]


@jit_inline_ir
def map_point(affine: AffineMap, point: Array, image: Array) -> None:
    """Write offset + rows · point to `image`."""
    _apply_map(affine, point, image, 1.0)


@jit_inline_ir
def map_direction(affine: AffineMap, direction: Array, change: Array) -> None:
    """Write rows · direction, the derivative of the image along `direction`, to `change`."""
    _apply_map(affine, direction, change, 0.0)


@jit_inline
def _apply_map(affine: AffineMap, vector: Array, image: Array, offset_weight: float) -> None:
    """Write rows · vector + offset_weight · offset to `image`."""
    if affine.is_column_major:
        for i in range(len(image)):
            image[i] = offset_weight * affine.offset[i]
        _add_columns(affine.columns, vector, image)
        return
    start, diagonal_count = np.uint64(affine.diagonal_start), np.uint64(len(affine.diagonal))
    for j in range(diagonal_count):
        image[start + j] = affine.diagonal[j] * vector[j] + offset_weight * affine.offset[start + j]
    for index in range(np.uint64(len(image)) - diagonal_count):
        row = index if index < start else index + diagonal_count
        total = offset_weight * affine.offset[row]
        for j in range(affine.row_ranges[row, 0], affine.row_ranges[row, 1]):
            total += affine.rows[row, j] * vector[j]
        image[row] = total


@jit_subroutine
def _add_columns(columns: Array, weights: Array, total: Array) -> None:
    # Unrolled by four, so that `total` is loaded and stored a quarter as often.
    for group in range(len(weights) // 4):
        j = 4 * group
        a, b, c, d = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
        for i in range(len(total)):
            total[i] += (
                a * columns[j, i] + b * columns[j + 1, i] + c * columns[j + 2, i] + d * columns[j + 3, i]
            )
    for j in range(len(weights) // 4 * 4, len(weights)):
        add_scaled(total, weights[j], columns[j, : len(total)])


@jit_inline
def add_scaled_row(affine: AffineMap, row: int, factor: float, vector: Array) -> None:
    """Add factor · rows[row] to `vector`."""
    for j in range(affine.row_ranges[row, 0], affine.row_ranges[row, 1]):
        vector[j] += factor * affine.rows[row, j]


@jit_inline_ir
def get_column_runs(affine: AffineMap, column: int) -> range:
    """Return the indices in `column_runs` of a column's runs. Column k, past the last, selects every row."""
    return range(affine.column_run_starts[column], affine.column_run_starts[column + 1])


@jit_inline
def add_scaled_change(affine: AffineMap, column: int, image: Array, factor: float, change: Array) -> None:
    """Add factor · change to `image`. `change` must be zero outside the runs of `column`."""
    for run in get_column_runs(affine, column):
        for i in range(affine.column_runs[run, 0], affine.column_runs[run, 1]):
            image[i] += factor * change[i]
