import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from explorer._util import threads
from explorer._util.threads import limit_blas_threads


def get_thread_counts():
    return [
        library["num_threads"]
        for library in sorted(threadpool_info(), key=lambda library: library["filepath"])
        if library["user_api"] == "blas"
    ]


def check_overlapping_limits(get_counts, exit_order):
    """Enter the limit in two threads, and exit in `exit_order`. Both threads stay alive throughout."""
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        users = [(first, limit_blas_threads()), (second, limit_blas_threads())]
        original = [pool.submit(get_counts).result() for pool, _ in users]
        for pool, limit in users:
            pool.submit(limit.__enter__).result()
        limited = []
        for index in exit_order:
            pool, limit = users[index]
            limited += pool.submit(get_counts).result()
            pool.submit(limit.__exit__, None, None, None).result()
        assert set(limited) == {1}
        assert [pool.submit(get_counts).result() for pool, _ in users] == original


@pytest.mark.parametrize("exit_order", [(0, 1), (1, 0)])
def test_limit_blas_threads_overlapping_threads_restores_limit(exit_order):
    with threadpool_limits(2, user_api="blas"):
        original = get_thread_counts()
        check_overlapping_limits(get_thread_counts, exit_order)
        assert get_thread_counts() == original


def test_limit_blas_threads_after_exit_other_threads_can_set_limits():
    def get_limited_counts():
        with threadpool_limits(1, user_api="blas"):
            return get_thread_counts()

    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(1) as pool:
        with limit_blas_threads():
            pass
        assert set(pool.submit(get_limited_counts).result()) == {1}


def test_limit_blas_threads_nested_exception_restores_limit():
    with threadpool_limits(2, user_api="blas"):
        original = get_thread_counts()
        with limit_blas_threads():
            with pytest.raises(KeyboardInterrupt), limit_blas_threads():
                raise KeyboardInterrupt
            assert set(get_thread_counts()) == {1}
        assert get_thread_counts() == original


def test_limit_blas_threads_interleaved_exits_keep_limit_until_last():
    with threadpool_limits(2, user_api="blas"):
        original, first, second = get_thread_counts(), limit_blas_threads(), limit_blas_threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert set(get_thread_counts()) == {1}
        second.__exit__(None, None, None)
        assert get_thread_counts() == original


class ThreadLocalLibrary(threading.local):
    """A mock of MKL, whose limit applies to one thread."""

    user_api, internal_api, filepath, num_threads = "blas", "mkl", "libmkl_rt.so", 4

    def set_num_threads(self, thread_count):
        self.num_threads = thread_count


@pytest.mark.parametrize("exit_order", [(0, 1), (1, 0)])
def test_limit_blas_threads_thread_local_library_limits_each_thread(monkeypatch, exit_order):
    library = ThreadLocalLibrary()
    monkeypatch.setattr(threads, "get_cached_controller", lambda: SimpleNamespace(lib_controllers=[library]))
    check_overlapping_limits(lambda: [library.num_threads], exit_order)
