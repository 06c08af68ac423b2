"""What Python hands over as a file: a path, a folder, or data that is in memory."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any, TypeAlias

import pandas as pd
from anndata import AnnData

from sciviz_dash.errors import UserError
from sciviz_dash.exports.scripts import not_the_original, require_original
from sciviz_dash.exports.writers import write_snapshot
from sciviz_dash.io import ReadError, folders_apart
from sciviz_dash.queries.views import File
from sciviz_dash.session import identity
from sciviz_dash.session.disk import digest_of, private_folder
from sciviz_dash.session.launches import storage_folder
from sciviz_dash.session.places import Place, Places, absolute, files_at, is_one_file
from sciviz_dash.session.uploads import Uploads

SHORTEST_DIGEST = 16
_LIKENESS = re.compile(r"\d+-[0-9a-f]{16}")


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
        Its SHA-256 in hexadecimal, or at least the first 16 digits. For a file that is too large
        to hash, a script gives its size and the hash of a sample of it, with a hyphen between.
    folder
        Where to look for it.

    Returns
    -------
    A value that serves wherever a path does.
    """
    if len(sha256) < SHORTEST_DIGEST:
        raise UserError(f"Give at least {SHORTEST_DIGEST} digits of the SHA-256 of {name}.")
    path = Path(folder, name)
    *folders, last = name.split("/")
    if _LIKENESS.fullmatch(sha256) and is_one_file(path):
        digest = identity.identify(path, stamped=True)
        if not digest.startswith(sha256):
            raise not_the_original(path)
    else:
        require_original(path, sha256.lower())
        digest = digest_of(path)
    return Original(absolute(path), File(name=last, folder=tuple(folders), digest=digest))


def as_written(file: File) -> str:
    """Give what a script says of a file's content, for `original` to check."""
    return file.likeness if file.is_stamped else file.digest[:SHORTEST_DIGEST]


class LocalFiles(Uploads):
    """The files of a work in Python, where any path may be named."""

    def users_path(self, file: File) -> Path | None:
        """Give the file's place among the user's own files, or None if only the work has it."""
        paths = (place.path for place in self.places.known(file))
        return next((own for own in paths if not own.is_relative_to(self.folder.resolve())), None)

    def remember(self, files: Iterable[File]) -> None:
        """Note in the usual storage folder where files lie, for work that is saved without them."""
        lasting = Places(storage_folder(None) / self.folder.name)
        with suppress(OSError):
            for file in files:
                if place := self.places.holding(file):
                    lasting.record(file, place)

    def about_lost(self, file: File) -> str:
        if self.places.known(file):
            return (
                f"{self.users_path(file) or file.name} has been changed, moved or deleted since it "
                "was opened. To carry your work over, call work.save(saved, with_data=False), and "
                "then sv.open([saved, data])."
            )
        return (
            f"This work was saved without {file.name}, which is not beside it or where it used to "
            "be. Give both files, as in sv.open([saved, data])."
        )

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
        for path in paths:
            if not path.exists():
                raise ReadError(f"There is no file or folder {path}.")
        # All at once, since it is their size together that decides whether they are hashed.
        above = zip(paths, folders_apart(paths), strict=True)
        within = {path: files_at(path, folders) for path, folders in above}
        located = {path: folders for own in within.values() for path, folders in own.items()}
        borrowed = dict(zip(located, self.places.borrow(located), strict=True))
        files: list[File] = []
        for item in items:
            if isinstance(item, File):
                files.append(item)
            elif isinstance(item, Original):
                self.places.record(item.file, Place(item.path, identity.size_of(item.path), False))
                files.append(item.file)
            elif isinstance(item, str | os.PathLike):
                files += [borrowed[path] for path in within[Path(item).expanduser()]]
            else:
                files += self.places.borrow({self._written(item, tell): ()}, whole=True)
        return tuple(files)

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
