"""A workspace as one file: a zip of its document, its cells' ids and its data files.

Data that is left out is listed by its digest, so that it is not taken for damage.
"""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path

from sciviz_dash.io import ReadError
from sciviz_dash.session.document import LARGEST, Document
from sciviz_dash.session.succession import with_files
from sciviz_dash.session.uploads import Uploads

SUFFIX = ".sciviz"
_DOCUMENT = "workspace.json"
_CELL_IDS = "cells.txt"
_LEFT_OUT = "left-out.txt"
_LONGEST_IDS = 2**31
_PIECE = 2**20


class _Pipe(BytesIO):
    """A buffer that cannot go back, so that a zip written to it can be read off as it grows."""

    def tell(self) -> int:
        raise OSError

    def drained(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def pieces(document: Document, cell_ids: bytes, paths: Mapping[str, Path]) -> Iterator[bytes]:
    """Yield a workspace's file in pieces, without touching the disk, which may be full.

    `paths` go by their digest. The work's other files are left out.
    """
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        archive.writestr(_DOCUMENT, document.model_dump_json(indent=1))
        archive.writestr(_CELL_IDS, cell_ids)
        if left_out := {file.digest for file in document.state.files} - set(paths):
            archive.writestr(_LEFT_OUT, "\n".join(sorted(left_out)))
        for digest, path in paths.items():
            with (
                path.open("rb") as content,
                archive.open(f"files/{digest}", "w", force_zip64=True) as member,
            ):
                while piece := content.read(_PIECE):
                    member.write(piece)
                    yield pipe.drained()
    yield pipe.drained()


def is_workspace(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return _DOCUMENT in archive.namelist()
    except (zipfile.BadZipFile, OSError):
        return path.suffix == SUFFIX and path.is_file()


def read(path: Path, uploads: Uploads) -> Document:
    """Read a workspace's document, and store its files once they match their digests."""
    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open(_DOCUMENT) as text:
                document = Document.parse(text.read(LARGEST))
            document = _with_files_stored(document, archive, uploads)
            # Formats 1 and 2 had no ids, and an example needs none.
            if _CELL_IDS in archive.namelist() and (files := document.state.source.files):
                with archive.open(_CELL_IDS) as text:
                    uploads.keep_cell_ids(files[0], text.read(_LONGEST_IDS))
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise ReadError(f"{path.name} is cut short or damaged.") from error
    return document


def _with_files_stored(document: Document, archive: zipfile.ZipFile, uploads: Uploads) -> Document:
    """Store the files. The copy of a stamped one goes by its SHA-256, like any upload."""
    left_out = []
    if _LEFT_OUT in archive.namelist():
        with archive.open(_LEFT_OUT) as text:
            left_out = text.read(LARGEST).decode(errors="replace").split()
    copies = {}
    for file in (file for file in document.state.files if file.digest not in left_out):
        member = archive.getinfo(f"files/{file.digest}")
        with archive.open(member) as content:
            digest = uploads.add(file.name, member.file_size, content).digest
        if digest != file.digest and member.file_size != file.size:
            raise ReadError(f"The workspace's copy of {file.name} is damaged.")
        copies[file] = file.but(digest=digest)
    return document.but(state=with_files(document.state, copies))
