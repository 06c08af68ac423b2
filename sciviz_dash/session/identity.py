"""Knowing a file that is used where it lies, without reading all of a large one.

A small file goes by its SHA-256, as an upload does. A large one, or a zarr store, is *stamped*: its
digest is "size-sample-stamp". The stamp covers where it lies and when it was last written to or
had its times set, so the digest is new whenever the content may be. It is therefore safe as a key
for results. The size and the sample survive a move or a copy, so they serve to find it again.
"""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from sciviz_dash.queries.views import File
from sciviz_dash.session.disk import digest_of, stamp_of

# Files that are opened together are hashed whole up to this size, which takes under a second.
MOST_HASHED = 200 * 10**6
_BLOCKS = 32
_BLOCK_BYTES = 2**15
SAMPLE_BYTES = _BLOCKS * _BLOCK_BYTES


def parts_of(path: Path) -> list[Path]:
    """List the files that make up a store, or else the one file."""
    if not path.is_dir():
        return [path]
    inside = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    # A file manager writes this one when the folder is only looked at.
    return sorted((part for part in inside if part.name != ".DS_Store"), key=lambda p: p.parts)


def size_of(path: Path) -> int:
    return sum(part.stat().st_size for part in parts_of(path))


def are_large(paths: Iterable[Path]) -> bool:
    return sum(map(size_of, paths)) > MOST_HASHED


def identify(path: Path, *, stamped: bool) -> str:
    """Give the digest of a file or a store."""
    if not stamped:
        return digest_of(path)
    parts = parts_of(path)
    # First, so that a write during the sampling shows as a change.
    stamp = _stamp(path, parts)
    size = sum(part.stat().st_size for part in parts)
    return f"{size}-{_sample(parts)}-{stamp}"


def holds(path: Path, file: File, size: int) -> bool:
    """Tell whether the file, which had that size, is still at this path and unchanged."""
    try:
        if file.is_stamped:
            return file.digest.endswith(_stamp(path, parts_of(path)))
        return path.is_file() and path.stat().st_size == size and digest_of(path) == file.digest
    except OSError:
        return False


def _stamp(path: Path, parts: list[Path]) -> str:
    # The number of a device is left out, since it can differ each time that it is mounted.
    stamps = (repr(stamp_of(part)[1:]).encode() for part in parts)
    return _short_hash([os.fsencode(path.resolve()), *stamps], 32)


def _sample(parts: list[Path]) -> str:
    """Hash evenly spaced blocks of one file, or the starts of evenly spaced files of a store."""
    if len(parts) != 1:
        chosen = parts[:: len(parts) // _BLOCKS + 1]
        return _short_hash((_block(part, 0) for part in chosen), 16)
    last = max(parts[0].stat().st_size - _BLOCK_BYTES, 0)
    starts = (last * number // (_BLOCKS - 1) for number in range(_BLOCKS))
    return _short_hash((_block(parts[0], start) for start in starts), 16)


def _block(path: Path, start: int) -> bytes:
    with path.open("rb") as content:
        content.seek(start)
        return content.read(_BLOCK_BYTES)


def _short_hash(pieces: Iterable[bytes], digits: int) -> str:
    return hashlib.sha256(b"".join(pieces)).hexdigest()[:digits]
