"""Walkers started at one end of Theorem 4's cone, and the fraction of them that has crossed its neck."""

import math
from dataclasses import dataclass

import numpy as np

from explorer import limits
from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.validation import validate_integer
from explorer.errors import InputError
from explorer.mixing.isoperimetry.cone import ConeDistribution
from explorer.mixing.isoperimetry.marginals import compute_proportion_error
from explorer.walks.steps.ball import BallWalk
from explorer.walks.steps.hit_and_run import HitAndRun
from explorer.walks.walkers import WalkerEnsemble

CROSSING_WALKS = ("hit-and-run", "ball")

_INTERVAL_COUNT = 60  # Between snapshots. Their lengths grow linearly, since the fraction changes most early.
_RADIUS_FACTOR = 1.5  # Empirical: the ball walk's radius, over (median distance to the pole)/√n.


@dataclass(frozen=True, eq=False)
class NeckCrossingResult:
    """The result of `crossing`, at up to 61 snapshots.

    Attributes
    ----------
    steps : ndarray of shape (snapshot_count,)
        The number of steps that each walker has taken.
    across : ndarray of shape (snapshot_count,)
        The fraction of walkers on the other side of the neck from their start.
    expected : float
        That fraction at stationarity.
    positions : ndarray of shape (snapshot_count, walker_count, 2)
        The walkers' coordinates x₁ and x₂. The cone is symmetric in x₂, …, xₙ.
    outcome_counts : ndarray of shape (snapshot_count, 3)
        The cumulative numbers of proposals that were accepted, rejected, and outside the body.
    cumulative_work : ndarray of shape (snapshot_count,)
        The cumulative cost, in the units of `WalkerEnsemble.work`.
    """

    steps: Array
    across: Array
    expected: float
    positions: Array
    outcome_counts: Array
    cumulative_work: Array

    @property
    def standard_errors(self) -> Array:
        """The standard errors of `across`."""
        return compute_proportion_error(self.across, self.positions.shape[1])


def crossing(
    distribution: ConeDistribution,
    *,
    walk: str = "hit-and-run",
    narrow: bool = False,
    steps: int = 1000,
    walkers: int = 400,
    seed: SeedLike = 0,
    progress: ProgressCallback = ignore_progress,
) -> NeckCrossingResult:
    """Run walkers from one end of Theorem 4's cone, and count those that cross its neck.

    Parameters
    ----------
    distribution : ConeDistribution
        The walk's target: a cone's `beyond` or `at_threshold`. Starts are drawn from `beyond` in both cases.
    walk : {"hit-and-run", "ball"}, default "hit-and-run"
        The ball walk's radius is scaled to the starting end. Hit-and-run's steps follow the cone's width, so
        only the neck's low mass slows it.
    narrow : bool, default False
        Whether to start at the narrow end instead of the wide end.
    steps : int, default 1000
        The number of steps of each walker.
    walkers : int, default 400
        The number of walkers.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the starts and the walk.
    progress : callable, optional
        Called with the completed fraction and a label.

    Returns
    -------
    NeckCrossingResult
        The fraction `across` the neck at each snapshot, and the fraction `expected` at stationarity.
    """
    seed = resolve_seed(seed)
    if walk not in CROSSING_WALKS:
        raise InputError(f"walk must be {' or '.join(map(repr, CROSSING_WALKS))}; got {walk!r}.")
    step_count = validate_integer("steps", steps, min_value=1)
    walker_count = validate_integer("walkers", walkers, min_value=1)
    limits.CHAINS.check_value(walker_count)
    limits.WALK_STEPS.check_value(walker_count * step_count)
    cone, target = distribution.cone, distribution.build_target()
    starts = cone.sample_end(walker_count, np.random.default_rng(seed), narrow=narrow)
    radius = _RADIUS_FACTOR * float(np.median(cone.pole - starts[:, 0])) / math.sqrt(cone.n)
    ensemble = WalkerEnsemble(target, starts, BallWalk(radius) if walk == "ball" else HitAndRun(), seed=seed)

    snapshot_steps = np.unique(np.round(step_count * np.linspace(0, 1, _INTERVAL_COUNT + 1) ** 2))
    positions = np.empty((len(snapshot_steps), walker_count, 2))
    outcome_counts, cumulative_work = np.empty((len(snapshot_steps), 3)), np.empty(len(snapshot_steps))
    for index, step in enumerate(snapshot_steps):
        interval_progress = scale_progress(progress, ensemble.step_count / step_count, step / step_count)
        ensemble.run_steps(int(step) - ensemble.step_count, interval_progress)
        positions[index] = ensemble.points[:, :2]
        outcome_counts[index], cumulative_work[index] = ensemble.outcome_counts.sum(axis=0), ensemble.work
    is_in_narrow_end = -np.log10(cone.pole - positions[..., 0]) > -cone.log_neck / math.log(10)
    return NeckCrossingResult(
        steps=snapshot_steps,
        across=(is_in_narrow_end != narrow).mean(axis=1),
        expected=abs(narrow - distribution.narrow_end_probability),
        positions=positions,
        outcome_counts=outcome_counts,
        cumulative_work=cumulative_work,
    )
