"""From the paths given to plain files of known kind: folders walked, archives unpacked."""

import bz2
import gzip
import lzma
import os
import re
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

import filetype
import h5py

from sciviz_dash.io import limits
from sciviz_dash.io.errors import ReadError, explained, listed
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.text import UTF16_MARKS

PathLike = str | os.PathLike[str]

_DECOMPRESS: dict[str, Callable[..., Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
# Formats of this field, which `filetype` does not know.
_SIGNATURES = {
    "fcs": (b"FCS1.", b"FCS2.", b"FCS3."),
    "mtx": (b"%%matrixmarket",),
    "parquet": (b"PAR1\x15",),
    "npy": (b"\x93NUMPY",),
    "mat": (b"MATLAB 5.0", b"MATLAB 7.3"),
    "rds": (
        b"X\n\0\0\0",
        b"B\n\2\0\0\0",
        b"B\n\3\0\0\0",
        b"RDX2\n",
        b"RDX3\n",
        b"RDA2\n",
        b"RDA3\n",
        b"RDB2\n",
        b"RDB3\n",
    ),
    "excel": (b"\xd0\xcf\x11\xe0",),
}
# saveRDS(ascii = TRUE): the layout, its version, and two versions of R.
_R_AS_TEXT = re.compile(rb"(RDA[23]\r\n)?A\r?\n[23](\r?\n\d{6}){2}\r?\n")
_MAX_DEPTH = 4
# Even a very sparse count table shrinks less than this.
_MAX_RATIO = 500


@dataclass(frozen=True)
class Copy:
    """A file that is stored elsewhere than its owner had it: in `folder`, under `name`."""

    path: Path
    folder: tuple[str, ...] = ()
    name: str = ""

    def __fspath__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class PlainFile:
    """A plain file. `name` is its base name as the user knows it, and all that messages show."""

    path: Path
    name: str
    kind: str
    folder: tuple[str, ...]  # the folders and archives that it was found in, if any
    origin: Path  # the file that it was unpacked from, or itself
    named: bool  # by the user, rather than found in a folder or archive

    @property
    def stem(self) -> str:
        return stem(self.name)


def name_of(path: PathLike) -> str:
    """Give a file's name as its owner knows it."""
    return tamed(path.name) if isinstance(path, Copy) and path.name else Path(path).name


def tamed(name: str) -> str:
    """Replace what no file's name may hold. Saved work has samples that were named so."""
    plain = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(" .")
    return plain.encode(errors="replace")[-200:].decode(errors="ignore") or "file"


def stem(name: str) -> str:
    """A name without its extension, and without that of its compression."""
    return re.sub(r"(?i)(?<=.)(\.[a-z][a-z0-9]{1,7})?(\.(gz|bz2|xz))?$", "", name, count=1)


@contextmanager
def opened(paths: Sequence[PathLike], reading: Reading) -> Iterator[list[PlainFile]]:
    """Every file at or inside the paths. Unpacked copies last until the context ends."""
    with TemporaryDirectory(prefix="sciviz-", ignore_cleanup_errors=True) as scratch:
        unpacker = _Unpacker(Path(scratch), reading)
        above = folders_apart(paths) if reading.follows("pipeline folders") else [()] * len(paths)
        yield [
            source
            for path, folder in zip(paths, above, strict=True)
            for source in unpacker.given(path, folder)
        ]


def folders_apart(paths: Sequence[PathLike]) -> list[tuple[str, ...]]:
    """The folders above each path, without those that all the paths share."""
    parents = [Path(path).parent.resolve().parts for path in paths]
    shared = shared_depth(parents)
    return [
        path.folder if isinstance(path, Copy) else parent[max(shared, 1) :]
        for path, parent in zip(paths, parents, strict=True)
    ]


def shared_depth(places: Sequence[Sequence[str]]) -> int:
    """How many folders all these places start with."""
    levels = takewhile(lambda level: len(set(level)) == 1, zip(*places, strict=False))
    return len(list(levels))


def holds_table(path: PathLike) -> bool:
    """Whether a file may be one table, going by its first bytes alone."""
    with explained(name_of(path), "a file"):
        kind = _kind(Path(path))
        if kind not in _DECOMPRESS:
            return kind in ("text", "excel", "parquet")
        with _DECOMPRESS[kind](path) as stream:
            return b"\0" not in stream.read(512)


@contextmanager
def opened_one(path: PathLike, reading: Reading) -> Iterator[PlainFile]:
    with opened([path], reading) as sources:
        if len(sources) != 1:
            raise ReadError(f"{name_of(path)} holds {len(sources)} files; give just one.")
        with explained(sources[0].name, "a table"):
            yield sources[0]


def is_zarr_store(path: Path) -> bool:
    """Tell whether a folder is a zarr store, which is read as one file is."""
    return (path / "zarr.json").is_file() or (path / ".zgroup").is_file()


def files_within(folder: Path) -> Iterator[Path]:
    """Yield the files and zarr stores in a folder, and in those within it."""
    for item in folder.iterdir():
        if item.is_file() or is_zarr_store(item):
            yield item
        elif item.is_dir() and not item.is_symlink():
            yield from files_within(item)


def _has_blocks(path: Path) -> bool:
    return path.is_dir() or h5py.is_hdf5(path)


def _kind(path: Path) -> str:
    if path.is_dir():
        return "zarr"
    with path.open("rb") as file:
        head = file.read(8192)
    for kind, signatures in _SIGNATURES.items():
        if head.startswith(signatures) or head[:20].lower().startswith(signatures):
            return kind
    if _R_AS_TEXT.match(head):
        return "rds"
    if h5py.is_hdf5(path):
        return "hdf5"
    kind = (head and filetype.guess_extension(head)) or "binary"
    if kind in ("zip", "xlsx", "ods"):
        with zipfile.ZipFile(path) as archive:
            workbook = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
            return "excel" if workbook & set(archive.namelist()) else "zip"
    # Some signatures are two letters, with which a header such as "BMP4,…" also starts.
    binary = b"\0" in head and not head.startswith(UTF16_MARKS)
    if kind in (*_DECOMPRESS, "pdf") or binary:
        return kind
    return "text"


def _is_clutter(parts: Iterable[str]) -> bool:
    """Whether a path is one that macOS or Windows adds to folders."""
    return any(
        part in ("__MACOSX", "Thumbs.db", "desktop.ini") or (part[:1] == "." and part.strip("."))
        for part in parts
    )


class _Unpacker:
    """Copies members out under numbers, so that no name in an archive ever becomes a path."""

    def __init__(self, scratch: Path, reading: Reading) -> None:
        self.scratch = scratch
        self.reading = reading
        self.origin = scratch
        self.named: tuple[str, ...] = ()
        self.files = 0
        self.written = 0
        self.packed = 0

    def given(self, given: PathLike, above: tuple[str, ...]) -> Iterator[PlainFile]:
        path = Path(given)
        name = name_of(given)
        in_folder = isinstance(given, Copy) and given.folder
        self.named = () if in_folder else (*above, name)
        with explained(name, "a file"):
            if path.is_dir() and not is_zarr_store(path):
                # By their parts, since Windows would sort paths without regard to case.
                items = sorted(files_within(path), key=lambda item: item.parts)
                members = [item.relative_to(path) for item in items]
                inside = [member for member in members if not _is_clutter(member.parts)]
                files = [(path / m, (*above, path.resolve().name, *m.parts)) for m in inside]
            elif path.is_file() or path.is_dir():
                clutter = in_folder and _is_clutter((*above[1:], name))
                files = [] if clutter else [(path, (*above, name))]
            else:
                raise ReadError(f"{name} was not found.")
            limits.check_files(name, len(files))
            # A file that is read in blocks may be of any size.
            self.packed += sum(file.stat().st_size for file, _ in files if not _has_blocks(file))
            limits.check_bytes(name, self.packed)
            for self.origin, parts in files:
                yield from self._expand(self.origin, parts, depth=0)

    def _expand(self, path: Path, parts: tuple[str, ...], depth: int) -> Iterator[PlainFile]:
        name = parts[-1]
        if depth > _MAX_DEPTH:
            raise ReadError(f"{parts[0]} holds archives within archives. Unpack it first.")
        with explained(name, "a compressed file"):
            kind = _kind(path)
            if kind in _DECOMPRESS:
                with _DECOMPRESS[kind](path) as stream:
                    # A tar is unpacked as it streams, so its headers are checked first.
                    if filetype.guess_extension(stream.read(512) or b"\0") == "tar":
                        kind = "tar"
                    else:
                        stream.seek(0)
                        yield from self._expand(self._copy(stream, name), parts, depth + 1)
                        return
            if kind not in ("zip", "tar"):
                yield PlainFile(path, name, kind, parts[:-1], self.origin, parts == self.named)
                return
            members = self._zip(path, name) if kind == "zip" else self._tar(path, name)
            copies = [(self._copy(stream, name), member) for member, stream in members]
        for copy, member in sorted(copies, key=lambda pair: pair[1]):
            yield from self._expand(copy, (*parts, *member), depth + 1)

    def _zip(self, path: Path, name: str) -> Iterator[tuple[tuple[str, ...], IO[bytes]]]:
        with zipfile.ZipFile(path) as archive:
            self._check_room(name, sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                if member.flag_bits & 1:
                    raise ReadError(f"{name} is protected by a password. Unpack it first.")
                link = stat.S_ISLNK(member.external_attr >> 16)
                if not member.is_dir() and (parts := self._wanted(member.filename, not link)):
                    with archive.open(member) as stream:
                        yield parts, stream

    def _tar(self, path: Path, name: str) -> Iterator[tuple[tuple[str, ...], IO[bytes]]]:
        with tarfile.open(path) as archive:
            for member in archive:
                self._check_room(name, member.size)
                if not member.isdir() and (parts := self._wanted(member.name, member.isfile())):
                    yield parts, archive.extractfile(member)  # type: ignore[misc]

    def _wanted(self, member: str, regular: bool) -> tuple[str, ...]:
        parts = PurePosixPath(member.replace("\\", "/").lstrip("/")).parts
        if not regular:
            self.reading.note(f"Skipped {listed(parts[-1:])}: it is a link, not a file.")
        return parts if regular and not _is_clutter(parts) else ()

    def _copy(self, stream: IO[bytes], name: str) -> Path:
        self.files += 1
        limits.check_files(name, self.files)
        target = self.scratch / str(self.files)
        with target.open("wb") as copy:
            while block := stream.read(1 << 22):
                self._check_room(name, len(block))
                self.written += copy.write(block)
        return target

    def _check_room(self, name: str, size: int) -> None:
        total = self.written + size
        limits.check_bytes(f"{name}, once unpacked,", total)
        if total > max(1 << 28, _MAX_RATIO * self.packed):
            raise ReadError(
                f"{name} is too large once unpacked: over {_MAX_RATIO} times its own size, which "
                "data files are not. If you trust it, unpack it yourself."
            )
        if size > shutil.disk_usage(self.scratch).free:
            raise ReadError(f"{name} is too large to unpack: the disk does not have enough room.")
