"""Results by what they were made from. All of it can be made again, so eviction loses nothing."""

import sys
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
import psutil
from cachetools import LRUCache

T = TypeVar("T")
_MISSING = object()


class Cache:
    """Least recently used, bounded in bytes. Threads that want one key compute it once."""

    def __init__(self, budget: int) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(
            budget, getsizeof=lambda entry: entry[1]
        )
        self._turns: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            turn = self._turns.setdefault(key, threading.RLock())
        with turn:
            with self._lock:
                value, _ = self._entries.get(key, (_MISSING, 0))
            if value is _MISSING:
                value = compute()
                # A huge file must fit beside its features, or each would evict the other.
                size = min(size_of(value), int(0.45 * self._entries.maxsize))
                with self._lock:
                    self._entries[key] = (value, size)
            return value


def _share_of_memory(share: float, at_most: float = np.inf) -> Cache:
    return Cache(int(min(share * psutil.virtual_memory().total, at_most)))


@dataclass(frozen=True)
class Caches:
    """Apart, so that a stream of small results cannot push out the data that they come from."""

    data: Cache = field(default_factory=lambda: _share_of_memory(0.35))
    stages: Cache = field(default_factory=lambda: _share_of_memory(0.15, 2**31))
    results: Cache = field(default_factory=lambda: _share_of_memory(0.03, 2**27))


def size_of(value: Any, seen: set[int] | None = None, depth: int = 6) -> int:
    """About how many bytes a result keeps alive."""
    seen = set() if seen is None else seen
    if id(value) in seen or depth == 0 or callable(value):
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray | pd.Index):
        return value.nbytes * (8 if value.dtype == object else 1)
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage().sum())
    if isinstance(value, list | tuple):
        parts = value[:100]
    else:
        parts = list(
            (value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()
        )
    return sys.getsizeof(value) + sum(size_of(part, seen, depth - 1) for part in parts)
