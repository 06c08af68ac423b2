"""How much memory this program may use, and how it gives back what it has freed."""

import ctypes
import gc
import platform
from contextlib import suppress
from pathlib import Path

import psutil

_M_ARENA_MAX = -8


def total_memory() -> int:
    """Give the computer's memory in bytes, or a container's limit if that is less."""
    total = psutil.virtual_memory().total
    # In a container psutil sees the host's memory, but the container's limit is what kills.
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def free_memory() -> int:
    unused = total_memory() - psutil.Process().memory_info().rss
    return min(psutil.virtual_memory().available, unused)


def share_freed_memory() -> None:
    """Let any thread use what another has freed. Call this before there are many threads.

    Otherwise each of a server's threads keeps its own, which for an atlas adds up to a gigabyte.
    """
    if _has_glibc():
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def give_back_memory() -> None:
    """Return to the system the memory of results that were just forgotten."""
    # An AnnData refers to itself, so only the collector frees it.
    gc.collect()
    give_back_freed_memory()


def give_back_freed_memory() -> None:
    """Return to the system what a long computation used and has freed."""
    if _has_glibc():
        ctypes.CDLL(None).malloc_trim(0)


def _has_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"
