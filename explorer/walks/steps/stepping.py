"""The compiled loop that runs any registered walk. It is specialised for each walk on first use."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from explorer._util.arrays import Array
from explorer._util.compilation import HELPER_JIT_OPTIONS, jit_inline, jit_nonallocating_kernel
from explorer.densities.target import TargetData
from explorer.geometry.affine import copy_into
from explorer.walks.steps.definition import WalkSettings
from explorer.walks.steps.mode_jump import ModeJumps, attempt_jump
from explorer.walks.steps.registry import WALK_DEFINITIONS
from explorer.walks.steps.rng import RandomStream
from explorer.walks.steps.state import ACCEPTED, OUTSIDE, REJECTED, WORK, WalkerState, refresh_cached_state

REFRESH_INTERVAL = 4096
"""Steps between calls of `refresh_cached_state`. Empirical: both its cost and the drift are negligible."""


class ModeJumpingWalk(NamedTuple):
    """The walk `local`, with an attempt to jump to another mode before every `period`-th step."""

    local: WalkSettings
    jumps: ModeJumps
    period: int


class ChainStates(NamedTuple):
    """What persists between calls of `take_steps`, which updates it in place. Each has a row for a walker.

    `points` are in working coordinates, and the columns of `outcome_counts` are ACCEPTED, REJECTED, OUTSIDE.
    """

    points: Array
    streams: RandomStream
    outcome_counts: Array
    work: Array


class StepRange(NamedTuple):
    """`step_count` steps, of which the first has `first_step_index` in the chain's whole history.

    The buffers receive every `thin`-th step, and already cover `buffered_step_count` steps.
    """

    first_step_index: int
    buffered_step_count: int
    step_count: int
    thin: int


class TraceBuffers(NamedTuple):
    """The output of `take_steps`, by (walker, draw). All but `points` are empty unless traced."""

    points: Array
    proposals: Array
    outcomes: NDArray[np.int8]
    polylines: Array


def _take_step(walk: WalkSettings, data: TargetData, walker: WalkerState, step_index: int) -> int:
    raise TypeError("_take_step can only be called from compiled code.")


@jit_inline
def _take_mode_jumping_step(
    walk: ModeJumpingWalk, data: TargetData, walker: WalkerState, step_index: int
) -> int:
    if step_index % walk.period == 0:
        attempt_jump(walk.jumps, data, walker)
    return _take_step(walk.local, data, walker, step_index)


# The cache fingerprint follows dictionaries and compiled functions, but not dataclasses, so the overload must
# reach the step functions through this table and not through the registry entries.
_STEP_FUNCTIONS: dict[type, Any] = {
    definition.settings_type: definition.step for definition in WALK_DEFINITIONS.values()
} | {ModeJumpingWalk: _take_mode_jumping_step}
_INLINE_OPTIONS: Any = HELPER_JIT_OPTIONS | {"forceinline": True}


@overload(_take_step, jit_options=_INLINE_OPTIONS, strict=False)
def _select_step_function(walk: Any, data: Any, walker: Any, step_index: Any) -> Callable[..., int]:
    # Selected by the settings' type: a function passed as an argument would miss the disk cache.
    return _STEP_FUNCTIONS[walk.instance_class].py_func


@jit_nonallocating_kernel
def take_steps(
    walk: WalkSettings,
    data: TargetData,
    walker: WalkerState,
    chains: ChainStates,
    steps: StepRange,
    buffers: TraceBuffers,
) -> None:
    """Advance each of `chains` by `steps`, using `walker` as workspace, and write the draws to `buffers`."""
    first_step_index, buffered_step_count, step_count, thin = steps
    for chain in range(len(chains.points)):
        copy_into(walker.point, chains.points[chain])
        copy_into(walker.stream, chains.streams[chain])
        walker.cached_scalars[WORK] = 0.0
        rejected_count = outside_count = 0
        draw, steps_until_draw = buffered_step_count // thin, thin - buffered_step_count % thin
        for i in range(step_count):
            if i % REFRESH_INTERVAL == 0:
                refresh_cached_state(data, walker)
            outcome = _take_step(walk, data, walker, first_step_index + i)
            rejected_count += outcome == REJECTED
            outside_count += outcome == OUTSIDE
            steps_until_draw -= 1
            if steps_until_draw == 0:
                copy_into(buffers.points[chain, draw], walker.point)
                if buffers.outcomes.shape[1]:
                    buffers.outcomes[chain, draw] = outcome
                    proposal = walker.point if outcome == ACCEPTED else walker.proposal
                    copy_into(buffers.proposals[chain, draw], proposal)
                    for row in range(len(walker.polyline)):
                        copy_into(buffers.polylines[chain, draw, row], walker.polyline[row])
                draw, steps_until_draw = draw + 1, thin
        copy_into(chains.points[chain], walker.point)
        copy_into(chains.streams[chain], walker.stream)
        chains.outcome_counts[chain, ACCEPTED] += step_count - rejected_count - outside_count
        chains.outcome_counts[chain, REJECTED] += rejected_count
        chains.outcome_counts[chain, OUTSIDE] += outside_count
        chains.work[chain] += walker.cached_scalars[WORK]
