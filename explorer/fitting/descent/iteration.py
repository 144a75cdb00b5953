"""The recursion θ ← P(θ − α·(∇F + ξ)) of (4.1), and its accelerated form (4.6)."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal, get_args

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback
from explorer._util.validation import validate_finite, validate_integer
from explorer.errors import InputError
from explorer.fitting.descent.chain import TrackingChain
from explorer.fitting.single.likelihood import FitNotConvergedError, LikelihoodProblem
from explorer.fitting.single.power_sums import compute_power_sums, compute_product_indices
from explorer.fitting.support import transform_to_working_coordinates
from explorer.sos.interior_point import TaylorExpansion

StepRule = Literal["preconditioned", "practical", "paper"]

_MAX_GROWTH = 4
"""Faster growth would exceed the limit on walk steps within a few dozen iterations."""
_MIN_PILOT_SAMPLES, _PILOT_SAMPLES_PER_MONOMIAL = 4_000, 100
"""The sample size of the initial covariance estimate; empirical."""
_PRIOR_SAMPLES_PER_MONOMIAL = 30
"""The weight of the previous covariance in each update, as a sample size; empirical."""
_PRECONDITIONED_STEP = 0.5
"""Half a Newton step, since the sampled covariance is noisy."""
_GRADIENT_DAMPING = 0.3
"""The weight of the gradient's outer product in the preconditioner; empirical."""
_TRUST_RADIUS = 0.5
"""The maximum step in the covariance's norm, which is the standard deviation of the change in log f."""
_COVARIANCE_RIDGE, _NORM_RIDGE = 1e-10, 1e-12
"""Relative diagonal regularisation that keeps each matrix positive definite despite rounding."""
_PROJECTION_TOLERANCE = 1e-6
"""The tolerance of SCS, well below the sampling error of a step."""


@dataclass(frozen=True)
class Plan:
    """The settings of a descent. Iteration k = 0, 1, … takes S_k = ⌈samples·(k + 1)^growth⌉ samples.

    Parameters
    ----------
    step : {"preconditioned", "practical", "paper"}, default "preconditioned"
        The step rule. "preconditioned" takes half a Newton step on the sampled covariance, and projects in
        its norm. "practical" is 1 over the Hessian's largest eigenvalue at the start or in the data.
        "paper" is 1/L.
    accelerated : bool, default False
        Whether to use the accelerated recursion (4.6) instead of (4.1).
    samples : int, default 100
        The number of samples S₀ in the first iteration.
    growth : float, default 1.0
        The exponent of the sample size's growth, from 0 to 4.
    """

    step: StepRule = "preconditioned"
    accelerated: bool = False
    samples: int = 100
    growth: float = 1.0

    def __post_init__(self) -> None:
        if self.step not in get_args(StepRule):
            raise InputError(f"step must be {' or '.join(map(repr, get_args(StepRule)))}; got {self.step!r}.")
        validate_integer("samples", self.samples, min_value=1)
        if not 0 <= validate_finite("growth", self.growth) <= _MAX_GROWTH:
            raise InputError(f"growth must be from 0 to {_MAX_GROWTH}; got {self.growth:g}.")

    def get_sample_count(self, iteration: int) -> int:
        """Return the sample size of one iteration.

        Parameters
        ----------
        iteration : int
            The index k, from 0.

        Returns
        -------
        int
            S_k.
        """
        return math.ceil(self.samples * (iteration + 1) ** self.growth)


@dataclass(frozen=True)
class LemmaConstants:
    """The constants of Lemmas 3.1 and 3.2, for m monomials of degree up to d.

    Attributes
    ----------
    radius : float
        The smallest R ≥ 1 such that [−R, R]ᵖ contains the support, in working coordinates.
    gradient_bound : float
        M = 2·Rᵈ·√m, a bound on ‖∇F‖.
    lipschitz : float
        L = 2·R²ᵈ·m, a Lipschitz constant of ∇F.
    """

    radius: float
    gradient_bound: float
    lipschitz: float


def paper_constants(problem: LikelihoodProblem) -> LemmaConstants:
    """Compute the constants R, M and L of Lemmas 3.1 and 3.2.

    Parameters
    ----------
    problem : LikelihoodProblem
        A problem with s = 0 and a bounded support, such as `set_course(data).problem`.

    Returns
    -------
    LemmaConstants
        The `radius` R, the `gradient_bound` M and the `lipschitz` constant L.
    """
    support = transform_to_working_coordinates(problem.support, problem.coordinates)
    radius = max(float(np.abs(support.bounds).max()), 1.0)
    monomial_count, max_monomial = problem.cone.coefficient_count - 1, radius**problem.degree
    return LemmaConstants(
        radius, 2 * max_monomial * math.sqrt(monomial_count), 2 * max_monomial**2 * monomial_count
    )


