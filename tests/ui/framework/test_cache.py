import numpy as np

from explorer.ui.framework.cache import LruCache, make_cache_key


def test_lru_cache_over_entry_or_byte_limit_evicts_least_recently_used():
    cache = LruCache(max_entries=3, max_bytes=10_000)
    for key in range(4):
        cache.put(key, np.zeros(10))
        cache.get(0)
    assert [cache.get(key) is not None for key in range(4)] == [True, False, True, True]
    cache.put("large", {"draws": np.zeros(5_000)})
    assert cache.get("large") is not None and cache.get(3) is None


def test_lru_cache_array_shared_by_entries_is_counted_once():
    cache, shared_array = LruCache(max_entries=9, max_bytes=3 * 2**20), np.zeros(2**18)
    for key in range(5):
        cache.put(key, [shared_array, key])
    assert cache.get(0) is not None
    cache.put("other", np.zeros(2**18))
    assert cache.get(0) is None


def test_make_cache_key_arrays_compare_by_content_and_shape():
    values = np.arange(6.0)
    assert make_cache_key({"x": [values[::2]]}) == make_cache_key({"x": [np.array([0.0, 2.0, 4.0])]})
    assert len({make_cache_key(array) for array in (values, values.reshape(2, 3), values + 1)}) == 3
