"""The state that one walker carries from step to step, and the Metropolis filter that the walks share.

Every step adds its estimated cost to `cached_scalars[WORK]`, in units of about a nanosecond. The coefficients
of those estimates are empirical. Budgets count this work instead of time, so that results are reproducible.
"""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline_ir
from explorer.densities.potential import ZERO_POTENTIAL, evaluate_log_density
from explorer.densities.target import TargetData, TargetWorkspace, allocate_target_workspace
from explorer.geometry.affine import copy_aligned, copy_into, dot, map_point
from explorer.walks.steps.rng import RandomStream, draw_uniform

ACCEPTED, REJECTED, OUTSIDE = range(3)
"""The outcomes of a step: accepted, rejected by the Metropolis filter, or proposed outside the body."""
OUTCOME_COUNT = 3

LOG_DENSITY, SQUARED_NORM, WORK, IS_CACHE_VALID = range(4)
"""Indices of `WalkerState.cached_scalars`: log f and |w|² at the point, where w is the potential's argument;
the work done; and whether what the walk caches in `matrices` belongs to the point."""


class WalkerState(NamedTuple):
    """One walker's state and workspace, in working coordinates.

    Attributes
    ----------
    point, proposal : ndarray of shape (dimension,)
    stream : ndarray of shape (4,)
        The state of the random number generator.
    cached_scalars : ndarray of shape (4,)
    current, proposed, derivative : TargetWorkspace
        The affine images of the point, of the proposal, and of a direction. Chord walks update `current`
        incrementally, and so avoid a matrix product.
    vectors : ndarray of shape (3, dimension)
    matrices : ndarray of shape (2, dimension, dimension)
        Workspace for any use by the step.
    polyline : ndarray of shape (polyline_point_count, dimension)
        Receives a chord's ends or a trajectory's vertices. It has no rows unless the step is traced.
    """

    point: Array
    proposal: Array
    stream: RandomStream
    cached_scalars: Array
    current: TargetWorkspace
    proposed: TargetWorkspace
    derivative: TargetWorkspace
    vectors: Array
    matrices: Array
    polyline: Array


def allocate_walker(data: TargetData, polyline_point_count: int) -> WalkerState:
    """Return an uninitialised state, for use by one thread."""
    dimension = data.region.affine_map.rows.shape[1]
    return WalkerState(
        point=copy_aligned(np.empty(dimension)),
        proposal=copy_aligned(np.empty(dimension)),
        stream=copy_aligned(np.empty(4)).view(np.uint64),
        cached_scalars=copy_aligned(np.empty(4)),
        current=TargetWorkspace(*map(copy_aligned, allocate_target_workspace(data))),
        proposed=TargetWorkspace(*map(copy_aligned, allocate_target_workspace(data))),
        derivative=TargetWorkspace(*map(copy_aligned, allocate_target_workspace(data))),
        vectors=copy_aligned(np.empty((3, dimension))),
        matrices=np.empty((2, dimension, dimension)),
        polyline=np.empty((polyline_point_count, dimension)),
    )


@jit_inline_ir
def refresh_cached_state(data: TargetData, walker: WalkerState) -> None:
    """Recompute the cached values from `walker.point`, which removes accumulated rounding errors."""
    current, scalars = walker.current, walker.cached_scalars
    map_point(data.region.affine_map, walker.point, current.image)
    scalars[LOG_DENSITY] = evaluate_log_density(
        data.potential, walker.point, current.argument, current.registers
    )
    scalars[SQUARED_NORM] = dot(current.argument, current.argument)
    scalars[IS_CACHE_VALID] = 0.0


@jit_inline_ir
def apply_metropolis_filter(walker: WalkerState, log_density: float, log_correction: float) -> int:
    """Accept y, where log f is `log_density`, with probability min(1, correction · f(y)/f(x))."""
    log_ratio = log_density - walker.cached_scalars[LOG_DENSITY] + log_correction
    if not (log_ratio >= 0 or draw_uniform(walker.stream) < math.exp(log_ratio)):
        return REJECTED
    copy_into(walker.point, walker.proposal)
    walker.cached_scalars[LOG_DENSITY] = log_density
    return ACCEPTED


@jit_inline_ir
def estimate_density_work(data: TargetData) -> float:
    """Return the work of one evaluation of log f."""
    potential = data.potential
    if potential.kind == ZERO_POTENTIAL:
        return 0.0
    return 15 + potential.map.cost + 3 * len(potential.tape.instructions)
