"""One user's files: uploads, stored by their content within a quota, and those used in place."""

import os
import shutil
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import IO

from sciviz_dash.dataset.dataset import digest_of_ids
from sciviz_dash.errors import UserError
from sciviz_dash.io import MAX_BYTES
from sciviz_dash.queries.views import File
from sciviz_dash.session.disk import (
    atomically,
    bytes_in,
    digest_of,
    in_bytes,
    plain_name,
    private_folder,
    remember_digest,
    remove,
    stored_path,
)
from sciviz_dash.session.incoming import Incoming
from sciviz_dash.session.places import Places

_SPARE_BYTES = 2**28
_ABANDONED_SECONDS = 3600


class Uploads:
    """One user's stored files. `in_use` gives the digests of those that some work needs."""

    def __init__(self, folder: Path, quota: int, in_use: Callable[[], Collection[str]]) -> None:
        self.folder = folder
        self.quota = quota
        self.places = Places(folder)
        self._in_use = in_use
        # Files dropped together are a batch. No work needs the first until the last has arrived.
        self._batch = ""
        self._arrived: set[str] = set()
        self._incoming: dict[tuple[str, str, int], Incoming] = {}

    def locate(self, file: File) -> Path:
        path = self._path(file)
        if not path.is_file():
            if place := self.places.holding(file):
                return place.path
            raise UserError(self.about_lost(file))
        if digest_of(path) != file.digest:
            raise UserError(
                f"The stored copy of {file.name} is damaged. Drop the original on the page to "
                "mend it, then open your work under Save."
            )
        return path

    def lost(self, files: Iterable[File]) -> list[File]:
        """List the files that are neither stored here, nor unchanged where they lay."""
        return [own for own in files if not (self._path(own).is_file() or self.places.holding(own))]

    def about_lost(self, file: File) -> str:
        if self.places.known(file):
            return f"{file.name} has been changed, moved or deleted since it was opened."
        return f"{file.name} is no longer stored here. Please add it again."

    def keep_cell_ids(self, file: File, text: bytes) -> None:
        """Store the ids of the cells that were read from a file, for as long as the file itself.

        They are needed only if the file is later lost or read anew, so a full disk stops nothing.
        """
        path = self._cell_ids_path(file, digest_of_ids(text))
        with suppress(OSError):
            if not path.is_file():
                private_folder(self.folder, f"files/{file.digest}")
                with atomically(path) as temporary:
                    temporary.write_bytes(text)

    def cell_ids(self, file: File, digest: str) -> bytes | None:
        """Give the ids that have this digest, or None if they were not kept, or are damaged."""
        with suppress(OSError):
            text = self._cell_ids_path(file, digest).read_bytes()
            return text if digest_of_ids(text) == digest else None
        return None

    def pass_on_cell_ids(self, file: File, heir: File) -> None:
        """Keep the ids that were read from a file beside the one that takes its place, too."""
        for path in (self.folder / "files" / file.digest).glob("cells~*.txt"):
            with suppress(OSError):
                kept = private_folder(self.folder, f"files/{heir.digest}") / path.name
                if not kept.exists():
                    with atomically(kept) as temporary:
                        shutil.copyfile(path, temporary)

    def _cell_ids_path(self, file: File, digest: str) -> Path:
        return self.folder / "files" / file.digest / plain_name(f"cells~{digest}.txt")

    def size(self, digest: str) -> int:
        return bytes_in(self.folder / "files" / digest)

    def receive(
        self, batch: str, name: str, size: int, offset: int, piece: IO[bytes]
    ) -> File | None:
        """Write one piece of an upload. Returns the file once it is whole.

        Pieces may come twice, and after the first in any order. `name` starts with the file's
        folders, if it was dropped in one. These never become a path.
        """
        key = (batch, name, size)
        if offset == 0 and key not in self._incoming:
            self._make_room(batch, name, size)
            partial = private_folder(self.folder, "incoming") / token_hex(8)
            self._incoming[key] = Incoming(partial, name, size)
        incoming = self._incoming.get(key)
        if not (incoming and incoming.path.exists() and 0 <= offset <= size):
            raise UserError(f"The upload of {name} was interrupted. Please try again.")
        try:
            digest = incoming.write(offset, piece)
        except Exception:
            self._incoming.pop(key, None)
            remove(incoming.path)
            raise
        if digest is None:
            return None
        self._incoming.pop(key, None)
        *folder, name = name.split("/")
        file = File(name=name, folder=tuple(folder), digest=digest)
        self._store(incoming.path, file)
        return file

    def add(self, name: str, size: int, content: IO[bytes]) -> File:
        """Store a whole file, as part of the latest batch."""
        self._batch = self._batch or token_hex(8)
        if file := self.receive(self._batch, name, size, 0, content):
            return file
        remove(self._incoming.pop((self._batch, name, size)).path)
        raise UserError(f"{name} is cut short.")

    def add_path(self, path: Path, folder: tuple[str, ...] = ()) -> File:
        """Copy in a file that was named at launch. A folder goes in as a zip."""
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            if path.is_dir():
                stem = Path(scratch, path.resolve().name)
                path = Path(shutil.make_archive(str(stem), "zip", path))
            with path.open("rb") as content:
                return self.add("/".join((*folder, path.name)), path.stat().st_size, content)

    def prune(
        self, older_than: float = _ABANDONED_SECONDS, sparing: Collection[str] = ()
    ) -> set[str]:
        """Delete unfinished uploads, and files that no work needs. Returns the digests of these."""
        needed = {*self._in_use(), *sparing}
        deleted = set()
        kinds = ("incoming", "files", "places")
        for path in [path for kind in kinds for path in self.folder.glob(f"{kind}/*")]:
            if path.name not in needed and time.time() - path.stat().st_mtime > older_than:
                remove(path)
                deleted.add(path.name)
        for key, incoming in list(self._incoming.items()):
            if incoming.path.name in deleted:
                self._incoming.pop(key, None)
        return deleted

    def _store(self, partial: Path, file: File) -> None:
        self._arrived.add(file.digest)
        stored = self._path(file)
        stored.parent.mkdir(parents=True, exist_ok=True)
        # Windows cannot replace a file while a job reads it, so only a damaged one is replaced.
        if stored.is_file() and digest_of(stored, afresh=True) == file.digest:
            partial.unlink()
            os.utime(stored.parent)
        else:
            partial.replace(stored)
            remember_digest(stored, file.digest)

    def _make_room(self, batch: str, name: str, size: int) -> None:
        if size > MAX_BYTES:
            raise UserError(f"{name} is {in_bytes(size)}; the limit is {in_bytes(MAX_BYTES)}.")
        if batch != self._batch:
            self._batch = batch
            self._arrived = set()
        if self._shortage(name, size):
            self.prune(older_than=-1, sparing=self._arrived)
        if shortage := self._shortage(name, size):
            raise UserError(shortage)

    def _shortage(self, name: str, size: int) -> str | None:
        if bytes_in(self.folder) + size > self.quota:
            return (
                f"{name} would take your stored work past {in_bytes(self.quota)}. "
                "Delete some under Save, then try again."
            )
        if size + _SPARE_BYTES > shutil.disk_usage(private_folder(self.folder, "incoming")).free:
            return f"The server's disk is too full for {name}."
        return None

    def _path(self, file: File) -> Path:
        return stored_path(self.folder / "files" / file.digest, file.name)
