"""What a user has chosen, as values: `State` is an undo step, and `Screen` is where they are."""

from functools import lru_cache
from secrets import token_hex
from typing import Literal

import numpy as np
from pydantic import Field

from sciviz_dash.dataset.labels import Clustering, Labels
from sciviz_dash.dataset.samples import SAMPLES
from sciviz_dash.methods.catalogue import HEADLINE
from sciviz_dash.records import Record, pack, unpack, unpack_mask
from sciviz_dash.steps.recipe import Recipe
from sciviz_dash.workspace.views import Axes, Configured, File, Input, Link, Source, View

MAX_CARDS = 4


class Card(Configured):
    """`searched` marks the cells that auto-tune saw, which can no longer judge this card."""

    axes: Axes = (0, 1)
    fitted: bytes | None = None
    fitted_name: str = ""
    links: tuple[Link, ...] = ()
    links_as: Literal["input", "start"] = "input"
    seed: int = Field(default=0, ge=0, lt=2**31)
    searched: bytes | None = None
    colouring: str | None = None
    arrows: bool = False
    path: bool = False


class Style(Record):
    size: float = Field(default=1, ge=0.3, le=3)
    opacity: float = Field(default=0.8, ge=0.05, le=1)
    names: bool = True
    split_by: str | None = None


class Check(Record):
    """How cells are held out: whole groups of a column, and in how many folds."""

    groups: str | None = None
    n_folds: int | None = Field(default=None, ge=2, le=10)


class State(Record):
    """One piece of work.

    A colouring is "labels", "obs:COLUMN", "feature:NAME", "pseudotime" or "confidence".
    A `scratch` state holds nothing of the user's, and is not kept once they move on.
    """

    id: str = Field(default_factory=lambda: token_hex(8), pattern="^[0-9a-f]{16}$")
    scratch: bool = False
    source: Source
    recipe: Recipe
    subset: bytes | None = None
    labels: Labels | None = None
    own_labels: tuple[Labels, ...] = ()
    cards: tuple[Card, ...] = Field(
        default_factory=lambda: tuple(Card(method=key) for key in HEADLINE),
        min_length=1,
        max_length=MAX_CARDS,
    )
    selection: bytes | None = None
    colouring: str = "labels"
    style: Style = Style()
    check: Check = Check()
    similarity: File | None = None
    guest: Source | None = None
    gene_sets: File | None = None
    divisions: str | None = None

    @property
    def title(self) -> str:
        if self.source.sample:
            return SAMPLES[self.source.sample].title
        first, *others = self.source.files
        if len(others) == 2 and any("matrix.mtx" in file.name for file in self.source.files):
            return "10x matrix"
        return first.name + (f" and {len(others)} more" if others else "")

    @property
    def files(self) -> list[File]:
        sources = [source for source in (self.source, self.guest) if source]
        files = [file for source in sources for file in (*source.files, source.label_table)]
        return [file for file in (*files, self.similarity, self.gene_sets) if file]

    @property
    def data(self) -> Input:
        cells = self.subset
        if self.labels and self.labels.hidden:
            cells = _without(self.subset, self.labels.packed, self.labels.hidden)
        return Input(source=self.source, recipe=self.recipe, cells=cells)

    def view(self, card: Card) -> View:
        """Only what the card's picture depends on, so that other edits find it in the cache."""
        supervised = any(step.entry.uses_labels for step in (card, *card.links))
        return View(
            data=self.data,
            labels=self.labels.packed if self.labels and supervised else None,
            similarity=self.similarity if "precomputed" in card.values.values() else None,
            guest=self.guest,
            **{name: getattr(card, name) for name in _PICTURE_FIELDS},
        )

    def with_card(self, index: int, card: Card) -> "State":
        return self.but(cards=(*self.cards[:index], card, *self.cards[index + 1 :]))

    def with_own_labels(self, labels: Labels) -> "State":
        """Use these labels, and keep them under their name beside the file's own."""
        others = tuple(kept for kept in self.own_labels if kept.name != labels.name)
        return self.but(labels=labels, own_labels=(*others, labels))


class Screen(Record):
    """`versus` is the class that markers are compared with; `sweep` names what tuning varies."""

    focus: int = Field(default=0, ge=0, lt=MAX_CARDS)
    enlarged: bool = False
    tab: str = "rs"
    drawer: str | None = None
    combine: Literal["new", "add", "subtract"] = "new"
    presenting: bool = False
    lesson: str | None = None
    step: int = Field(default=0, ge=0)
    search: str = ""
    clustering: Clustering = Clustering()
    cluster_on: int | None = None
    versus: str | None = None
    marker_order: Literal["effect", "difference", "detected", "adjusted_p", "feature"] = "effect"
    marker_reversed: bool = False
    rs_components: int = Field(default=0, ge=0, le=100)
    graph_scale: int = Field(default=0, ge=0, le=7)
    sweep: tuple[str, ...] = ()
    target: str = "recall"
    figure: str = "cards"


_PICTURE_FIELDS = ("method", "settings", "axes", "fitted", "links", "links_as", "seed")


@lru_cache(maxsize=16)
def _without(subset: bytes | None, codes: bytes, hidden: tuple[int, ...]) -> bytes:
    shown = ~np.isin(unpack(codes), hidden)
    return pack(shown if subset is None else shown & unpack_mask(subset))
