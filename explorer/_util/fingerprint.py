"""The disk cache key of a kernel: a hash of everything that Numba builds into its machine code.

Numba's own key covers the kernel's file only. It misses callees, constants and the field order of named
tuples that are defined elsewhere.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping, Set
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numba
import numpy as np
from numba.extending import is_jitted

_LITERAL_TYPES = (int, float, complex, str, bytes, slice, range, np.generic, np.dtype, type(None))
_DIGEST_LENGTH = 16
"""Hexadecimal digits: 64 bits make a collision negligible, and keep cache file names short."""


def compute_fingerprint(dispatcher: Any, *dependencies: object) -> str:
    """Hash a compiled function, the globals that it reaches, and further `dependencies`."""
    serializer = _Serializer(_get_package_name(dispatcher.__module__))
    tokens = serializer.serialize((dispatcher, *dependencies))
    return hashlib.sha256("\0".join(tokens).encode()).hexdigest()[:_DIGEST_LENGTH]


class _Serializer:
    """Converts values to tokens that are equal in every process. Other packages' functions are only named."""

    def __init__(self, package_name: str) -> None:
        self._package_name = package_name
        self._function_indices: dict[FunctionType, int] = {}

    def serialize(self, value: Any) -> Iterator[str]:
        yield type(value).__name__
        if is_jitted(value):
            yield from self.serialize(value.targetoptions)
            yield from self._serialize_function(cast(FunctionType, value.py_func), is_compiled=True)
        elif isinstance(value, FunctionType) and self._is_in_package(value.__module__):
            yield from self._serialize_function(value, is_compiled=False)
        elif isinstance(value, CodeType):
            layout = value.co_argcount, value.co_varnames, value.co_names, value.co_exceptiontable
            yield from self.serialize((value.co_code, value.co_consts, layout))
        elif isinstance(value, Enum):
            yield from self.serialize(value.value)
        elif isinstance(value, _LITERAL_TYPES):
            yield repr(value)
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
        elif isinstance(value, numba.types.Type):
            yield str(value)
            yield from self.serialize((getattr(value, "fields", ()), getattr(value, "types", ())))
        elif isinstance(value, tuple | list):
            yield f"{len(value)} {getattr(value, '_fields', '')}"
            for item in value:
                yield from self.serialize(item)
        elif isinstance(value, Mapping):
            yield from self.serialize(list(value.items()))
        elif isinstance(value, Set):
            yield from self.serialize(sorted(value, key=repr))
        elif isinstance(value, type):
            yield value.__qualname__
            attributes = "_fields", "_field_defaults", "__members__"
            yield from self.serialize([getattr(value, name, None) for name in attributes])
        elif hasattr(value, "__wrapped__"):
            yield from self.serialize(value.__wrapped__)
        else:
            yield str(getattr(value, "__name__", ""))

    def _serialize_function(self, function: FunctionType, *, is_compiled: bool) -> Iterator[str]:
        if function in self._function_indices:
            yield str(self._function_indices[function])
            return
        self._function_indices[function] = len(self._function_indices)
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        yield from self.serialize((function.__code__, function.__defaults__, closure))
        names = sorted(set(_iterate_names(function.__code__)))
        for value in self._resolve_names(names, function.__globals__, set()):
            yield from self.serialize(value)
            if is_compiled and isinstance(value, FunctionType) and self._is_in_package(value.__module__):
                yield from self._serialize_overloads(sys.modules[value.__module__])

    def _serialize_overloads(self, module: ModuleType) -> Iterator[str]:
        """Cover a Python function that compiled code calls: its `overload` is also in `module`."""
        yield inspect.getsource(module)
        for value in list(vars(module).values()):
            if isinstance(value, FunctionType) and value.__module__ == module.__name__:
                yield from self.serialize(value)

    def _resolve_names(
        self, names: list[str], namespace: Mapping[str, Any], visited: set[ModuleType]
    ) -> Iterator[Any]:
        """Yield the value of each of `names` in `namespace`, and in the package's modules among them."""
        for value in (namespace[name] for name in names if name in namespace):
            yield value
            if isinstance(value, ModuleType) and self._is_in_package(value.__name__) and value not in visited:
                visited.add(value)
                yield from self._resolve_names(names, vars(value), visited)

    def _is_in_package(self, module_name: str | None) -> bool:
        return _get_package_name(module_name or "") == self._package_name


def _get_package_name(module_name: str) -> str:
    return module_name.partition(".")[0]


def _iterate_names(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names in `code` and in its nested functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_names(constant)
