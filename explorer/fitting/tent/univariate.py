"""The exact univariate tent function, by the active-set method of Dümbgen, Hüsler and Rufibach (2007).

It maximises Σ wᵢ·φ(xᵢ) − ∫exp φ over concave φ; exp φ has mass 1 at the maximum. Newton's method solves for
the heights at the current knots. Knots that violate concavity are removed, and points with a positive
directional derivative are added.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.progress import ProgressCallback

_DERIVATIVE_TOLERANCE = 1e-10
"""The search ends when no directional derivative exceeds this."""
_MIN_DERIVATIVE_FRACTION = 0.01
"""A segment gains a knot if its best derivative exceeds this fraction of the largest; empirical."""
_TYPICAL_KNOT_COUNT = 30
"""For progress reports only."""
_MAX_NEWTON_STEPS, _DECREMENT_TOLERANCE = 200, 1e-13
"""Newton's method stops near double precision; the step limit is only a safeguard."""
_ARMIJO_FRACTION, _OBJECTIVE_NOISE, _MIN_STEP_LENGTH = 0.1, 1e-14, 1e-12
"""The line search's sufficient decrease, rounding allowance and shortest step; conventional values."""
_MAX_SERIES_DROP = 0.1
"""Below this height difference, a Taylor series replaces a recurrence that would suffer cancellation."""
_EXP_SERIES = np.array([1 / math.factorial(k) for k in range(9)])
"""Enough terms for double precision up to `_MAX_SERIES_DROP`."""


class UnivariateTent(NamedTuple):
    """The `knots`, as indices of points, and the log-density at each."""

    knots: Indices
    heights: Array


def fit_univariate_tent(x: Array, weights: Array, progress: ProgressCallback) -> UnivariateTent:
    """Fit the distinct points `x`, which ascend from 0 to 1, with `weights` that sum to 1."""
    knots, heights = np.array([0, len(x) - 1]), np.zeros(2)
    log_likelihood = -math.inf
    while True:
        knots, heights = _optimize_concave_heights(x, weights, knots, heights)
        tent = np.interp(x, x[knots], heights)
        derivatives = _compute_directional_derivatives(x, weights, tent, knots)
        previous, log_likelihood = log_likelihood, float(weights @ tent)
        if derivatives.max() < _DERIVATIVE_TOLERANCE or log_likelihood <= previous:
            return UnivariateTent(knots, heights)
        progress(min(len(knots) / _TYPICAL_KNOT_COUNT, 0.9), f"Fitting the tent: {len(knots)} knots")
        candidates = np.array([start + derivatives[start:stop].argmax() for start, stop in pairwise(knots)])
        knots = np.union1d(
            knots, candidates[derivatives[candidates] > _MIN_DERIVATIVE_FRACTION * derivatives.max()]
        )
        heights = tent[knots]


def _optimize_concave_heights(x: Array, weights: Array, knots: Indices, heights: Array) -> UnivariateTent:
    """Move concave `heights` to the optimum on `knots`, removing each knot that loses its kink."""
    while True:
        unconstrained = _optimize_heights(x[knots], _aggregate_weights(x, weights, knots), heights)
        slope_changes, unconstrained_changes = (
            np.diff(np.diff(h) / np.diff(x[knots])) for h in (heights, unconstrained)
        )
        convex = np.flatnonzero(unconstrained_changes > 0)
        if len(convex) == 0:
            return UnivariateTent(knots, unconstrained)
        slack = np.maximum(-slope_changes[convex], 0)
        step_fractions = slack / (slack + unconstrained_changes[convex])
        blocking_knot = 1 + convex[step_fractions.argmin()]
        heights = np.delete(heights + step_fractions.min() * (unconstrained - heights), blocking_knot)
        knots = np.delete(knots, blocking_knot)


def _aggregate_weights(x: Array, weights: Array, knots: Indices) -> Array:
    """Split each point's weight between its two knots, so that Σ wᵢ·φ(xᵢ) = knot_weights·heights."""
    left = _get_segment_indices(knots)
    right_weights = weights * (x - x[knots][left]) / np.diff(x[knots])[left]
    split_weights = np.append(weights - right_weights, right_weights)
    return np.bincount(np.append(left, left + 1), split_weights).astype(float)


def _optimize_heights(positions: Array, knot_weights: Array, heights: Array) -> Array:
    """Minimise ∫exp φ − knot_weights·heights without constraints, by damped Newton steps."""
    widths = np.diff(positions)

    def compute_objective(heights: Array) -> float:
        return float(widths @ _compute_segment_moments(heights)[0] - knot_weights @ heights)

    for _ in range(_MAX_NEWTON_STEPS):
        _, left, right, cross = widths * _compute_segment_moments(heights)
        masses = np.append(left, 0) + np.append(0, right)
        coupling = np.diag(cross, 1) + np.diag(cross, -1)
        step = np.linalg.solve(np.diag(masses - coupling.sum(axis=1)) + coupling, knot_weights - masses)
        decrement, objective, length = float(step @ (knot_weights - masses)), compute_objective(heights), 1.0
        if decrement < _DECREMENT_TOLERANCE:
            return heights + step
        while (
            not compute_objective(heights + length * step)
            <= objective - _ARMIJO_FRACTION * length * decrement + _OBJECTIVE_NOISE
            and length > _MIN_STEP_LENGTH
        ):
            length /= 2
        heights = heights + length * step
    return heights


def _compute_directional_derivatives(x: Array, weights: Array, tent: Array, knots: Indices) -> Array:
    """Return the objective's derivative along each point's hat function between its adjacent knots."""
    widths = np.diff(x)
    _, left, right, _ = widths * _compute_segment_moments(tent)
    residual = weights - np.append(left, 0) - np.append(0, right)
    double_integral = np.append(0, np.cumsum(widths * np.cumsum(residual)[:-1]))
    segment_widths = np.diff(x[knots])[_get_segment_indices(knots)]
    return (np.interp(x, x[knots], double_integral[knots]) - double_integral) / segment_widths


def _get_segment_indices(knots: Indices) -> Indices:
    return np.append(np.repeat(np.arange(len(knots) - 1), np.diff(knots)), len(knots) - 2)


def _compute_segment_moments(heights: Array) -> Array:
    """Return the integrals of f, (1 − t)·f, t·f and t(1 − t)·f over each segment, as t runs from 0 to 1."""
    rises = np.diff(heights)
    drop = np.abs(rises)
    use_series = drop < _MAX_SERIES_DROP
    # Measured from the higher end, f is proportional to exp(−drop·u), which cannot overflow.
    powers = np.empty((3, len(drop)))
    with np.errstate(all="ignore"):
        low = np.exp(-drop)
        powers[0] = (1 - low) / drop
        for k in (1, 2):
            powers[k] = (k * powers[k - 1] - low) / drop
        for k in range(3):
            series = _EXP_SERIES / (np.arange(len(_EXP_SERIES)) + k + 1)
            powers[k, use_series] = np.polyval(series[::-1], -drop[use_series])
        total, first_moment, second_moment = powers * np.exp(np.maximum(heights[:-1], heights[1:]))
        right = np.where(rises > 0, total - first_moment, first_moment)
        left = np.where(rises > 0, first_moment, total - first_moment)
        return np.array([total, left, right, first_moment - second_moment])
