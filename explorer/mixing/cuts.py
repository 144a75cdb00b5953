"""Families of cuts, and the ergodic flow Φ(S) = ∫_S P_x(Sᶜ) dπ(x) across them."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer.errors import InputError
from explorer.mixing.grid_function import GridFunction


@dataclass(frozen=True)
class Planes:
    """The half-spaces {x : direction · x ≤ level}.

    Attributes
    ----------
    direction : ndarray, shape (dimension,)
        The unit normal.
    """

    direction: Array

    def compute_levels(self, points: Array) -> Array:
        """Return the level of the plane through each point.

        Parameters
        ----------
        points : ndarray, shape (point_count, dimension)
            The points.

        Returns
        -------
        ndarray, shape (point_count,)
            The inner products with `direction`.
        """
        return points @ self.direction


@dataclass(frozen=True)
class Spheres:
    """The balls {x : |x − center| ≤ level}.

    Attributes
    ----------
    center : ndarray, shape (dimension,)
        The common centre.
    """

    center: Array

    def compute_levels(self, points: Array) -> Array:
        """Return the level of the sphere through each point.

        Parameters
        ----------
        points : ndarray, shape (point_count, dimension)
            The points.

        Returns
        -------
        ndarray, shape (point_count,)
            The distances from `center`.
        """
        offsets = points - self.center
        return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))


@dataclass(frozen=True)
class Contours:
    """The sublevel sets of the walk's second eigenfunction: the sweep cuts of Cheeger's inequality.

    Attributes
    ----------
    eigenfunction : GridFunction
        The eigenfunction on the fine grid.
    """

    eigenfunction: GridFunction


@dataclass(frozen=True)
class Cut:
    """One set S of a family, with its stationary mass and its ergodic flow.

    Attributes
    ----------
    family : Planes, Spheres or Contours
        The family of nested sets that S belongs to.
    level : float
        The level that selects S from `family`.
    mass : float
        π(S).
    flow : float
        Φ(S), the probability that a stationary step starts in S and ends outside it.
    flow_error : float
        The grid error of `flow`, or its standard error if it was simulated.
    """

    family: Planes | Spheres | Contours
    level: float
    mass: float
    flow: float
    flow_error: float

    @property
    def smaller_side_mass(self) -> float:
        """min(π(S), 1 − π(S))."""
        return min(self.mass, 1 - self.mass)

    @property
    def conductance(self) -> float:
        """Φ(S) / min(π(S), 1 − π(S))."""
        return self.flow / self.smaller_side_mass

    @property
    def error(self) -> float:
        """The grid error or standard error of `conductance`."""
        return self.flow_error / self.smaller_side_mass


@dataclass(frozen=True)
class Profile:
    """The cuts of one family, in order of increasing mass.

    Attributes
    ----------
    family : Planes, Spheres or Contours
        The family of nested sets.
    level, mass, flow, flow_error : ndarray, shape (cut_count,)
        The fields of each `Cut`.
    """

    family: Planes | Spheres | Contours
    level: Array
    mass: Array
    flow: Array
    flow_error: Array

    @property
    def smaller_side_mass(self) -> Array:
        """min(π(S), 1 − π(S)) for each cut."""
        return np.minimum(self.mass, 1 - self.mass)

    def at_mass(self, mass: float) -> Cut:
        """Return the cut whose mass is nearest to `mass`.

        Parameters
        ----------
        mass : float
            The value of π(S), between 0 and 1.

        Returns
        -------
        Cut
            The nearest cut; cuts are not interpolated.
        """
        return self._get_cut(int(np.argmin(np.abs(self.mass - mass))))

    def find_best_cut(self, mass_floor: float = 0.0) -> Cut:
        """Return the cut that minimises (Φ(S) + its error) / (min(π(S), 1 − π(S)) − `mass_floor`).

        Parameters
        ----------
        mass_floor : float, default 0
            Sets with at most this mass are ignored. At least 0 and below 1/2.

        Returns
        -------
        Cut
            The minimising cut.
        """
        excess_mass = self.smaller_side_mass - mass_floor
        if mass_floor < 0 or excess_mass.max() <= 0:
            raise InputError(f"mass_floor must be at least 0 and below 1/2; got {mass_floor:g}.")
        ratios = (self.flow + self.flow_error) / np.maximum(excess_mass, 1e-300)
        return self._get_cut(int(np.argmin(np.where(excess_mass > 0, ratios, np.inf))))

    def _get_cut(self, index: int) -> Cut:
        columns = (self.level, self.mass, self.flow, self.flow_error)
        return Cut(self.family, *(float(column[index]) for column in columns))
