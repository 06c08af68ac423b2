"""How much memory this program may use."""

from contextlib import suppress
from pathlib import Path

import psutil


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
