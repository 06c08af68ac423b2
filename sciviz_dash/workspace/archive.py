"""A workspace as one file: a zip of its document and of the files that it was made from."""

import zipfile
from pathlib import Path

from sciviz_dash.workspace.document import LARGEST, Document
from sciviz_dash.workspace.storage import Storage, atomically

SUFFIX = ".sciviz"
_DOCUMENT = "workspace.json"


def write(document: Document, storage: Storage, path: Path) -> None:
    with atomically(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(_DOCUMENT, document.model_dump_json(indent=1))
        for digest, file in {file.digest: file for file in document.state.files}.items():
            archive.write(storage.locate(file), f"files/{digest}")


def is_workspace(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return path.suffix == SUFFIX
    with zipfile.ZipFile(path) as archive:
        return _DOCUMENT in archive.namelist()


def read(path: Path, storage: Storage) -> Document:
    """The document, once its files are in storage and match their digests."""
    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open(_DOCUMENT) as text:
                document = Document.parse(text.read(LARGEST))
            for file in set(document.state.files):
                member = archive.getinfo(f"files/{file.digest}")
                with archive.open(member) as content:
                    if storage.add(file.name, member.file_size, content) != file:
                        raise ValueError(f"The workspace's copy of {file.name} is damaged.")
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(f"{path.name} is cut short or damaged.") from error
    return document
