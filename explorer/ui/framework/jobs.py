"""`compute` runs a page's calculations as cached background jobs, with a progress bar and a Stop button.

    curve = compute(tv_decay, density, body, radius=0.2, steps=200, seed=0)

Each job has its own thread. Equal calls, from reruns or other sessions, wait for the same job. A job with no
waiter is cancelled at its next call of `progress` or `raise_if_cancelled`.
"""

import copy
import inspect
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn

import streamlit as st
from numba.core import event

from explorer._util.progress import cancellation_check
from explorer._util.threads import limit_blas_threads
from explorer.errors import InputError
from explorer.ui.framework.cache import LruCache, make_cache_key
from explorer.ui.framework.page import halt_page
from explorer.ui.framework.progress_bar import get_progress_bar
from explorer.ui.framework.text import escape_markdown

_CANCELLATION_DELAY_SECONDS = 0.5  # long enough for a rerun to resume waiting for its job
# Empirical cache limits. A session's cache holds tables parsed from uploads of up to 100 MB.
_SHARED_MAX_ENTRIES, _SHARED_MAX_BYTES = 512, 300 * 2**20
_SESSION_MAX_ENTRIES, _SESSION_MAX_BYTES = 64, 400 * 2**20


def compute[Result](
    function: Callable[..., Result], *args: Any, private: bool = False, **kwargs: Any
) -> Result:
    """Return `function(*args, **kwargs)`, cached. A `progress` callback is added if `function` accepts one.

    `function` must be defined in a module (not a lambda, nor in the page's script), depend only on its
    arguments, and make no Streamlit call. Arrays are compared by content, and DataFrames by identity. The
    result is shared, so do not modify it. If the user presses Stop, `PageHalted` is raised.

    Pass `private=True` for anything derived from an upload, to cache it in this session only. An argument
    whose `private` attribute is True, as a `SidebarProblem`'s may be, has the same effect.
    """
    is_private = private or any(getattr(arg, "private", False) is True for arg in (*args, *kwargs.values()))
    manager = _get_session_manager() if is_private else _SHARED_MANAGER
    key = (function, make_cache_key(args), make_cache_key(kwargs))
    outcome = manager.cache.get(key)
    while outcome is None:
        if get_progress_bar().consume_stop_request():
            _get_stopped_job_ids().add(hash(key))
        if hash(key) in _get_stopped_job_ids():
            _halt_with_restart_button(hash(key))
        outcome = _wait_for_job(manager.get_or_start_job(key, partial(function, *args, **kwargs)))
    if isinstance(outcome.error, InputError):
        raise copy.copy(outcome.error)
    if outcome.error is not None:
        raise outcome.error
    return outcome.result


class _JobCancelled(BaseException):
    """Raised inside a job that has no waiter. As a `BaseException`, it passes through `except Exception`."""


@dataclass(frozen=True)
class _JobOutcome:
    result: Any = None
    error: Exception | None = None


@dataclass
class _Job:
    fraction: float = 0.0
    label: str = "Working"
    last_wait_time: float = field(default_factory=time.monotonic)
    waiting_thread_ids: set[int] = field(default_factory=set)
    finished: threading.Event = field(default_factory=threading.Event)
    outcome: _JobOutcome | None = None
    """None while the job runs, and after it is cancelled."""

    def raise_if_cancelled(self) -> None:
        if (
            not self.waiting_thread_ids
            and time.monotonic() - self.last_wait_time > _CANCELLATION_DELAY_SECONDS
        ):
            raise _JobCancelled

    def report_progress(self, fraction: float, label: str) -> None:
        self.raise_if_cancelled()
        self.fraction, self.label = min(max(float(fraction), 0.0), 1.0), label


