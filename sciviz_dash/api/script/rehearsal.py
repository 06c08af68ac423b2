"""A fresh work on which a script's calls are made, as they are written down."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Any

import numpy as np

from sciviz_dash.api.analysis import Analysis
from sciviz_dash.api.driver import Driver
from sciviz_dash.api.files import as_written
from sciviz_dash.api.script.text import Call, Drawn, source
from sciviz_dash.api.starting import start
from sciviz_dash.dataset.labels import unused_name
from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.views import File


class Rehearsal(Driver):
    """It borrows the `results` of the work that it repeats, so that little is computed twice.

    `folders` say where the script will find each file, if not beside itself.
    `groups` are the cells that it names, for its table. `labels_are_stated` is false while
    the labels are only those that opening guessed, which a reader would not see.
    """

    def __init__(self, results: Results, folders: Mapping[str, str]) -> None:
        super().__init__(quiet=True)
        self.lines: list[str] = []
        self.groups: dict[str, Drawn] = {}
        self.labels_are_stated = False
        self._results = results
        self._folders = folders
        self.work = Analysis(self)
        self._heading: str | None = None

    def results(self) -> Results:
        return self._results

    def open(self, *arguments: Any, **keywords: Any) -> None:
        start(self, *arguments, **keywords)
        self.write("work = sv.open", *arguments, **keywords)

    def call(self, method: str, /, *arguments: Any, **keywords: Any) -> None:
        """Make a call of the work, and write it down."""
        attrgetter(method)(self.work)(*arguments, **keywords)
        self.write(f"work.{method}", *arguments, **keywords)

    def write(self, function: str, /, *arguments: Any, **keywords: Any) -> None:
        """Write a call down without making it."""
        named = {name: self._with_originals(value) for name, value in keywords.items()}
        self.add(source(Call(function, tuple(map(self._with_originals, arguments)), named)))

    def add(self, line: str) -> None:
        if self._heading:
            self.lines += ["", f"# {self._heading}"]
            self._heading = None
        self.lines.append(line)

    def section(self, heading: str) -> None:
        """Put a heading over the next line, if there is one before the next heading."""
        last = next((line for line in reversed(self.lines) if line.startswith("# ")), "")
        self._heading = None if last == f"# {heading}" else heading

    def cells(self, name: str, mask: np.ndarray) -> Drawn:
        """Put some of the file's cells in the table."""
        ids = list(self.context.need(dataset(self.state.source)).adata.obs_names[mask])
        if self.groups.get(name) != ids:
            name = unused_name(name, list(self.groups))
        return self.groups.setdefault(name, Drawn(name, ids))

    def attempt(self, calls: Callable[[], bool]) -> bool:
        """Keep some calls if they report success, and else take them back."""
        before = (self.state, self.tab.screen, self.lines.copy(), self.groups.copy(), self._heading)
        with suppress(UserError):
            if calls():
                return True
        history = self.workspace.history
        history.state, self.tab.screen, self.lines, self.groups, self._heading = before
        return False

    def _with_originals(self, value: object) -> object:
        if isinstance(value, list) and not isinstance(value, Drawn):
            return [self._with_originals(item) for item in value]
        if not isinstance(value, File):
            return value
        named = ("/".join((*value.folder, value.name)), as_written(value))
        folder = self._folders.get(value.digest, ".")
        return Call("sv.original", named, {} if folder == "." else {"folder": folder})
