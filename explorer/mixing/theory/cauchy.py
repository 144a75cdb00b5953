"""The Cauchy density f ∝ (1 + |x|²)^(−(n+1)/2): Propositions 3 and 4, and the ball that Theorem 6 needs."""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.density import Density
from explorer.densities.families import StudentT
from explorer.geometry.body import Body

_RECESSION_DISTANCE = 1e9  # how far along the recession directions an inscribed ball is sought
_RADIUS_TOLERANCE = 1e-9  # relative; a ball that fits exactly must pass despite rounding


class CauchyTail(NamedTuple):
    """Both sides of Proposition 3.

    Attributes
    ----------
    probability : ndarray, shape (distance_count,)
        P(|x| ≥ R).
    upper_bound : ndarray, shape (distance_count,)
        2√(2n)/R.
    """

    probability: Array
    upper_bound: Array


class CauchyRatio(NamedTuple):
    """Both sides of Proposition 4.

    Attributes
    ----------
    min_ratio : ndarray, shape (distance_count,)
        The minimum of f(x)/f(y) over y in C_x.
    lower_bound : float
        1 − 4r√n.
    """

    min_ratio: Array
    lower_bound: float


def tail(dimension: int, distance: Array) -> CauchyTail:
    """Compute the tail probability of the standard Cauchy density on ℝⁿ, and Proposition 3's bound on it.

    Parameters
    ----------
    dimension : int
        The dimension n.
    distance : ndarray, shape (distance_count,)
        The distances R from the origin.

    Returns
    -------
    CauchyTail
        The named tuple ``(probability, upper_bound)``.
    """
    from scipy.special import betainc  # slow to import, and every page's sidebar loads this module

    probability = betainc(0.5, dimension / 2, 1 / (1 + distance**2))
    return CauchyTail(probability, 2 * math.sqrt(2 * dimension) / distance)


def least_ratio(dimension: int, radius: float, distance: Array) -> CauchyRatio:
    """Compute the minimum of f(x)/f(y) over y in C_x, and Proposition 4's bound on it.

    C_x is the part of the proposal ball within 4r/√n of x in the direction of x. The minimum is attained on
    the segment from x to the origin.

    Parameters
    ----------
    dimension : int
        The dimension n.
    radius : float
        The radius r of the proposal ball.
    distance : ndarray, shape (distance_count,)
        The values of |x|.

    Returns
    -------
    CauchyRatio
        The named tuple ``(min_ratio, lower_bound)``.
    """
    inward_step = np.minimum(distance, radius * min(1, 4 / math.sqrt(dimension)))
    ratio = ((1 + (distance - inward_step) ** 2) / (1 + distance**2)) ** ((dimension + 1) / 2)
    return CauchyRatio(ratio, 1 - 4 * radius * math.sqrt(dimension))


def compute_scale(density: Density, dimension: int) -> float | None:
    """Return ‖A⁻¹‖₂, the radius of Theorem 6's ball, or None if the density is not Cauchy."""
    if not (isinstance(density, StudentT) and density.df == 1):
        return None
    return math.sqrt(dimension + 1) / float(np.linalg.norm(density.build_form(dimension).matrix, -2))


def estimate_inradius(body: Body) -> float:
    """Return a lower bound on the inradius: from the inner ball or, if unbounded, from a distant point."""
    center, radius = body.inner_ball
    if body.is_bounded:
        return radius
    constraints = body.constraints
    distant_point = center + _RECESSION_DISTANCE * body.recession_directions.sum(axis=0)
    values = constraints.offset + constraints.matrix @ distant_point
    slacks = np.minimum(constraints.upper - values, values - constraints.lower)
    distances = slacks / np.linalg.norm(constraints.matrix, axis=1)
    return 0.0 if body.is_lower_dimensional else max(radius, float(distances.min(initial=np.inf)))


def has_inscribed_ball(body: Body, radius: float) -> bool | None:
    """Return whether `body` contains a ball of `radius`. None if it is unbounded and no ball was found."""
    if estimate_inradius(body) >= radius * (1 - _RADIUS_TOLERANCE):
        return True
    return False if body.is_bounded else None
