"""The requirements on single rows. A violation raises `InvalidRowsError`."""

import numpy as np

from explorer._util.arrays import Array, Indices, Mask
from explorer.fitting.conversion import NumericTable, check_cells
from explorer.fitting.coordinates import apply_log_scale, compute_robust_scale
from explorer.fitting.row_errors import RowViolation
from explorer.geometry.bodies import Box
from explorer.geometry.body import Body

_MAX_MAGNITUDE = 1e150
"""The squares of larger values would overflow when summed."""
_MIN_OUTLIER_DISTANCE = 1e3
"""In median absolute deviations. Empirical: a nearer row does not prevent convergence."""


def check_weights(table: NumericTable, is_used: Mask) -> None:
    """Refuse the rows marked by `is_used` that have a negative weight."""
    is_invalid = (is_used & (table.weights < 0))[:, None]
    weights, columns = table.weights[:, None], (table.weight_column,)
    check_cells(RowViolation.NEGATIVE_WEIGHT, is_invalid, weights, columns, table.row_labels)


def check_values(table: NumericTable, is_used: Mask, log_scale: Mask, support: Body | None) -> None:
    """Refuse the rows marked by `is_used` that have no logarithm, are outside `support` or would overflow."""
    values = table.values

    def check(violation: RowViolation, is_invalid: Mask) -> None:
        if is_invalid.any():
            check_cells(violation, is_invalid & is_used[:, None], values, table.columns, table.row_labels)

    if log_scale.any():
        check(RowViolation.NONPOSITIVE_ON_LOG_SCALE, (values <= 0) & log_scale)
    if isinstance(support, Box):
        check(RowViolation.OUTSIDE_BOUNDS, (values < support.lower) | (values > support.upper))
    elif support is not None:
        check(RowViolation.OUTSIDE_CONSTRAINTS, _mark_violating_cells(support, values, is_used))
    check(RowViolation.TOO_LARGE, ((values > _MAX_MAGNITUDE) | (values < -_MAX_MAGNITUDE)) & ~log_scale)


def check_far_outliers(table: NumericTable, positions: Indices, log_scale: Mask) -> None:
    """Refuse the rows that are far from the median. `positions` are those of `table`'s rows in the input."""
    values = apply_log_scale(table.values, log_scale)
    is_far = np.abs(values - np.median(values, axis=0)) > _MIN_OUTLIER_DISTANCE * compute_robust_scale(
        values.T
    )
    check_cells(RowViolation.FAR_OUTLIER, is_far, table.values, table.columns, table.row_labels, positions)


def _mark_violating_cells(support: Body, values: Array, is_used: Mask) -> Mask:
    """Mark the cells of each row outside `support` that occur in a constraint that the row violates."""
    is_violating = np.zeros(values.shape, dtype=bool)
    positions = np.flatnonzero(is_used & ~support.contains(values))
    rows, constraints = values[positions], support.constraints
    for coefficients, offset, lower, upper in zip(
        constraints.matrix, constraints.offset, constraints.lower, constraints.upper, strict=False
    ):
        with np.errstate(all="ignore"):
            image = rows @ coefficients + offset
        is_violating[positions[(image < lower) | (image > upper)]] |= coefficients != 0
    # The other rows violate the norm constraint, which involves every column.
    is_violating[positions[~is_violating[positions].any(axis=1)]] = True
    return is_violating
