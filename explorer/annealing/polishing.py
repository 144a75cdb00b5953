"""Local refinement of a maximiser, which may be interior, on the boundary, or at a non-smooth point.

An interior-point method minimises g + μ · barrier as the barrier weight μ tends to 0. The barrier's Hessian
is exact, and that of the potential g is approximated by BFGS, which with a weak Wolfe line search also
converges at non-smooth points (Lewis and Overton, 2013).
"""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback
from explorer.annealing.barrier import LogBarrier
from explorer.densities.potential import (
    QUADRATIC_POTENTIAL,
    compute_log_density_gradients,
    compute_potentials_and_log_densities,
)
from explorer.densities.target import Target
from explorer.geometry.frames import AffineFrame

# The outer loop reduces μ in each stage, until the point stops moving or the budget is spent. Empirical.
_WEIGHT_REDUCTION = 10
_MIN_STAGE_COUNT, _MAX_STAGE_COUNT = 8, 32
_POSITION_TOLERANCE = 1e-13
_BASE_EVALUATION_BUDGET, _EVALUATIONS_PER_DIMENSION = 4000, 600
_BASE_ITERATION_LIMIT, _ITERATIONS_PER_DIMENSION = 60, 20
_POTENTIAL_TOLERANCE = 1e-10
"""The final iterate is kept if its potential is this close to the lowest seen."""

# The first centring restarts these fractions of the way to the body's centre while the barrier blocks it,
# with μ at least this factor times the potential's change over that distance. Empirical.
_RESTART_FRACTIONS, _RESTART_WEIGHT_FACTOR = (1e-3, 0.03, 1.0), 10
_INITIAL_ITERATION_LIMIT = 12
_INITIAL_INSET = 1e-10
"""Annealing may end within rounding errors of the boundary, where the barrier cannot be evaluated."""
_UNBOUNDED_PRECISION = 0.01
"""Over 1 + |y|² at the start: a quadratic term that bounds the barrier below, and is small near the start."""

# A centring has converged when the squared Newton decrement is below this times μ in consecutive iterations.
_DECREMENT_TOLERANCE, _CONSECUTIVE_ITERATIONS = 0.05, 2
_STEP_TOLERANCE, _VALUE_TOLERANCE = 1e-15, 1e-14
"""Relative changes of the point and of the objective that are lost in rounding."""

# The usual constants of the Wolfe conditions for quasi-Newton methods, and of Powell's damping of BFGS.
_ARMIJO_FRACTION, _CURVATURE_FRACTION = 1e-4, 0.9
_MIN_CURVATURE_RATIO = 0.2
_APPROXIMATE_ARMIJO_SLOPE = 0.8
"""Where the decrease is lost in rounding, a step is too long if its slope has reversed by this fraction."""
_STEP_EXPANSION, _MAX_LINE_SEARCH_TRIALS = 3, 60
"""Empirical. 60 bisections exhaust a float's precision."""
_NEGATIVE_CURVATURE_TOLERANCE = 1e-3
"""Empirical. The BFGS update is skipped if the curvature ratio is below minus this."""
_FINITE_DIFFERENCE_STEP, _MIN_RELATIVE_CURVATURE = 1e-6, 1e-12
"""For the initial Hessian, which must be positive definite and need only have the right magnitude."""

_POTENTIAL, _BARRIER = range(2)


class _Iterate(NamedTuple):
    """A working point, with `values` and `gradients` indexed by `_POTENTIAL` and `_BARRIER`."""

    point: Array
    values: Array
    gradients: Array


