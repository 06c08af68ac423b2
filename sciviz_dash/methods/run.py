"""What a caller lends to a fit: a memory for its stages, and an ear for its progress."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


def _compute_afresh(key: Hashable, compute: Callable[[], Any]) -> Any:
    return compute()


def _ignore(fraction: float, message: str) -> None:
    return None


@dataclass(frozen=True)
class Run:
    """The surroundings of one fit.

    stage
        `stage(key, compute)` returns `compute()`, or its remembered result. The memory belongs
        to one X and y, so the key names only the stage and the parameters that it depends on.
        Results are shared between threads and may be forgotten at any time.
    progress
        Called with a fraction and a few words. It may raise `Cancelled`.
    file_stage
        The same, but its memory belongs to the file, and outlasts any change of cells or steps.
    draft
        True for a frame in the middle of a slider drag, which may be rough but must be quick.
    """

    stage: Callable[[Hashable, Callable[[], Any]], Any] = _compute_afresh
    progress: Callable[[float, str], None] = _ignore
    draft: bool = False
    file_stage: Callable[[Hashable, Callable[[], Any]], Any] = _compute_afresh
