"""`compute` in Streamlit sessions, and from concurrent threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from explorer.errors import InputError
from explorer.tables.table import AmbiguousTable
from explorer.ui.framework import jobs

TIMEOUT_SECONDS = 60


def render_one_job_page(function, private):
    import numpy as np
    import streamlit as st

    from explorer.ui.framework.jobs import compute
    from explorer.ui.framework.page import catch_page_errors
    from explorer.ui.framework.progress_bar import reserve_progress_bar

    with reserve_progress_bar(), catch_page_errors():
        st.text(compute(function, np.arange(4.0), private=private))


def render_two_job_page(first_function, second_function):
    from explorer.ui.framework.jobs import compute
    from explorer.ui.framework.progress_bar import reserve_progress_bar

    with reserve_progress_bar():
        compute(second_function, compute(first_function, private=True).size, private=True)


def run_session(script, *args):
    return AppTest.from_function(script, args=args, default_timeout=TIMEOUT_SECONDS).run()


@pytest.fixture
def progress_bar(monkeypatch):
    """Replace the session's state, so that plain threads can call `compute`."""
    bar = SimpleNamespace(
        consume_stop_request=lambda: False, get_display_delay=lambda: 0.005, show_progress=lambda *_: None
    )
    monkeypatch.setattr(jobs, "get_progress_bar", lambda: bar)
    monkeypatch.setattr(jobs, "_get_stopped_job_ids", set)
    return bar


@pytest.mark.parametrize(("private", "expected_call_count"), [(False, 1), (True, 2)])
def test_compute_two_sessions_share_result_unless_private(private, expected_call_count):
    calls = []

    def compute_sum(values, progress):
        progress(0.5, "Adding")
        calls.append(values)
        return values.sum()

    for _session in range(2):
        page = run_session(render_one_job_page, compute_sum, private).run()
        assert page.text[0].value == "6.0"
    assert len(calls) == expected_call_count


def test_compute_results_exceed_cache_are_computed_once():
    calls = []

    def create_large_array(*args):
        calls.append(args)
        return np.broadcast_to(0.0, 2**27)

    page = run_session(render_two_job_page, create_large_array, create_large_array).run()
    assert not page.exception and len(calls) == 2


@pytest.mark.parametrize(
    "error_class", [BaseException, SystemExit, KeyboardInterrupt, GeneratorExit, TypeError]
)
def test_compute_job_raises_reports_once_and_does_not_cache(error_class):
    calls = []

    def fail_once(values):
        calls.append(values)
        if len(calls) == 1:
            raise error_class("first call")
        return "recovered"

    page = run_session(render_one_job_page, fail_once, False)
    assert len(page.exception) == len(calls) == 1
    assert page.run().text[0].value == "recovered"


def test_compute_memory_error_page_names_memory():
    def allocate_too_much(values):
        return np.empty(2**58)

    page = run_session(render_one_job_page, allocate_too_much, False)
    assert not page.exception and "ran out of memory" in page.error[0].value


def test_compute_thread_start_fails_next_call_succeeds(progress_bar, monkeypatch):
    def fail_to_start(thread):
        raise RuntimeError("can't start new thread")

    def get_answer():
        return 42

    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="new thread"):
        patch.setattr(threading.Thread, "start", fail_to_start)
        jobs.compute(get_answer)
    assert jobs.compute(get_answer) == 42