def polish_maximum(
    target: Target, frame: AffineFrame, start: Array, barrier_weight: float, progress: ProgressCallback
) -> Array:
    """Return points of increasing density from `start` to a local maximum, in the user's coordinates.

    `barrier_weight` is the initial μ: about the excess of g over its minimum, for each dimension.
    """
    optimizer = _BarrierOptimizer(target, frame, start)
    if not np.isfinite(optimizer.current.values).all():
        return start[None]
    # An iterate close to the boundary makes little progress along it, so restart nearer the centre.
    initial_point, rounded = optimizer.current.point, target.body.rounding_frame
    center = frame.to_working(rounded.origin)
    body_axes = frame.to_working(rounded.origin + rounded.basis.T) - center
    for fraction in _RESTART_FRACTIONS:
        is_centered = optimizer.run_centering(
            barrier_weight, barrier_weight, _INITIAL_ITERATION_LIMIT, progress, 0.0
        )
        if is_centered or not optimizer.is_limited_by_barrier:
            break
        restart = optimizer.evaluate_point(initial_point + fraction * (center - initial_point))
        if np.isfinite(restart.values).all():
            optimizer.current = restart
            potential_change = float(np.linalg.norm(body_axes @ restart.gradients[_POTENTIAL]))
            barrier_weight = max(barrier_weight, _RESTART_WEIGHT_FACTOR * fraction * potential_change)
    max_iterations = _BASE_ITERATION_LIMIT + _ITERATIONS_PER_DIMENSION * frame.dimension
    max_evaluations = _BASE_EVALUATION_BUDGET + _EVALUATIONS_PER_DIMENSION * frame.dimension
    for stage in range(_MAX_STAGE_COUNT):
        previous_point, previous_weight = optimizer.current.point, barrier_weight
        barrier_weight /= _WEIGHT_REDUCTION
        optimizer.run_centering(
            barrier_weight, previous_weight, max_iterations, progress, stage / _MAX_STAGE_COUNT
        )
        is_stationary = np.abs(optimizer.current.point - previous_point).max() < _POSITION_TOLERANCE
        if (stage >= _MIN_STAGE_COUNT and is_stationary) or optimizer.evaluation_count > max_evaluations:
            break
    # The final iterate is the most accurate, unless the barrier moved it to a lower local maximum.
    path = optimizer.improving_points
    if math.isclose(
        optimizer.current.values[_POTENTIAL],
        optimizer.min_potential,
        rel_tol=_POTENTIAL_TOLERANCE,
        abs_tol=_POTENTIAL_TOLERANCE,
    ):
        path = [*path, optimizer.current.point]
    return frame.to_user(np.array(path))


