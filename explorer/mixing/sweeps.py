"""The mixing time as a function of one parameter, such as the radius, the dimension or s."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer.densities.density import Density
from explorer.densities.target import Target
from explorer.geometry.body import Body
from explorer.mixing.affine_hull import restrict_to_affine_hull
from explorer.mixing.starts import Start
from explorer.mixing.total_variation import MixingTime, tv_decay
from explorer.walks.steps.ball import BallWalk
from explorer.walks.tuning.step_size import choose_default_radius, tune_walk
from explorer.walks.walkers import WalkerEnsemble

# Walkers × dimension for one case, and the range of the walker count. Empirical: a sweep has about ten cases.
_COORDINATE_BUDGET = 24_000
_MIN_WALKER_COUNT, _MAX_WALKER_COUNT = 600, 3000
_PILOT_CHAIN_COUNT = 64  # enough to estimate an acceptance rate in a few steps
_MIN_FIT_POINT_COUNT = 3  # a slope's standard error needs one residual degree of freedom


@dataclass(frozen=True)
class Case:
    """One problem of a sweep.

    Parameters
    ----------
    value : float
        The value of the swept parameter. It only labels the case.
    density : Density
        The density of the target.
    body : Body
        The support of the target.
    radius : float, optional
        The radius of the proposal ball. By default it is tuned to accept about 30% of proposals.
    """

    value: float
    density: Density
    body: Body
    radius: float | None = None


class PowerLawFit(NamedTuple):
    """A least-squares fit of steps = factor × valueˢˡᵒᵖᵉ on logarithmic scales.

    Attributes
    ----------
    slope, slope_error : float
        The exponent and its standard error.
    factor : float
        The fitted step count at a value of 1.
    """

    slope: float
    slope_error: float
    factor: float


@dataclass(frozen=True)
class SweepResult:
    """The result of `sweep`.

    Attributes
    ----------
    values : tuple of float
        The `value` of each case.
    times : tuple of MixingTime
        The mixing time of each case.
    """

    values: tuple[float, ...]
    times: tuple[MixingTime, ...]

    @property
    def steps(self) -> list[int]:
        """The exact mixing time of each case where it is known, and the lower bound elsewhere."""
        return [time.lower if time.exact is None else time.exact for time in self.times]

    def find_fastest_index(self) -> int | None:
        """Find the case with the fewest `steps`, among those with a finite upper bound.

        Returns
        -------
        int or None
            The index of the case, or None if no upper bound is finite.
        """
        mixed_indices = [index for index, time in enumerate(self.times) if time.upper < math.inf]
        return min(mixed_indices, key=self.steps.__getitem__, default=None)

    def fit_power_law(self) -> PowerLawFit | None:
        """Fit steps = factor × valueˢˡᵒᵖᵉ.

        The fit uses the exact times if the last case is exact, and otherwise the lower bounds, never both.

        Returns
        -------
        PowerLawFit or None
            None if fewer than three cases are usable.
        """
        is_exact = [time.exact is not None for time in self.times]
        is_usable = (np.array(is_exact) == is_exact[-1]) & (np.array(self.steps) > 0)
        if is_usable.sum() < _MIN_FIT_POINT_COUNT:
            return None
        log_values, log_steps = np.log(np.array([self.values, self.steps])[:, is_usable])
        (slope, intercept), covariance = np.polyfit(log_values, log_steps, 1, cov=True)
        return PowerLawFit(float(slope), math.sqrt(covariance[0, 0]), math.exp(intercept))


def sweep(
    cases: Sequence[Case],
    start: Start,
    *,
    tolerance: float = 0.25,
    lazy: bool = False,
    seed: SeedLike = 0,
    progress: ProgressCallback = ignore_progress,
) -> SweepResult:
    """Compute the ball walk's mixing time for each of several problems.

    Parameters
    ----------
    cases : sequence of Case
        The problems.
    start : Start
        The initial distribution, resolved separately for each case.
    tolerance : float, default 0.25
        The total-variation distance at which the walk counts as mixed.
    lazy : bool, default False
        Use the lazy walk, which stays in place at each step with probability 1/2.
    seed : int, numpy.random.Generator or None, default 0
        The seed of every case that is simulated.
    progress : callable, optional
        Called with the completed fraction and a description of the current stage.

    Returns
    -------
    SweepResult
        The mixing times, in the order of `cases`.
    """
    seed = resolve_seed(seed)
    times = []
    for index, case in enumerate(cases):
        target = restrict_to_affine_hull(case.density, case.body)
        case_progress = scale_progress(progress, index / len(cases), (index + 1) / len(cases))
        decay = tv_decay(
            target.density,
            target.body,
            radius=_tune_radius(target) if case.radius is None else case.radius,
            start=start.resolve_for_target(target),
            steps=None,
            until=tolerance,
            lazy=lazy,
            method="best",
            walkers=min(max(_COORDINATE_BUDGET // target.dimension, _MIN_WALKER_COUNT), _MAX_WALKER_COUNT),
            seed=seed,
            progress=_prefix_progress(case_progress, f"Run {index + 1} of {len(cases)}. "),
        )
        times.append(decay.mixing_time(tolerance))
    return SweepResult(tuple(case.value for case in cases), tuple(times))


def _tune_radius(target: Target) -> float:
    """Return a near-optimal radius. The default radius is smaller, because it is chosen for animation."""
    initial_radius = choose_default_radius(target)
    starts = np.tile(target.center, (_PILOT_CHAIN_COUNT, 1))
    pilot_chains = WalkerEnsemble(target, starts, BallWalk(initial_radius), threads=1)
    walk = tune_walk("ball", pilot_chains, spread=initial_radius)
    assert isinstance(walk, BallWalk)
    return walk.radius


def _prefix_progress(progress: ProgressCallback, prefix: str) -> ProgressCallback:
    return lambda fraction, description: progress(fraction, prefix + description)
