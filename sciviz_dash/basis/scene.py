"""A basis together with the results that can be had of it."""

from typing import TypeVar

from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.cards import Card
from sciviz_dash.lazy import lazy
from sciviz_dash.queries.query import Query, Results
from sciviz_dash.queries.results import Result
from sciviz_dash.queries.views import Input, View

T = TypeVar("T")


class Scene:
    """A basis with its results, which verdicts and exhibits are functions of.

    Only `get` and `need` can start a computation.
    """

    def __init__(self, basis: Basis, results: Results) -> None:
        self.basis = basis
        self.results = results
        self._views: dict[Card, View] = {}

    def get(self, query: Query[T]) -> Result[T]:
        return self.results.get(query)

    def need(self, query: Query[T]) -> T:
        return self.results.need(query)

    @lazy
    def data(self) -> Input:
        return self.basis.data

    def view(self, card: Card) -> View:
        """Give a card's view, which is made only once however many parts of a page ask."""
        if card not in self._views:
            self._views[card] = self.basis.view(card)
        return self._views[card]

    @property
    def wants_doublets(self) -> bool:
        """Whether the user has asked for doublet scores, however long they take."""
        return False