@pytest.mark.parametrize("error", [None, AmbiguousTable("Which?", "decimal", {"a": "."}), SystemExit(1)])
def test_compute_concurrent_calls_share_one_job_for_each_key(progress_bar, error):
    calls, waiting_thread_ids, all_waiting = [], set(), threading.Event()
    arguments = [0, 1] * 4

    def record_waiter(*_):
        waiting_thread_ids.add(threading.get_ident())
        if len(waiting_thread_ids) == len(arguments):
            all_waiting.set()

    def run_job(value):
        calls.append(value)
        assert all_waiting.wait(TIMEOUT_SECONDS)
        if error is not None:
            raise error
        return [value]

    progress_bar.show_progress = record_waiter
    with ThreadPoolExecutor(len(arguments)) as pool:
        futures = [pool.submit(jobs.compute, run_job, value) for value in arguments]
    assert sorted(calls) == [0, 1]
    if error is None:
        assert [future.result() for future in futures] == [[value] for value in arguments]
    else:
        expected_class = AmbiguousTable if isinstance(error, AmbiguousTable) else RuntimeError
        assert {type(future.exception()) for future in futures} == {expected_class}


def test_compute_concurrent_calls_with_different_keys_run_in_parallel(progress_bar):
    barrier = threading.Barrier(3)

    def wait_for_other_jobs(value):
        barrier.wait(TIMEOUT_SECONDS)
        return value

    with ThreadPoolExecutor(barrier.parties) as pool:
        assert list(pool.map(partial(jobs.compute, wait_for_other_jobs), range(3))) == [0, 1, 2]


def test_compute_concurrent_input_errors_are_separate_objects(progress_bar):
    """A shared exception would accumulate every session's traceback, and keep its frames in the cache."""

    def reject_input():
        raise InputError("Invalid.")

    with ThreadPoolExecutor(4) as pool:
        errors = [
            future.exception() for future in [pool.submit(jobs.compute, reject_input) for _ in range(4)]
        ]
    assert [str(error) for error in errors] == ["Invalid."] * 4
    assert len(set(map(id, errors))) == 4


def test_compute_one_of_two_waiters_is_interrupted_job_continues(progress_bar, monkeypatch):
    calls, first_waiter = [], threading.local()
    second_is_waiting, first_has_left = threading.Event(), threading.Event()

    def interrupt_first_waiter(*_):
        if not hasattr(first_waiter, "is_current"):
            second_is_waiting.set()
        elif second_is_waiting.is_set():
            raise InterruptedError

    def run_job(progress):
        calls.append(None)
        assert len(calls) == 1, "The job was cancelled and restarted."
        assert first_has_left.wait(TIMEOUT_SECONDS)
        monkeypatch.setattr(jobs, "_CANCELLATION_DELAY_SECONDS", -1)
        progress(0.5, "Working")
        return len(calls)

    def compute_as_first_waiter():
        first_waiter.is_current = True
        try:
            jobs.compute(run_job)
        finally:
            first_has_left.set()

    progress_bar.show_progress = interrupt_first_waiter
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.submit(compute_as_first_waiter), pool.submit(jobs.compute, run_job)
    assert isinstance(first.exception(), InterruptedError)
    assert second.result() == 1


def test_compute_job_cancelled_as_waiter_arrives_is_restarted(progress_bar):
    calls = []

    def cancel_once():
        calls.append(None)
        if len(calls) == 1:
            raise jobs._JobCancelled
        return len(calls)

    assert jobs.compute(cancel_once) == 2


def test_job_manager_result_cached_since_lookup_is_not_recomputed():
    manager, results = jobs._JobManager(max_entries=4, max_bytes=1000), iter([1, 2])

    def get_next_result():
        return next(results)

    for _caller in range(2):
        job = manager.get_or_start_job("key", partial(get_next_result))
        assert job.finished.wait(TIMEOUT_SECONDS) and job.outcome.result == 1


def test_job_manager_job_without_waiter_is_cancelled_and_not_cached(monkeypatch):
    monkeypatch.setattr(jobs, "_CANCELLATION_DELAY_SECONDS", 0.01)

    def run_forever(progress):
        while not threading.Event().wait(0.005):
            progress(0.0, "Working")

    manager = jobs._JobManager(max_entries=4, max_bytes=1000)
    job = manager.get_or_start_job("key", partial(run_forever))
    assert job.finished.wait(TIMEOUT_SECONDS)
    assert job.outcome is None and manager.cache.get("key") is None
