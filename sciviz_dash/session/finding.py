"""Taking files where they lie, and looking for those that have moved. All of it reads the disk."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sciviz_dash.errors import UserError
from sciviz_dash.io import folders_apart
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import File, Source
from sciviz_dash.session import archive, identity
from sciviz_dash.session.disk import plain_name
from sciviz_dash.session.launches import storage_folder
from sciviz_dash.session.library import Library
from sciviz_dash.session.places import Place, Places, files_among, is_named_as, is_one_file
from sciviz_dash.session.uploads import Uploads

# Files as text, for a query about those that are lost: one that names a `File` must locate it.
Sought = tuple[str, ...]


def sought(files: Iterable[File]) -> Sought:
    return tuple(file.plain.model_dump_json() for file in files)


@query("data", shelf=None)
def launched(
    solver: Solving, _: Source, uploads: Uploads, paths: tuple[Path, ...], are_temporary: bool
) -> Source:
    """Take the files named at a launch. Small data is copied, so that work on it outlasts it."""
    located = files_among(paths)
    stays = any(path.is_dir() or path.suffix == archive.SUFFIX for path in located)
    if not are_temporary and (stays or identity.are_large(located)):
        return Source(files=uploads.places.borrow(located))
    return Source(files=tuple(map(uploads.add_path, paths, folders_apart(paths))))


@query("data", shelf=None)
def chosen(
    solver: Solving, _: Source, uploads: Uploads, library: Library, names: tuple[str, ...]
) -> tuple[File, ...]:
    """Take these entries of the library."""
    return uploads.places.borrow(library.located(names), shared=True)


@query("data", shelf=None)
def as_they_are_now(
    solver: Solving, _: Source, uploads: Uploads, library: Library | None, lost: Sought
) -> tuple[File, ...]:
    """Take whatever now lies where the lost files did."""
    files = []
    for file in map(File.model_validate_json, lost):
        place = present_place(uploads, file)
        if place and place.shared and not (library and library.offers(place.path)):
            raise UserError(f"{file.name} is no longer in the library.")
        if place:
            stamped = file.is_stamped or identity.are_large([place.path])
            now = _named(file, place.path, stamped=stamped)
            files.append(_recorded(uploads, now, place.path, shared=place.shared))
    return tuple(files)


def present_place(uploads: Uploads, file: File) -> Place | None:
    """Give the place of a lost file if something is still there, which must have changed."""
    places = uploads.places.known(file)
    # Other samples' files may have had the same content.
    own = [place for place in places if is_named_as(place.path, file)] or places
    with suppress(OSError):
        return next((place for place in own if is_one_file(place.path)), None)
    return None


@query("data", shelf=None)
def lookalikes(
    solver: Solving,
    _: Source,
    uploads: Uploads,
    library: Library | None,
    lost: Sought,
    saved_in: File | None,
) -> tuple[File, ...]:
    """Look for the lost files of work, which may have come in a file that it was `saved_in`."""
    solver.run.progress(0, "Looking for the data")
    files = [File.model_validate_json(text) for text in lost]
    workspace_file = saved_in and uploads.places.holding(saved_in)
    recovered: dict[File, File] = {}

    def consider(file: File, path: Path, *, shared: bool) -> None:
        with suppress(OSError):
            if file.is_stamped or path.is_file():
                alike = _named(file, path, stamped=file.is_stamped)
                is_better = file not in recovered or alike.digest == file.digest
                if alike.likeness == file.likeness and is_better:
                    recovered[file] = _recorded(uploads, alike, path, shared=shared)

    # Only whoever named that file by its path may be led to other paths.
    if workspace_file and not workspace_file.shared:
        for file in files:
            for path in _near(file, workspace_file.path, uploads):
                consider(file, path, shared=False)
    # Only a file that has the right size, or else the right name, is worth reading.
    wanted: dict[object, list[File]] = {}
    for file in (file for file in files if file not in recovered):
        sizes: set[object] = {place.size for place in uploads.places.known(file)}
        for key in {file.size} if file.is_stamped else sizes or {file.name}:
            wanted.setdefault(key, []).append(file)
    for path in library.everything() if library and wanted else ():
        solver.run.progress(0, "Looking in the library")
        with suppress(OSError):
            size = identity.size_of(path) if is_one_file(path) else None
            small = wanted.get(path.name, []) if size and size <= identity.MOST_HASHED else []
            for file in (*wanted.get(size, ()), *small):
                if library and library.offers(path):
                    consider(file, path, shared=True)
    return tuple(recovered.values())


def _near(file: File, workspace_file: Path, uploads: Uploads) -> Iterator[Path]:
    """Yield the paths where this account has had a file, and its own beside the workspace."""
    for storage in {storage_folder(None), uploads.folder.parent}:
        for record in storage.glob(f"*/places/{file.digest}"):
            yield from (place.path for place in Places(record.parents[1]).known(file))
    parts = (*file.folder, file.name)
    if all(part == plain_name(part, 255) for part in parts):
        yield workspace_file.parent.joinpath(*parts)


def _named(file: File, path: Path, *, stamped: bool) -> File:
    return file.but(digest=identity.identify(path, stamped=stamped or path.is_dir()))


def _recorded(uploads: Uploads, file: File, path: Path, *, shared: bool) -> File:
    uploads.places.record(file, Place(path, identity.size_of(path), shared))
    return file
