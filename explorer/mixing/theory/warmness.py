"""The warmness H of a start: the smallest number with σ₀(S) ≤ H π(S) for every set S."""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer.annealing.integration import integrate
from explorer.densities.target import Target
from explorer.geometry.body import Body

# Standard errors of a log-integral. H enters the bounds only by its order of magnitude.
_MAX_MONTE_CARLO_ERROR, _ANNEALING_ERROR = 0.02, 0.04
_COORDINATE_BUDGET = 400_000  # uniform draws × dimension; empirical


class LogEstimate(NamedTuple):
    """A natural logarithm and its standard error, which is infinite if the estimate is unreliable."""

    value: float
    error: float


def estimate_log_warmness(
    target: Target, start: Body | Array, seed: int = 0, progress: ProgressCallback = ignore_progress
) -> LogEstimate | None:
    """Return ln H, or None if an integral does not converge.

    For the target restricted to a subset of its body, H = 1/π(subset). For a point, H is infinite.
    """
    if not isinstance(start, Body):
        return LogEstimate(math.inf, 0.0)
    total_mass = _estimate_log_mass(target, target.body, 2 * seed, scale_progress(progress, 0, 0.5))
    start_mass = _estimate_log_mass(target, start, 2 * seed + 1, scale_progress(progress, 0.5, 1))
    error = math.hypot(total_mass.error, start_mass.error)
    return LogEstimate(max(total_mass.value - start_mass.value, 0.0), error) if error < math.inf else None


def _estimate_log_mass(target: Target, region: Body, seed: int, progress: ProgressCallback) -> LogEstimate:
    """Estimate ln ∫ f over `region`: by plain Monte Carlo if that is accurate enough, else by annealing."""
    draw_count = _COORDINATE_BUDGET // max(target.dimension, 10)
    points = region.sample_uniform(draw_count, np.random.default_rng(seed))
    if points is not None and region.log_volume is not None:
        log_densities = target.log_density(points)
        if (max_log_density := log_densities.max()) > -math.inf:
            values = np.exp(log_densities - max_log_density)
            error = float(values.std() / values.mean()) / math.sqrt(draw_count)
            if error < _MAX_MONTE_CARLO_ERROR:
                return LogEstimate(
                    region.log_volume + float(max_log_density) + math.log(values.mean()), error
                )
    integral = integrate(target.density, region, error=_ANNEALING_ERROR, seed=seed, progress=progress)
    return LogEstimate(integral.log_value, math.inf if integral.problem else integral.log_error)
