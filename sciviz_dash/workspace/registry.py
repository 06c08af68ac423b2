"""A workspace for each browser, over caches and threads that all of them share."""

import os
import threading
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from platformdirs import user_data_path

from sciviz_dash.methods.run import Run
from sciviz_dash.workspace import lessons, opening
from sciviz_dash.workspace.cache import Caches
from sciviz_dash.workspace.document import Document
from sciviz_dash.workspace.jobs import Job, Scheduler
from sciviz_dash.workspace.pipeline import Pipeline
from sciviz_dash.workspace.state import MAX_CARDS
from sciviz_dash.workspace.storage import Storage
from sciviz_dash.workspace.views import Source
from sciviz_dash.workspace.workspace import Notice, Workspace

DEFAULT_QUOTA = 50 * 10**9
OPENING_SAMPLE = Source(sample="blood")
_IDLE_SECONDS = 1800
_MOST_IN_MEMORY = 200


class Registry:
    """`paths` are files that every browser opens on its first visit."""

    def __init__(
        self,
        folder: Path | None = None,
        *,
        paths: Sequence[Path] = (),
        quota: int = DEFAULT_QUOTA,
        dask_address: str | None = None,
        lesson_folders: Sequence[Path] = (),
    ) -> None:
        default = os.environ.get("SCIVIZ_STORAGE") or user_data_path("sciviz-dash", appauthor=False)
        self.folder = Path(folder or default)
        self.paths, self.quota, self.dask_address = paths, quota, dask_address
        self.lessons = lessons.load(*lesson_folders)
        self.caches, self.scheduler = Caches(), Scheduler()
        self._workspaces: dict[str, Workspace] = {}
        self._visited: set[str] = set()
        self._lock = threading.Lock()

    def workspace(self, user: str) -> Workspace:
        with self._lock:
            if user not in self._workspaces:
                self._evict()
                self._workspaces[user] = self._start(user)
            self._workspaces[user].last_used = time.monotonic()
            return self._workspaces[user]

    def warm_up(self) -> None:
        """Fit the opening screen while the browser is still loading the page."""
        pipeline = Pipeline(Storage(self.folder, 0).locate, self.caches)

        def fit(card: int, run: Run) -> None:
            state = opening.first_state(pipeline, OPENING_SAMPLE, run)
            pipeline.picture(state.view(state.cards[card]), run)

        for card in range(MAX_CARDS):
            self.scheduler.submit(Job(partial(fit, card)), "live", "warm-up")

    def _start(self, user: str) -> Workspace:
        storage = Storage(self.folder / user, self.quota)
        workspace = Workspace(
            user, storage, self.caches, self.scheduler, self.dask_address, self.lessons
        )
        saved = [work.document for work in storage.works() if work.document]
        if saved:
            workspace.state, workspace.screen = saved[0].state, saved[0].screen
            if not workspace.state.scratch:
                text = f"Your work on {workspace.state.title} is back as you left it."
                workspace.notice = Notice(text, "info")
        else:
            workspace.state = opening.first_state(workspace.findings, OPENING_SAMPLE, Run())
        if self.paths and user not in self._visited:
            self._visited.add(user)
            workspace.notice = None
            self._open_paths(workspace, saved)
        return workspace

    def _open_paths(self, workspace: Workspace, saved: list[Document]) -> None:
        def load(run: Run) -> Document:
            files = tuple(opening.store_path(workspace.storage, path) for path in self.paths)
            resumed = (document for document in saved if document.state.source.files == files)
            return next(resumed, None) or opening.load_source(workspace, Source(files=files), run)

        opening.open_document(workspace, load)

    def _evict(self) -> None:
        """Forget idle workspaces. Their work is on disk; one that could not be saved stays."""
        saved = [workspace for workspace in self._workspaces.values() if not workspace.unsaved]
        for workspace in sorted(saved, key=lambda workspace: workspace.last_used):
            idle = time.monotonic() - workspace.last_used > _IDLE_SECONDS
            if idle or len(self._workspaces) >= _MOST_IN_MEMORY:
                self._workspaces.pop(workspace.user).close()
