"""A folder on the server from which every browser may choose files, and nothing outside it.

An entry goes by its path within that folder, with "/" between the parts on every system.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sciviz_dash.errors import UserError
from sciviz_dash.ordering import by_name
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import Source
from sciviz_dash.session import identity
from sciviz_dash.session.places import Located, contents, files_among, is_one_file

MOST_LISTED = 200


@dataclass(frozen=True)
class Entry:
    """A file or a store with its `size` in bytes, or a folder with its number of entries."""

    name: str
    is_folder: bool
    size: int


@dataclass(frozen=True)
class Listing:
    """The first entries of a folder or a search, and whether there are `more`."""

    entries: tuple[Entry, ...]
    more: bool


class Library:
    """The files under `root`, but for hidden ones and the `storage` folder, which is private."""

    def __init__(self, root: Path, storage: Path) -> None:
        self._root = root.resolve()
        self._storage = storage.resolve()
        if not self._root.is_dir():
            raise UserError(f"There is no folder {root} to serve as the library.")
        if self._root.is_relative_to(self._storage):
            raise UserError("The library cannot lie in the storage folder, which is private.")

    def path_of(self, name: str) -> Path:
        """Find an entry. Each part of its name must be listed in the folder before it."""
        path = self._root
        for part in name.split("/") if name else ():
            listed = [] if is_one_file(path) else contents(path)
            matches = [item for item in listed if item.name == part]
            if not matches:
                raise UserError(f"“{name[:200]}” is not in the library. Choose from its list.")
            [path] = matches
            self._require_inside(path)
        return path

    def located(self, names: Sequence[str]) -> Located:
        """List the files of these entries, once all are known to lie inside."""
        if not names:
            raise UserError("Choose a file or a folder first.")
        located = files_among([self.path_of(name) for name in names])
        for path in located:
            for part in {path, *identity.parts_of(path)}:
                self._require_inside(part)
        return located

    def offers(self, path: Path) -> bool:
        """Tell whether all of a file or a store lies inside."""
        return all(map(self._is_inside, {path, *identity.parts_of(path)}))

    def listing(self, folder: str, search: str) -> Listing:
        """List a folder, or else the entries anywhere whose path has every word of the search."""
        if words := search.casefold().split():
            matches = (path for path in self.everything() if self._matches(path, words))
            paths = list(islice(matches, MOST_LISTED + 1))
        else:
            paths = self._offered_in(self.path_of(folder))
            paths = sorted(by_name(paths, lambda path: path.name), key=is_one_file)
        entries = []
        for path in paths[:MOST_LISTED]:
            with suppress(OSError):  # It has just gone.
                entries.append(self._entry(path))
        return Listing(tuple(entries), len(paths) > MOST_LISTED)

    def everything(self, folder: Path | None = None) -> Iterator[Path]:
        """Yield every entry. A linked folder is not gone into, since it may hold its own link."""
        for path in self._offered_in(folder or self._root):
            yield path
            if not (is_one_file(path) or path.is_symlink()):
                yield from self.everything(path)

    def _offered_in(self, folder: Path) -> list[Path]:
        offered = []
        with suppress(OSError):
            for path in contents(folder):
                with suppress(OSError):  # The server's account may not read it.
                    is_usable = path.name.isprintable() and (is_one_file(path) or path.is_dir())
                    offered += [path] if is_usable and self._is_inside(path) else []
        return offered

    def _matches(self, path: Path, words: list[str]) -> bool:
        """Tell whether an entry's path has all the words, and its own name any of them."""
        name = self._name_of(path).casefold()
        own = path.name.casefold()
        return all(word in name for word in words) and any(word in own for word in words)

    def _entry(self, path: Path) -> Entry:
        if is_one_file(path):
            return Entry(self._name_of(path), False, identity.size_of(path))
        return Entry(self._name_of(path), True, len(self._offered_in(path)))

    def _name_of(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()

    def _is_inside(self, path: Path) -> bool:
        target = path.resolve()
        return target.is_relative_to(self._root) and not target.is_relative_to(self._storage)

    def _require_inside(self, path: Path) -> None:
        if not self._is_inside(path):
            raise UserError(
                f"“{path.name}” leads outside the library, so it cannot be opened here. "
                "Ask whoever runs this server to move it in."
            )


@query("data", shelf=None)
def listing(solver: Solving, _: Source, library: Library, folder: str, search: str) -> Listing:
    """List the library in the background, since it may lie on a slow network drive."""
    solver.run.progress(0, "Looking in the library")
    return library.listing(folder, search)
