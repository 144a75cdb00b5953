"""A least-recently-used cache, bounded in entries and in bytes, and the keys for it."""

import dataclasses
import hashlib
import math
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Mapping

import numpy as np

# An object of this size is counted once however many entries hold it. Tracking smaller ones would be slow.
_LARGE_OBJECT_BYTES = 2**20


@dataclasses.dataclass
class _CacheEntry[Value]:
    value: Value
    small_object_bytes: int
    large_object_bytes: dict[int, int]
    """The size of each large object, by its `id`."""
    last_access_time: float


class LruCache[Value]:
    """A thread-safe cache that evicts the least recently used entries.

    The newest entry is never evicted, nor is any entry accessed since `pinned_since`, a `time.monotonic`
    value. Those may exceed `max_entries` and `max_bytes`.
    """

    def __init__(self, max_entries: int, max_bytes: int) -> None:
        self.pinned_since = math.inf
        self._max_entries, self._max_bytes = max_entries, max_bytes
        self._entries: OrderedDict[Hashable, _CacheEntry[Value]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        """Return the value for `key`, or None if it is absent."""
        with self._lock:
            if (entry := self._entries.get(key)) is None:
                return None
            self._entries.move_to_end(key)
            entry.last_access_time = time.monotonic()
            return entry.value

    def put(self, key: Hashable, value: Value) -> None:
        """Store `value` under `key`, and evict entries until the cache is within its limits."""
        sizes = dict(_iterate_object_sizes((key, value), set()))
        large_sizes = {object_id: size for object_id, size in sizes.items() if size >= _LARGE_OBJECT_BYTES}
        small_bytes = sum(sizes.values()) - sum(large_sizes.values())
        entry = _CacheEntry(value, small_bytes, large_sizes, time.monotonic())
        with self._lock:
            self._entries[key] = entry
            self._entries.move_to_end(key)
            while self._is_over_capacity():
                oldest = next(iter(self._entries.values()))
                if oldest is entry or oldest.last_access_time >= self.pinned_since:
                    break
                self._entries.popitem(last=False)

    def _is_over_capacity(self) -> bool:
        entries = self._entries.values()
        large_sizes = {
            object_id: size for entry in entries for object_id, size in entry.large_object_bytes.items()
        }
        total_bytes = sum(entry.small_object_bytes for entry in entries) + sum(large_sizes.values())
        return len(entries) > self._max_entries or total_bytes > self._max_bytes


def make_cache_key(value: object) -> Hashable:
    """Return a hashable key for `value`. Arrays compare by content, other unhashable objects by identity."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.shape, value.dtype.str, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    if isinstance(value, bytes):
        return hashlib.sha256(value).digest()
    if isinstance(value, list | tuple):
        return type(value), *map(make_cache_key, value)
    if isinstance(value, Mapping):
        return frozenset((name, make_cache_key(item)) for name, item in value.items())
    try:
        hash(value)
    except TypeError:
        if dataclasses.is_dataclass(value):
            field_values = (getattr(value, field.name) for field in dataclasses.fields(value))
            return make_cache_key([type(value), *field_values])
        return _IdentityKey(value)
    return value


@dataclasses.dataclass(frozen=True, eq=False)
class _IdentityKey:
    """Compares by the identity of `referent`, and keeps it alive so that its `id` is not reused."""

    referent: object

    def __hash__(self) -> int:
        return id(self.referent)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _IdentityKey) and other.referent is self.referent


def _iterate_object_sizes(value: object, visited_ids: set[int]) -> Iterator[tuple[int, int]]:
    """Yield the `id` and the approximate size in bytes of each leaf object reachable from `value`."""
    if id(value) in visited_ids or callable(value):
        return
    visited_ids.add(id(value))
    if isinstance(value, Mapping | list | tuple | frozenset):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _iterate_object_sizes(item, visited_ids)
    elif type(value).__module__.startswith("explorer.") and hasattr(value, "__dict__"):
        yield from _iterate_object_sizes(vars(value), visited_ids)
    else:
        yield id(value), value.nbytes if isinstance(value, np.ndarray) else sys.getsizeof(value)
