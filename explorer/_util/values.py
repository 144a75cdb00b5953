"""Base classes for immutable objects, and for value objects, which compare by constructor arguments."""

from collections.abc import Callable
from dataclasses import FrozenInstanceError
from functools import cached_property, wraps
from typing import Any, Literal, Self

import numpy as np


def freeze_arrays(value: Any) -> Any:
    """Return `value` with each array, at any depth of tuples and dicts, replaced by a read-only copy.

    Numba compiles a separate specialisation for read-only arrays, so copy one before passing it to a kernel.
    """
    if isinstance(value, np.ndarray) and not isinstance(value.base, bytes):
        # NumPy refuses to set the writeable flag on an array that is backed by bytes.
        order: Literal["C", "F"] = "F" if value.flags.fnc else "C"
        return np.ndarray(value.shape, value.dtype, value.tobytes(order), order=order)
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(freeze_arrays, value))
    if type(value) is dict:
        return {key: freeze_arrays(item) for key, item in value.items()}
    return value


class Immutable:
    """Frozen once its constructor returns: assignment and deletion raise, and arrays are read-only copies.

    That covers attributes and public properties. Private properties stay writable, for kernels' arguments.
    A subclass may be a frozen dataclass.
    """

    _is_frozen = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name, member in list(vars(cls).items()):
            if name == "__init__":
                setattr(cls, name, _wrap_constructor(member))
            elif isinstance(member, cached_property) and not name.startswith("_"):
                member.func = _wrap_getter(member.func)
            elif isinstance(member, property) and member.fget and not name.startswith("_"):
                setattr(cls, name, member.getter(_wrap_getter(member.fget)))

    def __post_init__(self) -> None:
        self.__setstate__(vars(self))

    def __setattr__(self, name: str, value: object) -> None:
        if self._is_frozen:
            raise FrozenInstanceError(
                f"Cannot assign to {name!r}: {type(self).__name__} is immutable. Construct a new one."
            )
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise FrozenInstanceError(f"Cannot delete {name!r}: {type(self).__name__} is immutable.")

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Return the attributes without the cached properties, which are recomputed on demand."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(freeze_arrays(state), _is_frozen=True)


def _wrap_constructor(constructor: Callable[..., None]) -> Callable[..., None]:
    @wraps(constructor)
    def construct_and_freeze(self: Immutable, /, *arguments: Any, **keywords: Any) -> None:
        constructor(self, *arguments, **keywords)
        if type(self).__init__ is construct_and_freeze:  # False within a call through super().
            self.__post_init__()

    return construct_and_freeze


def _wrap_getter(getter: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return wraps(getter)(lambda self: freeze_arrays(getter(self)))


class ValueObject(Immutable):
    """Equality, hash and repr derive from the constructor's `arguments`, so an instance can key a cache."""

    def __init__(self, **arguments: Any) -> None:
        self._arguments = {name: value for name, value in arguments.items() if value is not None}

    @cached_property
    def _key(self) -> tuple[Any, ...]:
        return self._build_key()

    def _build_key(self) -> tuple[Any, ...]:
        return type(self), *(
            (name, (value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value)
            for name, value in self._arguments.items()
        )

    def _replace_attributes(self, **attributes: Any) -> Self:
        """Return a copy with these attributes replaced, and no cached properties."""
        duplicate = object.__new__(type(self))
        duplicate.__setstate__(self.__getstate__() | attributes)
        return duplicate

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ValueObject) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        arguments = (
            f"{name}={value.tolist() if isinstance(value, np.ndarray) else value!r}"
            for name, value in self._arguments.items()
        )
        return f"{type(self).__name__}({', '.join(arguments)})"
