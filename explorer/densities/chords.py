"""The test of s-concavity (Definition 1) on one chord: f against the power mean of its endpoint values."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array, Mask
from explorer._util.validation import validate_array
from explorer.densities.density import Density
from explorer.densities.power_means import compute_log_power_mean, invert_power_mean
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.geometry.body import validate_vector

CHORD_FRACTIONS = np.linspace(0, 1, 401)
"""The values of λ at which a chord is tested, in the point (1 − λ)x + λy."""

_RELATIVE_ROUNDING_ERROR = 3e-14  # Empirical: about 135 times machine precision.
_MIN_SUBNORMAL_LOG, _MAX_SUBNORMAL_LOG = -746, -700  # Encloses the logs of the subnormal floats.
_SUBNORMAL_ERROR_FACTOR = 8  # The absolute error there is taken as this multiple of exp(_MIN_SUBNORMAL_LOG).


@dataclass(frozen=True, eq=False)
class Chord:
    """A density along a chord, at the 401 equally spaced values of λ in `CHORD_FRACTIONS`.

    Attributes
    ----------
    ends : ndarray of shape (2, dimension)
        The endpoints x and y.
    log_density : ndarray of shape (401,)
        log f((1 − λ)x + λy).
    rounding_error : ndarray of shape (401,)
        The allowance for rounding error in `log_density`.
    """

    ends: Array
    log_density: Array
    rounding_error: Array

    def compute_log_mean(self, s: float) -> Array:
        """Compute the lower bound on log f that s-concavity requires.

        Parameters
        ----------
        s : float
            The concavity to test. It may be −inf.

        Returns
        -------
        ndarray of shape (401,)
            log M_s(f(x), f(y); λ). It is −inf inside the chord if f is zero at an endpoint.
        """
        return compute_log_power_mean(self.log_density[0], self.log_density[-1], CHORD_FRACTIONS, s)

    def breaks(self, s: float) -> Mask:
        """Find where the chord violates s-concavity.

        Parameters
        ----------
        s : float
            The concavity to test. It may be −inf.

        Returns
        -------
        ndarray of bool of shape (401,)
            Whether f is below the power mean by more than the rounding error, at each λ.
        """
        return self._max_log_density < self.compute_log_mean(s)

    @cached_property
    def largest_s(self) -> float:
        """The largest s that holds on this chord: ∞ if all do, and −∞ if f falls below both endpoints."""
        first, last = self.log_density[[0, -1]]
        return float(invert_power_mean(first, last, CHORD_FRACTIONS, self._max_log_density).min())

    @property
    def _max_log_density(self) -> Array:
        """`log_density` plus its own rounding error and that of the endpoints."""
        return _add_error(self.log_density, self.rounding_error + self.rounding_error[[0, -1]].max())


class MidpointLogDensities(NamedTuple):
    """log f on many chords, each field of shape (chord_count,). `midpoint` includes the rounding error."""

    first: Array
    last: Array
    midpoint: Array


def chord(density: Density, x: ArrayLike, y: ArrayLike) -> Chord:
    """Evaluate a density along a chord, to test f((1 − λ)x + λy) ≥ ((1 − λ)f(x)ˢ + λf(y)ˢ)^(1/s).

    Parameters
    ----------
    density : Density
        The density f.
    x, y : array_like of shape (dimension,)
        Two different endpoints.

    Returns
    -------
    Chord
        The values along the chord. See its `breaks` and `largest_s`.

    Examples
    --------
    >>> import explorer as ex
    >>> round(chord(ex.SConcave(-0.5), [1, 0], [3, 0]).largest_s, 6)
    -0.5
    """
    ends = validate_endpoints(x, y)
    return Chord(ends, *_compute_log_density_and_error(density, interpolate_points(ends, CHORD_FRACTIONS)))


def validate_endpoints(x: ArrayLike, y: ArrayLike) -> Array:
    """Return `x` and `y` as the rows of one array. Raise `InputError` unless they are distinct points."""
    first = validate_array("The first endpoint", x, ndim=1)
    ends = np.array([first, validate_vector("The second endpoint", y, len(first))])
    if (ends[0] == ends[1]).all():
        raise InputError("The two endpoints are the same point. Move one of them.")
    return ends


def interpolate_points(ends: Array, fractions: Array) -> Array:
    """Return the points (1 − λ) · ends[0] + λ · ends[1] as rows, for each λ in `fractions`."""
    return np.outer(1 - fractions, ends[0]) + np.outer(fractions, ends[1])


def trim_to_support(target: Target, ends: Array) -> Array:
    """Return `ends` moved towards each other until the target's log-density is finite at both."""
    points = interpolate_points(validate_endpoints(*ends), CHORD_FRACTIONS)
    points = points[np.isfinite(target.log_density(points))]
    if len(points) < 2:
        raise InputError("The density is zero all along this segment. Draw it across the shaded region.")
    return points[[0, -1]]


def compute_midpoint_log_densities(density: Density, ends: Array) -> MidpointLogDensities:
    """Return log f at the endpoints and midpoints of chords; `ends` has shape (chord_count, 2, dimension)."""
    points = np.stack([ends[:, 0], ends[:, 1], ends.mean(axis=1)])
    (first, last, midpoint), errors = _compute_log_density_and_error(density, points)
    return MidpointLogDensities(first, last, _add_error(midpoint, errors[2] + errors[:2].max(axis=0)))


def _compute_log_density_and_error(density: Density, points: Array) -> tuple[Array, Array]:
    """Return log f at `points`, and an allowance for the rounding of both the value and the coordinates."""
    log_densities = density.log_density(points)
    with np.errstate(invalid="ignore", over="ignore"):
        sensitivity = np.nansum(np.abs(density.compute_gradient(points) * points), axis=-1)
        errors = _RELATIVE_ROUNDING_ERROR * (1 + np.abs(log_densities) + sensitivity)
    errors = np.where(np.isfinite(log_densities), errors, 0.0)
    # An intermediate value of a formula may have been subnormal, and so have lost digits.
    is_subnormal = (log_densities > _MIN_SUBNORMAL_LOG) & (log_densities < _MAX_SUBNORMAL_LOG)
    errors[is_subnormal] += _SUBNORMAL_ERROR_FACTOR * np.exp(_MIN_SUBNORMAL_LOG - log_densities[is_subnormal])
    errors[log_densities == np.inf] = np.inf  # A pole has no value to compare.
    return log_densities, errors


def _add_error(log_densities: Array, errors: Array) -> Array:
    """Return the sum, with an infinite error giving +inf even where log f is −inf."""
    return np.where(np.isinf(errors), np.inf, log_densities + np.where(np.isinf(errors), 0, errors))
