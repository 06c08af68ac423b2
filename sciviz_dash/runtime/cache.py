"""Results by what they were made from. All of it can be made again, so eviction loses nothing."""

import sys
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from sciviz_dash.memory import total_memory
from sciviz_dash.queries.query import Shelf
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import Source

T = TypeVar("T")
CacheKey = tuple[Source, Hashable]
# What a result keeps alive: each piece of memory as its identity and its size in bytes.
Pieces = frozenset[tuple[int, int]]
_ITEMS_MEASURED = 50
_LARGE_ARRAY_BYTES = 2**16
# The stages of four methods on an atlas are together about this many times the largest of them.
_ROOM_FOR_THE_LARGEST = 3.25


class Cache:
    """A store of results that drops the least recently used, and never passes its budget in bytes.

    It keeps to the `usual` size, unless single results are so large that only a few would fit.
    An array that several results share counts once. What it drops, or has no room for, can still
    be found for as long as someone else holds it.
    """

    def __init__(self, budget: int, usual: int | None = None) -> None:
        self._budget = budget
        self._usual = usual or budget
        self._kept: OrderedDict[CacheKey, tuple[object, Pieces]] = OrderedDict()
        self._holders: Counter[tuple[int, int]] = Counter()
        self._size = 0
        self._alive: WeakValueDictionary[CacheKey, Ready[Any]] = WeakValueDictionary()
        self._turns: WeakValueDictionary[CacheKey, threading.RLock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def peek(self, key: CacheKey) -> Ready[Any] | None:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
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

    def forget(self, unwanted: Callable[[CacheKey], bool], *, even_if_held: bool = False) -> None:
        with self._lock:
            for key in [key for key in self._kept if unwanted(key)]:
                self._drop(key)
            for key in [key for key in self._alive if even_if_held and unwanted(key)]:
                self._alive.pop(key, None)

    def _put(self, key: CacheKey, result: Ready[T]) -> Ready[T]:
        pieces = pieces_of(key, result)
        with self._lock:
            self._alive[key] = result
            if key not in self._kept and sum(size for _, size in pieces) <= self._budget:
                self._kept[key] = (result, pieces)
                self._size += sum(piece[1] for piece in pieces if piece not in self._holders)
                self._holders.update(pieces)
                while self._is_overfull():
                    self._drop(next(iter(self._kept)))
        return result

    def _is_overfull(self) -> bool:
        if self._size > self._budget:
            return True
        if self._size <= self._usual:
            return False
        return self._size > _ROOM_FOR_THE_LARGEST * max(size for _, size in self._holders)

    def _drop(self, key: CacheKey) -> None:
        _, pieces = self._kept.pop(key)
        for piece in pieces:
            self._holders[piece] -= 1
            if not self._holders[piece]:
                del self._holders[piece]
                self._size -= piece[1]


Caches = dict[Shelf, Cache]


def new_caches() -> Caches:
    """Make a cache for each shelf, so that small results cannot push out their own data."""
    memory = total_memory()
    return {
        "data": Cache(int(0.35 * memory)),
        "stages": Cache(int(0.35 * memory), usual=int(min(0.15 * memory, 1.2 * 2**30))),
        "results": Cache(int(min(0.03 * memory, 2**28))),
    }


def pieces_of(key: Hashable, result: object) -> Pieces:
    """Measure what a result keeps alive: each large array, and all the rest as one piece."""
    seen: dict[int, object] = {}
    total = size_of((key, result), seen)
    arrays = {
        (identity, value.nbytes)
        for identity, value in seen.items()
        if isinstance(value, np.ndarray)
        and not isinstance(value.base, np.ndarray)
        and value.nbytes >= _LARGE_ARRAY_BYTES
    }
    return frozenset({*arrays, (id(result), total - sum(size for _, size in arrays))})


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
