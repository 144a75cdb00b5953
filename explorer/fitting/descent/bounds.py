"""The bounds of Lemmas 4.2 and 4.3 and of Theorems 4.4 and 4.5, for a measured descent."""

import math
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer.fitting.descent.course import DescentProblem
from explorer.fitting.descent.history import DescentHistory

FAILURE_PROBABILITY = 0.05
"""The theorems' δ."""


@dataclass(frozen=True, eq=False)
class ErrorSums:
    """The accumulated gradient error after each of n iterations, and the bounds of Theorem 4.4 or 4.5.

    Attributes
    ----------
    measured : ndarray of shape (n,)
        Σ‖ξ_k‖, or Σ(k + 1)‖ξ_k‖ if accelerated.
    published_mean : ndarray of shape (n,)
        Its mean under the paper's assumption E‖ξ‖ = B/S, with B matched at the first sample size.
    published_bound : ndarray of shape (n,)
        The theorem's bound under that assumption.
    corrected_bound : ndarray of shape (n,)
        The bound with the Monte Carlo rate, E‖ξ‖ = B/√S.
    """

    measured: Array
    published_mean: Array
    published_bound: Array
    corrected_bound: Array


def starting_distance(course: DescentProblem) -> float:
    """Compute the distance from the initial point to the optimum.

    Parameters
    ----------
    course : DescentProblem
        The result of `set_course`.

    Returns
    -------
    float
        The Euclidean norm ‖θ₀ − θ*‖.
    """
    return float(np.linalg.norm(course.start - course.optimum.coefficients))


def lemma_bound(history: DescentHistory, distance: float, lipschitz: float) -> Array:
    """Evaluate the bound (4.5) of Lemma 4.2, or (4.7) of Lemma 4.3 if accelerated, with the measured errors.

    It bounds the gap if the step size was 1/`lipschitz`.

    Parameters
    ----------
    history : DescentHistory
        The result of `descend`, with n iterations.
    distance : float
        ‖θ₀ − θ*‖, from `starting_distance`.
    lipschitz : float
        A Lipschitz constant L of ∇F, such as that of `paper_constants`.

    Returns
    -------
    ndarray of shape (n,)
        The bound after each iteration, to compare with `history.gaps[1:]`.
    """
    n = np.arange(1, len(history.gradient_errors) + 1)
    accumulated_errors = np.cumsum(_compute_error_weights(history) * history.gradient_errors)
    effective_distance = distance + 2 / lipschitz * accumulated_errors
    rate = 2 * lipschitz / (n + 1) ** 2 if history.plan.accelerated else lipschitz / (2 * n)
    return rate * effective_distance**2


def error_sums(history: DescentHistory, gradient_bound: float) -> ErrorSums:
    """Evaluate both sides of (4.9), or of (4.10) if accelerated, with B and V estimated from the run.

    Parameters
    ----------
    history : DescentHistory
        The result of `descend`.
    gradient_bound : float
        The bound M on the gradient's norm, from `paper_constants`.

    Returns
    -------
    ErrorSums
        The measured sums, and the bounds that hold except with probability `FAILURE_PROBABILITY`.
    """
    weights, sample_counts = _compute_error_weights(history), history.sample_counts
    scaled_errors = history.gradient_errors * np.sqrt(sample_counts)
    log_inverse_delta = math.log(1 / FAILURE_PROBABILITY)
    range_term = 2 * gradient_bound * weights * log_inverse_delta / 3
    deviation = range_term + np.sqrt(
        2 * scaled_errors.var() * np.cumsum(weights**2 / sample_counts) * log_inverse_delta + range_term**2
    )
    published_mean = scaled_errors.mean() * math.sqrt(sample_counts[0]) * np.cumsum(weights / sample_counts)
    mean = scaled_errors.mean() * np.cumsum(weights / np.sqrt(sample_counts))
    return ErrorSums(
        np.cumsum(weights * history.gradient_errors),
        published_mean,
        published_mean + deviation,
        mean + deviation,
    )


def _compute_error_weights(history: DescentHistory) -> Array:
    iteration_count = len(history.gradient_errors)
    return np.arange(1.0, iteration_count + 1) if history.plan.accelerated else np.ones(iteration_count)
