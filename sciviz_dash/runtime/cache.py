"""Results by what they were made from. All of it can be made again, so eviction loses nothing."""

import ctypes
import gc
import platform
import sys
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from cachetools import LRUCache

from sciviz_dash.memory import total_memory
from sciviz_dash.queries.query import Shelf
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import Source

T = TypeVar("T")
CacheKey = tuple[Source, Hashable]
_ITEMS_MEASURED = 50


class Cache:
    """A store of results that drops the least recently used, and never passes its budget in bytes.

    What it drops, or has no room for, can still be found for as long as someone else holds it.
    """

    def __init__(self, budget: int) -> None:
        self._kept: LRUCache[CacheKey, tuple[object, int]] = LRUCache(
            budget, lambda entry: entry[1]
        )
        self._alive: WeakValueDictionary[CacheKey, Ready[Any]] = WeakValueDictionary()
        self._turns: WeakValueDictionary[CacheKey, threading.RLock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def peek(self, key: CacheKey) -> Ready[Any] | None:
        with self._lock:
            self._kept.get(key)  # This counts as a use.
            return self._alive.get(key)

    def get(self, key: CacheKey, compute: Callable[[], T], waiting: Callable[[], None]) -> Ready[T]:
        """Give the result under a key, computing it if need be.

        Threads that want one key compute it once. The others keep calling `waiting`.
        """
        with self._lock:
            turn = self._turns.setdefault(key, threading.RLock())
        while not turn.acquire(timeout=0.1):
            waiting()
        try:
            return self.peek(key) or self._put(key, Ready(compute()))
        finally:
            turn.release()

    @property
    def sources(self) -> set[Source]:
        """The data sets that the kept results were made from."""
        with self._lock:
            return {source for source, _ in self._kept}

    def forget(self, unwanted: Callable[[Source], bool], *, even_if_held: bool = False) -> None:
        with self._lock:
            for key in [key for key in self._kept if unwanted(key[0])]:
                del self._kept[key]
            for key in [key for key in self._alive if even_if_held and unwanted(key[0])]:
                self._alive.pop(key, None)

    def _put(self, key: CacheKey, result: Ready[T]) -> Ready[T]:
        size = size_of((key, result))
        with self._lock:
            self._alive[key] = result
            if size <= self._kept.maxsize:
                self._kept[key] = (result, size)
        return result


Caches = dict[Shelf, Cache]


def new_caches() -> Caches:
    """Make a cache for each shelf, so that small results cannot push out their own data."""
    memory = total_memory()
    return {
        "data": Cache(int(0.35 * memory)),
        "stages": Cache(int(min(0.15 * memory, 2**31))),
        "results": Cache(int(min(0.03 * memory, 2**28))),
    }


def give_back_memory() -> None:
    """Return to the system the memory of results that were just forgotten."""
    # An AnnData refers to itself, so only the collector frees it.
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        # It would otherwise keep what each thread has freed, for that thread alone.
        ctypes.CDLL(None).malloc_trim(0)


def size_of(value: object, seen: dict[int, object] | None = None) -> int:
    """About how many bytes a value keeps alive. Long lists are judged by their first items."""
    seen = {} if seen is None else seen
    if id(value) in seen or callable(value):
        return 0
    seen[id(value)] = value
    if isinstance(value, pd.DataFrame):
        return sum(size_of(part.array, seen) for part in (value.index, *dict(value).values()))
    if isinstance(value, pd.Index | pd.arrays.NumpyExtensionArray):
        return size_of(np.asarray(value), seen)
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return value.nbytes
    if isinstance(value, np.ndarray):
        if isinstance(value.base, np.ndarray):
            return size_of(value.base, seen)
        texts = _size_of_many(value.ravel(), seen) if value.dtype == object else 0
        return value.nbytes + texts
    if isinstance(value, list | tuple):
        return sys.getsizeof(value) + _size_of_many(value, seen)
    if isinstance(value, dict):
        return sys.getsizeof(value) + _size_of_many(list(value.values()), seen)
    return size_of(vars(value), seen) if hasattr(value, "__dict__") else sys.getsizeof(value)


def _size_of_many(items: Any, seen: dict[int, object]) -> int:
    first = items[:_ITEMS_MEASURED]
    return sum(size_of(item, seen) for item in first) * len(items) // max(len(first), 1)