class _JobManager:
    """Runs at most one job for each key, and caches the outcomes."""

    def __init__(self, max_entries: int, max_bytes: int) -> None:
        self.cache: LruCache[_JobOutcome] = LruCache(max_entries, max_bytes)
        self._running_jobs: dict[Hashable, _Job] = {}

    def get_or_start_job(self, key: Hashable, call: partial[Any]) -> _Job:
        new_job = _Job()
        job = self._running_jobs.setdefault(key, new_job)
        if job is new_job:
            try:
                threading.Thread(target=self._run_job, args=(key, job, call), name="job", daemon=True).start()
            except (RuntimeError, MemoryError) as error:
                self._finish_job(key, job, _JobOutcome(error=error))
        return job

    def _run_job(self, key: Hashable, job: _Job, call: partial[Any]) -> None:
        cancellation_check.set(job.raise_if_cancelled)
        outcome = None
        try:
            # Another job may have stored this key since the caller's cache lookup.
            if (outcome := self.cache.get(key)) is None:
                outcome = _execute_call(call, job)
                self.cache.put(key, outcome)
        except _JobCancelled:
            pass  # The only case without an outcome, in which `compute` starts the job again.
        except Exception as error:
            outcome = _JobOutcome(error=error)
        except BaseException as error:
            # Streamlit reports only an Exception; anything else would end the script thread silently.
            wrapped_error = RuntimeError(f"The job was terminated by {error!r}.")
            wrapped_error.__cause__ = error
            outcome = _JobOutcome(error=wrapped_error)
        finally:
            self._finish_job(key, job, outcome)

    def _finish_job(self, key: Hashable, job: _Job, outcome: _JobOutcome | None) -> None:
        job.outcome = outcome
        del self._running_jobs[key]
        job.finished.set()


def _execute_call(call: partial[Any], job: _Job) -> _JobOutcome:
    """Return the cacheable outcome of `call`: its result, or its `InputError`."""
    accepts_progress = "progress" in inspect.signature(call.func).parameters
    try:
        with limit_blas_threads():
            return _JobOutcome(call(progress=job.report_progress) if accepts_progress else call())
    except InputError as error:
        # A copy has no traceback, which would keep the job's arrays alive.
        return _JobOutcome(error=copy.copy(error))


class _CompilationListener(event.Listener):
    """Counts Numba's compilations in progress. They hold a global lock, so any job may be blocked by one."""

    active_count = 0

    def on_start(self, event: object) -> None:
        self.active_count += 1

    def on_end(self, event: object) -> None:
        self.active_count -= 1


_SHARED_MANAGER = _JobManager(_SHARED_MAX_ENTRIES, _SHARED_MAX_BYTES)
_COMPILATION_LISTENER = _CompilationListener()
event.register("numba:compile", _COMPILATION_LISTENER)


def _get_session_manager() -> _JobManager:
    manager: _JobManager = st.session_state.setdefault(
        "_job_manager", _JobManager(_SESSION_MAX_ENTRIES, _SESSION_MAX_BYTES)
    )
    # With a table that fills the cache, each job of a page would otherwise evict the previous one's result.
    manager.cache.pinned_since = get_progress_bar().run_start_time
    return manager


def _get_stopped_job_ids() -> set[int]:
    """Return the hashes of the keys whose jobs this session has stopped."""
    return st.session_state.setdefault("_stopped_job_ids", set())


def _wait_for_job(job: _Job) -> _JobOutcome | None:
    """Display the progress of `job` until it finishes. Return None if it was cancelled."""
    job.waiting_thread_ids.add(threading.get_ident())
    try:
        while not job.finished.wait(get_progress_bar().get_display_delay()):
            if _COMPILATION_LISTENER.active_count:
                label = "Compiling kernels. This happens only once."
            else:
                label = escape_markdown(job.label)
            get_progress_bar().show_progress(round(job.fraction, 2), label)
    finally:
        job.last_wait_time = time.monotonic()
        job.waiting_thread_ids.discard(threading.get_ident())
    return job.outcome


def _halt_with_restart_button(job_id: int) -> NoReturn:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Stopped. Change a setting, or", width="content")
        st.button(
            "Run again", key=f"restart-{job_id}", on_click=_get_stopped_job_ids().discard, args=(job_id,)
        )
    halt_page()
