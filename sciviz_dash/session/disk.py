"""Writing files safely, and knowing that they still hold what they did."""

import hashlib
import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from cachetools import LRUCache

from sciviz_dash.io.sources import tamed

# Windows takes these for devices, whatever extension follows.
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
# Of the 259 characters that Windows allows in a path, this leaves over 100 for the storage folder.
_LONGEST_STORED = 48

_digests: LRUCache[tuple[int, ...], str] = LRUCache(10_000)
_digests_lock = threading.Lock()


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


def digest_of(path: Path, *, afresh: bool = False) -> str:
    """The SHA-256 of a file. Unless `afresh`, one that has not changed is read only once."""
    stamp = stamp_of(path)
    with _digests_lock:
        digest = _digests.get(stamp)
    if afresh or digest is None:
        with path.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        with _digests_lock:
            _digests[stamp] = digest
    return digest


def remember_digest(path: Path, digest: str) -> None:
    """Record the digest of a file that was hashed as it was written."""
    with _digests_lock:
        _digests[stamp_of(path)] = digest


def stamp_of(path: Path) -> tuple[int, ...]:
    """What the system knows of a file. A program can put its mtime back, but not its ctime."""
    about = path.stat()
    return about.st_dev, about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns


def private_folder(root: Path, name: str) -> Path:
    """A folder within one that only this account can read, made if need be."""
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / name).mkdir(parents=True, exist_ok=True)
    return root / name


def remove(path: Path) -> None:
    """Delete a file or a folder, if it can be: Windows keeps one that is still being read."""
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def plain_name(name: str, longest: int = 120) -> str:
    """Make a name one harmless path component on every system, of at most so many bytes.

    A long one loses its middle, and so keeps its extension.
    """
    plain = tamed(name)
    if _DEVICE.match(plain):
        plain = f"_{plain}"
    encoded = plain.encode()
    if len(encoded) <= longest:
        return plain
    half = (longest - 1) // 2
    return (encoded[:half] + b"~" + encoded[-half:]).decode(errors="ignore")


def stored_path(folder: Path, name: str) -> Path:
    """Say where in its folder an upload is kept. Earlier releases kept its name whole."""
    earlier = folder / tamed(name)
    with suppress(OSError):  # Windows may find that path too long even to look for.
        if earlier.is_file():
            return earlier
    return folder / plain_name(name, _LONGEST_STORED)


def bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # Saved work is replaced while this counts.
            total += path.stat().st_size if path.is_file() else 0
    return total


def in_bytes(size: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if size < 1000:
            return f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"
