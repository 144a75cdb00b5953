"""Values of a function on a regular grid in one or two dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array


@dataclass(frozen=True)
class GridFunction:
    """Values at the centres of the equal cells of a box.

    Attributes
    ----------
    lower, upper : ndarray, shape (axis_count,)
        The corners of the box, which has one or two axes.
    values : ndarray, shape (cell_count,) or (x_cell_count, y_cell_count)
        One value per cell; NaN outside the body.
    """

    lower: Array
    upper: Array
    values: Array

    def compute_axis_centers(self, axis: int) -> Array:
        """Return the coordinates of the cell centres along one axis.

        Parameters
        ----------
        axis : int
            The index of the axis.

        Returns
        -------
        ndarray, shape (values.shape[axis],)
            The coordinates, in increasing order.
        """
        return compute_cell_centers(self.lower[[axis]], self.upper[[axis]], [self.values.shape[axis]])[:, 0]


def compute_cell_centers(lower: Array, upper: Array, shape: Sequence[int]) -> Array:
    """Return the centres of the cells of a box, one per row, in C order."""
    fractions = (np.indices(shape).reshape(len(shape), -1).T + 0.5) / shape
    return lower + fractions * (upper - lower)
