"""A command as a value: a control carries it to the page, and the page sends it back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar, cast

from pydantic import JsonValue

from sciviz_dash.records import Record
from sciviz_dash.session.screen import Combine

V = TypeVar("V")
# What a command relies on, and so what must not have changed unseen since it was given:
#   "screen"     only its tab's screen. It is done at once, even while others wait.
#   "nothing"    it means the same whatever is open.
#   "work"       the piece of work that the page showed.
#   "selection"  that work, with the labels and the selection that the page showed.
Reliance = Literal["screen", "nothing", "work", "selection"]


@dataclass(frozen=True)
class Command:
    """A command with its arguments. `json` is a list of the command's name and its arguments."""

    json: str


class Order(Record):
    """A command as a page sent it.

    Each tab numbers its orders. `work` and `seen_at` say what it showed, and when that was drawn.
    `combine` comes from a key that was held. An order with files is `for_latest`: it is meant for
    the work that the tab's earlier orders open, though the page has not shown that yet.
    """

    number: int
    command: list[JsonValue]
    work: str | None = None
    seen_at: float = 0
    combine: Combine | None = None
    for_latest: bool = False


def with_blank(command: Callable[[V], Command]) -> Command:
    """The command with a gap for the page to fill: with what was typed, dragged or drawn."""
    return command(cast(V, {"blank": True}))
