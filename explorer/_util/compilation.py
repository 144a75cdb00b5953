"""Numba decorators for kernels, which Python calls, and for helpers, which only compiled code calls."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import numba

# Numba imports a submodule of this on first use, which deadlocks if another thread is importing the package.
import scipy.linalg  # noqa: F401
from numba.core.compiler_lock import global_compiler_lock

from explorer._util.fingerprint import compute_fingerprint

_SOURCE = Path(__file__).read_bytes()

# RuntimeError: no directory is writable. OSError: a read or write failed. The others: a truncated file.
_CACHE_ERRORS = (RuntimeError, OSError, EOFError, pickle.UnpicklingError)

# Reassociation lets sums vectorise. The flags that assume finite values are off: log-densities may be −inf.
_JIT_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}

# Without reference counting (NRT), passing a named tuple of arrays has no overhead, but nothing can allocate.
HELPER_JIT_OPTIONS: dict[str, Any] = _JIT_OPTIONS | {"_nrt": False, "no_cpython_wrapper": True}


def jit_kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It is cached on disk, releases the GIL, and may allocate."""
    compiler = numba.njit(nogil=True, **_JIT_OPTIONS, **options)
    dispatcher = compiler(function)
    dispatcher.compile = partial(_compile_signature, dispatcher, compiler(function))
    return cast(Function, dispatcher)


def jit_nonallocating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile like `jit_kernel`, without reference counting. The function writes into its arguments."""
    return jit_kernel(function, _nrt=False)


def jit_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper that LLVM inlines into its callers. It must not allocate; Python cannot call it."""
    return cast(Function, numba.njit(forceinline=True, **HELPER_JIT_OPTIONS)(function))


def jit_inline_ir[Function: Callable[..., Any]](function: Function) -> Function:
    """Inline a helper at the level of Numba's IR, so that it is never compiled separately.

    Use it for a thin wrapper of large helpers, which `jit_inline` would compile again. It takes its caller's
    options, so do not call it from a `jit_kernel`, where reference counting makes it many times slower.
    """
    return cast(Function, numba.njit(inline="always", **HELPER_JIT_OPTIONS)(function))


def jit_subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile like `jit_inline`, without forced inlining, for a helper that is large or rarely called."""
    return cast(Function, numba.njit(**HELPER_JIT_OPTIONS)(function))


def _compile_signature(dispatcher: Any, uncached_dispatcher: Any, signature: tuple[Any, ...]) -> Any:
    """Load or compile a kernel for the argument types in `signature`; in memory if the disk cache fails."""
    with global_compiler_lock:
        if signature not in dispatcher.overloads:
            # Numba names its cache files after `__qualname__`.
            function = dispatcher.py_func
            fingerprint = compute_fingerprint(dispatcher, signature, _SOURCE)
            function.__qualname__ = f"{function.__name__}_{fingerprint}"
            with suppress(*_CACHE_ERRORS):
                dispatcher.enable_caching()
                type(dispatcher).compile(dispatcher, signature)
        # A failed save comes after the overload is added, so it causes no second compilation.
        if signature not in dispatcher.overloads:
            uncached_dispatcher.compile(signature)
            dispatcher.add_overload(uncached_dispatcher.overloads[signature])
        return dispatcher.overloads[signature].entry_point
