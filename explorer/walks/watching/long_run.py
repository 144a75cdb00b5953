"""A reference sample of the target, which gives the view, marginals and starts of a recorded walk."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer.densities.exact_sampling import build_exact_sampler
from explorer.densities.target import Target
from explorer.walks.diagnostics import MIN_ESS
from explorer.walks.tuning.planning import plan_walk
from explorer.walks.walkers import WalkerEnsemble

# Empirical: the largest sizes and budget (about 0.2 s) at which a page still opens promptly.
_MAX_LOW_DIMENSION, _LOW_DIMENSION_DRAW_COUNT, _HIGH_DIMENSION_DRAW_COUNT = 10, 16_000, 4_000
_DRAW_WORK = 2e8
# Empirical. Rejection sampling is used if its acceptance rate is this much per dimension, or this in all.
_REQUIRED_ACCEPTANCE_PER_DIMENSION, _SUFFICIENT_ACCEPTANCE = 0.01, 0.2
_QUARTILE_DRAW_COUNT = 2000
"""Gives an interquartile range to about 3%."""


@dataclass(frozen=True, eq=False)
class ReferenceSample:
    """Draws from a target.

    Attributes
    ----------
    draws : ndarray of shape (draw_count, dimension)
        In the user's coordinates.
    is_exact : bool
        Whether the draws are independent.
    is_converged : bool
        Whether their estimated effective sample size is at least 400.
    """

    draws: Array
    is_exact: bool
    is_converged: bool

    @property
    def interquartile_ranges(self) -> Array:
        """Each coordinate's interquartile range, which is finite under heavy tails too."""
        return np.asarray(np.subtract(*np.percentile(self.draws[:_QUARTILE_DRAW_COUNT], [75, 25], axis=0)))


def long_run(target: Target, progress: ProgressCallback = ignore_progress) -> ReferenceSample:
    """Draw a reference sample with a fixed seed: exactly if that is cheap, and otherwise by a tuned walk.

    Parameters
    ----------
    target : Target
        The density and the body.
    progress : callable, optional
        Called with the fraction done and a label. It may raise to cancel the work.

    Returns
    -------
    ReferenceSample
        16,000 draws in up to 10 dimensions, and 4,000 in more.
    """
    is_low_dimensional = target.dimension <= _MAX_LOW_DIMENSION
    draw_count = _LOW_DIMENSION_DRAW_COUNT if is_low_dimensional else _HIGH_DIMENSION_DRAW_COUNT
    min_acceptance_rate = min(_REQUIRED_ACCEPTANCE_PER_DIMENSION * target.dimension, _SUFFICIENT_ACCEPTANCE)
    sampler = build_exact_sampler(target, min_acceptance_rate=min_acceptance_rate)
    if sampler is not None:
        return ReferenceSample(
            sampler(draw_count, np.random.default_rng(0)), is_exact=True, is_converged=True
        )
    plan = plan_walk(target, progress=scale_progress(progress, 0, 0.5))
    thin = plan.round_thinning(min(plan.autocorrelation_time, _DRAW_WORK / (draw_count * plan.step_work)))
    walkers = WalkerEnsemble(plan.target, plan.points, plan.walk, frame=plan.frame)
    draws = walkers.draw_points(draw_count // len(plan.points), thin, scale_progress(progress, 0.5, 1))
    return ReferenceSample(
        draws.transpose(1, 0, 2).reshape(-1, target.dimension),
        is_exact=False,
        is_converged=draw_count * thin >= MIN_ESS * plan.autocorrelation_time,
    )
