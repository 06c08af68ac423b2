"""Where one user's files lie, if they are used in place. No page or saved work is told a path."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sciviz_dash.io import ReadError, folders_apart, is_zarr_store, limits
from sciviz_dash.queries.views import File
from sciviz_dash.session import identity
from sciviz_dash.session.disk import atomically, private_folder

# Files and stores, each with the folders that it lies in among those that were chosen.
Located = Mapping[Path, tuple[str, ...]]


class Place(NamedTuple):
    """A path that held a file of this `size`. A `shared` one was chosen from the library."""

    path: Path
    size: int
    shared: bool


class Places:
    """The files that one user may read where they lie. A record of each outlasts the server."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def borrow(
        self, located: Located, *, shared: bool = False, whole: bool = False
    ) -> tuple[File, ...]:
        """Let the user read these, and name each as the page would if it were dropped there.

        Files that will not outlast the work are hashed `whole`, so that it is saved with them.
        """
        sizes = {path: identity.size_of(path) for path in located}
        are_large = not whole and sum(sizes.values()) > identity.MOST_HASHED

        def named(path: Path) -> File:
            stamped = path.is_dir() or (are_large and sizes[path] > identity.SAMPLE_BYTES)
            digest = identity.identify(path, stamped=stamped)
            return File(name=path.name, folder=located[path], digest=digest)

        with ThreadPoolExecutor(os.cpu_count()) as threads:
            files = tuple(threads.map(named, located))
        for path, file in zip(located, files, strict=True):
            self.record(file, Place(path, sizes[path], shared))
        return files

    def record(self, file: File, place: Place) -> None:
        path = os.fsencode(absolute(place.path))
        folder = private_folder(self._folder, f"places/{file.digest}")
        with atomically(folder / hashlib.sha256(path).hexdigest()[:16]) as temporary:
            temporary.write_bytes(b"%d %d %b" % (place.size, place.shared, path))

    def known(self, file: File) -> list[Place]:
        """List the places that have held a file, with those that bear its name first."""
        places = []
        for record in (self._folder / "places" / file.digest).glob("[0-9a-f]*"):
            with suppress(OSError, ValueError):
                size, shared, path = record.read_bytes().split(b" ", 2)
                places.append(Place(Path(os.fsdecode(path)), int(size), shared == b"1"))
        return sorted(places, key=lambda place: not is_named_as(place.path, file))

    def holding(self, file: File) -> Place | None:
        """Give a place where the file still lies unchanged, if there is one."""
        return next(
            (own for own in self.known(file) if identity.holds(own.path, file, own.size)), None
        )


def files_among(paths: Sequence[Path]) -> Located:
    """List the files and stores at several paths, with the folders that tell those apart."""
    within = map(files_at, paths, folders_apart(paths))
    return {path: folders for own in within for path, folders in own.items()}


def files_at(given: Path, above: tuple[str, ...]) -> Located:
    """List a file or a store, or all those in a folder."""
    path = absolute(given)
    if is_one_file(path):
        return {path: above}
    if not path.is_dir():
        raise ReadError(f"There is no file or folder {path.name}.")
    inside = list(islice(_walk(path), limits.MAX_FILES + 1))
    limits.check_files(path.name, len(inside))
    if not inside:
        raise ReadError(f"The folder {path.name} is empty.")
    top = (*above, path.resolve().name)
    return {item: (*top, *item.relative_to(path).parts[:-1]) for item in inside}


def _walk(folder: Path) -> Iterator[Path]:
    """Yield the files and stores within a folder, in order. No linked folder is gone into."""
    for item in contents(folder):
        if is_one_file(item):
            yield item
        elif item.is_dir() and not item.is_symlink():
            yield from _walk(item)


def contents(folder: Path) -> list[Path]:
    """List what is not hidden in a folder, in an order that is the same on every system."""
    shown = (item for item in folder.iterdir() if not item.name.startswith("."))
    return sorted(shown, key=lambda item: item.name)


def is_one_file(path: Path) -> bool:
    return path.is_file() or is_zarr_store(path)


def is_named_as(path: Path, file: File) -> bool:
    parts = (*file.folder, file.name)
    return path.parts[-len(parts) :] == parts


def absolute(path: Path) -> Path:
    """Resolve a file's folder. A link keeps its own name, which may be that of its sample."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
