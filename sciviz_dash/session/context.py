"""What panels, commands and exports are functions of: a state, a screen, and results."""

from dataclasses import dataclass
from typing import TypeVar

from sciviz_dash.lazy import lazy
from sciviz_dash.queries.query import Query, Results
from sciviz_dash.queries.results import Result
from sciviz_dash.queries.views import Input, View
from sciviz_dash.session.screen import Screen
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

    @property
    def focus(self) -> Card:
        cards = self.state.cards
        return next((card for card in cards if card.id == self.screen.focus), cards[0])
