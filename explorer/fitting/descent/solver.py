"""`fit(method="sgd")`: preconditioned descent, with a stopping rule evaluated by quadrature."""

import numpy as np

from explorer._util.progress import ProgressCallback, scale_progress
from explorer._util.threads import limit_blas_threads
from explorer.fitting.descent.iteration import (
    DescentIterate,
    Plan,
    generate_iterates,
    get_regularized_covariance,
)
from explorer.fitting.single.likelihood import FitNotConvergedError, LikelihoodProblem, LikelihoodSolution
from explorer.fitting.single.newton import FINAL_TOLERANCES, MAX_MASS_ERROR
from explorer.fitting.single.normalization import RayIntegrand, estimate_log_normalizer
from explorer.fitting.single.quadrature import build_ray_rule
from explorer.sos.interior_point import minimize_quadratic

_CHECK_ITERATIONS = (20, 30, 45, 70, 100, 150)
"""The iterations after which convergence is checked; geometric, since a check is expensive."""
_TARGET_GAP, _MAX_GAP = 5e-4, 4e-3
"""The gap in mean log-likelihood at which to stop, and the largest that is accepted; empirical."""
_BASE_SAMPLES, _SAMPLES_PER_COEFFICIENT = 200, 10
"""The first iteration's sample size; empirical."""
_QUADRATURE_LEVEL = 2
"""The ray rule that estimates the gap. The coarser levels adapt its shape to the density."""
_PROGRESS_HALFWAY_ITERATION = 10
"""The iteration count is unknown in advance, so progress is reported as k/(k + this)."""


@limit_blas_threads()
def solve_by_descent(problem: LikelihoodProblem, seed: int, progress: ProgressCallback) -> LikelihoodSolution:
    """Descend until the gap is below `_TARGET_GAP`, and raise if it stays above `_MAX_GAP`."""
    plan = Plan(samples=_BASE_SAMPLES + _SAMPLES_PER_COEFFICIENT * problem.cone.coefficient_count)

    def get_iteration_progress(k: int) -> ProgressCallback:
        start, stop = (n / (n + _PROGRESS_HALFWAY_ITERATION) for n in (k, k + 1))
        stage = scale_progress(progress, start, stop)
        return lambda fraction, _: stage(fraction, f"Gradient step {k + 1}")

    best = None
    with np.errstate(all="ignore"):
        iterations = generate_iterates(
            problem, plan, problem.build_initial_point().coefficients, seed, get_iteration_progress
        )
        for step_count, iterate in zip(range(1, _CHECK_ITERATIONS[-1] + 1), iterations, strict=False):
            solution = (
                _verify_iterate(problem, iterate, step_count) if step_count in _CHECK_ITERATIONS else None
            )
            if solution is not None and (best is None or solution.gap < best.gap):
                best = solution
                if best.gap < _TARGET_GAP:
                    break
    if best is None:
        raise FitNotConvergedError(
            f"Stochastic gradient descent did not converge at degree {problem.degree}. "
            "Far outliers can cause this. Try a lower degree, or method='newton'."
        )
    return best


def _verify_iterate(
    problem: LikelihoodProblem, iterate: DescentIterate, step_count: int
) -> LikelihoodSolution | None:
    """Return the estimate with its Gram matrix, normaliser and gap, or None if one misses its tolerance."""
    cone, shape = problem.cone, np.eye(problem.dimension)
    estimate, covariance = iterate.estimate, iterate.covariance
    for level in range(_QUADRATURE_LEVEL):
        rule = build_ray_rule(level, shape, problem.ray_length_function)
        shape = rule.estimate_mass_and_shape(estimate, problem.degree, problem.s).shape
    rule = build_ray_rule(_QUADRATURE_LEVEL, shape, problem.ray_length_function)
    # The estimate may be outside the cone by SCS's tolerance. An interior-point projection moves it strictly
    # inside, and gives a Gram matrix that certifies it.
    interior = minimize_quadratic(cone, covariance, np.zeros(len(covariance)), estimate)
    if (expansion := problem.expand_by_quadrature(rule, interior.coefficients)) is None:
        return None
    # The gap is the possible decrease of F's quadratic model on the cone. The step itself is not taken.
    model_minimum = minimize_quadratic(
        cone, get_regularized_covariance(expansion), expansion.gradient, interior.coefficients
    )
    gap = model_minimum.gap - model_minimum.value
    if not gap < _MAX_GAP:
        return None
    is_high_dimensional = problem.dimension > 3
    integrand = RayIntegrand(
        interior.coefficients, problem.degree, problem.s, problem.coordinates, problem.support
    )
    normalizer = estimate_log_normalizer(
        integrand,
        shape,
        FINAL_TOLERANCES.mass_error[is_high_dimensional],
        MAX_MASS_ERROR[is_high_dimensional],
    )
    if not normalizer.error <= MAX_MASS_ERROR[is_high_dimensional]:
        return None
    return LikelihoodSolution(interior.coefficients, interior.gram, *normalizer, gap, step_count)
