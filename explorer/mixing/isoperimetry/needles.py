"""The needle h(t) = f((1 − t)a + tb) · l(t)ⁿ⁻¹ to which localisation reduces Theorem 3."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer._util.numerics import exp_relative_to_max
from explorer._util.validation import validate_finite
from explorer.densities.chords import interpolate_points, validate_endpoints
from explorer.densities.density import Density
from explorer.errors import InputError
from explorer.mixing.isoperimetry.marginals import GridMarginal
from explorer.mixing.isoperimetry.slabs import Slab

NEEDLE_GRID = np.linspace(0, 1, 4001)
"""The values of t at which a needle is evaluated."""

LOG_WEIGHT_TOLERANCE = 1e-9
"""Smaller differences in log h are treated as rounding error. The value is empirical."""


class NeedleAntimode(NamedTuple):
    """The position `t` of a local minimum of h, and its `depth` as a fraction of the lower adjacent peak."""

    t: float
    depth: float


@dataclass(frozen=True, eq=False)
class Needle:
    """The weight h = f · lⁿ⁻¹ on a segment, at the 4,001 equally spaced values of t in `NEEDLE_GRID`.

    Attributes
    ----------
    ends : ndarray of shape (2, dimension)
        The endpoints a and b.
    log_density : ndarray of shape (4001,)
        log f((1 − t)a + tb).
    log_width : ndarray of shape (4001,)
        log l(t), for the linear function l.
    log_weight : ndarray of shape (4001,)
        log h(t).
    """

    ends: Array
    log_density: Array
    log_width: Array
    log_weight: Array

    @property
    def valley(self) -> NeedleAntimode:
        """The deepest antimode of h, as (t, depth). The depth is 0 if h is unimodal."""
        log_h = self.log_weight
        lower_peaks = np.minimum(np.maximum.accumulate(log_h), np.maximum.accumulate(log_h[::-1])[::-1])
        log_depths = np.subtract(lower_peaks, log_h, out=np.zeros_like(log_h), where=lower_peaks > log_h)
        index = log_depths.argmax()
        depth = float(-np.expm1(-log_depths[index])) if log_depths[index] > LOG_WEIGHT_TOLERANCE else 0.0
        return NeedleAntimode(float(NEEDLE_GRID[index]), depth)

    @property
    def unimodal(self) -> bool:
        """Whether h never decreases and then increases."""
        return self.valley.depth == 0

    def lemma_4(self, alpha: ArrayLike, beta: ArrayLike) -> Slab:
        """Compute both sides of Lemma 4 for the partition of [0, 1] at α and β.

        Parameters
        ----------
        alpha, beta : float or array_like
            The cut points, with α ≤ β. Arrays are broadcast together.

        Returns
        -------
        Slab
            The partition, with diameter 1. The lemma's sides are its `mass` and `theorem_3`, as fractions of
            the integral of h.
        """
        weights = exp_relative_to_max(self.log_weight)
        marginal = GridMarginal.from_unnormalized(NEEDLE_GRID, weights, weights[::2])
        return Slab.from_marginal(marginal, alpha, beta, 1.0)


def needle(density: Density, a: ArrayLike, b: ArrayLike, *, taper: float | None = None) -> Needle:
    """Evaluate the needle h(t) = f((1 − t)a + tb) · l(t)ⁿ⁻¹ for a linear function l.

    Parameters
    ----------
    density : Density
        The density f. It must be positive at `a` and `b`, and finite between them.
    a, b : array_like of shape (dimension,)
        Two different endpoints.
    taper : float, optional
        From −1 to 1: l(0) = 1 − `taper` and l(1) = 1 + `taper`. By default l makes h(0) = h(1). That is the
        worst case: h is then below h(0) wherever f is below its power mean for s = −1/(n − 1).

    Returns
    -------
    Needle
        h and its factors. See its `unimodal`, `valley` and `lemma_4`.

    Examples
    --------
    >>> import explorer as ex
    >>> [needle(ex.SConcave(s), [0, 0, 0], [5, 0, 0]).unimodal for s in (-0.49, -0.5, -0.51)]
    [True, True, False]
    """
    ends = validate_endpoints(a, b)
    power, log_density = ends.shape[1] - 1, density.log_density(interpolate_points(ends, NEEDLE_GRID))
    if not np.isfinite(log_density[[0, -1]]).all() or log_density.max() == np.inf:
        raise InputError("The density must be positive at a and b, and finite between them. Move a or b.")
    if taper is not None and abs(validate_finite("taper", taper)) > 1:
        raise InputError(f"taper must be from −1 to 1, so that l is never negative; got {taper:g}.")
    if power == 0:
        return Needle(ends, log_density, np.zeros_like(log_density), log_density)
    with np.errstate(divide="ignore"):
        log_first, log_last = -log_density[[0, -1]] / power if taper is None else np.log1p([-taper, taper])
        log_width = np.logaddexp(log_first + np.log1p(-NEEDLE_GRID), log_last + np.log(NEEDLE_GRID))
    return Needle(ends, log_density, log_width, log_density + power * log_width)
