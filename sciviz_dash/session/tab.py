"""What belongs to one browser tab alone."""

import time
from dataclasses import dataclass, field
from typing import Literal

from sciviz_dash.queries.views import File
from sciviz_dash.runtime.jobs import Jobs
from sciviz_dash.session.command import Command
from sciviz_dash.session.excerpts import Excerpt
from sciviz_dash.session.history import History
from sciviz_dash.session.screen import Screen

NoticeTone = Literal["error", "question", "info"]


@dataclass(frozen=True)
class Notice:
    """A message for the page. It stays until the user acts after seeing it."""

    text: str
    tone: NoticeTone = "error"
    answers: tuple[tuple[str, Command], ...] = ()
    refused_order: int | None = None
    at: float = field(default_factory=time.time)


@dataclass(frozen=True)
class Delivery:
    """A download's ticket or a link's text, which the page gets with the answer to that order."""

    order: int
    kind: Literal["download", "link"]
    text: str


@dataclass
class Tab:
    """One browser tab: its screen, its jobs and its messages.

    A `lesson` has a history of its own, so nothing done in it can touch the user's work.

    `received` is the number of its last order. `awaited` has the ids of the jobs it shows.
    `excerpt` is of a file that was dropped on it, and whose own pictures have not come yet.
    `held_files` wait for the answer to a question about the order numbered `unclear_drop`.
    `owed` has the numbers of exports that were lost when the server stopped.
    """

    id: str
    screen: Screen
    jobs: Jobs
    received: int = 0
    lesson: History | None = None
    notices: list[Notice] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)
    awaited: set[str] = field(default_factory=set)
    excerpt: Excerpt | None = None
    uploading: bool = False
    unclear_drop: int | None = None
    held_files: tuple[File, ...] = ()
    owed: set[int] = field(default_factory=set)
    last_heard: float = field(default_factory=time.monotonic)

    def notify(self, notice: Notice) -> None:
        self.notices = [*(old for old in self.notices if old.text != notice.text), notice]
