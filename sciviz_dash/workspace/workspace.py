"""One user's work: its state with undo, the jobs that it waits for, and its saving."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from sciviz_dash.methods.run import Run
from sciviz_dash.workspace.cache import Caches
from sciviz_dash.workspace.document import Document
from sciviz_dash.workspace.findings import Findings
from sciviz_dash.workspace.jobs import Job, Lane, Scheduler, explain
from sciviz_dash.workspace.pipeline import Picture
from sciviz_dash.workspace.state import Screen, State
from sciviz_dash.workspace.storage import Storage
from sciviz_dash.workspace.views import File, Source, View

T = TypeVar("T")
Finish = Callable[[], None]
_UNDO_STEPS = 100
_QUIET_SECONDS = 0.4


@dataclass(frozen=True)
class Notice:
    """A message for the page. `choices` are ways to read an ambiguous `source`."""

    text: str
    tone: str = "error"
    source: Source | None = None
    choices: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Sweep:
    """A search that the user started, from a card's view as it was then."""

    card: int
    view: View
    labels: bytes
    names: tuple[str, ...]
    target: str


class Workspace:
    """Hold `lock` to use it. Only jobs run without the lock, and they see only values."""

    state: State

    def __init__(
        self,
        user: str,
        storage: Storage,
        caches: Caches,
        scheduler: Scheduler,
        dask_address: str | None,
        lessons: Mapping[str, Any],
    ) -> None:
        self.user, self.storage, self.dask_address = user, storage, dask_address
        self.lessons = lessons
        self.findings = Findings(storage.locate, caches)
        self.lock = threading.RLock()
        self.screen = Screen()
        self.past: deque[State] = deque(maxlen=_UNDO_STEPS)
        self.future: list[State] = []
        self.notice: Notice | None = None
        self.pending: tuple[str, Job[Finish]] | None = None
        self.before_lesson: State | None = None
        self.link: str | None = None
        self.sweep: Sweep | None = None
        self.download: Path | None = None
        self.viewports: dict[int, tuple[str, tuple[float, ...] | None]] = {}
        self.sizes: dict[str, tuple[int, ...]] = {}
        self.unsaved = False
        self.last_used = time.monotonic()
        self.edition = 0
        self._scheduler = scheduler
        self._jobs: dict[Hashable, Job[Any]] = {}
        self._wanted: set[Hashable] = set()
        self._last_drag = 0.0

    def commit(self, state: State) -> None:
        """Make a new state current, as one undo step."""
        if state == self.state:
            return
        if state.id == self.state.id and (
            not self.screen.lesson or state.own_labels != self.state.own_labels
        ):
            state = state.but(scratch=False)
        self.past.append(self.state)
        self.future.clear()
        self._become(state)

    def undo(self) -> None:
        if self.past:
            self.future.append(self.state)
            self._become(self.past.pop())

    def redo(self) -> None:
        if self.future:
            self.past.append(self.state)
            self._become(self.future.pop())

    def show(self, **changes: Any) -> None:
        self.screen = self.screen.but(**changes)
        if changes.keys() - {"search", "drawer"}:
            self.save()

    def save(self) -> None:
        try:
            self.storage.save(self.document)
            self.unsaved = False
        except (OSError, ValueError) as error:
            self.unsaved = True
            self.notice = Notice(
                f"Your latest changes are on screen but not saved. {explain(error)}"
            )

    def erase(self, work: str) -> None:
        """Delete stored work for good: its undo steps, its last export and its files too."""
        self.past = deque((state for state in self.past if state.id != work), _UNDO_STEPS)
        self.future = [state for state in self.future if state.id != work]
        if self.before_lesson and self.before_lesson.id == work:
            self.before_lesson = None
        self.storage.forget(work)
        self.storage.clear_exports()
        self.storage.prune(self.files_in_use, older_than=0)

    @property
    def files_in_use(self) -> list[File]:
        return [file for state in (*self.past, *self.future, self.state) for file in state.files]

    @property
    def document(self) -> Document:
        return Document(state=self.state, screen=self.screen.but(drawer=None, search=""))

    def attempt(self, title: str, prepare: Callable[[Run], Finish]) -> None:
        """Do something slow that may fail. Only on success does its `Finish` change anything."""
        if self.pending:
            raise ValueError(f"Still busy: {self.pending[0].lower()}. Wait for it, or cancel it.")
        self.edition += 1
        self.pending = title, self._scheduler.submit(Job(prepare), "live", self.user, first=True)

    def settle(self, seconds: float | None = 0) -> None:
        """Finish the pending attempt, if it ends within this time."""
        if not self.pending or not self.pending[1].wait(seconds):
            return
        (_, job), self.pending = self.pending, None
        self.edition += 1
        if job.result:
            job.result()
        elif not job.cancelled:
            self.notice = Notice(job.error or "")

    def ask(self, lane: Lane, task: Callable[..., T], *arguments: Hashable) -> Job[T]:
        """The job for `task(*arguments, run)`, started if need be, and kept while asked for."""
        key = (task.__name__, *arguments)
        self._wanted.add(key)
        if key not in self._jobs:
            job = Job(lambda run: task(*arguments, run), None if lane == "live" else self._give_way)
            first = task.__name__ == "picture"
            self._jobs[key] = self._scheduler.submit(job, lane, self.user, first=first)
        return self._jobs[key]

    def drop_unwanted(self) -> None:
        """Cancel and forget the jobs that nothing has asked for since the last call."""
        for key in self._jobs.keys() - self._wanted:
            self._jobs.pop(key).cancel()
        self._wanted = set()

    def retry(self) -> None:
        self._jobs = {key: job for key, job in self._jobs.items() if job.error is None}

    def draft(self, view: View) -> Job[Picture]:
        """A quick frame for the middle of a drag."""
        self._last_drag = time.monotonic()
        job = Job(lambda run: self.findings.picture(view, replace(run, draft=True)))
        return self._scheduler.submit(job, "frames", self.user)

    @property
    def jobs(self) -> list[Job[Any]]:
        return [*self._jobs.values(), *(self.pending or ())[1:]]  # type: ignore[list-item]

    def close(self) -> None:
        for job in self.jobs:
            job.cancel()

    def _become(self, state: State) -> None:
        previous, self.state = self.state, state
        if state.id != previous.id and previous.scratch:
            self.storage.forget(previous.id)
        if state.id != previous.id or len(state.cards) != len(previous.cards):
            self.sweep, self.viewports = None, {}
            focus = min(self.screen.focus, len(state.cards) - 1)
            self.screen = self.screen.but(focus=focus, cluster_on=None)
        self.save()

    def _give_way(self) -> None:
        """Background work pauses while this user drags a slider."""
        while time.monotonic() - self._last_drag < _QUIET_SECONDS:
            time.sleep(0.1)
