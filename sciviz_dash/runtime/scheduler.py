"""Background jobs on a few threads, shared fairly between users, with progress and cancelling."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from secrets import token_hex
from typing import Generic, TypeVar

from sciviz_dash.methods.run import Cancelled, Run
from sciviz_dash.queries.query import Lane
from sciviz_dash.queries.results import Failed, Pending, Ready, Result, outcome

T_co = TypeVar("T_co", covariant=True)
# Threads in each lane, and how many of them one user may hold.
_LANES: dict[Lane, tuple[int, int]] = {
    "frames": (4, 1),
    "data": (8, 2),
    "pictures": (8, 4),
    "scores": (2, 1),
    "slow": (2, 1),
    "sweeps": (4, 1),
    "chores": (1, 1),
}
_YIELDING_LANES: tuple[Lane, ...] = ("scores", "chores")
# The user is looking at an empty place until a job in these lanes ends.
_AWAITED_LANES: tuple[Lane, ...] = ("data", "pictures")
CANCELLED = Failed("Cancelled.", worth_retrying=True)
# A drag is over once it has sent no frame for this long.
_DRAG_SECONDS = 0.4


class Job(Generic[T_co]):
    def __init__(self, compute: Callable[[Run], Ready[T_co]]) -> None:
        self.id = token_hex(6)
        self.result: Result[T_co] = Pending(self.id)
        self.created = time.monotonic()
        self.fraction = 0.0
        self.message = "Next in line"
        self._compute = compute
        self._finished = threading.Event()

    @property
    def done(self) -> bool:
        return self._finished.is_set()

    def wait(self, seconds: float | None = None) -> bool:
        return self._finished.wait(seconds)

    def finish(self, result: Result[T_co]) -> None:
        if not self.done:
            self.result = result
            self._finished.set()

    def cancel(self) -> None:
        self.finish(CANCELLED)

    def execute(self, must_give_way: Callable[[], bool] = lambda: False) -> None:
        """Run the job on this thread. One that gives way stops unfinished, and can be run again."""

        def progress(fraction: float, message: str) -> None:
            if self.done or must_give_way():
                raise Cancelled
            self.fraction = fraction
            self.message = message

        with suppress(Cancelled):
            progress(0, "Working")
            answer = outcome(lambda: self._compute(Run(progress=progress)))
            self.finish(answer.value if isinstance(answer, Ready) else answer)


class Scheduler:
    """Runs jobs on threads. Users take turns in each lane, so a long queue starves nobody else.

    While a user drags a slider their scores and chores give way. These return to the queue rather
    than pause, since a paused job would keep a thread, and perhaps a result that others wait for.
    Nor does either start while that user waits for data or a picture, which it would slow. A chore
    can go on from where it stopped, so it gives way to those too.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        # One for each lane, so that a job wakes only the threads that could take it.
        self._changed = {lane: threading.Condition(self._lock) for lane in _LANES}
        self._queues: dict[Lane, dict[str, deque[Job[object]]]] = {lane: {} for lane in _LANES}
        self._running: Counter[tuple[Lane, str]] = Counter()
        self._last_frame: dict[str, float] = {}
        # A lane's threads start with its first job, so without a page there are never any.
        self._unstarted = {lane: threads for lane, (threads, _) in _LANES.items()}

    def submit(self, job: Job[object], lane: Lane, user: str, *, urgent: bool = False) -> None:
        with self._lock:
            for _ in range(self._unstarted.pop(lane, 0)):
                threading.Thread(target=self._serve, args=(lane,), daemon=True).start()
            if lane == "frames":
                self._last_frame[user] = time.monotonic()
            queue = deque(queued for queued in self._queues[lane].get(user, ()) if not queued.done)
            queue.insert(0 if urgent else len(queue), job)
            self._queues[lane][user] = queue
            self._changed[lane].notify_all()

    def _must_give_way(self, lane: Lane, user: str) -> bool:
        if lane == "chores" and self._is_waiting(user):
            return True
        since_frame = time.monotonic() - self._last_frame.get(user, -_DRAG_SECONDS)
        return lane in _YIELDING_LANES and since_frame < _DRAG_SECONDS

    def _is_waiting(self, user: str) -> bool:
        return any(self._running[lane, user] for lane in _AWAITED_LANES)

    def _next_user(self, lane: Lane) -> str | None:
        _, share = _LANES[lane]
        for user in self._queues[lane]:
            if lane in _YIELDING_LANES and self._is_waiting(user):
                continue
            if self._running[lane, user] < share and not self._must_give_way(lane, user):
                return user
        return None

    def _serve(self, lane: Lane) -> None:
        while True:
            # In a call of its own, so that an idle thread keeps no result alive.
            self._serve_one(lane)

    def _serve_one(self, lane: Lane) -> None:
        queues = self._queues[lane]
        with self._lock:
            while (user := self._next_user(lane)) is None:
                # Nothing announces the end of a drag, so a queue that waits is looked at again.
                self._changed[lane].wait(0.1 if queues and lane in _YIELDING_LANES else None)
            queue = queues.pop(user)
            job = queue.popleft()
            if queue:
                queues[user] = queue
            self._running[lane, user] += 1
        job.execute(lambda: self._must_give_way(lane, user))
        with self._lock:
            self._running -= Counter([(lane, user)])
            if not job.done:
                self.submit(job, lane, user, urgent=True)
            # This thread itself takes the place that it has left in its own lane.
            if lane in _AWAITED_LANES:
                for waiting in _YIELDING_LANES:
                    self._changed[waiting].notify_all()
