"""The ball walk with a Metropolis filter (Chandrasekaran, Deshpande and Vempala, 2009, §1.3)."""

from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline
from explorer.densities.potential import evaluate_log_density
from explorer.densities.target import TargetData
from explorer.geometry.region import is_inside
from explorer.walks.steps.definition import PilotChains, TuningOptions, WalkDefinition
from explorer.walks.steps.radius_tuning import tune_radius
from explorer.walks.steps.rng import draw_ball_direction
from explorer.walks.steps.state import (
    OUTSIDE,
    WORK,
    WalkerState,
    apply_metropolis_filter,
    estimate_density_work,
)


class BallWalk(NamedTuple):
    """Propose a uniform point y within `radius` of x, and accept it with probability min(1, f(y)/f(x)).

    Attributes
    ----------
    radius : float
        The radius of the proposal ball, in working coordinates.
    """

    radius: float


@jit_inline
def take_ball_step(walk: BallWalk, data: TargetData, walker: WalkerState, step_index: int) -> int:
    proposal, proposed = walker.proposal, walker.proposed
    scale = walk.radius * draw_ball_direction(walker.stream, proposal)
    for i in range(len(proposal)):
        proposal[i] = walker.point[i] + scale * proposal[i]
    walker.cached_scalars[WORK] += (
        30 + 2 * len(proposal) + data.region.affine_map.cost + estimate_density_work(data)
    )
    if not is_inside(data.region, proposal, proposed.image):
        return OUTSIDE
    log_density = evaluate_log_density(data.potential, proposal, proposed.argument, proposed.registers)
    return apply_metropolis_filter(walker, log_density, 0.0)


def _tune_settings(pilot_chains: PilotChains, options: TuningOptions) -> BallWalk:
    return BallWalk(options.radius or tune_radius(BallWalk, pilot_chains, options.spread, options.progress))


def _compute_proposal_ball(walk: BallWalk, data: TargetData, points: Array) -> Array:
    return walk.radius * np.eye(points.shape[1])[None]


DEFINITION = WalkDefinition(
    name="ball",
    title="Ball walk",
    summary="Propose a uniform point in a ball around the walker, and apply the Metropolis filter.",
    settings_type=BallWalk,
    step=take_ball_step,
    tune=_tune_settings,
    has_radius=True,
    thins_by_dimension=True,
    compute_ellipsoids=_compute_proposal_ball,
)
