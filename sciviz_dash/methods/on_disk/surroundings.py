"""Who hears of a pass over the disk, and where it runs.

A pass may start anywhere that a matrix is used, so these belong to the thread, not to an argument.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Surroundings:
    """`progress` may raise, to cancel. With a Dask `scheduler`, the blocks go to its workers."""

    progress: Callable[[float, str], None] = lambda fraction, message: None
    scheduler: str | None = None


_current: ContextVar[Surroundings | None] = ContextVar("surroundings", default=None)


def current() -> Surroundings:
    return _current.get() or Surroundings()


@contextmanager
def within(surroundings: Surroundings) -> Iterator[None]:
    """Run the passes that this thread starts in these surroundings."""
    token = _current.set(surroundings)
    try:
        yield
    finally:
        _current.reset(token)
