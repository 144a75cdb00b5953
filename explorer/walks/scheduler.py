"""Round-robin scheduling of walkers on threads. Short time slices balance the load on uneven cores."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explorer.walks.steps.state import WalkerState
from explorer.walks.steps.stepping import REFRESH_INTERVAL

_MAX_SLICES_PER_GROUP = 8
"""Empirical: more time slices balance the load no better."""
_MIN_PARALLEL_WORK = 2e6
"""About 2 ms. For less work, starting threads costs more than it saves."""
_MAX_GROUP_WORK = 2e7
"""About 20 ms, which bounds the delay of a progress report or a cancellation."""


class TimeSlice(NamedTuple):
    """`step_count` steps for the rows `walkers`, which have already taken `completed_step_count`."""

    walkers: slice
    completed_step_count: int
    step_count: int


def run_chains_in_parallel(
    run_slice: Callable[[WalkerState, TimeSlice], None],
    walker_count: int,
    step_count: int,
    work: float,
    workspaces: Sequence[WalkerState],
    executor: Executor,
    report_progress: Callable[[], None],
) -> None:
    """Advance all walkers by `step_count` steps, which cost about `work`, on up to a thread per workspace.

    The calling thread is one of them, and calls `report_progress` after each of its time slices. If that
    raises, the queue is cleared.
    """
    thread_count = len(workspaces) if work > _MIN_PARALLEL_WORK else 1
    group_count = min(walker_count, thread_count * math.ceil(work / thread_count / _MAX_GROUP_WORK))
    boundaries = np.linspace(0, walker_count, group_count + 1).astype(int)
    queue = deque((slice(start, stop), 0) for start, stop in pairwise(boundaries))
    # A time slice ends where the cached state is refreshed anyway, so slicing does not change the path.
    slice_length = REFRESH_INTERVAL * math.ceil(step_count / _MAX_SLICES_PER_GROUP / REFRESH_INTERVAL)

    def drain_queue(workspace: WalkerState, after_slice: Callable[[], None] = lambda: None) -> None:
        while True:
            try:
                walkers, completed = queue.popleft()
            except IndexError:
                return
            run_slice(workspace, TimeSlice(walkers, completed, min(slice_length, step_count - completed)))
            if completed + slice_length < step_count:
                queue.append((walkers, completed + slice_length))
            after_slice()

    futures = [executor.submit(drain_queue, workspace) for workspace in workspaces[1:thread_count]]
    try:
        drain_queue(workspaces[0], report_progress)
    except BaseException:
        queue.clear()
        raise
    for future in futures:
        future.result()
