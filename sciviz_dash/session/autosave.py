"""Each of one user's pieces of work on disk, as it last stood.

A file is never changed. Each save writes a new one, then removes the one that this server last
read or wrote. Two servers on one folder therefore leave two versions, and overwrite neither.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from time import time

from sciviz_dash.errors import UserError
from sciviz_dash.queries.results import Failed, outcome
from sciviz_dash.queries.views import DIGEST
from sciviz_dash.session.disk import atomically, plain_name, private_folder
from sciviz_dash.session.document import Document

MAX_WORKS = 200


@dataclass(frozen=True)
class SavedWork:
    """One piece of work that is stored on disk.

    `document` is None where the file cannot be opened. The rest is what could be made out.
    """

    key: str
    document: Document | None
    title: str
    saved_at: float
    digests: set[str]


class Autosave:
    """Saves one user's work, and lists what is saved.

    `problem` says why something is not saved. `forked` is set on meeting another writer.
    """

    def __init__(self, folder: Path) -> None:
        self.problem: str | None = None
        self.forked = False
        self._folder = folder
        # All by the work's id.
        self._paths: dict[str, Path] = {}
        self._written: dict[str, int] = {}
        self._unsaved: dict[str, Document] = {}

    def put(self, document: Document) -> None:
        self._unsaved[document.state.id] = document
        self.flush()

    def flush(self) -> None:
        """Write all that is unsaved. What fails stays, for the next try."""
        self.problem = None
        for work_id, document in list(self._unsaved.items()):
            result = outcome(lambda: self._write(document))  # noqa: B023
            if isinstance(result, Failed):
                self.problem = result.message
            else:
                del self._unsaved[work_id]

    def works(self) -> list[SavedWork]:
        """List the saved work, newest first. This server's own go by id, which no save changes."""
        keys = {path: work_id for work_id, path in self._paths.items()}
        works = {}
        for path in self._folder.glob("work/*.json"):
            with suppress(FileNotFoundError):
                key = keys.get(path, path.name)
                works[key] = _described(key, path.read_bytes(), path.stat().st_mtime)
        for work_id, document in self._unsaved.items():
            works[work_id] = _described(work_id, document.model_dump_json().encode(), time())
        return sorted(works.values(), key=lambda work: -work.saved_at)

    def to_go_on_with(self, work: SavedWork) -> Document:
        """Give the work's document, or a copy if it is another writer's version of work here."""
        document = work.document
        assert document
        is_rival = work.key != document.state.id and document.state.id in self._paths
        return document.as_copy() if is_rival else document

    def take_up(self, work: SavedWork, document: Document) -> None:
        """Have the next save of that document replace the file of the saved work."""
        if work.key != document.state.id:
            self._paths[document.state.id] = self._path(work.key)
            self._written[document.state.id] = hash(document.model_dump_json())

    def forget(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)
        for record in (self._paths, self._written, self._unsaved):
            record.pop(key, None)
        self.flush()

    def digests(self) -> set[str]:
        """Give the digest of every file that saved work names, even damaged or newer work."""
        digests = {file.digest for work in self._unsaved.values() for file in work.state.files}
        for path in self._folder.glob("work/*.json"):
            with suppress(FileNotFoundError):
                digests |= _digests(path.read_bytes())
        return digests

    def _path(self, key: str) -> Path:
        return self._paths.get(key, self._folder / "work" / plain_name(key))

    def _write(self, document: Document) -> None:
        work_id = document.state.id
        text = document.model_dump_json()
        if self._written.get(work_id) == hash(text):
            return
        folder = private_folder(self._folder, "work")
        previous = self._paths.get(work_id)
        if previous is None and len(list(folder.iterdir())) >= MAX_WORKS:
            raise UserError(f"{MAX_WORKS} pieces of work are stored. Delete some under Save.")
        path = folder / f"{work_id}-{token_hex(4)}.json"
        with atomically(path) as temporary:
            temporary.write_text(text, "utf-8")
        self._paths[work_id] = path
        self._written[work_id] = hash(text)
        if previous:
            self.forked |= not previous.exists() and not document.state.scratch
            previous.unlink(missing_ok=True)


def _described(key: str, text: bytes, saved_at: float) -> SavedWork:
    try:
        document = Document.parse(text)
    except UserError:
        named = re.search(rb'"(?:sample|name)": ?"([^"]{1,200})"', text)
        title = named[1].decode(errors="replace") if named else key
        return SavedWork(key, None, title, saved_at, _digests(text))
    return SavedWork(key, document, document.state.title, saved_at, _digests(text))


def _digests(text: bytes) -> set[str]:
    return {digest.decode() for digest in re.findall(f'"digest": ?"({DIGEST})"'.encode(), text)}
