"""A piece of work as a value. Each `State` is one undo step."""

from collections.abc import Collection, Sequence
from secrets import token_hex
from typing import Self

from pydantic import Field

from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.cards import MAX_CARDS, Card, new_card
from sciviz_dash.basis.looks import BY_LABELS, Colouring, Style
from sciviz_dash.basis.marker_panel import PanelWish
from sciviz_dash.charts.sheet import Sheet
from sciviz_dash.dataset.gates import Outline
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.errors import UserError
from sciviz_dash.methods.catalogue import HEADLINE
from sciviz_dash.queries.views import (
    File,
    Link,
    MarkerFile,
    Source,
)
from sciviz_dash.session.study_name import LONGEST_NAME, name_from_files
from sciviz_dash.session.subfigure import Subfigure
from sciviz_dash.steps.choices import Choices

MAX_SUBFIGURES = 16


def new_work_id() -> str:
    return token_hex(8)


def numbered(cards: Collection[Card]) -> tuple[Card, ...]:
    return tuple(card.but(id=number) for number, card in enumerate(cards))


class State(Basis):
    """All of a piece of work: its basis, with its cards, its looks and its figure.

    Without a `name`, the study is called after its files.
    A `scratch` state holds nothing of the user's, and is not kept once they move on.
    `correction_undecided` lasts until the design or the user says whether to correct batches.
    Names are suggested from one of `marker_lists`, a `reference` and the `starter_list`.
    `outline` is that of the selection, if it was drawn on a plot of two features.
    `choices` remember the user's steps while the values are taken to be of another kind.
    """

    id: str = Field(default_factory=new_work_id, pattern="^[0-9a-f]{16}$")
    name: str | None = Field(default=None, max_length=LONGEST_NAME)
    scratch: bool = False
    choices: tuple[Choices, ...] = ()
    cards: tuple[Card, ...] = Field(
        default_factory=lambda: numbered([new_card(key) for key in HEADLINE]),
        min_length=1,
        max_length=MAX_CARDS,
    )
    outline: Outline | None = None
    colouring: Colouring = BY_LABELS
    style: Style = Style()
    plotted_genes: tuple[str, ...] = ()
    marker_panel: PanelWish | None = None
    marker_lists: MarkerFile | None = None
    reference: Source | None = None
    starter_list: bool = False
    correction_undecided: bool = False
    sheet: Sheet = Sheet()
    subfigures: tuple[Subfigure, ...] = Field(default=(), max_length=MAX_SUBFIGURES)

    @property
    def title(self) -> str:
        """What the study is called, on the page and in all that is exported."""
        return self.name or name_from_files(self.source)

    @property
    def files(self) -> list[File]:
        """Every file that the work needs, its figure's included."""
        guides = [self.marker_lists, *(self.reference.all_files if self.reference else ())]
        earlier = [file for subfigure in self.subfigures for file in subfigure.basis.files]
        return list(dict.fromkeys([*super().files, *filter(None, guides), *earlier]))

    @property
    def basis(self) -> Basis:
        """The part of the work that results rest on."""
        return Basis(**{name: getattr(self, name) for name in Basis.model_fields})

    @property
    def handiwork(self) -> dict[str, object]:
        """What the user has made in this work, under the words that messages use for it."""
        parts = {
            "labels": self.own_labels,
            "gates": self.gates,
            "figure panels": self.subfigures,
            "entries in the table of samples": self.source.design.typed,
        }
        return {words: part for words, part in parts.items() if part}

    @property
    def as_published(self) -> bool:
        """Whether there are cards that could extend their papers, and none does."""
        could = [card for card in self.cards if card.entry.extended_with]
        return bool(could) and not any(card.extends_paper for card in could)

    def card(self, card_id: int) -> Card:
        for card in self.cards:
            if card.id == card_id:
                return card
        raise UserError("That card was removed meanwhile, so nothing was changed.")

    def with_card(self, card: Card) -> "State":
        """Put a changed card in its place."""
        self.card(card.id)
        return self.with_cards([card if other.id == card.id else other for other in self.cards])

    def with_cards(self, cards: Sequence[Card]) -> "State":
        """Show these cards. A chain follows the first card of the method that it draws on."""
        before = {card.method: card.settings for card in reversed(self.cards)}
        after = {card.method: card.settings for card in reversed(cards)}
        changed = {method: own for method, own in after.items() if own != before.get(method)}

        def follow(link: Link) -> Link:
            return link.but(settings=changed.get(link.method, link.settings))

        return self.but(cards=[card.but(links=map(follow, card.links)) for card in cards])

    def with_labels(self, labels: Labels | None) -> "State":
        """Use these labels. Those that were made here are also kept, beside the file's own."""
        kept = {own.name: own for own in self.own_labels}
        if labels and labels.column is None:
            kept[labels.name] = labels
        return self.but(labels=labels, own_labels=tuple(kept.values()))

    def keeping_columns(self, columns: Collection[str]) -> Self:
        """Drop every setting that names any other column, since the data no longer has it."""
        kept = super().keeping_columns(columns)
        return kept.but(
            cards=[card.keeping_columns(columns) for card in self.cards],
            colouring=self.colouring.if_among(columns) or BY_LABELS,
            style=self.style.keeping_columns(columns),
        )
