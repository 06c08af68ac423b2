"""Work that cannot be interrupted runs in a spawned process, which can be killed."""

from collections.abc import Callable
from concurrent.futures import wait
from queue import Empty, LifoQueue
from typing import Any, TypeVar

from sciviz_dash.methods.run import Cancelled, Run

T = TypeVar("T")
# A new process spends many seconds compiling UMAP, so a cancelled fit may first try to finish.
_GRACE_SECONDS = 3
_IDLE_SECONDS = 1800
_idle: LifoQueue[Any] = LifoQueue()


def in_process(work: Callable[..., T], *arguments: Any, run: Run, message: str) -> T:
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    try:
        worker = _idle.get_nowait()
    except Empty:
        worker = ProcessPoolExecutor(1, timeout=_IDLE_SECONDS)
    reusable = True
    try:
        future = worker.submit(work, *arguments)
        while not wait([future], timeout=0.1).done:
            run.progress(0, message)
        return future.result()
    except Cancelled:
        reusable = bool(wait([future], timeout=_GRACE_SECONDS).done)
        raise
    except BrokenProcessPool as error:
        reusable = False
        raise ValueError("The worker process died, perhaps for lack of memory.") from error
    finally:
        if reusable:
            _idle.put(worker)
        else:
            worker.shutdown(kill_workers=True)
