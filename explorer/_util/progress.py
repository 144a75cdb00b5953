"""Progress callbacks and cooperative cancellation for long computations."""

from collections.abc import Callable
from contextvars import ContextVar

ProgressCallback = Callable[[float, str], None]
"""Called with the completed fraction (0 to 1) and a short label. It raises to cancel the computation."""

cancellation_check: ContextVar[Callable[[], None]] = ContextVar("cancellation_check", default=lambda: None)
"""A function that raises if the current computation is cancelled. A job runner sets it in each worker."""


def raise_if_cancelled() -> None:
    """Call the context's `cancellation_check`. Use it in slow loops that have no progress callback."""
    cancellation_check.get()()


def ignore_progress(fraction: float, label: str) -> None:
    """Discard the report, but still check for cancellation. This is the default `ProgressCallback`."""
    raise_if_cancelled()


def scale_progress(progress: ProgressCallback, start: float, stop: float) -> ProgressCallback:
    """Return a callback for one stage, which maps fractions from [0, 1] to [start, stop] of `progress`."""
    return lambda fraction, label: progress(start + fraction * (stop - start), label)


def label_progress(label: str, progress: ProgressCallback, start: float, stop: float) -> ProgressCallback:
    """Return a callback like that of `scale_progress`, with a fixed `label` and a non-decreasing fraction."""
    stage_progress, max_fraction = scale_progress(progress, start, stop), 0.0

    def report_progress(fraction: float, _: str) -> None:
        nonlocal max_fraction
        max_fraction = max(max_fraction, fraction)
        stage_progress(max_fraction, label)

    return report_progress
