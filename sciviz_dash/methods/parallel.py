"""One thread pool for the work that releases the GIL: NumPy, SciPy and `nogil` kernels.

Numba's own `parallel=True` is not used: its fallback threading layer aborts the process when two
threads enter it at once, and the server's request threads do.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import closing
from typing import TypeVar

import numpy as np
from joblib import cpu_count

from ..metrics.blas import one_blas_thread, pool

T = TypeVar("T")

N_THREADS = cpu_count()
_POOL = "kernel"


def row_ranges(n: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def in_chunks(work: Callable[[slice], T], n: int, size: int) -> Generator[T, None, None]:
    """Yield `work(rows)` for each range of `size` rows, in order.

    Ranges never depend on the number of threads, so neither do results. Few are queued at a time,
    so that a long job cannot hold up a slider.
    """
    ranges = row_ranges(n, size)
    # A thread of the pool that waited for the pool could wait for ever.
    if len(ranges) == 1 or threading.current_thread().name.startswith(_POOL):
        yield from map(work, ranges)
        return
    queued: deque[Future[T]] = deque()
    executor = pool(_POOL, N_THREADS, os.getpid())
    with one_blas_thread():  # or the pool and BLAS would both halve in speed
        for rows in ranges:
            queued.append(executor.submit(work, rows))
            if len(queued) > 2 * N_THREADS:
                yield queued.popleft().result()
        for future in queued:
            yield future.result()


def for_rows(work: Callable[[slice], object], n: int, size: int) -> None:
    """Do `work`, which writes its own results, for each range of rows."""
    deque(in_chunks(work, n, size), maxlen=0)


def summed(work: Callable[[slice], np.ndarray], n: int, size: int) -> np.ndarray:
    """The sum, in order and in double precision, of the arrays that `work` makes of each range."""
    return sum(in_chunks(work, n, size), np.zeros(1))


def by_rows(
    work: Callable[[slice], np.ndarray],
    n: int,
    size: int,
    progress: Callable[[float], None] | None = None,
) -> np.ndarray:
    """Stack the arrays that `work` makes of each range of rows."""
    stacked = np.empty(0)
    with closing(in_chunks(work, n, size)) as blocks:  # `progress` may raise, to cancel
        for rows, block in zip(row_ranges(n, size), blocks, strict=True):
            if rows.start == 0:
                stacked = np.empty((n, *block.shape[1:]), block.dtype)
            stacked[rows] = block
            if progress:
                progress(rows.stop / n)
    return stacked
