"""A search through a card's parameters."""

from sciviz_dash.queries.views import Check, View
from sciviz_dash.records import Record


class Sweep(Record):
    """A search that the user started, from a card's view as it was then."""

    card: int
    view: View
    labels: bytes
    check: Check
    names: tuple[str, ...]
    target: str
