"""Working coordinates: the affine map that rounds a body and eliminates its equality constraints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer._util.arrays import Array
from explorer._util.values import Immutable


@dataclass(frozen=True, eq=False)
class AffineFrame(Immutable):
    """The map x = origin + basis · y from working coordinates y in ℝᵏ to user coordinates x in ℝⁿ.

    Attributes
    ----------
    origin : ndarray of shape (n,)
        The image of y = 0.
    basis : ndarray of shape (n, k)
        Linearly independent columns, one for each working coordinate.
    """

    origin: Array
    basis: Array

    @staticmethod
    def identity(dimension: int) -> AffineFrame:
        """Return the frame in which working and user coordinates are equal."""
        return AffineFrame(np.zeros(dimension), np.eye(dimension))

    @property
    def dimension(self) -> int:
        """The number of working coordinates k."""
        return int(self.basis.shape[1])

    @cached_property
    def log_jacobian(self) -> float:
        """The log of the k-dimensional volume, in user coordinates, of the working unit cube."""
        return float(np.log(np.abs(np.diag(np.linalg.qr(self.basis, mode="r")))).sum())

    def compose(self, inner: AffineFrame) -> AffineFrame:
        """Return the frame y ↦ self.to_user(inner.to_user(y))."""
        return AffineFrame(self.to_user(inner.origin), self.basis @ inner.basis)

    def to_user(self, points: Array) -> Array:
        """Map working points of shape (..., k) to user coordinates, of shape (..., n)."""
        mapped = points @ self.basis.T if self._diagonal is None else points * self._diagonal
        mapped += self.origin
        return mapped

    def to_working(self, points: Array) -> Array:
        """Map points of shape (..., n) to working coordinates, projecting them orthogonally if k < n."""
        return np.asarray((points - self.origin) @ self._left_inverse.T)

    @cached_property
    def _diagonal(self) -> Array | None:
        """The diagonal of `basis` if that is a diagonal matrix, and otherwise None."""
        diagonal = np.diag(self.basis)
        return diagonal if np.array_equal(self.basis, np.diag(diagonal)) else None

    @cached_property
    def _left_inverse(self) -> Array:
        if self.dimension == len(self.origin):
            return np.asarray(np.linalg.inv(self.basis))
        orthogonal, triangular = np.linalg.qr(self.basis)
        return np.linalg.solve(triangular, orthogonal.T)
