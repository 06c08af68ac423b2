"""A card: the method and settings of one picture."""

from collections.abc import Collection, Mapping
from typing import Literal

from pydantic import Field

from sciviz_dash.basis.looks import Colouring
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.methods.catalogue import lookup
from sciviz_dash.methods.parameters import Value
from sciviz_dash.queries.views import Components, Configured, Link
from sciviz_dash.records import Record

MAX_CARDS = 4
# The id of a card that is drawn, but is not among the work's.
UNLISTED = -1


class Tuned(Record):
    """The values that Auto-tune chose for a card, and the ids of the classes that it aimed at."""

    values: tuple[tuple[str, Value], ...]
    class_ids: tuple[str, ...]


class Card(Configured):
    """One picture's method and settings.

    `searched` marks the cells that Auto-tune saw, which cannot judge what it `tuned`.
    `own_values` are those that the user set, among the ones that As published would change.
    Its RS plot is computed on `rs_components` components, or for 0 on the picture.
    A `turned` card faces the same way as the others, as every new one does if its method allows.
    """

    id: int = 0
    axes: Components = (0, 1)
    fitted: bytes | None = None
    fitted_name: str = ""
    links: tuple[Link, ...] = ()
    links_as: Literal["input", "start"] = "input"
    seed: int = Field(default=0, ge=0, lt=2**31)
    turned: bool = False
    searched: bytes | None = None
    tuned: Tuned | None = None
    own_values: tuple[tuple[str, Value], ...] = ()
    colouring: Colouring | None = None
    arrows: bool = False
    path: bool = False
    held_out_curve: bool = False
    rs_components: int = Field(default=0, ge=0, le=100)

    @property
    def is_turned(self) -> bool:
        """Whether the turn applies. Axes that the user picked are shown as they are."""
        return self.turned and self.entry.faces_any_way and self.axes in ((0, 1), (0, 1, 2))

    def with_own_values(self, values: Mapping[str, object]) -> "Card":
        """Set parameters at the user's wish, so that As published does not take them back."""
        card = self.with_values(values)
        changed = [name for name in self.entry.sharper if card.values[name] != self.values[name]]
        own = dict(self.own_values) | {name: card.values[name] for name in changed}
        return card.but(own_values=own.items())

    def keeping_columns(self, columns: Collection[str]) -> "Card":
        """Drop the colouring and the links that name any other column."""
        links = [link for link in self.links if link.column is None or link.column in columns]
        colouring = self.colouring and self.colouring.if_among(columns)
        return self.but(colouring=colouring, links=links)

    def seen_in_tuning(self, labels: Labels | None) -> bytes | None:
        """Return `searched`, for as long as a tuned value and a class that it aimed at remain."""
        if self.tuned is None:
            return self.searched
        same_values = not set(self.tuned.values).isdisjoint(self.settings)
        same_classes = labels and not set(self.tuned.class_ids).isdisjoint(labels.ids)
        return self.searched if same_values and same_classes else None


def new_card(method: str, *, as_published: bool = False) -> Card:
    """Make a card on the sharper settings. A card's own defaults are the published ones."""
    entry = lookup(method)
    card = Card(method=method, turned=entry.faces_any_way)
    return card.with_values({} if as_published else entry.sharper)
