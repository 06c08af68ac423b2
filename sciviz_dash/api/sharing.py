"""Letting a page edit a work that Python has open."""

from dataclasses import replace

from sciviz_dash.api.work import Work
from sciviz_dash.queries.results import outcome
from sciviz_dash.session.commands.navigation import announce
from sciviz_dash.session.inbox import Inbox
from sciviz_dash.session.registry import Registry

_WHERE_IT_IS_KEPT = "This work lasts as long as Python runs. To keep it, download it under Save."


class OneWork(Registry):
    """Every browser gets the same workspace, which is Python's and outlasts the server."""

    def __init__(self, work: Work) -> None:
        workspace = work._driver.workspace
        super().__init__(workspace.options.folder, runtime=workspace.runtime)
        workspace.options = replace(workspace.options, lessons=self.options.lessons)
        with workspace.lock:
            workspace.save(work._driver.tab)
        self._inbox = Inbox(workspace, [announce("info", _WHERE_IT_IS_KEPT)])

    def inbox(self, user: str) -> Inbox:
        return self._inbox

    def tidy(self) -> None:
        with self._inbox.workspace.lock:
            outcome(self._inbox.advance)
            outcome(self._inbox.workspace.tidy)

    def close(self) -> None:
        self._inbox.workspace.close()
