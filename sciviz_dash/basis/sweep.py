"""A search through a card's parameters."""

from sciviz_dash.analysis.tuning import Tuning
from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.cards import Card
from sciviz_dash.errors import UserError
from sciviz_dash.methods.extras import Loadings
from sciviz_dash.methods.parameters import FeatureNames, Pick
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.verdicts import COMPONENTS, tuning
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

    @property
    def search(self) -> Query[Tuning]:
        return tuning(self.view, self.labels, self.check, self.names, self.target)

    def is_of(self, basis: Basis, card: Card) -> bool:
        """Say whether this is the card's search, with nothing changed but the values it varies."""
        view = basis.view(card)
        if (card.id, view.method) != (self.card, self.view.method):
            return False
        start = {name: value for name, value in self.view.settings if name in self.names}
        now = (view.with_values(start), basis.packed_labels, basis.holding_out)
        return now == (self.view, self.labels, self.check)


def tunable(card: Card) -> dict[str, str]:
    """Give the title of each parameter that makes a difference with the card's other settings."""
    in_use = card.entry.in_use(card.values)
    names = {p.name: p.label for p in in_use if not isinstance(p, Pick | FeatureNames)}
    if card.entry.offers(Loadings):
        names[COMPONENTS] = "Number of components"
    if not names:
        raise UserError("This method has nothing to tune.")
    return names
