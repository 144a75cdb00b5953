"""Tuning of a registered walk by name, on pilot chains whose draws are discarded."""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.walks.steps.ball import BallWalk
from explorer.walks.steps.definition import TuningOptions, WalkSettings
from explorer.walks.steps.radius_tuning import TUNING_WORK
from explorer.walks.steps.registry import get_walk_definition
from explorer.walks.walkers import WalkerEnsemble

PILOT_CHAIN_COUNT = 8
"""Empirical: enough chains to expose disagreement, and to occupy the default number of threads."""

_SPREAD_DRAW_COUNT = 100
_SPREAD_WORK_PER_DRAW = TUNING_WORK / 1000
"""Measuring the spread takes at most a tenth of the tuning budget."""
_QUANTILE_RANGE_PER_SPREAD = 2.3
"""The 16% to 84% range is 2 standard deviations of a Gaussian, and 2.36 of a uniform distribution."""
_MAX_RELATIVE_RADIUS = 0.4
"""Of the default radius, relative to the target's own. Empirical: longer steps do not look like a walk."""


class _BallPilotRun(NamedTuple):
    """Pilot chains with a tuned ball walk, and their standard deviation along a typical axis."""

    chains: WalkerEnsemble
    spread: float


def tune_walk(
    name: str,
    pilot_chains: WalkerEnsemble,
    *,
    spread: float = 1.0,
    radius: float | None = None,
    progress: ProgressCallback = ignore_progress,
) -> WalkSettings:
    """Tune the walk `name`, assign it to `pilot_chains.walk`, and return it.

    `spread` is a working coordinate's typical standard deviation. `radius` fixes the step size: the radius of
    the ball or of Dikin's ellipsoid, or the length of a billiard trajectory.
    """
    definition = get_walk_definition(name)
    if radius is not None and not definition.has_radius:
        raise InputError(f"The {name} walk has no radius, since it samples the whole chord. Omit radius.")
    pilot_chains.walk = definition.tune(pilot_chains, TuningOptions(spread, radius, progress))
    return pilot_chains.walk


def build_default_walk(name: str, target: Target, *, radius: float | None = None) -> WalkSettings:
    """Return the walk `name`, tuned for animation in the user's coordinates."""
    if get_walk_definition(name).settings_type is BallWalk and not radius:
        radius = choose_default_radius(target)
    pilot_run = _run_ball_pilot(target)
    return tune_walk(name, pilot_run.chains, spread=pilot_run.spread, radius=radius)


def choose_default_radius(target: Target) -> float:
    """Return a radius, to two digits, at which the ball walk mixes well with visibly local steps."""
    chains, spread = _run_ball_pilot(target)
    assert isinstance(chains.walk, BallWalk)
    max_radius = _MAX_RELATIVE_RADIUS * spread * math.sqrt(chains.frame.dimension)
    return float(f"{min(chains.walk.radius, max_radius):.2g}")


def _run_ball_pilot(target: Target) -> _BallPilotRun:
    chains = WalkerEnsemble(target, np.tile(target.center, (PILOT_CHAIN_COUNT, 1)), BallWalk(1.0), threads=1)
    min_width = float(np.linalg.svd(target.body.rounding_frame.basis, compute_uv=False)[-1])
    tune_walk("ball", chains, spread=min_width)
    thin = min(chains.frame.dimension, int(_SPREAD_WORK_PER_DRAW / (chains.work / chains.step_count)) + 1)
    low, high = np.quantile(chains.draw_working_points(_SPREAD_DRAW_COUNT, thin), [0.16, 0.84], axis=(0, 1))
    return _BallPilotRun(chains, float(np.sqrt(np.mean((high - low) ** 2)) / _QUANTILE_RANGE_PER_SPREAD))
