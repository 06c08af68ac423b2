"""The order of names, as people count: "Type 2" comes before "Type 10"."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from natsort import natsorted, ns

T = TypeVar("T")


def by_name(things: Iterable[T], name: Callable[[T], Any] | None = None) -> list[T]:
    """Sort names, or things that have a `name`, with the numbers in them by their size."""
    return natsorted(things, key=name)


def unless_arranged(levels: Sequence[T]) -> list[T]:
    """Sort a factor's levels as people count, unless someone has given them an order.

    pandas and R sort levels letter by letter unasked, and R ignores their case as it does so.
    That is right for doses such as 0.25 and 0.5, so decimals keep their value here.
    """
    spellings: tuple[Callable[[Any], str], ...] = (str, lambda level: str(level).casefold())
    are_text = all(isinstance(level, str) for level in levels)
    for spelling in spellings if are_text else ():
        if list(levels) == sorted(levels, key=spelling):
            return natsorted(levels, key=spelling, alg=ns.FLOAT | ns.NOEXP)
    return list(levels)
