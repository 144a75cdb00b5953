"""Finite-sample confidence bounds on a probability and on a bounded mean.

`error_rate` is the maximum probability that a bound is wrong.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, rel_entr

from explorer._util.arrays import Array

CONFIDENCE_LEVEL = 0.99
"""The probability that all the bounds of one result hold simultaneously."""
_BISECTION_ITERATION_COUNT = 60  # narrows [0, 1] to 1e-18


def compute_clopper_pearson_upper(success_count: ArrayLike, trial_count: int, error_rate: float) -> Array:
    """Return the one-sided Clopper–Pearson upper bound on a binomial probability."""
    successes = np.asarray(success_count, dtype=float)
    bound = betaincinv(successes + 1, np.maximum(trial_count - successes, 1), 1 - error_rate)
    return np.where(successes < trial_count, bound, 1.0)


def compute_clopper_pearson_lower(success_count: ArrayLike, trial_count: int, error_rate: float) -> Array:
    """Return the one-sided Clopper–Pearson lower bound on a binomial probability."""
    return 1 - compute_clopper_pearson_upper(trial_count - np.asarray(success_count), trial_count, error_rate)


def compute_hoeffding_upper(total: float, trial_count: int, error_rate: float) -> float:
    """Return an upper bound on the mean of values in [0, 1], by Hoeffding's relative-entropy inequality."""
    sample_mean = total / trial_count
    lower, upper = sample_mean, 1.0
    for _ in range(_BISECTION_ITERATION_COUNT):
        middle = (lower + upper) / 2
        divergence = rel_entr(sample_mean, middle) + rel_entr(1 - sample_mean, 1 - middle)
        if trial_count * divergence < -np.log(error_rate):
            lower = middle
        else:
            upper = middle
    return upper
