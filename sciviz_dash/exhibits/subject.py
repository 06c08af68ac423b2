"""What an exhibit is of. A subject holds all that decides its chart, apart from the basis."""

from collections.abc import Collection
from typing import ClassVar, Self

from pydantic import Field, model_validator

from sciviz_dash.basis import wording
from sciviz_dash.basis.cards import MAX_CARDS, Card
from sciviz_dash.basis.looks import BY_LABELS, Colouring, Style
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Chart
from sciviz_dash.errors import UserError
from sciviz_dash.methods.extras import Extra
from sciviz_dash.records import Record


class Subject(Record):
    """The base of every exhibit. `exhibit` is its id, which saved figures hold: never change one.

    Fields name classes by id, and hold cards by value, so a subject outlives any edit of the work.
    """

    exhibit: str

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        """Make the chart, for a plot whose points cover about that many pixels."""
        raise NotImplementedError

    def settled(self, scene: Scene) -> Self:
        """Write down whatever the data would choose, so that a panel keeps that choice."""
        return self

    def keeping_columns(self, columns: Collection[str]) -> Self:
        """Drop every setting that names any other column, since the data no longer has it."""

        def kept(value: object) -> object:
            match value:
                case Card() | Style():
                    return value.keeping_columns(columns)
                case Colouring():
                    return value.if_among(columns) or BY_LABELS
                case tuple():
                    return tuple(map(kept, value))
            return value

        return self.but(**{name: kept(value) for name, value in self})


class OfCard(Subject):
    """An exhibit about one card's picture, whose method must offer what the exhibit `needs`."""

    needs: ClassVar[type[Extra] | None] = None
    card: Card

    @classmethod
    def suits(cls, card: Card) -> bool:
        return cls.needs is None or card.entry.offers(cls.needs)

    @model_validator(mode="after")
    def _refuse_other_methods(self) -> Self:
        if not self.suits(self.card):
            raise UserError(f"{self.card.entry.name} has no “{self.exhibit}”. Choose another card.")
        return self

    def detail(
        self, title: str, scene: Scene, caption: str, chart: Chart, legend: Groups | None = None
    ) -> Exhibit:
        """Make an exhibit that says which picture it is a detail of."""
        view = scene.view(self.card)
        settings = wording.parameters(view)
        return Exhibit(f"{title}: {view.title}", caption, chart, legend, settings=settings)


class OfCards(Subject):
    """An exhibit that compares the pictures of several cards."""

    cards: tuple[Card, ...] = Field(min_length=1, max_length=MAX_CARDS)
