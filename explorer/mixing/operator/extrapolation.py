"""Richardson extrapolation from a fine and a coarse grid."""

from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array

_MAX_GRID_RATIO = 8  # limits the correction to a factor of 2 where the grids disagree


class GridPair[Grid](NamedTuple):
    """A grid, and one whose cells are twice as wide."""

    fine: Grid
    coarse: Grid


class GridLimit(NamedTuple):
    """An extrapolated value and its grid error."""

    value: Array
    error: Array


def extrapolate_grid_limit(fine: Array | float, coarse: Array | float) -> GridLimit:
    """Extrapolate the logarithm of a positive quantity whose error is quadratic in the cell width.

    The error is half the difference between the grids, which would cover most of the true error even if
    convergence were only linear.
    """
    ratio = np.maximum(fine, 1e-300) / np.maximum(coarse, 1e-300)
    correction = np.clip(ratio, 1 / _MAX_GRID_RATIO, _MAX_GRID_RATIO) ** (1 / 3)
    return GridLimit(fine * correction, np.abs(np.subtract(fine, coarse)) / 2)
