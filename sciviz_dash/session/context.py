"""What tiles, commands and exports are functions of: a state, a screen, and results."""

import zlib
from dataclasses import dataclass

from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.basis.scene import Scene
from sciviz_dash.lazy import lazy
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.views import View
from sciviz_dash.session.screen import Screen, Zoom
from sciviz_dash.session.state import State

_BY_DOUBLETS = Colouring(kind="quality", name="max_doublet")


@dataclass
class Context(Scene):
    """The scene of a whole piece of work, as one tab sees it."""

    state: State
    screen: Screen
    results: Results

    def __post_init__(self) -> None:
        super().__init__(self.state, self.results)

    @property
    def wants_doublets(self) -> bool:
        colourings = [self.state.colouring, *(card.colouring for card in self.state.cards)]
        return self.screen.doublets_wanted or _BY_DOUBLETS in colourings

    @lazy
    def views(self) -> dict[int, View]:
        """Each card's view, by the card's id."""
        return {card.id: self.view(card) for card in self.state.cards}

    def frame_of(self, card_id: int) -> str:
        """Give a key that stays equal while a card's zoom should last.

        It is the same in every run, since zooms are saved.
        """
        view = self.views[card_id]
        # Tables about the cells move none of them.
        data = view.data.model_dump_json(exclude={"source": {"design", "sample_sheet"}})
        parts = (data, view.method, view.axes, self.state.style.split_by)
        turned = " turned" if view.turned else ""
        return str(zlib.crc32(f"{parts!r}{turned}".encode()))

    def picture_key(self, card_id: int) -> str:
        """Give a key that stays equal for as long as every cell stays where the card draws it."""
        return str(hash((self.views[card_id], self.state.style.split_by)))

    def lasting(self, zooms: tuple[Zoom, ...]) -> tuple[Zoom, ...]:
        """Keep the zooms whose card still has the frame that they were made in."""
        shown = (zoom for zoom in zooms if zoom.card in self.views)
        return tuple(zoom for zoom in shown if zoom.frame == self.frame_of(zoom.card))

    @property
    def focus(self) -> Card:
        cards = self.state.cards
        return next((card for card in cards if card.id == self.screen.focus), cards[0])
