"""Other processes, for work that cannot be interrupted or that would stop other threads.

Each worker serves one caller at a time, so killing it touches nobody else.
"""

import ctypes
import operator
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar

import psutil
from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from joblib.externals.loky.process_executor import TerminatedWorkerError

from sciviz_dash.errors import Interrupted
from sciviz_dash.methods.cluster import STOPPED, in_order_on_cluster
from sciviz_dash.methods.run import Cancelled, Run

T = TypeVar("T")
# Called often with the number of finished tasks. It may raise `Cancelled`.
Report = Callable[[int], None]

_POLL_SECONDS = 0.1
# A new process spends many seconds compiling UMAP, so a cancelled fit may first try to finish.
_GRACE_SECONDS = 3
_IDLE_SECONDS = 1800
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_PR_SET_PDEATHSIG = 1


def in_process(work: Callable[..., T], *arguments: Any, run: Run, message: str) -> T:
    """Return `work(*arguments)`, computed in a worker."""
    pool = _pool_of(os.getpid(), background=False)
    [result] = pool.run([partial(work, *arguments)], lambda _: run.progress(0, message))
    return result


def in_background(
    tasks: Sequence[Callable[[], T]], report: Report, scheduler: str | None = None
) -> list[T]:
    """Each task's result, from every core at a low priority, or from a Dask scheduler."""
    if scheduler is not None:
        return [*in_order_on_cluster(operator.call, tasks, scheduler, 1, report)]
    return _pool_of(os.getpid(), background=True).run(tasks, report)


def dismiss_idle_workers() -> None:
    """End the background workers that are being kept warm, which frees their memory."""
    _pool_of(os.getpid(), background=True).dismiss_the_idle()


class _Pool:
    """Lends out workers, the last used first, and keeps them warm between calls."""

    def __init__(self, background: bool) -> None:
        self._background = background
        self._idle: deque[ProcessPoolExecutor] = deque()
        # Linux ends a worker with the thread that started it, so that thread must last.
        self._starter = ThreadPoolExecutor(1, thread_name_prefix="worker starter")

    def run(self, tasks: Sequence[Callable[[], T]], report: Report) -> list[T]:
        futures: list[Future[T]] = []
        busy: dict[Future[T], ProcessPoolExecutor] = {}
        try:
            while busy or len(futures) < len(tasks):
                report(len(futures) - len(busy))
                while len(futures) < len(tasks) and len(busy) < cpu_count():
                    future, worker = self._starter.submit(self._start, tasks[len(futures)]).result()
                    futures.append(future)
                    busy[future] = worker
                for future in wait(busy, _POLL_SECONDS, FIRST_COMPLETED).done:
                    self._take_back(busy.pop(future), future)
                    future.result()  # A failure ends the other tasks at once.
        except Cancelled:
            wait(busy, _GRACE_SECONDS)
            raise
        except TerminatedWorkerError as error:
            raise Interrupted(STOPPED) from error
        finally:
            for future, worker in busy.items():
                self._take_back(worker, future)
        return [future.result() for future in futures]

    def _start(self, task: Callable[[], T]) -> tuple[Future[T], ProcessPoolExecutor]:
        while self._idle:
            worker = self._idle.pop()
            with suppress(BrokenProcessPool):  # It was killed while it waited.
                return worker.submit(task), worker
        worker = ProcessPoolExecutor(
            max_workers=1,
            timeout=_IDLE_SECONDS,
            initializer=_prepare_worker,
            initargs=(os.getpid(), self._background),
            env=_ONE_THREAD if self._background else None,
        )
        return worker.submit(task), worker

    def dismiss_the_idle(self) -> None:
        with suppress(IndexError):  # Another caller may take the last one.
            while True:
                self._idle.pop().shutdown(kill_workers=True)

    def _take_back(self, worker: ProcessPoolExecutor, future: Future[T]) -> None:
        if future.done() and not isinstance(future.exception(), BrokenProcessPool):
            self._idle.append(worker)
        else:
            worker.shutdown(kill_workers=True)


@cache
def _pool_of(process_id: int, background: bool) -> _Pool:
    """Give this process's own pool, because a forked child has none of its parent's threads."""
    return _Pool(background)


def _prepare_worker(server_id: int, background: bool) -> None:
    if background:
        _give_way()
    if sys.platform == "linux":
        # Unlike the thread below, the kernel can end a worker that holds the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=_exit_after, args=(server_id,), daemon=True).start()


def _give_way() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)


def _exit_after(server_id: int) -> None:
    with suppress(psutil.NoSuchProcess):
        server = psutil.Process(server_id)
        while server.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
