"""The `Density` base class, and the canonical form to which every density reduces."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer._util.values import Immutable, ValueObject
from explorer.densities.potential import (
    NORM_POTENTIAL,
    QUADRATIC_POTENTIAL,
    ZERO_POTENTIAL,
    Potential,
    compute_log_density_gradients,
    compute_potentials_and_log_densities,
)
from explorer.expressions.parser import Node
from explorer.expressions.tape import EMPTY_TAPE, Tape
from explorer.geometry.affine import build_affine_map
from explorer.geometry.body import flatten_points
from explorer.geometry.frames import AffineFrame

_ISOTROPY_TOLERANCE = 1e-12  # Allows for rounding in matrixᵀ · matrix.
_POTENTIAL_CACHE_SIZE = 32  # Empirical: more than the densities that a page evaluates in one run.


@dataclass(frozen=True, eq=False)
class CanonicalForm(Immutable):
    """A density in a given dimension: f = (1 − s·g(w))₊^(1/s), with w = matrix · (x − center).

    Attributes
    ----------
    kind : int
        Which potential g is: one of the `*_POTENTIAL` constants of `explorer.densities.potential`.
    s : float
        The parameter of the profile. It is not always the density's largest concavity.
    matrix : ndarray of shape (argument_count, dimension)
        The linear part of the map from x to w.
    center : ndarray of shape (dimension,)
        The point at which w = 0.
    tape : Tape
        The straight-line program for g, if `kind` is `TAPE_POTENTIAL`.
    tree : Node or None
        The formula from which `tape` was compiled, in x1, x2, …
    """

    kind: int
    s: float
    matrix: Array
    center: Array
    tape: Tape = EMPTY_TAPE
    tree: Node | None = None

    @property
    def is_elliptical(self) -> bool:
        """Whether f depends on |w| alone, and so has its maximum, 1, at `center`."""
        return self.kind in (NORM_POTENTIAL, QUADRATIC_POTENTIAL)

    def build_potential(self, frame: AffineFrame) -> Potential:
        """Return the density as kernel data, in the working coordinates of `frame`."""
        centered_frame = AffineFrame(frame.origin - self.center, frame.basis)
        tape = deepcopy(self.tape)  # Writable, so that kernels keep one signature.
        return Potential(
            build_affine_map(self.matrix, np.zeros(len(self.matrix)), centered_frame), self.kind, self.s, tape
        )


class Density(ValueObject, ABC):
    """The base class of unnormalised densities f = (1 − s·g)₊^(1/s), with a potential g.

    A density is immutable, and compares and hashes by its constructor's arguments. Most are defined in any
    dimension, which then comes from the body or from the last axis of the points.

    A subclass implements `build_form` and `get_concavity`, and passes its arguments by keyword to
    `super().__init__`.

    Parameters
    ----------
    **arguments
        The subclass's constructor arguments, which define equality, the hash and the repr.
    """

    @abstractmethod
    def build_form(self, dimension: int) -> CanonicalForm:
        """Build the profile and potential that the kernels evaluate.

        Parameters
        ----------
        dimension : int
            The number of coordinates.

        Returns
        -------
        CanonicalForm
            The density in that dimension.

        Raises
        ------
        InputError
            If the density's parameters or variables do not match `dimension`.
        """

    @abstractmethod
    def get_concavity(self, dimension: int) -> float | None:
        """Return an s for which the density is proved to be s-concave on all of space.

        Parameters
        ----------
        dimension : int
            The number of coordinates.

        Returns
        -------
        float or None
            The largest such s for a named family (infinite for `Uniform`), or None if none is known.
        """

    def bind_names(self, names: Sequence[str]) -> Density:
        """Match the density's variables to a body's by name.

        Parameters
        ----------
        names : sequence of str
            The names of the body's coordinates, in order.

        Returns
        -------
        Density
            The density with its variables in the order of `names`; `self` if there is nothing to match.
        """
        return self

    def is_radial(self, dimension: int) -> bool:
        """Test whether the density depends on |x| alone.

        Parameters
        ----------
        dimension : int
            The number of coordinates.

        Returns
        -------
        bool
            True if the parameters or the formula show that it does.
        """
        form = self.build_form(dimension)
        if not form.is_elliptical:
            return form.kind == ZERO_POTENTIAL
        metric = form.matrix.T @ form.matrix
        return not form.center.any() and np.allclose(
            metric / metric[0, 0], np.eye(dimension), rtol=0, atol=_ISOTROPY_TOLERANCE
        )

    def log_density(self, points: ArrayLike) -> Array:
        """Evaluate log f, with no body and no normaliser.

        Parameters
        ----------
        points : array_like of shape (..., dimension)
            The points, with their coordinates along the last axis.

        Returns
        -------
        ndarray of shape (...)
            The log-densities: −inf where f is zero or undefined.
        """
        return self._compute_potential_and_log_density(points)[1]

    def compute_potential(self, points: ArrayLike) -> Array:
        """Evaluate the potential g.

        Parameters
        ----------
        points : array_like of shape (..., dimension)
            The points, with their coordinates along the last axis.

        Returns
        -------
        ndarray of shape (...)
            The potentials: NaN where a formula is negative or undefined.
        """
        return self._compute_potential_and_log_density(points)[0]

    def compute_gradient(self, points: ArrayLike) -> Array:
        """Evaluate the gradient of log f.

        Parameters
        ----------
        points : array_like of shape (..., dimension)
            The points, with their coordinates along the last axis.

        Returns
        -------
        ndarray of shape (..., dimension)
            The gradients. They are meaningful only where f is positive and finite.
        """
        dimension = np.shape(points)[-1]
        rows, shape = flatten_points(points, dimension)
        potential = _get_identity_frame_potential(self, dimension)
        return compute_log_density_gradients(potential, rows).reshape(*shape, dimension)

    def _compute_potential_and_log_density(self, points: ArrayLike) -> Array:
        dimension = np.shape(points)[-1]
        rows, shape = flatten_points(points, dimension)
        potential = _get_identity_frame_potential(self, dimension)
        return compute_potentials_and_log_densities(potential, rows).reshape(2, *shape)


@lru_cache(maxsize=_POTENTIAL_CACHE_SIZE)
def _get_identity_frame_potential(density: Density, dimension: int) -> Potential:
    return density.build_form(dimension).build_potential(AffineFrame.identity(dimension))
