"""Run a descent, and measure each iteration by quadrature."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.threads import limit_blas_threads
from explorer._util.validation import validate_integer
from explorer.fitting.coordinates import select_subsample
from explorer.fitting.descent.chain import get_thinning_interval
from explorer.fitting.descent.course import DescentProblem
from explorer.fitting.descent.iteration import Plan, generate_iterates
from explorer.fitting.single.likelihood import FitFailedError
from explorer.fitting.single.quadrature import build_ray_rule, get_max_level
from explorer.limits import DESCENT_ITERATIONS, WALK_STEPS

_MAX_STORED_POINTS = 250
"""Chain samples kept from each iteration, which bounds the history's memory."""
_PROJECTION_COST_IN_SAMPLES = 4_000
"""The approximate cost of one projection in samples, for progress reports."""
_DIVERGENCE_GAP = 1e3
"""A gap above this counts as divergence; initial gaps are of order 1."""
_GAP_RESOLUTION = 1e-6
"""The projection's tolerance. Smaller gaps are reported as this value."""


@dataclass(frozen=True, eq=False)
class DescentHistory:
    """The measurements of a descent of n iterations.

    Attributes
    ----------
    plan : Plan
        The algorithm's settings.
    step_size : float
        The step size α.
    coefficients : ndarray of shape (n + 1, coefficient_count)
        The iterates θ₀ to θₙ.
    gaps : ndarray of shape (n + 1,)
        F − F(θ*) at the start, and at the method's estimate after each iteration: the iterate if accelerated,
        and otherwise an average of iterates.
    gap_error : float
        An estimate of the last gap's numerical error.
    sample_counts : ndarray of shape (n,)
        The number of samples S_k in each iteration.
    gradient_errors : ndarray of shape (n,)
        The norm ‖ξ_k‖ of the sampled gradient minus the exact one.
    points : list of ndarray of shape (point_count, dimension)
        A subsample of each iteration's chain, in working coordinates.
    has_diverged : bool
        Whether the run diverged, in which case n is less than the requested number of iterations.
    """

    plan: Plan
    step_size: float
    coefficients: Array
    gaps: Array
    gap_error: float
    sample_counts: Array
    gradient_errors: Array
    points: list[Array]
    has_diverged: bool


@limit_blas_threads()
def descend(
    course: DescentProblem,
    plan: Plan,
    iterations: int = 30,
    seed: SeedLike = 0,
    *,
    progress: ProgressCallback = ignore_progress,
) -> DescentHistory:
    """Run projected stochastic gradient descent from `course.start`, and measure each iteration.

    Parameters
    ----------
    course : DescentProblem
        The result of `set_course`.
    plan : Plan
        The step rule, acceleration and sample sizes.
    iterations : int, default 30
        The number of iterations, at most 5,000.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the chain.
    progress : callable, optional
        Called with the completed fraction and a label. It may raise to cancel.

    Returns
    -------
    DescentHistory
        The iterates, their `gaps` and the gradient errors.

    Raises
    ------
    InputError
        If the run exceeds the limit on iterations or walk steps, or its first iteration fails.

    Examples
    --------
    >>> from explorer.fitting.descent.course import set_course
    >>> course = set_course(np.random.default_rng(0).gamma(3, size=200))
    >>> bool(descend(course, Plan()).gaps[-1] < 0.01)
    True
    """
    DESCENT_ITERATIONS.check_value(validate_integer("iterations", iterations, min_value=1))
    problem, seed = course.problem, resolve_seed(seed)
    sample_counts = np.array([plan.get_sample_count(k) for k in range(iterations)], dtype=float)
    step_limit = replace(WALK_STEPS, remedy="Ask for fewer samples or iterations, or slower growth.")
    step_limit.check_value(sample_counts.sum() * get_thinning_interval(problem.dimension))
    cumulative_cost = np.append(0, np.cumsum(sample_counts + _PROJECTION_COST_IN_SAMPLES))

    def get_iteration_progress(k: int) -> ProgressCallback:
        stage = scale_progress(
            progress, cumulative_cost[k] / cumulative_cost[-1], cumulative_cost[k + 1] / cumulative_cost[-1]
        )
        return lambda fraction, _: stage(fraction, f"Iteration {k + 1:,} of {iterations:,}")

    estimate = course.start
    coefficients, gaps, gradient_errors, points = [estimate], [course.compute_gap(estimate)], [], []
    try:
        with np.errstate(all="ignore"):
            for iterate in islice(
                generate_iterates(problem, plan, course.start, seed, get_iteration_progress), iterations
            ):
                exact = course.compute_expansion(iterate.evaluation_point)
                gap = course.compute_gap(iterate.estimate)
                if exact is None or not (
                    gap < _DIVERGENCE_GAP and course.compute_gap(iterate.coefficients) < _DIVERGENCE_GAP
                ):
                    break
                estimate = iterate.estimate
                coefficients.append(iterate.coefficients)
                gaps.append(gap)
                gradient_errors.append(np.linalg.norm(iterate.gradient - exact.gradient))
                points.append(
                    iterate.points[select_subsample(len(iterate.points), _MAX_STORED_POINTS)].copy()
                )
    except FitFailedError:
        if not gradient_errors:  # After the first iteration, a failed projection is reported as divergence.
            raise
    if not gradient_errors:
        raise FitFailedError("The descent diverged at iteration 1. Try a lower degree, or another step rule.")
    finer_rule = build_ray_rule(
        get_max_level(problem.dimension), course.rule.shape, problem.ray_length_function
    )
    return DescentHistory(
        plan=plan,
        step_size=iterate.step_size,
        coefficients=np.array(coefficients),
        gaps=np.maximum(gaps, _GAP_RESOLUTION),
        gap_error=abs(replace(course, rule=finer_rule).compute_gap(estimate) - gaps[-1]) + _GAP_RESOLUTION,
        sample_counts=sample_counts[: len(gradient_errors)],
        gradient_errors=np.array(gradient_errors),
        points=points,
        has_diverged=len(gradient_errors) < iterations,
    )
