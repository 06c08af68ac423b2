"""The one slider of a card that stays live in a shared file, and the values that are stored."""

from dataclasses import dataclass

import numpy as np

from sciviz_dash.basis.cards import Card
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.methods.parameters import Slider
from sciviz_dash.queries.data import cells_per_class
from sciviz_dash.queries.pictures import picture
from sciviz_dash.session.context import Context


@dataclass(frozen=True)
class Track:
    """A slider's `stops`, the card's `own` value, and any other that a lesson `invites`."""

    parameter: Slider
    stops: list[float]
    own: float
    invites: float | None = None

    def stored(self, n_pictures: int) -> list[float]:
        """Choose evenly spaced stops. The card's own and the invited one replace their nearest."""
        last = len(self.stops) - 1
        even = np.unique(np.linspace(0, last, n_pictures).round().astype(int))
        needed = {self.stops.index(own) for own in (self.own, self.invites) if own is not None}
        spared = {even[np.abs(even - at).argmin()] for at in needed} - {0, last}
        return [self.stops[at] for at in sorted({*even} - spared | needed)]


def live_slider(card: Card) -> Slider | None:
    """Give a card's first slider, if its method is quick enough for a drag."""
    in_use = [] if card.entry.slow else card.entry.in_use(card.values)
    return next((own for own in in_use if isinstance(own, Slider) and not own.folded), None)


def track_of(context: Context, card: Card, parameter: Slider, invites: float | None) -> Track:
    own = float(np.asarray(card.values[parameter.name]))
    class_size = context.need(cells_per_class(context.data, context.state.packed_labels))
    stops = parameter.stops(class_size, card.values)
    if card.entry.offers(Elbow) and parameter.name == "size":
        # Its own track runs far past the search, and starts with a 0 that stands for the elbow.
        elbow = context.need(picture(context.views[card.id])).extra(Elbow)
        stops = list(elbow.scores)
        own = elbow.size
    return Track(
        parameter, sorted({*stops, own, own if invites is None else invites}), own, invites
    )
