"""All that one browser has: the work that its tabs share, those tabs, and its folder."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sciviz_dash.queries.views import File, Source
from sciviz_dash.records import records_in
from sciviz_dash.runtime.jobs import Jobs, Runtime
from sciviz_dash.session import opening
from sciviz_dash.session.autosave import Autosave
from sciviz_dash.session.document import Document, Receipt
from sciviz_dash.session.downloads import Downloads
from sciviz_dash.session.excerpts import Excerpts
from sciviz_dash.session.history import History
from sciviz_dash.session.lessons import Lesson
from sciviz_dash.session.library import Library
from sciviz_dash.session.tab import Notice, Tab
from sciviz_dash.session.uploads import Uploads

_MOST_TABS = 50
# A browser lets a hidden tab speak once a minute.
_SILENT_SECONDS = 300
# A store may have 100,000 files, so checking them is held to this part of the time.
_CHECKING_SHARE = 0.02


@dataclass(frozen=True)
class ServerOptions:
    """How the server was started. `paths` are files that every browser opens on its first visit."""

    folder: Path
    quota: int
    paths: Sequence[Path]
    lessons: Mapping[str, Lesson]
    library: Library | None = None
    paths_are_temporary: bool = False


class Workspace:
    """One browser's work, tabs and stored files.

    Hold `lock` to use it. Only jobs run without the lock, and they see only values.
    """

    uploads_class = Uploads
    # Whether to start, in the background, what the user may ask for later.
    prepares_ahead = True

    def __init__(self, user: str, options: ServerOptions, runtime: Runtime) -> None:
        self.user = user
        self.options = options
        self.runtime = runtime
        self.lock = threading.RLock()
        self.tabs: dict[str, Tab] = {}
        self.last_used = time.monotonic()
        folder = options.folder / user
        self.autosave = Autosave(folder)
        self.uploads = self.uploads_class(folder, options.quota, self._digests_in_use)
        self.excerpts = Excerpts(self.uploads)
        self.downloads = Downloads(folder)
        # Under a name of their own, so that commands need not wait behind the user's pictures.
        self.command_jobs = Jobs(runtime, f"{user}'s commands", self.uploads.locate)

        self._checked: tuple[list[File], float, list[File]] = ([], 0, [])
        self.receipts: dict[str, Receipt] = {}
        document = self.first_document()
        self.history = History(document.state)
        # The format that the first work had on disk, until a page has been told what that changes.
        self.first_format = document.saved_format
        self._screen = document.screen
        self._saved_state = document.state

    def first_document(self) -> Document:
        """Take up the latest saved work and the tabs' receipts, or else open the first example."""
        works = self.autosave.works()
        for work in reversed(works):
            self.receipts |= work.document.receipts if work.document else {}
        own = [work for work in works if work.document and not work.document.screen.lesson]
        if own:
            document = self.autosave.to_go_on_with(own[0])
            self.autosave.take_up(own[0], document)
            return document
        solver = self.runtime.solver(self.uploads.locate)
        return Document(state=opening.first_state(solver, opening.OPENING_EXAMPLE))

    def tab(self, tab_id: str) -> Tab:
        """Give the tab with this id. A new tab starts where the last one to act was."""
        tab = self.tabs.pop(tab_id, None)
        if tab is None:
            screen = self._screen.as_saved()
            done = self.receipts.get(tab_id, Receipt()).done
            jobs = Jobs(self.runtime, self.user, self.uploads.locate)
            tab = Tab(tab_id, screen, jobs, received=done)
        tab.last_heard = time.monotonic()
        self.tabs[tab_id] = tab
        if len(self.tabs) > _MOST_TABS:
            self.tabs.pop(next(iter(self.tabs))).jobs.keep_only(())
        return tab

    def history_of(self, tab: Tab) -> History:
        return tab.lesson or self.history

    def lost_files(self, tab: Tab) -> list[File]:
        """List the files of the tab's work that have moved or changed, as of a moment ago."""
        files = self.history_of(tab).state.files
        started = time.monotonic()
        checked, good_until, lost = self._checked
        if files != checked or started >= good_until:
            was_lost, lost = lost, self.uploads.lost(files)
            if files == checked and len(lost) < len(was_lost):
                # A drive has been connected again, so what failed without it can now succeed.
                for own in self.tabs.values():
                    own.jobs.retry()
            self._checked = (files, started + (time.monotonic() - started) / _CHECKING_SHARE, lost)
        return lost

    def save(self, tab: Tab) -> None:
        """Save what this tab's last command changed, and tell it of any trouble."""
        had_problem = self.autosave.problem
        if tab.lesson is None:
            self._screen = tab.screen
        elif not tab.lesson.state.scratch:
            self.autosave.put(Document(state=tab.lesson.state, screen=tab.screen))
        state = self.history.state
        self.receipts = dict(list(self.receipts.items())[-_MOST_TABS:])
        self.autosave.put(Document(state=state, screen=self._screen, receipts=self.receipts))
        if self._saved_state.scratch and self._saved_state.id != state.id:
            self.autosave.forget(self._saved_state.id)
        self._saved_state = state

        if (problem := self.autosave.problem) and not had_problem:
            tab.notify(Notice(f"Your latest changes are on screen but not saved. {problem}"))
        if self.autosave.forked:
            self.autosave.forked = False
            words = "Another running SciViz has this work open. Save lists both versions."
            tab.notify(Notice(words, "question"))

    def erase(self, key: str) -> None:
        """Delete saved work for good: its undo steps, exports, files and results too."""
        self.history.forget(key)
        self.autosave.forget(key)
        self.downloads.clear()
        gone = self.uploads.prune(older_than=-1)

        def deleted(source: Source) -> bool:
            return any(file.digest in gone for file in source.all_files)

        for tab in self.tabs.values():
            tab.jobs.forget(deleted)
        for cache in self.runtime.caches.values():
            cache.forget(lambda key: deleted(key[0]))

    def tidy(self) -> None:
        """Try an unsaved change again, and let go of what silent tabs were showing."""
        if self.autosave.problem:
            self.autosave.flush()
        for tab in self.tabs.values():
            if _is_silent(tab):
                tab.jobs.keep_only(())

    def open_sources(self) -> set[Source]:
        """The data sets that a tab has open, or that a job is working on."""
        with self.lock:
            sources = self.command_jobs.sources
            for tab in self.tabs.values():
                if not _is_silent(tab):
                    sources |= {*records_in(self.history.state, Source), *tab.jobs.sources}
            return sources

    def close(self) -> None:
        with self.lock:
            for jobs in (self.command_jobs, *(tab.jobs for tab in self.tabs.values())):
                jobs.keep_only(())

    def _digests_in_use(self) -> set[str]:
        with self.lock:
            lessons = [tab.lesson for tab in self.tabs.values() if tab.lesson]
            states = [state for history in (self.history, *lessons) for state in history.states]
            open_now = {file.digest for state in states for file in state.files}
            return open_now | self.autosave.digests()


def _is_silent(tab: Tab) -> bool:
    return time.monotonic() - tab.last_heard > _SILENT_SECONDS
