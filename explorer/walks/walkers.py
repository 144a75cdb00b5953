"""An ensemble of walkers on one target: the Python interface of the compiled loop."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.validation import validate_integer
from explorer.densities.target import Target, TargetData
from explorer.geometry.body import flatten_points
from explorer.geometry.frames import AffineFrame
from explorer.walks.scheduler import TimeSlice, run_chains_in_parallel
from explorer.walks.steps.coordinate import CoordinateHitAndRun
from explorer.walks.steps.definition import WalkSettings
from explorer.walks.steps.mode_jump import build_jumps
from explorer.walks.steps.registry import get_definition_for_settings
from explorer.walks.steps.rng import StreamSeed, create_streams
from explorer.walks.steps.state import ACCEPTED, OUTCOME_COUNT, WalkerState, allocate_walker
from explorer.walks.steps.stepping import ChainStates, ModeJumpingWalk, StepRange, TraceBuffers, take_steps

_BATCH_WORK = 1.5e8
"""About 0.15 s. The work per step is measured again after each batch."""
_MAX_DEFAULT_THREAD_COUNT, _MAX_THREAD_COUNT = 8, 64
"""Limits that keep one call from occupying a shared machine."""


@dataclass(frozen=True)
class StepTrace:
    """Traced steps, by (walker, step), in the user's coordinates.

    `points` is where each step ended, `outcomes` is ACCEPTED, REJECTED or OUTSIDE, and `polylines` holds a
    chord's two ends or a trajectory's first vertices, padded with NaN.
    """

    points: Array
    proposals: Array
    outcomes: NDArray[np.int8]
    polylines: Array


def resolve_thread_count(threads: int | None) -> int:
    """Return `threads`, validated and capped, or for None one thread for each core, up to a limit."""
    if threads is None:
        return min(os.cpu_count() or 1, _MAX_DEFAULT_THREAD_COUNT)
    return min(validate_integer("threads", threads, min_value=1), _MAX_THREAD_COUNT)


class WalkerEnsemble:
    """Independent walkers that begin at `starts`. Their paths depend on `seed` and not on `threads`.

    The walk moves in `frame`, by default one that preserves the user's distances. Between calls, `walk` and
    `working_points` may be replaced, and `data` by that of another target in the same frame.
    """

    def __init__(
        self,
        target: Target,
        starts: ArrayLike,
        walk: WalkSettings,
        *,
        seed: StreamSeed = 0,
        frame: AffineFrame | None = None,
        threads: int | None = None,
    ) -> None:
        self.target: Target = target
        self.walk: WalkSettings = walk
        self.frame: AffineFrame = frame or target.body.affine_hull
        self.data: TargetData = target.get_kernel_data(frame)
        self.working_points = self.frame.to_working(flatten_points(starts, target.dimension)[0])
        self.step_count = 0
        walker_count = len(self.working_points)
        self._thread_count = resolve_thread_count(threads)
        self._streams = create_streams(seed, walker_count)
        self._outcome_counts = np.zeros((walker_count, OUTCOME_COUNT))
        self._work = np.zeros(walker_count)
        self._jumps = build_jumps(target.modes, self.frame) if target.modes else None

    @property
    def points(self) -> Array:
        """The walkers' positions in the user's coordinates, of shape (walker, coordinate)."""
        return self.target.move_points_inside(self.frame.to_user(self.working_points))

    @property
    def outcome_counts(self) -> Array:
        """Each walker's numbers of ACCEPTED, REJECTED and OUTSIDE proposals so far, of shape (walker, 3)."""
        return self._outcome_counts.copy()

    @property
    def accepted_count(self) -> float:
        """The number of accepted proposals so far, over all walkers."""
        return float(self._outcome_counts[:, ACCEPTED].sum())

    @property
    def work(self) -> float:
        """The estimated cost so far, in units of about a nanosecond. Unlike a time, it is reproducible."""
        return float(self._work.sum())

    def copy_to_frame(self, frame: AffineFrame) -> WalkerEnsemble:
        """Return a copy that moves in `frame`, with the same positions and streams and zeroed counters."""
        copy = WalkerEnsemble(self.target, self.points, self.walk, frame=frame, threads=self._thread_count)
        copy._streams = self._streams.copy()
        return copy

    def run_steps(self, step_count: int, progress: ProgressCallback = ignore_progress) -> float:
        """Advance each walker by `step_count` steps, and return the acceptance rate."""
        initial_accepted_count = self.accepted_count
        if step_count > 0:
            self._fill_buffers(1, step_count, progress)
        return (self.accepted_count - initial_accepted_count) / max(step_count * len(self._work), 1)

    def draw_working_points(
        self, count: int, thin: int = 1, progress: ProgressCallback = ignore_progress
    ) -> Array:
        """Return `count` draws, `thin` steps apart, as (walker, draw, coordinate) in working coordinates."""
        return self._fill_buffers(count, thin, progress).points

    def draw_points(self, count: int, thin: int = 1, progress: ProgressCallback = ignore_progress) -> Array:
        """Like `draw_working_points`, in the user's coordinates."""
        working_points = self.draw_working_points(count, thin, progress)
        return self.target.move_points_inside(self.frame.to_user(working_points))

    def record_trace(
        self, count: int, thin: int = 1, progress: ProgressCallback = ignore_progress
    ) -> StepTrace:
        """Like `draw_points`, with the proposal, outcome and polyline of the last step before each draw."""
        buffers, to_user = self._fill_buffers(count, thin, progress, is_traced=True), self.frame.to_user
        return StepTrace(
            self.target.move_points_inside(to_user(buffers.points)),
            to_user(buffers.proposals),
            buffers.outcomes,
            to_user(buffers.polylines),
        )

    def _add_jumps(self) -> WalkSettings:
        """Return `walk`, with a jump between the target's modes in each sweep if it has several."""
        if self._jumps is None:
            return self.walk
        jumps = self._jumps
        if isinstance(self.walk, CoordinateHitAndRun):
            jumps = jumps._replace(
                inverse_temperature=self.walk.inverse_temperature,
                gaussian_precision=self.walk.gaussian_precision,
            )
        return ModeJumpingWalk(self.walk, jumps, self.frame.dimension)

    def _fill_buffers(
        self, draw_count: int, thin: int, progress: ProgressCallback, *, is_traced: bool = False
    ) -> TraceBuffers:
        walk, (walker_count, dimension) = self._add_jumps(), self.working_points.shape
        polyline_point_count = get_definition_for_settings(self.walk).polyline_point_count if is_traced else 0
        traced_count = draw_count if is_traced else 0
        buffers = TraceBuffers(
            np.empty((walker_count, draw_count, dimension)),
            np.empty((walker_count, traced_count, dimension)),
            np.empty((walker_count, traced_count), dtype=np.int8),
            np.empty((walker_count, traced_count, polyline_point_count, dimension)),
        )
        chains = ChainStates(self.working_points, self._streams, self._outcome_counts, self._work)
        thread_count = min(self._thread_count, walker_count)
        workspaces = [allocate_walker(self.data, polyline_point_count) for _ in range(thread_count)]
        completed_steps, total_steps = 0, draw_count * thin
        initial_work, initial_proposal_count = self.work, self._outcome_counts.sum()
        # An upper estimate, until the first batch has measured it: a dense matrix product in each step.
        step_work = walker_count * (100 + self.data.region.affine_map.cost) * dimension

        def run_slice(workspace: WalkerState, time_slice: TimeSlice) -> None:
            rows, offset = time_slice.walkers, time_slice.completed_step_count
            take_steps(
                walk,
                self.data,
                workspace,
                ChainStates._make(array[rows] for array in chains),
                StepRange(
                    self.step_count + offset, completed_steps + offset, time_slice.step_count, int(thin)
                ),
                TraceBuffers._make(array[rows] for array in buffers),
            )

        def report_progress() -> None:
            proposal_count = float(self._outcome_counts.sum() - initial_proposal_count)
            progress(proposal_count / (walker_count * total_steps), "Walking")

        with ThreadPoolExecutor(thread_count) as executor:
            while completed_steps < total_steps:
                batch_steps = min(total_steps - completed_steps, int(_BATCH_WORK / step_work) + 1)
                batch_work = batch_steps * step_work
                run_chains_in_parallel(
                    run_slice, walker_count, batch_steps, batch_work, workspaces, executor, report_progress
                )
                completed_steps += batch_steps
                self.step_count += batch_steps
                step_work = (self.work - initial_work) / completed_steps
        progress(1.0, "Walking")
        return buffers
