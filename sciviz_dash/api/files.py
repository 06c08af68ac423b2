"""What Python hands over as a file: a path, a folder, or data that is in memory."""

import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any, TypeAlias

import pandas as pd
from anndata import AnnData

from sciviz_dash.errors import UserError
from sciviz_dash.exports.scripts import require_original
from sciviz_dash.exports.writers import write_snapshot
from sciviz_dash.io import ReadError, folders_apart, limits
from sciviz_dash.queries.views import File
from sciviz_dash.session.disk import digest_of, private_folder
from sciviz_dash.session.uploads import Uploads

SHORTEST_DIGEST = 16


@dataclass(frozen=True)
class Original:
    """A file that is known to be unchanged. `sv.original` makes one."""

    path: Path
    file: File


Given: TypeAlias = (
    str | os.PathLike[str] | Original | File | AnnData | pd.DataFrame | Mapping[str, Any]
)
OneOrMore: TypeAlias = Given | Sequence[Given]


def original(name: str, sha256: str, folder: str | os.PathLike[str] = ".") -> Original:
    """Name a file that must not have changed. Exported scripts open their files this way.

    Parameters
    ----------
    name
        Its path within `folder`. Any folders in it may name conditions, as when they are dropped.
    sha256
        Its SHA-256 in hexadecimal, or at least the first 16 digits.
    folder
        Where to look for it.

    Returns
    -------
    A value that serves wherever a path does.
    """
    if len(sha256) < SHORTEST_DIGEST:
        raise UserError(f"Give at least {SHORTEST_DIGEST} digits of the SHA-256 of {name}.")
    path = Path(folder, name)
    require_original(path, sha256.lower())
    *folders, last = name.split("/")
    return Original(_absolute(path), File(name=last, folder=tuple(folders), digest=digest_of(path)))


class LocalFiles(Uploads):
    """Uploads, and also files on this machine, which are read where they lie."""

    def __init__(self, folder: Path, quota: int, in_use: Callable[[], Collection[str]]) -> None:
        super().__init__(folder, quota, in_use)
        self._lent: dict[File, Path] = {}

    def locate(self, file: File) -> Path:
        path = self._lent.get(_plain(file))
        if path is None:
            return super().locate(file)
        if not (path.is_file() and digest_of(path) == file.digest):
            raise UserError(f"{path} has been changed, moved or deleted since it was opened.")
        return path

    def users_path(self, file: File) -> Path | None:
        """Give the file's place among the user's own files, or None if only the work has it."""
        path = self._lent.get(_plain(file))
        return None if path is None or path.is_relative_to(self.folder.resolve()) else path

    def take(self, given: OneOrMore, tell: Callable[[str], None]) -> tuple[File, ...]:
        """Name each file as the page would if it were dropped there."""
        items: list[object] = [given]
        if isinstance(given, list | tuple):
            items = list(given)
        elif isinstance(given, Iterator | Set):
            # The order of `Path.glob` differs between machines, and would be that of the cells.
            items = sorted(given, key=str)
        if not items:
            raise ReadError("No file was given.")
        paths = [Path(item).expanduser() for item in items if isinstance(item, str | os.PathLike)]
        above = dict(zip(paths, folders_apart(paths), strict=True))
        files: list[File] = []
        for item in items:
            if isinstance(item, File):
                files.append(item)
            elif isinstance(item, Original):
                self._lent[item.file] = item.path
                files.append(item.file)
            elif isinstance(item, str | os.PathLike):
                path = Path(item).expanduser()
                files += self._lend(_files_at(path, above[path]))
            else:
                files += self._lend({self._written(item, tell): ()})
        return tuple(files)

    def _lend(self, folders: Mapping[Path, tuple[str, ...]]) -> list[File]:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            digests = list(threads.map(digest_of, folders))
        lent = {
            File(name=path.name, folder=folder, digest=digest): _absolute(path)
            for (path, folder), digest in zip(folders.items(), digests, strict=True)
        }
        self._lent |= lent
        return list(lent)

    def _written(self, data: object, tell: Callable[[str], None]) -> Path:
        """Write data as it is now, so that later changes to it cannot reach the work."""
        folder = private_folder(self.folder, f"copies/{token_hex(4)}")
        if isinstance(data, AnnData):
            write_snapshot(data, folder / "data.h5ad", tell)
            return folder / "data.h5ad"
        if isinstance(data, pd.DataFrame):
            is_numbered = data.index.name is None and pd.api.types.is_integer_dtype(data.index)
            data.to_csv(folder / "table.csv", index=not is_numbered)
            return folder / "table.csv"
        if isinstance(data, Mapping):
            (folder / "lists.json").write_text(json.dumps(dict(data), default=list), "utf-8")
            return folder / "lists.json"
        raise UserError(
            f"Give a path, a list of paths, an AnnData or a DataFrame, not {type(data).__name__}."
        )


def _files_at(path: Path, above: tuple[str, ...]) -> dict[Path, tuple[str, ...]]:
    """List a file, or all those in a folder, each with the folders that it lies in."""
    if path.is_file():
        return {path: above}
    if not path.is_dir():
        raise ReadError(f"There is no file or folder {path}.")
    inside = sorted((item for item in path.rglob("*") if item.is_file()), key=lambda p: p.parts)
    if not inside:
        raise ReadError(f"The folder {path} is empty.")
    limits.check_files(path.name, len(inside))
    limits.check_bytes(path.name, sum(item.stat().st_size for item in inside))
    top = (*above, path.resolve().name)
    return {item: (*top, *item.relative_to(path).parts[:-1]) for item in inside}


def _absolute(path: Path) -> Path:
    """Resolve a file's folder. A link keeps its own name, which may be that of its sample."""
    return path.parent.resolve() / path.name


def _plain(file: File) -> File:
    """Drop what the user chose about a file, such as how to join it."""
    return File(name=file.name, folder=file.folder, digest=file.digest)