class _BarrierOptimizer:
    """A quasi-Newton minimiser. `improving_points` are the iterates that lowered `min_potential`."""

    def __init__(self, target: Target, frame: AffineFrame, start: Array) -> None:
        data = target.get_kernel_data(frame)
        # Every profile decreases in g, so s does not matter. For an elliptical density, |w|² is smooth.
        kind = QUADRATIC_POTENTIAL if target.form.is_elliptical else data.potential.kind
        self._potential = data.potential._replace(s=0.0, kind=kind)
        point = frame.to_working(start)
        precision = 0.0 if target.body.is_bounded else _UNBOUNDED_PRECISION / float(1 + point @ point)
        self._barrier = LogBarrier(data.region, precision)
        self.evaluation_count = 0
        self.current = self.evaluate_point(point * (1 - _INITIAL_INSET))
        self.improving_points = [point]
        self.is_limited_by_barrier = False
        self.min_potential = self.current.values[_POTENTIAL]
        self._hessian_factor = self._estimate_hessian_factor()

    def run_centering(
        self,
        barrier_weight: float,
        previous_weight: float,
        max_iterations: int,
        progress: ProgressCallback,
        fraction_done: float,
    ) -> bool:
        """Minimise g + barrier_weight · barrier, and return whether that converged in `max_iterations`."""
        weights, small_decrement_count = np.array([1.0, barrier_weight]), 0
        for iteration in range(max_iterations):
            progress(fraction_done, "Polishing")
            point = self.current.point
            # With the Hessian for `previous_weight`, the first step is tangent to the central path.
            hessian_weight = barrier_weight if iteration else previous_weight
            barrier_factor = math.sqrt(hessian_weight) * self._barrier.compute_hessian_factor(point)
            factor = np.asarray(np.linalg.qr(np.vstack([barrier_factor, self._hessian_factor]), mode="r"))
            if not (np.isfinite(factor).all() and np.diag(factor).all()):
                return False
            whitened_gradient = np.linalg.solve(factor.T, weights @ self.current.gradients)
            direction = -np.linalg.solve(factor, whitened_gradient)
            is_infeasible = self._barrier.compute_value_and_gradient(point + direction).value == math.inf
            self.is_limited_by_barrier = is_infeasible or bool(
                np.linalg.norm(barrier_factor @ direction) > np.linalg.norm(self._hessian_factor @ direction)
            )
            iterate = self._search_line(weights, direction)
            if iterate is None:
                return False
            self._accept_iterate(iterate)
            is_small = whitened_gradient @ whitened_gradient < _DECREMENT_TOLERANCE * barrier_weight
            small_decrement_count = small_decrement_count + 1 if is_small else 0
            if small_decrement_count == _CONSECUTIVE_ITERATIONS:
                return True
            if np.abs(iterate.point - point).max() < _STEP_TOLERANCE * np.abs(iterate.point).max():
                break
        return False

    def evaluate_point(self, point: Array) -> _Iterate:
        """Evaluate the potential and the barrier. Both values are infinite outside the body."""
        self.evaluation_count += 1
        barrier = self._barrier.compute_value_and_gradient(point)
        if barrier.value == math.inf:
            return _Iterate(point, np.full(2, np.inf), np.zeros((2, len(point))))
        value = -compute_potentials_and_log_densities(self._potential, point[None])[1, 0]
        gradient = -compute_log_density_gradients(self._potential, point[None])[0]
        # Where the gradient is undefined, as for |x| at 0, zero is a subgradient.
        gradient = np.where(np.isfinite(gradient), gradient, 0.0)
        return _Iterate(point, np.array([value, barrier.value]), np.array([gradient, barrier.gradient]))

    def _estimate_hessian_factor(self) -> Array:
        """Return R for which RᵀR has the magnitude of the potential's Hessian, by finite differences."""
        point, gradient = self.current.point, self.current.gradients[_POTENTIAL]
        step = _FINITE_DIFFERENCE_STEP * (1 + np.abs(point).max())
        changes = (
            -compute_log_density_gradients(self._potential, point + step * np.eye(len(point))) - gradient
        )
        changes[~np.isfinite(changes)] = 0
        curvatures, axes = np.linalg.eigh((changes + changes.T) / (2 * step))
        floor = _MIN_RELATIVE_CURVATURE * (np.linalg.norm(gradient) + np.abs(curvatures).max()) + 1e-100
        return np.asarray(np.sqrt(np.abs(curvatures) + floor)[:, None] * axes.T)

    def _search_line(self, weights: Array, direction: Array) -> _Iterate | None:
        """Return a point along `direction` that meets the weak Wolfe conditions, or at least decreases."""
        current = self.current
        value, slope = weights @ current.values, weights @ current.gradients @ direction
        if not (slope < 0 and value > -math.inf):
            return None
        rounding_error = _VALUE_TOLERANCE * (weights @ np.abs(current.values))
        low, high, length, result = 0.0, math.inf, 1.0, None
        for _ in range(_MAX_LINE_SEARCH_TRIALS):
            trial = self.evaluate_point(current.point + length * direction)
            if (trial.point == (result or current).point).all():
                break
            decrease, trial_slope = value - weights @ trial.values, weights @ trial.gradients @ direction
            if decrease > -_ARMIJO_FRACTION * length * slope + rounding_error or (
                decrease > -rounding_error and trial_slope < -_APPROXIMATE_ARMIJO_SLOPE * slope
            ):
                low, result = length, trial
                if trial_slope > _CURVATURE_FRACTION * slope or decrease == math.inf:
                    break
            else:
                high = length
            if high == math.inf:
                length *= _STEP_EXPANSION
            else:
                length = (low + high) / 2 if low else length / _STEP_EXPANSION
        return result

    def _accept_iterate(self, iterate: _Iterate) -> None:
        """Move to `iterate`, and update the potential's Hessian by Powell's damped BFGS."""
        step = iterate.point - self.current.point
        gradient_change = iterate.gradients[_POTENTIAL] - self.current.gradients[_POTENTIAL]
        factor = self._hessian_factor
        scaled_step = factor @ step
        predicted, observed = scaled_step @ scaled_step, step @ gradient_change
        if predicted > 1e-280 and observed > -_NEGATIVE_CURVATURE_TOLERANCE * predicted:
            if observed < _MIN_CURVATURE_RATIO * predicted:
                damping = (1 - _MIN_CURVATURE_RATIO) * predicted / (predicted - observed)
                gradient_change = damping * gradient_change + (1 - damping) * (scaled_step @ factor)
                observed = _MIN_CURVATURE_RATIO * predicted
            scaled_step *= math.sqrt(observed / predicted)
            self._hessian_factor = (
                factor + np.outer(scaled_step, gradient_change - scaled_step @ factor) / observed
            )
        self.current = iterate
        if iterate.values[_POTENTIAL] < self.min_potential:
            self.min_potential = iterate.values[_POTENTIAL]
            self.improving_points.append(iterate.point)