@dataclass(frozen=True, eq=False)
class DescentIterate:
    """One iteration: the sampled `gradient` at `evaluation_point` (θ_k or η_k), and the new `coefficients`.

    `estimate` is the method's output if it stopped here. That is the iterate if accelerated, and otherwise an
    average: over all iterates as in the paper, or over the later half if preconditioned.
    """

    evaluation_point: Array
    gradient: Array
    covariance: Array
    points: Array
    step_size: float
    coefficients: Array
    estimate: Array


def generate_iterates(
    problem: LikelihoodProblem,
    plan: Plan,
    start: Array,
    seed: int,
    get_iteration_progress: Callable[[int], ProgressCallback],
) -> Iterator[DescentIterate]:
    """Yield iterates indefinitely, from the sos-convex `start`.

    `get_iteration_progress(k)` returns the progress callback of iteration k.
    """
    from explorer.sos.projection import ConicSolverError, project  # CVXPY takes a second to load

    chain = TrackingChain(problem, seed)
    monomial_count = problem.cone.coefficient_count - 1
    pilot_count = max(_MIN_PILOT_SAMPLES, _PILOT_SAMPLES_PER_MONOMIAL * monomial_count)
    covariance = get_regularized_covariance(chain.estimate_expansion(start, pilot_count))
    step_size = _choose_step_size(problem, plan.step, covariance)
    previous = current = start
    weighted_sums, weight_totals = [np.zeros_like(start)], [0.0]
    for k in count():
        sample_count = plan.get_sample_count(k)
        momentum = max(k - 1, 0) / (k + 2) if plan.accelerated else 0.0
        evaluation_point = current + momentum * (current - previous)
        expansion = chain.estimate_expansion(evaluation_point, sample_count, get_iteration_progress(k))
        norm, weight, window_start = None, 1, 0
        if plan.step == "preconditioned":
            # Small samples estimate a covariance poorly, so they get a small weight.
            update_weight = sample_count / (sample_count + _PRIOR_SAMPLES_PER_MONOMIAL * monomial_count)
            sampled_covariance = get_regularized_covariance(expansion)
            covariance = (1 - update_weight) * covariance + update_weight * sampled_covariance
            # Without damping, outliers make the step too long for SCS to project accurately.
            norm = covariance + _GRADIENT_DAMPING * np.outer(expansion.gradient, expansion.gradient)
            norm += _NORM_RIDGE * np.diag(norm.diagonal())
            weight, window_start = sample_count, (k + 1) // 2
        try:
            direction = expansion.gradient if norm is None else np.linalg.solve(norm, expansion.gradient)
            unprojected = evaluation_point - step_size * np.append(0, direction)
            projection = project(problem.cone, unprojected, norm=norm, tolerance=_PROJECTION_TOLERANCE)
        except (np.linalg.LinAlgError, ConicSolverError) as error:
            cause = (
                error.cause if isinstance(error, ConicSolverError) else "the sampled covariance is singular"
            )
            raise FitNotConvergedError(
                f"The projection failed at iteration {k + 1} ({cause}). Far outliers can cause this. "
                f"Try a degree below {problem.degree}, or method='newton'."
            ) from None
        displacement = projection.coefficients - current
        if norm is not None:
            displacement *= _TRUST_RADIUS / max(
                math.sqrt(displacement[1:] @ norm @ displacement[1:]), _TRUST_RADIUS
            )
        previous, current = current, current + displacement
        weighted_sums.append(weighted_sums[-1] + weight * current)
        weight_totals.append(weight_totals[-1] + weight)
        estimate = (
            current
            if plan.accelerated
            else (weighted_sums[-1] - weighted_sums[window_start])
            / (weight_totals[-1] - weight_totals[window_start])
        )
        yield DescentIterate(
            evaluation_point, expansion.gradient, covariance, chain.last_batch, step_size, current, estimate
        )


def get_regularized_covariance(expansion: TaylorExpansion) -> Array:
    """Return the covariance of the monomials (the Fisher information), with a ridge on its diagonal."""
    covariance = expansion.hessian if expansion.convex_hessian is None else expansion.convex_hessian
    return covariance + _COVARIANCE_RIDGE * np.diag(covariance.diagonal())


def _choose_step_size(problem: LikelihoodProblem, step: StepRule, covariance: Array) -> float:
    if step == "preconditioned":
        return _PRECONDITIONED_STEP
    if step == "paper":
        return 1 / paper_constants(problem).lipschitz
    # The data's covariance of monomials approximates the Hessian at the optimum.
    second_moments = compute_power_sums(problem.points, 2 * problem.degree, problem.weights)
    mean = problem.mean_monomials[1:]
    product_indices = compute_product_indices(problem.dimension, problem.degree)
    data_covariance = second_moments[product_indices] - np.outer(mean, mean)
    return 1 / float(np.linalg.eigvalsh([covariance, data_covariance]).max())
