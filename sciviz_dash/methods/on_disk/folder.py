"""What is computed from a large file is kept in a folder of its own, for as long as the file is."""

import errno
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from secrets import token_hex
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from weakref import WeakValueDictionary

import joblib
from filelock import FileLock, Timeout

from ... import __version__
from ...errors import Interrupted
from . import surroundings
from .matrix import OnDisk

T = TypeVar("T")
P = ParamSpec("P")

_ABOUT = "file.json"
_UNUSED_SECONDS = 30 * 24 * 3600
_IN_USE_SECONDS = 3600
_CROWDED_BYTES = 20 * 10**9
# Saving the user's work must never fail for the sake of what can be computed again.
_SPARE_BYTES = 2**28
# Loading a result that is still in use would put a second copy of it in memory.
_in_use: WeakValueDictionary[Path, Any] = WeakValueDictionary()


@dataclass(frozen=True)
class Stamp:
    """Where a file or a store lies, with its size and the time of its last change."""

    path: str
    size: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        return cls(str(path.resolve()), status.st_size, status.st_mtime_ns)

    @property
    def holds(self) -> bool:
        """Whether the file is still there, unchanged."""
        with suppress(OSError):
            return Stamp.of(Path(self.path)) == self
        return False


def folder_for(stamp: Stamp, computed: Path, content: str) -> Path:
    """Give a file's folder within `computed`. Files whose `content` is named differently differ."""
    folder = computed / str(joblib.hash((__version__, asdict(stamp), content)))
    with writing(folder / _ABOUT) as partial:
        partial.write_text(json.dumps(asdict(stamp)), "utf-8")
    forget_lost_files(computed)
    _make_room(computed)
    return folder


def forget_lost_files(computed: Path) -> None:
    """Delete what was computed from files that have gone or changed."""
    for about in computed.glob(f"*/{_ABOUT}"):
        with suppress(OSError):  # Another program may be doing the same.
            if not Stamp(**json.loads(about.read_text("utf-8"))).holds:
                shutil.rmtree(about.parent)


def _make_room(computed: Path) -> None:
    """Delete what has lain unused for a month, or for an hour while the disk is nearly full."""
    with suppress(OSError):
        for folder in sorted(computed.iterdir(), key=os.path.getmtime):
            is_crowded = shutil.disk_usage(computed).free < _CROWDED_BYTES
            age = time.time() - folder.stat().st_mtime
            if age > (_IN_USE_SECONDS if is_crowded else _UNUSED_SECONDS):
                shutil.rmtree(folder)


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Give a path to write, which becomes `path` once it is whole."""
    partial = path.with_name(f"{token_hex(8)}.partial")
    try:
        _make_private(path.parent)
        if shutil.disk_usage(path.parent).free < _SPARE_BYTES:
            raise OSError(errno.ENOSPC, "The disk is nearly full")
        yield partial
        # On Windows, this fails while another reader has the same result open.
        with suppress(PermissionError):
            partial.replace(path)
    except OSError as error:
        raise Interrupted(
            "Working on a file of this size needs room on the disk of the storage folder, nearly "
            "as much as the uncompressed file. Free some, or choose another with --storage."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink(missing_ok=True)


@contextmanager
def one_at_a_time(path: Path) -> Iterator[None]:
    """Wait until no other thread or program is making what is to lie at this path."""
    _make_private(path.parent)
    lock = FileLock(path.with_suffix(".lock"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            surroundings.current().progress(0, "Reading the counts")
    try:
        yield
    finally:
        lock.release()


def remembered(
    function: Callable[Concatenate[Any, P], T],
) -> Callable[Concatenate[Any, P], T]:
    """Keep a function's results beside a matrix on disk, which is its first argument.

    Its keyword arguments must not change the result.
    """

    @wraps(function)
    def recall(X: Any, /, *arguments: P.args, **extras: P.kwargs) -> T:
        if not (isinstance(X, OnDisk) and X.folder):
            return function(X, *arguments, **extras)
        name = joblib.hash((function.__qualname__, X.key, arguments))
        path = X.folder / f"{name}.result"
        with one_at_a_time(path):
            if path.exists():
                result = _in_use.get(path) or joblib.load(path)
            else:
                result = function(X, *arguments, **extras)
                with writing(path) as partial:
                    joblib.dump(result, partial)
            # Callers may write over an array that they are given, but never change a record.
            if is_dataclass(result):
                _in_use[path] = result
            return cast(T, result)

    return recall


def _make_private(folder: Path) -> None:
    """Make a folder, and any above it, that only this user can enter: they hold counts."""
    if not folder.is_dir():
        _make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
