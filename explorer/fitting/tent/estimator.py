"""The maximum-likelihood estimator over all log-concave densities, in one or two dimensions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.threads import limit_blas_threads
from explorer._util.values import Immutable
from explorer.errors import InputError
from explorer.fitting.alignment import convert_to_floats, select_columns
from explorer.fitting.coordinates import WorkingCoordinates, fit_coordinates
from explorer.fitting.observations import Observations, validate_observations
from explorer.fitting.tent.bivariate import fit_bivariate_tent
from explorer.fitting.tent.triangulation import GRID_SIZE
from explorer.fitting.tent.univariate import fit_univariate_tent
from explorer.limits import TENT_ROWS

_CHUNK_SIZE = 256
"""Points tested against every triangle at once, which bounds the memory of `logpdf`."""


@dataclass(frozen=True, eq=False)
class TentDensity(Immutable):
    """A density whose logarithm is linear on each cell, and which is zero outside the data's convex hull.

    Attributes
    ----------
    knots : ndarray of shape (knot_count, dimension)
        The vertices of the cells, in the data's units.
    log_densities : ndarray of shape (knot_count,)
        The log-density at each knot.
    cells : ndarray of shape (cell_count, dimension + 1)
        The knot indices of each segment or triangle.
    frame : WorkingCoordinates
        The affine map from the unit cube onto a parallelotope that contains the knots.
    observations : Observations
        The validated rows.
    """

    knots: Array
    log_densities: Array
    cells: Indices
    frame: WorkingCoordinates
    observations: Observations

    @cached_property
    def log_likelihood(self) -> float:
        """The weighted mean of the log-density over the rows."""
        return float(self.observations.weights @ self.logpdf(self.observations.values.T))

    def logpdf(self, x: Any) -> Array:
        """Evaluate the log-density.

        Parameters
        ----------
        x : array_like or DataFrame of shape (point_count, dimension)
            The points. In one dimension, the shape may be (point_count,).

        Returns
        -------
        ndarray of shape (point_count,)
            The log-density at each point: −∞ outside the data's convex hull.
        """
        points = convert_to_floats(select_columns(x, self.observations.columns, "x"), "x")
        dimension = self.knots.shape[1]
        if dimension == 1:
            return np.interp(points.ravel(), self.knots[:, 0], self.log_densities, -np.inf, -np.inf)
        if points.shape[-1:] != (dimension,):
            raise InputError(f"x must have shape (point_count, 2); got {points.shape}.")
        grid_points, inverse = np.unique(
            _round_to_grid(self.frame, points.reshape(-1, 2)), axis=0, return_inverse=True
        )
        vertices = _round_to_grid(self.frame, self.knots)[self.cells]
        values = np.where(np.isnan(grid_points).any(axis=1), np.nan, -np.inf)
        candidates = np.flatnonzero((np.abs(grid_points) <= 2 * GRID_SIZE).all(axis=1))
        for rows in np.array_split(candidates, 1 + len(candidates) // _CHUNK_SIZE):
            dx, dy = (vertices[..., axis] - grid_points[rows, axis, None, None] for axis in (0, 1))
            barycentric = dx[..., [1, 2, 0]] * dy[..., [2, 0, 1]] - dx[..., [2, 0, 1]] * dy[..., [1, 2, 0]]
            row, cell = np.nonzero((barycentric >= 0).all(axis=2))
            barycentric = barycentric[row, cell]
            vertex_values = self.log_densities[self.cells[cell]]
            values[rows[row]] = (barycentric * vertex_values).sum(axis=1) / barycentric.sum(axis=1)
        return values[inverse]


@limit_blas_threads()
def log_concave_mle(
    data: Any, weights: Any = None, *, progress: ProgressCallback = ignore_progress
) -> TentDensity:
    """Find the log-concave density that maximises Σ wᵢ·log f(xᵢ) (Cule, Samworth and Stewart, 2010).

    In one dimension the solution is exact. In two it is a log-concave density of mass 1, so its
    log-likelihood is a lower bound on the maximum, about 1e-5 below it.

    Parameters
    ----------
    data : array_like or DataFrame of shape (row_count,), (row_count, 1) or (row_count, 2)
        The observations, as for `fit`. Two columns may have at most 600 distinct rows.
    weights : array_like of shape (row_count,) or str, optional
        The weight of each row, or the name of a column of weights.
    progress : callable, optional
        Called with the completed fraction and a label. It may raise to cancel.

    Returns
    -------
    TentDensity
        The estimate, with `logpdf` and the mean `log_likelihood`.

    Raises
    ------
    InputError
        If `data` has too many columns or distinct rows, or is degenerate.

    Examples
    --------
    >>> round(log_concave_mle([0, 1, 2]).log_likelihood, 4)  # uniform on [0, 2]
    -0.6931
    """
    observations = validate_observations(data, weights)
    if observations.dimension > 2:
        raise InputError(f"data must have one or two columns; got {observations.dimension}. Choose fewer.")
    rows = observations.values.T
    whitening = fit_coordinates(observations.values, observations.weights, 0, observations.log_scale)
    working = whitening.to_working(rows)
    frame = WorkingCoordinates(
        whitening.to_data(working.min(axis=0)),
        whitening.axes * np.ptp(working, axis=0),
        observations.log_scale,
    )
    if observations.dimension == 1:
        x, first, inverse = np.unique(frame.to_working(rows)[:, 0], return_index=True, return_inverse=True)
        knot_indices, heights = fit_univariate_tent(
            x, np.bincount(inverse, observations.weights).astype(float), progress
        )
        cells = np.arange(len(knot_indices) - 1)[:, None] + np.arange(2)
    else:
        points, first, inverse = np.unique(
            _round_to_grid(frame, rows), axis=0, return_index=True, return_inverse=True
        )
        TENT_ROWS.check_value(len(points))
        # Strictly concave initial heights make every point a vertex of the first triangulation.
        start = -2 * np.sqrt(1 + np.square(working[first]).sum(axis=1))
        triangles, heights = fit_bivariate_tent(
            points, np.bincount(inverse, observations.weights).astype(float), start, progress
        )
        knot_indices, cells = np.unique(triangles, return_inverse=True)
        heights = heights[knot_indices]
    return TentDensity(rows[first[knot_indices]], heights - frame.log_determinant, cells, frame, observations)


def _round_to_grid(frame: WorkingCoordinates, points: Array) -> Array:
    # A BLAS product could round the same point differently, depending on its position in the array.
    return np.round(((points - frame.center)[:, None] * frame.inverse_axes).sum(axis=2) * GRID_SIZE)
