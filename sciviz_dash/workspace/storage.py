"""One user's folder: uploaded files by content, and each piece of work as it last stood."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import IO

from sciviz_dash.io import MAX_BYTES
from sciviz_dash.workspace.document import Document
from sciviz_dash.workspace.views import File

MAX_WORKS = 200
_SPARE_BYTES = 2**28
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class StoredWork:
    """`document` is None where the file cannot be opened; it can still be deleted."""

    id: str
    document: Document | None
    saved_at: float
    size: int


class Storage:
    def __init__(self, folder: Path, quota: int) -> None:
        self.folder, self.quota = folder, quota

    def locate(self, file: File) -> Path:
        path = self._path(file)
        if not path.is_file():
            raise ValueError(f"{file.name} is no longer stored here. Please add it again.")
        return path

    def require_room(self, name: str, size: int) -> None:
        if size > MAX_BYTES:
            raise ValueError(f"{name} is {in_bytes(size)}; the limit is {in_bytes(MAX_BYTES)}.")
        self._remove_abandoned_uploads()
        if _size(self.folder) + size > self.quota:
            raise ValueError(
                f"{name} would take your stored work past {in_bytes(self.quota)}. "
                "Delete some under Save, then try again."
            )
        if size + _SPARE_BYTES > shutil.disk_usage(self._made("incoming")).free:
            raise ValueError(f"The server's disk is too full for {name}.")

    def receive(
        self, upload: str, name: str, size: int, offset: int, piece: IO[bytes]
    ) -> File | None:
        """Append one piece of an upload. Returns the file once it is whole."""
        if offset == 0:
            self.require_room(name, size)
        partial = self._made("incoming") / f"{_plain_name(upload)}-{size}"
        if offset != (partial.stat().st_size if partial.exists() else 0):
            raise ValueError(f"The upload of {name} was interrupted. Please try again.")
        try:
            with partial.open("ab") as target:
                shutil.copyfileobj(piece, target)
            if partial.stat().st_size > size:
                raise ValueError(f"{name} grew while it was being uploaded. Please try again.")
        except (OSError, ValueError):
            partial.unlink(missing_ok=True)
            raise
        if partial.stat().st_size < size:
            return None
        with partial.open("rb") as whole:
            file = File(name=name, digest=hashlib.file_digest(whole, "sha256").hexdigest())
        self._path(file).parent.mkdir(parents=True, exist_ok=True)
        partial.replace(self._path(file))
        return file

    def add(self, name: str, size: int, content: IO[bytes]) -> File:
        if file := self.receive(token_hex(8), name, size, 0, content):
            return file
        raise ValueError(f"{name} is cut short.")

    def save(self, document: Document) -> None:
        path = self._made("work") / f"{document.state.id}.json"
        if not path.exists() and len(list(path.parent.iterdir())) >= MAX_WORKS:
            raise ValueError(f"{MAX_WORKS} pieces of work are stored. Delete some under Save.")
        with atomically(path) as temporary:
            temporary.write_text(document.model_dump_json(), "utf-8")

    def works(self) -> list[StoredWork]:
        """Newest first."""
        works = []
        for path in (self.folder / "work").glob("*.json"):
            try:
                document = Document.parse(path.read_bytes())
            except ValueError:
                document = None
            files = set(document.state.files) if document else set()
            size = sum(_size(self._path(file).parent) for file in files) + path.stat().st_size
            works.append(StoredWork(path.stem, document, path.stat().st_mtime, size))
        return sorted(works, key=lambda work: -work.saved_at)

    def forget(self, work: str) -> None:
        (self.folder / "work" / f"{_plain_name(work)}.json").unlink(missing_ok=True)

    def prune(self, in_use: Iterable[File], *, older_than: float = _ABANDONED_SECONDS) -> None:
        """Delete the uploads that no stored work needs."""
        documents = [work.document for work in self.works()]
        if None in documents:
            return  # Work saved by a newer version may need any of them.
        stored = (file for document in documents if document for file in document.state.files)
        needed = {file.digest for file in (*in_use, *stored)}
        for folder in (self.folder / "files").glob("*"):
            if folder.name not in needed and time.time() - folder.stat().st_mtime >= older_than:
                shutil.rmtree(folder, ignore_errors=True)

    def new_export(self, name: str) -> Path:
        """Where to write a download. Only the latest is kept."""
        self.clear_exports()
        return self._made(f"exports/{token_hex(8)}") / _plain_name(name)

    def export(self, ticket: str) -> Path | None:
        """The finished download whose folder has this name."""
        written = self.folder.glob("exports/*/*")
        return next((path for path in written if path.parent.name == ticket), None)

    def clear_exports(self) -> None:
        shutil.rmtree(self.folder / "exports", ignore_errors=True)

    def _path(self, file: File) -> Path:
        return self.folder / "files" / file.digest / _plain_name(file.name)

    def _made(self, name: str) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def _remove_abandoned_uploads(self) -> None:
        for partial in (self.folder / "incoming").glob("*"):
            if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                partial.unlink(missing_ok=True)


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A temporary path that replaces `path` only once it is whole and on the disk."""
    temporary = path.with_name(f".{token_hex(4)}.part")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def in_bytes(size: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if size < 1000:
            return f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"


def _plain_name(name: str) -> str:
    """A name that is one harmless path component on every system."""
    plain = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(" .")
    return plain.encode(errors="replace")[-200:].decode(errors="ignore") or "file"


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
