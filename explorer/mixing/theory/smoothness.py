"""Definition 3's (α, δ)-smoothness, and Lemma 5's radius within which f changes by at most a given factor."""

import math

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.target import Target

MAX_EXPONENT = 700
"""Exponents are clipped to this, because exp overflows just above 709."""
# The search for α: random directions, and support-point iterations that move each to a far vertex. Empirical.
_DIRECTION_COUNT, _SUPPORT_ITERATION_COUNT = 32, 3
_MAX_RAY_LENGTH = 1e6  # truncates the rays of an unbounded body
# Positions along each ray. The geometric ones resolve a cusp at the centre.
_RAY_FRACTIONS = np.unique([*np.linspace(0, 1, 33), *np.geomspace(1e-7, 1, 57)])
_NEAR_BOUNDARY_FRACTION = 0.999  # of a chord; stays inside the body despite rounding


def lemma_5_radius(s: float, log_alpha: float, delta: float, factor: float = 2.0) -> float:
    """Compute the corrected radius of Lemma 5, δ (c⁻ˢ − 1)/(α⁻ˢ − 1).

    Within it, an s-concave (α, δ)-smooth density changes by a factor of at most c. At s = 0 it is
    δ ln c / ln α. The paper prints |c s δ|/(α⁻ˢ − 1), which is too large.

    Parameters
    ----------
    s : float
        The concavity of the density.
    log_alpha : float
        ln α, where α bounds f(x)/f(y) for |x − y| ≤ δ.
    delta : float
        The distance δ.
    factor : float, default 2
        The factor c, above 1.

    Returns
    -------
    float
        The radius: δ if α ≤ c, and 0 if α is infinite.

    Examples
    --------
    >>> round(lemma_5_radius(-0.5, math.log(100), 1.0), 4)
    0.046
    """
    if log_alpha <= math.log(factor):
        return delta
    if log_alpha == math.inf:
        return 0.0
    if s == 0:
        return delta * math.log(factor) / log_alpha
    return delta * math.expm1(-s * math.log(factor)) / math.expm1(min(-s * log_alpha, MAX_EXPONENT))


def compute_uncorrected_radius(s: float, log_alpha: float, delta: float, factor: float = 2.0) -> float:
    """Return Lemma 5's radius as the paper prints it, for comparison with `lemma_5_radius`."""
    if log_alpha <= math.log(factor):
        return delta
    return factor * delta * (abs(s / math.expm1(min(-s * log_alpha, MAX_EXPONENT))) if s else 1 / log_alpha)


def log_alpha(target: Target, deltas: Array) -> Array:
    """Search for ln α, the maximum of |ln f(x) − ln f(y)| over x in the body and |x − y| ≤ δ.

    The point y may be outside the body, as Lemma 5 requires. The search takes x on rays from the centre, and
    y along the gradient. It is nearly exact for a radial density, and otherwise gives a lower bound.

    Parameters
    ----------
    target : Target
        The density f and the body.
    deltas : ndarray, shape (delta_count,)
        The distances δ.

    Returns
    -------
    ndarray, shape (delta_count,)
        ln α for each δ. Infinite if f is 0 at some x or y.
    """
    dimension, center = target.dimension, target.center
    if target.form.is_elliptical and target.body.contains(target.form.center):
        center = target.form.center
    directions = np.random.default_rng(0).standard_normal((_DIRECTION_COUNT, dimension))
    if target.body.is_bounded:
        for _ in range(_SUPPORT_ITERATION_COUNT):
            # A polytope's support points are expensive, and unnecessary once f is known to vanish.
            if _is_zero_near_boundary(target, center, directions):
                return np.full(len(deltas), np.inf)
            directions = target.body.find_support_points(directions) - center
    else:
        directions *= np.minimum(target.body.compute_chords(center, directions).upper, _MAX_RAY_LENGTH)[
            :, None
        ]
    points = center + (_RAY_FRACTIONS[:, np.newaxis, np.newaxis] * directions).reshape(-1, dimension)

    log_densities = target.density.log_density(points)
    if not np.isfinite(log_densities).all():
        return np.full(len(deltas), np.inf)
    gradients = np.nan_to_num(target.density.compute_gradient(points), posinf=0, neginf=0)
    gradients /= np.maximum(np.linalg.norm(gradients, axis=1, keepdims=True), 1e-300)
    offsets = np.multiply.outer(np.outer(deltas, [-1, 1]), gradients)
    shifted_log_densities = target.density.log_density((points + offsets).reshape(-1, dimension))
    return np.abs(shifted_log_densities.reshape(len(deltas), 2, -1) - log_densities).max(axis=(1, 2))


def _is_zero_near_boundary(target: Target, center: Array, directions: Array) -> bool:
    """Return whether f is 0 just inside the boundary along any of `directions` from `center`."""
    basis = target.body.affine_hull.basis
    directions = directions @ basis @ basis.T
    lengths = np.nan_to_num(target.body.compute_chords(center, directions).upper, posinf=0)
    points = center + _NEAR_BOUNDARY_FRACTION * lengths[:, None] * directions
    return bool(np.isneginf(target.density.log_density(points)).any())
