"""Background work on a few threads, shared fairly between users, with progress and cancelling."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

from pydantic import ValidationError

from sciviz_dash.methods.run import Cancelled, Run

T = TypeVar("T")
Lane = Literal["frames", "live", "scores", "slow", "sweeps"]
# Threads in each lane, and how many of them one user may hold.
_LANES: dict[Lane, tuple[int, int]] = {
    "frames": (4, 1),
    "live": (10, 5),
    "scores": (2, 1),
    "slow": (2, 1),
    "sweeps": (1, 1),
}
_PATIENCE_SECONDS = 0.12
_log = logging.getLogger(__name__)


class Job(Generic[T]):
    """Once `done`, it has a `result` or an `error` in plain words."""

    def __init__(
        self, work: Callable[[Run], T], give_way: Callable[[], None] | None = None
    ) -> None:
        self._work, self._give_way = work, give_way
        self._finished = threading.Event()
        self.started = time.monotonic()
        self.fraction, self.message = 0.0, "Waiting"
        self.result: T | None = None
        self.error: str | None = None
        self.cancelled = False

    @property
    def done(self) -> bool:
        return self._finished.is_set()

    @property
    def patience(self) -> float:
        """How much longer a page should wait for this before showing progress instead."""
        return max(0.0, self.started + _PATIENCE_SECONDS - time.monotonic())

    def wait(self, seconds: float | None = None) -> bool:
        return self._finished.wait(seconds)

    def cancel(self) -> None:
        if not self.done:
            self.cancelled, self.error = True, "Cancelled."
            self._finished.set()

    def execute(self) -> None:
        try:
            self._progress(0, "Working")
            result = self._work(Run(progress=self._progress))
            if not self.cancelled:
                self.result = result
        except Cancelled:
            pass
        except Exception as error:
            self.error = explain(error)
        self._finished.set()

    def _progress(self, fraction: float, message: str) -> None:
        if self._give_way:
            self._give_way()
        if self.cancelled:
            raise Cancelled
        self.fraction, self.message = fraction, message


class Scheduler:
    """Users take turns in each lane, so one long queue starves nobody else."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queues: dict[Lane, dict[str, deque[Job[Any]]]] = {lane: {} for lane in _LANES}
        self._running: Counter[tuple[Lane, str]] = Counter()
        for lane, (threads, _) in _LANES.items():
            for _ in range(threads):
                threading.Thread(target=self._serve, args=(lane,), daemon=True).start()

    def submit(self, job: Job[T], lane: Lane, user: str, *, first: bool = False) -> Job[T]:
        with self._changed:
            queue = self._queues[lane].setdefault(user, deque())
            for stale in [waiting for waiting in queue if waiting.done]:
                queue.remove(stale)
            (queue.appendleft if first else queue.append)(job)
            self._changed.notify_all()
        return job

    def _serve(self, lane: Lane) -> None:
        while True:
            self._serve_one(lane)

    def _serve_one(self, lane: Lane) -> None:
        queues, share = self._queues[lane], _LANES[lane][1]
        with self._changed:
            user = self._changed.wait_for(
                lambda: next((user for user in queues if self._running[lane, user] < share), "")
            )
            queue = queues.pop(user)
            job = queue.popleft()
            if queue:
                queues[user] = queue
            self._running[lane, user] += 1
        job.execute()
        with self._changed:
            self._running -= Counter([(lane, user)])
            self._changed.notify_all()


def explain(error: Exception) -> str:
    """An exception as a sentence for the page, with no path or traceback in it."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        if first["type"] == "value_error":
            return str(first["ctx"]["error"])
        setting = str(first["loc"][-1] if first["loc"] else "value").replace("_", " ")
        return f"That is not a possible value for “{setting}”. {first['msg']}."
    if isinstance(error, ValueError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Use fewer cells or features."
    if isinstance(error, OSError):
        return f"The server could not use its disk: {error.strerror or type(error).__name__}."
    _log.error("Unexpected failure", exc_info=error)
    return f"Something went wrong ({type(error).__name__}). The server's terminal has the details."
