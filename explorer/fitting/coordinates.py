"""The working coordinates of a fit, in which the data are centred and whitened."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer._util.arrays import Array, Indices, Mask
from explorer._util.values import Immutable

# Whitening only conditions the problem, so a loose estimate of the scatter is enough. All are empirical.
_MAX_ROBUST_SCATTER_ROWS = 20_000
_MAX_EM_ITERATIONS = 60
_EM_TOLERANCE = 0.01
_MAX_CONDITION_NUMBER = 30
"""For s = 0 one pass is exact but for rounding, which a second pass corrects above this condition number."""
_RELATIVE_RIDGE, _ABSOLUTE_RIDGE = 1e-12, 1e-100
"""Added to the diagonal, so that the Cholesky factor of a nearly singular scatter matrix exists."""


@dataclass(frozen=True, eq=False)
class WorkingCoordinates(Immutable):
    """The map center + axes·w to the fitted scale, followed by exp in the columns on a log scale.

    Attributes
    ----------
    center : ndarray of shape (p,)
        The origin of the working coordinates, on the fitted scale.
    axes : ndarray of shape (p, p)
        A lower-triangular matrix with a positive diagonal.
    log_scale : ndarray of shape (p,)
        Whether each column is on a log scale.
    """

    center: Array
    axes: Array
    log_scale: Mask

    def to_working(self, x: Array) -> Array:
        """Map points from the data's units to working coordinates.

        Parameters
        ----------
        x : ndarray of shape (N, p)
            Points in the data's units.

        Returns
        -------
        ndarray of shape (N, p)
            The working points; NaN where a logarithm is undefined.
        """
        return self.whiten(apply_log_scale(np.asarray(x, dtype=float), self.log_scale).T).T

    def to_data(self, w: Array) -> Array:
        """Map points from working coordinates to the data's units.

        Parameters
        ----------
        w : ndarray of shape (..., p)
            Working points.

        Returns
        -------
        ndarray of shape (..., p)
            The points in the data's units.
        """
        x = self.center + w @ self.axes.T
        with np.errstate(over="ignore"):
            x[..., self.log_scale] = np.exp(x[..., self.log_scale])
        return x

    def compute_log_jacobian(self, x: Array) -> Array:
        """Return log |∂w/∂x|, which converts a working log-density to the data's units.

        Parameters
        ----------
        x : ndarray of shape (..., p)
            Points in the data's units.

        Returns
        -------
        ndarray of shape (...)
            The log of the Jacobian determinant at each point.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            return -self.log_determinant - np.log(np.asarray(x)[..., self.log_scale]).sum(axis=-1)

    def whiten(self, columns: Array) -> Array:
        """Map points from the fitted scale to working coordinates.

        Parameters
        ----------
        columns : ndarray of shape (p, N)
            Points with the logarithms already taken.

        Returns
        -------
        ndarray of shape (p, N)
            The working points.
        """
        with np.errstate(over="ignore", invalid="ignore"):
            return self.inverse_axes @ (columns.T - self.center).T

    @cached_property
    def inverse_axes(self) -> Array:
        """The inverse of `axes`. Rows are equilibrated first, since the columns' units can differ widely."""
        row_scales = np.abs(self.axes).max(axis=1)
        return np.tril(np.linalg.inv(self.axes / row_scales[:, None])) / row_scales

    @property
    def log_determinant(self) -> float:
        """The log of the determinant of `axes`."""
        return float(np.log(self.axes.diagonal()).sum())


def apply_log_scale(x: Array, log_scale: Mask) -> Array:
    """Return the (N, p) points `x` with logarithms taken in the columns that `log_scale` marks."""
    if not log_scale.any():
        return x
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(x, out=x.copy(), where=log_scale)


def compute_degrees_of_freedom(s: float, dimension: int) -> float:
    """Return the degrees of freedom of the Student-t density that has this `s` at degree 2."""
    return -2 / s - dimension if s else math.inf


def compute_robust_scale(columns: Array) -> Array:
    """Return the median of the nonzero absolute deviations from the median, for (p, N) `columns`."""
    deviations = np.abs(columns - np.median(columns, axis=1, keepdims=True))
    return np.array([np.median(row[row > 0]) if row.any() else 1.0 for row in deviations])


def select_subsample(row_count: int, max_count: int) -> slice | Indices:
    """Return a fixed pseudo-random index of at most `max_count` rows. A stride would alias periodic data."""
    if row_count <= max_count:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(row_count, max_count, replace=False))


def fit_coordinates(columns: Array, weights: Array, s: float, log_scale: Mask) -> WorkingCoordinates:
    """Return coordinates in which the best Gaussian (s = 0) or Student-t (s < 0) density is standard.

    `columns` has shape (p, N) and is on the fitted scale. `weights` sum to 1.
    """
    dimension = len(columns)
    degrees_of_freedom = compute_degrees_of_freedom(s, dimension)
    if s:
        subsample = select_subsample(len(weights), _MAX_ROBUST_SCATTER_ROWS)
        columns, weights = columns[:, subsample], weights[subsample]
        center, scales = np.median(columns, axis=1), compute_robust_scale(columns)
    else:
        center, scales = columns[:, 0], np.ptp(columns, axis=1)
    coordinates = WorkingCoordinates(center, np.diag(scales), log_scale)
    for _ in range(_MAX_EM_ITERATIONS):
        points = coordinates.whiten(columns)
        em_weights = weights / (degrees_of_freedom + np.einsum("ij,ij->j", points, points)) if s else weights
        em_weights = em_weights / em_weights.sum()
        mean = np.einsum("ij,j->i", points, em_weights)
        points -= mean[:, None]
        scatter = np.einsum("ij,kj,j->ik", points, points, em_weights)
        factor = np.linalg.cholesky(scatter + np.diag(_RELATIVE_RIDGE * scatter.diagonal() + _ABSOLUTE_RIDGE))
        coordinates = WorkingCoordinates(
            coordinates.center + coordinates.axes @ mean, coordinates.axes @ factor, log_scale
        )
        has_converged = np.abs(factor - np.eye(dimension)).max() < _EM_TOLERANCE
        if has_converged or (s == 0 and np.linalg.cond(factor) < _MAX_CONDITION_NUMBER):
            break
    return coordinates
