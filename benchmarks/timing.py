"""Time a call, watch its memory, and print the comparison."""

import platform
import threading
import time
from dataclasses import dataclass
from statistics import median
from typing import Any

import psutil


@dataclass(frozen=True)
class Timing:
    """The median time, the whole process's peak resident bytes, and what the call returned."""

    seconds: float
    peak: int
    result: Any


def measure(work, *, repeats=1, warm_up=None):
    """Time `work()`. `warm_up()` runs first, untimed, to compile kernels and load libraries."""
    if warm_up:
        warm_up()
    process, finished, sizes = psutil.Process(), threading.Event(), []

    def watch():
        while not finished.wait(0.02):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    times = []
    try:
        for _ in range(repeats):
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
    finally:
        finished.set()
        watcher.join()
    return Timing(median(times), max([*sizes, process.memory_info().rss]), result)


@dataclass(frozen=True)
class Row:
    """One comparison. `target` is the least acceptable `ratio` of the peer's time to ours.

    A row of quality alone has no times, and `sound` says whether its other conditions hold.
    """

    work: str
    ours: float | None = None
    peer: float | None = None
    target: float | None = None
    peak_memory: int | None = None
    quality: str = ""
    sound: bool = True

    @property
    def ratio(self):
        return self.peer / self.ours if self.ours and self.peer else None

    @property
    def met(self):
        return self.sound and (self.target is None or self.ratio >= self.target)


def print_rows(rows):
    """Print a Markdown table, a line at a time, and return whether every row met its target."""
    cores, memory = psutil.cpu_count(), psutil.virtual_memory().total / 1e9
    print(f"{platform.platform()}, {cores} cores, {memory:.0f} GB\n")
    print("| Work | Ours | Peer | Peer ÷ ours | Target | Peak memory | Quality | Met |")
    print("|---" * 8 + "|")
    all_met = True
    for row in rows:
        cells = [
            row.work,
            _duration(row.ours),
            _duration(row.peer),
            _figure(row.ratio, "×"),
            _figure(row.target, "×"),
            _figure(row.peak_memory and row.peak_memory / 1e9, " GB"),
            row.quality,
            "yes" if row.met else "**no**",
        ]
        print("| " + " | ".join(cells) + " |", flush=True)
        all_met &= row.met
    return all_met


def _figure(value, unit):
    if value is None:
        return ""
    return f"{value:,.0f}{unit}" if value >= 100 else f"{value:.3g}{unit}"


def _duration(seconds):
    return _figure(seconds * 1000, " ms") if seconds and seconds < 1 else _figure(seconds, " s")
