"""Files that wait for the browser to fetch them, each under a ticket."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from sciviz_dash.session.disk import plain_name, private_folder, remove

_MOST_WAITING = 10


@dataclass
class Download:
    """A file for the browser to fetch. `content` is a file, or gives the pieces of one."""

    name: str
    content: Path | Callable[[], Iterable[bytes]]
    fetched: bool = False


class Downloads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._offered: dict[str, Download] = {}

    def path_for(self, ticket: str) -> Path:
        return private_folder(self._folder, "exports") / plain_name(ticket)

    def offer(self, ticket: str, download: Download) -> None:
        """Offer a file under a ticket. Earlier downloads are kept until they have been fetched."""
        waiting = [item for item in self._offered.items() if not item[1].fetched]
        self._offered = dict([*waiting[-_MOST_WAITING:], (ticket, download)])
        kept = {download.content for download in self._offered.values()}
        for path in set(self._folder.glob("exports/*")) - kept:
            remove(path)

    def fetch(self, ticket: str) -> Download | None:
        if download := self._offered.get(ticket):
            download.fetched = True
        return download

    def clear(self) -> None:
        self._offered = {}
        remove(self._folder / "exports")
