"""A workspace and an inbox for each browser, over one runtime that all of them share."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sciviz_dash.memory import give_back_memory
from sciviz_dash.methods.on_disk.folder import forget_lost_files
from sciviz_dash.methods.run import Run
from sciviz_dash.queries.pictures import Picture, picture
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.runtime.jobs import Runtime
from sciviz_dash.runtime.scheduler import Job
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session import identity, lessons, opening
from sciviz_dash.session.commands import in_place, works
from sciviz_dash.session.inbox import Inbox
from sciviz_dash.session.launches import computed_folder, storage_folder
from sciviz_dash.session.library import Library
from sciviz_dash.session.state import MAX_CARDS
from sciviz_dash.session.workspace import ServerOptions, Workspace

DEFAULT_QUOTA = 50 * 10**9
_IDLE_SECONDS = 1800
_MOST_IN_MEMORY = 200


class Registry:
    def __init__(
        self,
        folder: Path | None = None,
        *,
        paths: Sequence[Path] = (),
        paths_are_temporary: bool = False,
        library: Path | None = None,
        quota: int = DEFAULT_QUOTA,
        dask_address: str | None = None,
        lesson_folders: Sequence[Path] = (),
        runtime: Runtime | None = None,
    ) -> None:
        known_lessons = lessons.load(*lesson_folders)
        storage = storage_folder(folder)
        shared = Library(library, storage) if library else None
        self.options = ServerOptions(
            storage, quota, paths, known_lessons, shared, paths_are_temporary
        )
        computed = computed_folder(storage)
        self.runtime = runtime or Runtime(dask_address=dask_address, computed=computed)
        self._inboxes: dict[str, Inbox] = {}
        self._visited: set[str] = set()
        self._lock = threading.Lock()

    def inbox(self, user: str) -> Inbox:
        with self._lock:
            if user not in self._inboxes:
                greetings = [works.welcome_back()]
                if self.options.paths and user not in self._visited:
                    greetings.append(in_place.open_launched(None))
                self._visited.add(user)
                self._inboxes[user] = Inbox(Workspace(user, self.options, self.runtime), greetings)
            self._inboxes[user].workspace.last_used = time.monotonic()
            return self._inboxes[user]

    def warm_up(self) -> None:
        """Fit the opening screen while the browser is still loading the page."""
        with suppress(OSError):
            if identity.are_large(self.options.paths):
                return  # That data's own first look needs the cores.

        def fit(position: int, run: Run) -> Ready[Picture]:
            solver = Solver(lambda file: Path(file.name), self.runtime.caches, run)
            state = opening.first_state(solver, opening.OPENING_EXAMPLE)
            return solver.solve(picture(state.view(state.cards[position])))

        for position in range(MAX_CARDS):
            self.runtime.scheduler.submit(Job(partial(fit, position)), "pictures", "warm-up")

    def tidy(self) -> None:
        """Do what must go on while no page is asking. Call this every second or so."""
        with self._lock:
            inboxes = sorted(self._inboxes.values(), key=lambda inbox: inbox.workspace.last_used)
        for inbox in inboxes:
            with inbox.workspace.lock:
                outcome(inbox.advance)
                outcome(inbox.workspace.tidy)
                self._evict_if_idle(inbox)
        self._free_closed_data()
        if self.runtime.computed:
            forget_lost_files(self.runtime.computed)

    def close(self) -> None:
        """Stop every job, and forget all that is not on disk."""
        with self._lock:
            inboxes = list(self._inboxes.values())
            self._inboxes.clear()
        for inbox in inboxes:
            inbox.workspace.close()

    def _free_closed_data(self) -> None:
        """Drop the large results of files that nobody has open. Undo or Open reads them again."""
        caches = [self.runtime.caches["data"], self.runtime.caches["stages"]]
        # Listed first, so that a file which is opened meanwhile is not taken for a closed one.
        closed = {source.files for cache in caches for source in cache.sources if source.files}
        with self._lock:
            workspaces = [inbox.workspace for inbox in self._inboxes.values()]
        for workspace in workspaces:
            closed -= {source.files for source in workspace.open_sources()}
        if closed:
            for cache in caches:
                cache.forget(lambda key: key[0].files in closed)
            give_back_memory()

    def _evict_if_idle(self, inbox: Inbox) -> None:
        """Close an idle workspace, whose work is on disk. One with anything unfinished stays.

        So does one with anything unsaved.
        """
        workspace = inbox.workspace
        with self._lock:
            idle = time.monotonic() - workspace.last_used
            crowded = len(self._inboxes) > _MOST_IN_MEMORY and idle > 60
            unfinished = workspace.autosave.problem or inbox.holdup
            if (idle > _IDLE_SECONDS or crowded) and not unfinished:
                self._inboxes.pop(workspace.user, None)
                workspace.close()
