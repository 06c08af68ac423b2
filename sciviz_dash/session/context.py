"""What panels, commands and exports are functions of: a state, a screen, and results."""

import zlib
from dataclasses import dataclass
from typing import TypeVar

from sciviz_dash.lazy import lazy
from sciviz_dash.queries.query import Query, Results
from sciviz_dash.queries.results import Result
from sciviz_dash.queries.views import Input, View
from sciviz_dash.session.screen import Screen, Zoom
from sciviz_dash.session.state import Card, State

T = TypeVar("T")


@dataclass
class Context:
    """Only `get` and `need` can start work. Everything else here is read from the two values."""

    state: State
    screen: Screen
    results: Results

    def get(self, query: Query[T]) -> Result[T]:
        return self.results.get(query)

    def need(self, query: Query[T]) -> T:
        return self.results.need(query)

    @lazy
    def data(self) -> Input:
        return self.state.data

    @lazy
    def views(self) -> dict[int, View]:
        """By the id of their card."""
        return {card.id: self.state.view(card) for card in self.state.cards}

    def frame_of(self, card_id: int) -> str:
        """What a card's zoom lasts for. It is the same in every run, since zooms are saved."""
        view = self.views[card_id]
        # Tables about the cells move none of them.
        data = view.data.model_dump_json(exclude={"source": {"design", "sample_sheet"}})
        parts = (data, view.method, view.axes, self.state.style.split_by)
        return str(zlib.crc32(repr(parts).encode()))

    def lasting(self, zooms: tuple[Zoom, ...]) -> tuple[Zoom, ...]:
        """Those whose card still has the frame that they were made in."""
        shown = (zoom for zoom in zooms if zoom.card in self.views)
        return tuple(zoom for zoom in shown if zoom.frame == self.frame_of(zoom.card))

    @property
    def focus(self) -> Card:
        cards = self.state.cards
        return next((card for card in cards if card.id == self.screen.focus), cards[0])
