"""A limit of one BLAS thread. More are many times slower on small matrices, and change rounding errors."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks for libraries)
from threadpoolctl import LibController, OpenBLASController, get_cached_controller


class _ThreadLimit:
    """A reference-counted limit of one thread on some BLAS libraries."""

    def __init__(self) -> None:
        self._user_count = 0
        self._original_counts: dict[str, tuple[LibController, int]] = {}

    def acquire(self, libraries: list[LibController]) -> None:
        self._user_count += 1
        for library in libraries:
            self._original_counts.setdefault(library.filepath, (library, library.num_threads))
            _set_thread_count(library, 1)

    def release(self) -> None:
        self._user_count -= 1
        while self._user_count == 0 and self._original_counts:
            _, (library, thread_count) = self._original_counts.popitem()
            _set_thread_count(library, thread_count)


class _ThreadLocalLimit(_ThreadLimit, threading.local):
    """The same limit, with separate state in each thread."""


_lock, _process_limit, _thread_limit = threading.Lock(), _ThreadLimit(), _ThreadLocalLimit()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread. A process-wide limit lasts until the last block, in any thread, exits."""
    controllers = get_cached_controller().lib_controllers
    libraries = [library for library in controllers if library.user_api == "blas"]
    with _lock:
        _process_limit.acquire([library for library in libraries if not _is_thread_local(library)])
        _thread_limit.acquire([library for library in libraries if _is_thread_local(library)])
    try:
        yield
    finally:
        with _lock:
            _thread_limit.release()
            _process_limit.release()


def _is_thread_local(library: LibController) -> bool:
    """Return whether a limit on `library` applies only to the thread that sets it."""
    if library.internal_api == "openblas":
        return library.threading_layer == "openmp"
    return library.internal_api == "mkl"


def _set_thread_count(library: LibController, thread_count: int) -> None:
    if library.num_threads != thread_count:
        # threadpoolctl ignores all threads but the first that set a process-wide limit, until it is cleared.
        OpenBLASController.clear_controlling_thread(force=True)
        library.set_num_threads(thread_count)
        OpenBLASController.clear_controlling_thread()
