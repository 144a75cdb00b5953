"""Minimise a smooth function of a polynomial's coefficients over the sos-convex cone.

This is a primal-dual interior-point method with Newton steps in the HKM direction and Mehrotra's
predictor-corrector. Every iterate has a positive definite Gram matrix, which certifies it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from explorer._util.arrays import Array
from explorer._util.compilation import jit_kernel
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.threads import limit_blas_threads
from explorer.sos.cone import MatrixPencil, SosConvexCone

_MAX_EVALUATIONS = 350
"""The limit on objective evaluations; a fit usually takes 10 to 25 steps."""
_FRACTION_TO_BOUNDARY = 0.9
"""The maximum step, as a fraction of the distance to a singular matrix; a conventional value."""
_MAX_CONDITION_NUMBER = 1e12
"""Above this, rounding error could hide that the Gram matrix is positive definite."""
_RIDGES = (1e-14, 1e-12, 1e-9)
"""Relative diagonal regularisation, tried in turn when the Newton matrix fails to factor."""
_ARMIJO_FRACTION, _MAX_BACKTRACKS = 0.01, 20
"""The sufficient-decrease constant and the halving limit of the line search; conventional values."""
_MIN_CORRECTED_SLOPE_FRACTION = 0.2
"""The corrector is dropped if it leaves less than this fraction of the descent slope; empirical."""
_NOISE_GAP_RATIO, _MAX_STALLED_STEPS = 5, 4
"""Stop when the gap is within this multiple of `noise` and has not improved for this many steps."""

# The schedule of the target for the complementarity ⟨Q, Z⟩, all empirical.
_MIN_TARGET_PER_GAP, _MIN_TARGET_PER_DECREMENT, _MIN_TARGET_PER_TOLERANCE = 0.1, 0.5, 0.2
_MAX_INFEASIBLE_STEPS = 2
"""After this many consecutive steps without a feasible dual, the target doubles."""
_MAX_COMPLEMENTARITY_DECAY = 0.985
"""Each increase of the target multiplies its upper limit by this."""

_QUADRATIC_TOLERANCE, _QUADRATIC_NOISE = 1e-12, 1e-14
"""Relative gap and rounding error for a quadratic objective, which is exact up to double precision."""


class TaylorExpansion(NamedTuple):
    """A function's value, gradient and Hessian with respect to the non-constant coefficients.

    A non-convex function also supplies `convex_hessian`, a positive semidefinite substitute for use when the
    Newton matrix built from `hessian` is indefinite.
    """

    value: float
    gradient: Array
    hessian: Array
    convex_hessian: Array | None = None


Objective = Callable[[Array], TaylorExpansion | None]
"""Maps coefficients (the constant first) to the expansion there, or to None outside the domain."""


@dataclass(frozen=True, eq=False)
class ConeMinimum:
    """The best iterate. `gap` estimates `value` minus the minimum; callers must check it for convergence."""

    coefficients: Array
    gram: Array
    value: float
    gap: float
    step_count: int


class _PrimalIterate(NamedTuple):
    unknowns: Array
    gram: Array
    inverse_factor: Array
    inverse: Array
    expansion: TaylorExpansion

    def compute_merit(self, barrier: float) -> float:
        """Return the objective minus `barrier` times the log-determinant of the Gram matrix."""
        return self.expansion.value + 2 * barrier * float(np.log(self.inverse_factor.diagonal()).sum())


@limit_blas_threads()
def minimize_on_cone(
    cone: SosConvexCone,
    objective: Objective,
    start: tuple[Array, Array],
    *,
    tolerance: float,
    scale: float,
    initial_gap_fraction: float = 1.0,
    noise: float = 0.0,
    progress: ProgressCallback = ignore_progress,
) -> ConeMinimum:
    """Minimise `objective` until the gap is below `tolerance`, or the line search fails.

    `start` holds a polynomial's coefficients and a positive definite Gram matrix for it. `scale` is a large
    difference in the objective, and `initial_gap_fraction` the expected gap at `start` as a fraction of it.
    Increases of up to `noise` count as evaluation error. The constant term is fixed.
    """

    def extract_coefficients(unknowns: Array) -> Array:
        return np.concatenate([start[0][:1], unknowns[: cone.coefficient_count - 1]])

    evaluation_budget = iter(range(_MAX_EVALUATIONS))

    def evaluate_iterate(unknowns: Array) -> _PrimalIterate | None:
        if next(evaluation_budget, None) is None:
            return None
        gram = cone.build_gram(unknowns)
        inverse_factor = _invert_cholesky_factor(gram)
        if inverse_factor is None or (expansion := objective(extract_coefficients(unknowns))) is None:
            return None
        return _PrimalIterate(unknowns, gram, inverse_factor, inverse_factor.T @ inverse_factor, expansion)

    best = ConeMinimum(*start, value=np.inf, gap=np.inf, step_count=0)
    current = evaluate_iterate(cone.pack_unknowns(*start))
    if current is None:
        return best
    complementarity, max_complementarity, infeasible_step_count = initial_gap_fraction * scale, scale, 0
    dual = complementarity / cone.gram_size * current.inverse
    for step_count in range(_MAX_EVALUATIONS):
        system = _NewtonSystem.build(cone, current, dual)
        if system is None or current.gram.diagonal() @ current.inverse.diagonal() > _MAX_CONDITION_NUMBER:
            break
        gap = system.estimate_gap()
        if gap < best.gap or current.expansion.value < best.value - best.gap - noise:
            best = ConeMinimum(
                extract_coefficients(current.unknowns), current.gram, current.expansion.value, gap, step_count
            )
        has_stalled = step_count > best.step_count + _MAX_STALLED_STEPS
        if gap < tolerance or (best.gap < _NOISE_GAP_RATIO * noise and has_stalled):
            break
        progress(
            float(np.clip(np.log(complementarity / scale) / np.log(tolerance / scale), 0, 1)),
            f"Newton step {step_count + 1}",
        )
        # With a barrier far below the gap, the iterates stall at the cone's curved boundary. So the target
        # decreases only while the dual is feasible, and increases after repeated infeasible steps. Its
        # upper limit decays to prevent cycling.
        reduction, correction = system.compute_predictor()
        infeasible_step_count = 0 if gap < np.inf else infeasible_step_count + 1
        target = complementarity if infeasible_step_count <= _MAX_INFEASIBLE_STEPS else 2 * complementarity
        if infeasible_step_count == 0:
            target = max(
                reduction**2 * system.complementarity,
                _MIN_TARGET_PER_GAP * gap,
                _MIN_TARGET_PER_DECREMENT * system.decrement,
                _MIN_TARGET_PER_TOLERANCE * tolerance,
            )
        max_complementarity *= _MAX_COMPLEMENTARITY_DECAY if target > complementarity else 1.0
        complementarity = min(target, max_complementarity)
        step_result = system.take_step(evaluate_iterate, complementarity / cone.gram_size, correction, noise)
        if step_result is None:
            break
        current, dual = step_result
    return best


def minimize_quadratic(cone: SosConvexCone, hessian: Array, gradient: Array, center: Array) -> ConeMinimum:
    """Minimise gradient·δ + ½δᵀ·hessian·δ over sos-convex polynomials `center` + δ.

    `center` starts with the constant term, which is fixed; `gradient` and the positive definite `hessian`
    omit it. With a zero gradient this projects `center` onto the cone, in the norm of `hessian`.

    >>> from explorer.sos.cone import get_sos_convex_cone
    >>> center = np.array([0.0, 0, -1, 0, 1])  # x⁴ − x²
    >>> minimize_quadratic(get_sos_convex_cone(1, 4), np.eye(4), np.zeros(4), center).coefficients.round(4)
    array([0., 0., 0., 0., 1.])
    """

    def expand_quadratic(coefficients: Array) -> TaylorExpansion:
        change = (coefficients - center)[1:]
        gradient_change = hessian @ change
        return TaylorExpansion(
            float(change @ (gradient + gradient_change / 2)), gradient + gradient_change, hessian
        )

    # Scale each power of |x| in the initial point to the Hessian norm of the unconstrained minimiser.
    unconstrained = center[1:] - np.linalg.solve(hessian, gradient)
    squared_norm = float(unconstrained @ hessian @ unconstrained) or 1.0
    powers = np.array(
        [cone.build_radial_polynomial(unit).coefficients[1:] for unit in np.eye(cone.degree // 2)]
    )
    coefficients, gram = cone.build_radial_polynomial(
        np.sqrt(squared_norm / np.sum(powers @ hessian * powers, axis=1))
    )
    coefficients[0] = center[0]
    return minimize_on_cone(
        cone,
        expand_quadratic,
        (coefficients, gram),
        tolerance=_QUADRATIC_TOLERANCE * squared_norm,
        scale=squared_norm,
        noise=_QUADRATIC_NOISE * squared_norm,
    )


class _Predictor(NamedTuple):
    """The fraction of ⟨Q, Z⟩ that remains after an affine-scaling step, and its second-order term."""

    reduction: float
    correction: Array


class _PrimalDualPair(NamedTuple):
    primal: _PrimalIterate
    dual: Array


class _NewtonSystem:
    """The optimality conditions, linearised at a Gram matrix Q and its dual Z, and factored."""

    def __init__(
        self,
        cone: SosConvexCone,
        current: _PrimalIterate,
        dual: Array,
        dual_inverse_factor: Array,
        factor: Array,
    ) -> None:
        self.cone, self.current, self.dual = cone, current, dual
        self.dual_inverse_factor, self.factor = dual_inverse_factor, factor
        self.gradient = np.zeros(len(factor))
        self.gradient[: cone.coefficient_count - 1] = current.expansion.gradient
        residual = self.gradient - cone.apply_adjoint(dual)
        self.feasibility_step = self._solve(-residual)
        self.decrement = -float(residual @ self.feasibility_step)
        self.complementarity = float(np.vdot(current.gram, dual))

    def estimate_gap(self) -> float:
        """Return a bound on the quadratic model's decrease, or infinity if the dual step is infeasible."""
        feasible_dual = self.dual + self._compute_dual_change(
            self.cone.build_gram(self.feasibility_step), self.dual
        )
        if lapack.dpotrf(feasible_dual, lower=True)[1]:
            return np.inf
        return float(np.vdot(self.current.gram, feasible_dual)) + self.decrement

    @classmethod
    def build(cls, cone: SosConvexCone, current: _PrimalIterate, dual: Array) -> _NewtonSystem | None:
        """Return the system, or None if rounding has made it singular."""
        dual_inverse_factor = _invert_cholesky_factor(dual)
        if dual_inverse_factor is None:
            return None
        barrier = _build_barrier_hessian(cone.pencil, dual, current.inverse)
        exact, convexified = current.expansion.hessian, current.expansion.convex_hessian
        fallback = exact if convexified is None else convexified
        for hessian, ridge in ((exact, 0.0), *((fallback, ridge) for ridge in _RIDGES)):
            matrix = barrier.copy()
            matrix[: len(exact), : len(exact)] += hessian
            matrix.flat[:: len(matrix) + 1] *= 1 + ridge
            factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
            if not failed and np.isfinite(factor[-1, -1]):
                return cls(cone, current, dual, dual_inverse_factor, factor)
        return None

    def compute_predictor(self) -> _Predictor:
        """Compute Mehrotra's predictor: the step with a barrier parameter of zero."""
        change = self.cone.build_gram(self._solve(-self.gradient))
        dual_change = self._compute_dual_change(change, 0.0)
        change *= _compute_step_length(self.current.inverse_factor, change, 1.0)
        dual_change *= _compute_step_length(self.dual_inverse_factor, dual_change, 1.0)
        remaining = float(np.vdot(self.current.gram + change, self.dual + dual_change))
        return _Predictor(remaining / self.complementarity, dual_change @ change @ self.current.inverse)

    def take_step(
        self,
        evaluate_iterate: Callable[[Array], _PrimalIterate | None],
        barrier: float,
        correction: Array,
        noise: float,
    ) -> _PrimalDualPair | None:
        """Return the next iterate and dual, or None if backtracking does not decrease the merit function."""
        cone, current = self.cone, self.current
        negative_gradient = barrier * cone.apply_adjoint(current.inverse) - self.gradient
        direction = self._solve(negative_gradient - cone.apply_adjoint(correction))
        uncorrected = self._solve(negative_gradient)
        if direction @ negative_gradient < _MIN_CORRECTED_SLOPE_FRACTION * uncorrected @ negative_gradient:
            direction, correction = uncorrected, 0 * correction
        change = cone.build_gram(direction)
        dual_change = self._compute_dual_change(change, barrier * current.inverse - correction)
        step_length = min(
            _compute_step_length(current.inverse_factor, change, _FRACTION_TO_BOUNDARY),
            _compute_step_length(self.dual_inverse_factor, dual_change, _FRACTION_TO_BOUNDARY),
        )
        merit, slope = current.compute_merit(barrier), float(direction @ negative_gradient)
        for _ in range(_MAX_BACKTRACKS):
            candidate = evaluate_iterate(current.unknowns + step_length * direction)
            if (
                candidate is not None
                and candidate.compute_merit(barrier) <= merit - _ARMIJO_FRACTION * step_length * slope + noise
            ):
                return _PrimalDualPair(candidate, self.dual + step_length * dual_change)
            step_length /= 2
        return None

    def _compute_dual_change(self, change: Array, target: Array | float) -> Array:
        asymmetric = target - self.dual - self.dual @ change @ self.current.inverse
        return (asymmetric + asymmetric.T) / 2

    def _solve(self, right_hand_side: Array) -> Array:
        return lapack.dpotrs(self.factor, right_hand_side, lower=True)[0]


