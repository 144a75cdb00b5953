"""The analytic centre and an approximate John ellipsoid of {y : rows · y ≤ bounds}, where bounds > 0."""

from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.numerics import MIN_DIVISOR
from explorer.geometry.frames import AffineFrame

_MAX_NEWTON_DECREMENT = 0.1
"""Convergence. Any decrement below 1 proves that a self-concordant barrier has a minimum (Nesterov, 2004)."""

# The other constants are empirical.
_MAX_NEWTON_ITERATIONS, _MAX_BOUNDED_NEWTON_ITERATIONS = 60, 200
_MIN_RELATIVE_PIVOT, _MAX_SLACK_GROWTH = 1e-14, 1e12
"""Past either limit, rounding error could produce a false centre of an unbounded set."""
_FILL_IN_TOLERANCE = 1e-14
"""An entry of a triangular factor below this fraction of its column's norm is rounding error."""
_MIN_APPROACH_RATE = 1e-4
"""Limits the line search to 1e4 Newton steps along a direction that meets no constraint."""
_BOUNDARY_FRACTIONS, _MAX_STEP_LENGTHS = np.linspace(0.05, 0.95, 10), 1.5 ** np.arange(-2, 28, 3)
"""The line search tries these fractions of the distance to the boundary, each capped in Newton steps."""

_MAX_LEWIS_ITERATIONS = 60
_LEWIS_EXPONENT = 0.8
"""Each weight becomes its leverage score to this power. Below 1, no weight collapses to zero."""
_APPROACH_RATE_TOLERANCE, _WEIGHT_TOLERANCE = 0.25, 0.05
"""Convergence: the relative changes in any slack under a Newton step, and in the weights' 1-norm."""
_MIN_DAMPING = 8.0
"""The weights depend on the point, which adds curvature: an undamped Newton step would oscillate."""


class _NewtonStep(NamedTuple):
    displacement: Array
    decrement: float


def find_analytic_center(rows: Array, bounds: Array, *, is_bounded: bool = False) -> Array | None:
    """Return the approximate maximiser of Σ log slack, which proves the set bounded. None is inconclusive.

    If the set is known to be bounded, `is_bounded` disables the checks for divergence.
    """
    point, weights = np.zeros(rows.shape[1]), np.ones(len(rows))
    if len(rows) <= len(point):
        return None
    for _ in range(_MAX_BOUNDED_NEWTON_ITERATIONS if is_bounded else _MAX_NEWTON_ITERATIONS):
        slack = bounds - rows @ point
        factor = _factor_barrier_hessian(rows, slack, weights)
        min_pivot = (np.diag(factor) / np.linalg.norm(factor, axis=0).clip(min=MIN_DIVISOR)).min()
        if not min_pivot > (0 if is_bounded else _MIN_RELATIVE_PIVOT):
            return None
        if not is_bounded and (slack / bounds).max() > _MAX_SLACK_GROWTH:
            return None
        step = _compute_newton_step(rows, slack, weights, factor)
        if step.decrement < _MAX_NEWTON_DECREMENT:
            return point
        point = point + step.displacement
    return None


def compute_john_frame(rows: Array, bounds: Array, point: Array) -> AffineFrame:
    """Return coordinates in which the maximum-volume inscribed ellipsoid is approximately the unit ball.

    From `point`, the analytic centre, this minimises a barrier with Lewis weights (Lee and Sidford, 2019),
    which is insensitive to repeated constraints.
    """
    dimension = rows.shape[1]
    weights = np.full(len(rows), dimension / len(rows))
    for _ in range(_MAX_LEWIS_ITERATIONS):
        slack = bounds - rows @ point
        basis = np.asarray(np.linalg.inv(_factor_barrier_hessian(rows, slack, weights)))
        whitened_rows = rows @ basis / slack[:, None]
        gradient, previous_weights = weights @ whitened_rows, weights
        approach_rate = np.abs(whitened_rows @ gradient).max()
        weights = (weights * (whitened_rows**2).sum(axis=1)) ** _LEWIS_EXPONENT
        weights *= dimension / weights.sum()
        weight_change = np.abs(weights - previous_weights).sum()
        if approach_rate < _APPROACH_RATE_TOLERANCE and weight_change < _WEIGHT_TOLERANCE * dimension:
            break
        # No slack changes by more than half.
        point = point - basis @ gradient / max(_MIN_DAMPING, 2 * approach_rate)
    return AffineFrame(point, basis)


def _factor_barrier_hessian(rows: Array, slack: Array, weights: Array) -> Array:
    """Return R with RᵀR the weighted barrier's Hessian, by QR, which does not square the condition number."""
    factor = np.asarray(np.linalg.qr(rows * (np.sqrt(weights) / slack)[:, None], mode="r"))
    # Exact zeros keep the constraints of a box sparse in working coordinates.
    factor[np.triu(np.abs(factor) < _FILL_IN_TOLERANCE * np.linalg.norm(factor, axis=0), 1)] = 0
    return np.asarray(factor * np.where(np.diag(factor) < 0, -1.0, 1.0)[:, None])


def _compute_newton_step(rows: Array, slack: Array, weights: Array, factor: Array) -> _NewtonStep:
    """Return the Newton step on the weighted barrier, with its length from a grid line search."""
    whitened_gradient = np.linalg.solve(factor.T, rows.T @ (weights / slack))
    direction = -np.linalg.solve(factor, whitened_gradient)
    approach_rates = rows @ direction / slack
    max_length = 1 / max(approach_rates.max(), _MIN_APPROACH_RATE)
    lengths = np.minimum(max_length * _BOUNDARY_FRACTIONS, _MAX_STEP_LENGTHS)
    best_index = (np.log1p(-np.outer(lengths, approach_rates)) @ weights).argmax()
    return _NewtonStep(lengths[best_index] * direction, float(np.linalg.norm(whitened_gradient)))
