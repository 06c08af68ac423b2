"""One limit on OpenBLAS's threads, which every fit and every query holds while it works.

Rounding depends on the number of threads, so a result that some jobs computed under the limit and
others outside it would depend on timing. Large products use the cores through `in_chunks` instead.

The limit is process-wide, so threads that each set it and put back what they found can leave it
at 1 for good. Here the first in sets it and the last out lifts it, both through one keeper
thread, because threadpoolctl lets only the thread that set a limit lift it.
"""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

_blas = ThreadpoolController().select(threading_layer="pthreads")
_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@cache
def pool(name: str, n_threads: int, process_id: int) -> ThreadPoolExecutor:
    """Give this process's pool of threads of that name.

    Each process has its own, because a forked child has none of its parent's threads.
    """
    return ThreadPoolExecutor(n_threads, thread_name_prefix=name)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread for as long as any caller is within this context.

    Also put this round scikit-learn's k-means and neighbour searches, which set a limit too.
    """
    global _users
    keeper = pool("blas keeper", 1, os.getpid())
    with _lock:
        if _users == 0:
            keeper.submit(lambda: _limit.enter_context(_blas.limit(limits=1))).result()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                keeper.submit(_limit.close).result()