def _invert_cholesky_factor(matrix: Array) -> Array | None:
    """Return L⁻¹, where matrix = LLᵀ, or None if it is not positive definite."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    return None if failed or not np.isfinite(factor[-1, -1]) else lapack.dtrtri(factor, lower=True)[0]


def _compute_step_length(inverse_factor: Array, change: Array, fraction: float) -> float:
    """Return the step along `change`, at most 1, that covers `fraction` of the distance to singularity."""
    min_eigenvalue = lapack.dsyev(inverse_factor @ change @ inverse_factor.T, compute_v=False)[0][0]
    return 1.0 if min_eigenvalue > -fraction else float(-fraction / min_eigenvalue)


@jit_kernel
def _build_barrier_hessian(pencil: MatrixPencil, dual: Array, inverse: Array) -> Array:
    """Return the upper triangle of tr(AᵢZAⱼQ⁻¹), where Aᵢ is the pencil's matrix for unknown i."""
    unknown, row, column, value = pencil
    matrix = np.zeros((unknown[-1] + 1, unknown[-1] + 1))
    first = 0
    for e in range(len(value)):
        if unknown[e] != unknown[first]:
            first = e
        output_row = matrix[unknown[e]]
        dual_a, dual_b, inverse_a, inverse_b = (
            dual[row[e]],
            dual[column[e]],
            inverse[row[e]],
            inverse[column[e]],
        )
        for f in range(first, len(value)):
            c, d = np.uint64(row[f]), np.uint64(column[f])
            direct_terms = dual_a[c] * inverse_b[d] + dual_b[d] * inverse_a[c]
            cross_terms = dual_a[d] * inverse_b[c] + dual_b[c] * inverse_a[d]
            output_row[np.uint64(unknown[f])] += value[e] * value[f] * (direct_terms + cross_terms)
    return matrix
