"""A page's single progress bar. It appears after a short delay, and remains until the run ends."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

_STOP_BUTTON_KEY = "stop-job"
# The bar appears when one job, or a run of several short jobs, has lasted this long. Empirical:
# the response feels immediate, and the bar does not flash on fast pages.
_JOB_DELAY_SECONDS, _RUN_DELAY_SECONDS = 0.08, 0.16
_MIN_DELAY_SECONDS = 0.02  # also the polling interval once the bar is visible
_UPDATE_INTERVAL_SECONDS = 0.4  # more frequent updates delay the browser's rendering of the page


class ProgressBar:
    """The progress bar and its Stop button, for one run of a page."""

    def __init__(self) -> None:
        self._placeholder = st.empty()
        self.run_start_time = time.monotonic()
        self._bar: DeltaGenerator | None = None
        self._fraction, self._label, self._last_update_time = 0.0, "", 0.0
        self._is_stop_requested = bool(st.session_state.get(_STOP_BUTTON_KEY))

    def get_display_delay(self) -> float:
        """Return how many seconds to wait for a job before calling `show_progress`."""
        remaining_seconds = self.run_start_time + _RUN_DELAY_SECONDS - time.monotonic()
        return min(max(remaining_seconds, _MIN_DELAY_SECONDS), _JOB_DELAY_SECONDS)

    def consume_stop_request(self) -> bool:
        """Return whether Stop triggered this run, and clear the flag so that one click stops one job."""
        was_requested, self._is_stop_requested = self._is_stop_requested, False
        return was_requested

    def show_progress(self, fraction: float, label: str) -> None:
        """Display `fraction`, in [0, 1], and the Markdown `label`. Updates are rate-limited."""
        has_changed = (fraction, label) != (self._fraction, self._label)
        if self._bar is None:
            with self._placeholder.container(
                key="job-progress", horizontal=True, vertical_alignment="center"
            ):
                self._bar = st.progress(fraction, label)
                st.button("Stop", key=_STOP_BUTTON_KEY)
        elif has_changed and time.monotonic() - self._last_update_time > _UPDATE_INTERVAL_SECONDS:
            self._bar.progress(fraction, label)
        else:
            return
        self._fraction, self._label, self._last_update_time = fraction, label, time.monotonic()

    def hide_progress(self) -> None:
        """Remove the bar, if it is displayed."""
        if self._bar is not None:
            self._placeholder.empty()


@contextmanager
def reserve_progress_bar() -> Iterator[None]:
    """Insert a placeholder for the bar that `get_progress_bar` returns inside the block."""
    bar = st.session_state["_progress_bar"] = ProgressBar()
    yield
    bar.hide_progress()


def get_progress_bar() -> ProgressBar:
    """Return this run's bar. Like any access to the session state, it lets Streamlit interrupt the run."""
    return st.session_state["_progress_bar"]
