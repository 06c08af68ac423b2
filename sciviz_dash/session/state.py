"""A piece of work as a value. Each `State` is one undo step."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from secrets import token_hex
from typing import Literal

import numpy as np
from pydantic import Field

from sciviz_dash.analysis.significance import Split
from sciviz_dash.analysis.verdict import Verdict
from sciviz_dash.dataset.gates import Gates, Outline, are_gates
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.dataset.samples import SAMPLES
from sciviz_dash.errors import UserError
from sciviz_dash.methods.catalogue import HEADLINE, lookup
from sciviz_dash.methods.parameters import Value
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.verdicts import cluster_splits, verdict
from sciviz_dash.queries.views import (
    Check,
    Companion,
    Components,
    Configured,
    File,
    Input,
    Link,
    MarkerFile,
    Source,
    View,
)
from sciviz_dash.records import Record, pack, unpack, unpack_mask
from sciviz_dash.session.screen import Screen, Sweep
from sciviz_dash.session.sheet import MAX_SUBFIGURES, Sheet, Sixths, Subject
from sciviz_dash.steps.choices import Choices
from sciviz_dash.steps.recipe import Recipe

MAX_CARDS = 4
Compared = Literal["classes", "gates", "all"]


class Colouring(Record):
    """`name` is that of the column, the feature, or a measure of quality's limit.

    A score is of the `genes`, and `name` is its title.
    """

    kind: Literal[
        "labels", "column", "feature", "score", "pseudotime", "confidence", "quality", "density"
    ] = "labels"
    name: str = ""
    genes: tuple[str, ...] = ()


BY_LABELS = Colouring()
BY_DENSITY = Colouring(kind="density")


class Tuned(Record):
    """The values that Auto-tune chose for a card, and the ids of the classes that it aimed at."""

    values: tuple[tuple[str, Value], ...]
    class_ids: tuple[str, ...]


class Card(Configured):
    """`searched` marks the cells that Auto-tune saw, which cannot judge what it `tuned`.

    `own_values` are those that the user set, among the ones that As published would change.
    Its RS plot is computed on `rs_components` components, or for 0 on the picture.
    """

    id: int = 0
    axes: Components = (0, 1)
    fitted: bytes | None = None
    fitted_name: str = ""
    links: tuple[Link, ...] = ()
    links_as: Literal["input", "start"] = "input"
    seed: int = Field(default=0, ge=0, lt=2**31)
    searched: bytes | None = None
    tuned: Tuned | None = None
    own_values: tuple[tuple[str, Value], ...] = ()
    colouring: Colouring | None = None
    arrows: bool = False
    path: bool = False
    held_out_curve: bool = False
    rs_components: int = Field(default=0, ge=0, le=100)

    def with_own_values(self, values: Mapping[str, object]) -> "Card":
        """Set parameters at the user's wish, so that As published does not take them back."""
        card = self.with_values(values)
        changed = [name for name in self.entry.sharper if card.values[name] != self.values[name]]
        own = dict(self.own_values) | {name: card.values[name] for name in changed}
        return card.but(own_values=own.items())

    def seen_in_tuning(self, labels: Labels | None) -> bytes | None:
        """Return `searched`, for as long as a tuned value and a class that it aimed at remain."""
        if self.tuned is None:
            return self.searched
        same_values = not set(self.tuned.values).isdisjoint(self.settings)
        same_classes = labels and not set(self.tuned.class_ids).isdisjoint(labels.ids)
        return self.searched if same_values and same_classes else None


class Style(Record):
    size: float = Field(default=1, ge=0.3, le=3)
    opacity: float = Field(default=0.8, ge=0.05, le=1)
    names: bool = True
    split_by: str | None = None


class Subfigure(Record):
    """A panel of the figure: a chart, with the work and the screen as they were when it was added.

    `height` is the plot's, in millimetres. What is not set follows from the chart.
    """

    id: int
    subject: Subject
    state: "State"
    screen: Screen
    sweep: Sweep | None = None
    title: str = Field(default="", max_length=200)
    width: Sixths | None = None
    height: int | None = Field(default=None, ge=15, le=240)


def new_work_id() -> str:
    return token_hex(8)


def new_card(method: str, *, as_published: bool = False) -> Card:
    """A card starts on the sharper settings. Its own defaults are the published ones."""
    return Card(method=method).with_values({} if as_published else lookup(method).sharper)


def numbered(cards: Collection[Card]) -> tuple[Card, ...]:
    return tuple(card.but(id=number) for number, card in enumerate(cards))


class State(Record):
    """A `scratch` state holds nothing of the user's, and is not kept once they move on.

    Labels and masks go by position, so `cell_ids` is a digest of the ids that they were made for.
    `labels_aside` wait while others stand in, among re-embedded cells that are all of one class.
    `correction_undecided` lasts until the design or the user says whether to correct batches.
    `outline` is that of the selection, if it was drawn on a plot of two features.
    `gate_id` is of the gate that was last entered, since several may hold the same cells.
    `choices` remember the user's steps while the values are taken to be of another kind.
    """

    id: str = Field(default_factory=new_work_id, pattern="^[0-9a-f]{16}$")
    scratch: bool = False
    source: Source
    cell_ids: str | None = None
    recipe: Recipe
    choices: tuple[Choices, ...] = ()
    subset: bytes | None = None
    labels: Labels | None = None
    own_labels: tuple[Labels, ...] = ()
    cards: tuple[Card, ...] = Field(
        default_factory=lambda: numbered([new_card(key) for key in HEADLINE]),
        min_length=1,
        max_length=MAX_CARDS,
    )
    labels_aside: Labels | None = None
    gates: Gates = ()
    gate_id: int | None = None
    selection: bytes | None = None
    outline: Outline | None = None
    colouring: Colouring = BY_LABELS
    style: Style = Style()
    check: Check = Check()
    similarity: Companion | None = None
    second_file: Source | None = None
    gene_sets: File | None = None
    divisions: str | None = None
    plotted_genes: tuple[str, ...] = ()
    marker_lists: MarkerFile | None = None
    reference: Source | None = None
    correction_undecided: bool = False
    conditions: tuple[str, str] | None = None
    compare_within: Compared = "classes"
    sheet: Sheet = Sheet()
    subfigures: tuple[Subfigure, ...] = Field(default=(), max_length=MAX_SUBFIGURES)

    @property
    def title(self) -> str:
        if not self.source.files:
            sample = SAMPLES.get(self.source.sample or "")
            return sample.title if sample else "Unknown sample"
        first, *others = self.source.files
        if len(others) == 2 and any("matrix.mtx" in file.name for file in self.source.files):
            return "10x matrix"
        if first.folder and all(file.folder[:1] == first.folder[:1] for file in others):
            return first.folder[0]
        return first.name + (f" and {len(others)} more" if others else "")

    @property
    def files(self) -> list[File]:
        sources = filter(None, (self.source, self.second_file, self.reference))
        companions = filter(None, (self.similarity, self.gene_sets, self.marker_lists))
        files = [*(file for source in sources for file in source.all_files), *companions]
        earlier = [file for subfigure in self.subfigures for file in subfigure.state.files]
        return files + [file for file in dict.fromkeys(earlier) if file not in files]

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
    def packed_labels(self) -> bytes | None:
        return self.labels.packed if self.labels else None

    def required_labels(self) -> Labels:
        if self.labels is None:
            raise UserError("This needs labels. Find clusters, or choose some under Labels.")
        return self.labels

    @property
    def data(self) -> Input:
        cells = self.subset
        if self.labels and self.labels.hidden:
            cells = _without(self.subset, self.labels.packed, self.labels.hidden)
        # A correction by sample would remove the very differences between classes of samples.
        of_samples = self.labels and self.labels.of_samples
        return Input(
            source=self.source,
            recipe=self.recipe.uncorrected if of_samples else self.recipe,
            cells=cells,
            cell_ids=self.cell_ids,
            labels=self.packed_labels if self.recipe.sees_labels else None,
        )

    @property
    def as_published(self) -> bool:
        """Whether there are cards that could extend their papers, and none does."""
        could = [card for card in self.cards if card.entry.extended_with]
        return bool(could) and not any(card.extends_paper for card in could)

    @property
    def compared(self) -> Compared:
        """Within what the conditions are compared: as the user chose, or else the next best."""
        if self.compare_within == "all":
            return "all"
        labels = self.labels
        has_classes = labels and not (labels.of_samples or are_gates(labels))
        if self.gates and (self.compare_within == "gates" or not has_classes):
            return "gates"
        return "classes" if has_classes else "all"

    @property
    def compares_gates(self) -> bool:
        return self.compared == "gates"

    @property
    def holding_out(self) -> Check:
        """The check, without groups that are the classes themselves and so cannot be held out."""
        if self.labels and self.labels.name == self.check.groups:
            return self.check.but(groups=None)
        return self.check

    def view(self, card: Card) -> View:
        """Only what the card's picture depends on, so that other edits find it in the cache."""
        supervised = any(step.entry.uses_labels for step in (card, *card.links))
        return View(
            data=self.data,
            labels=self.packed_labels if supervised else None,
            similarity=self.similarity if card.entry.takes_similarity(card.values) else None,
            second_file=self.second_file,
            **{name: getattr(card, name) for name in _PICTURE_FIELDS},
        )

    def verdict_on(self, card: Card) -> Query[Verdict]:
        labels = self.required_labels()
        searched = card.seen_in_tuning(labels)
        return verdict(self.view(card), labels.packed, self.holding_out, searched)

    def evidence_on(self, card: Card) -> Query[Verdict | list[Split]]:
        """Labels made from the features pass a held-out test, so they must show valleys."""
        return self.splits if self.required_labels().derived else self.verdict_on(card)

    @property
    def splits(self) -> Query[list[Split]]:
        labels = self.required_labels()
        return cluster_splits(self.data, labels.packed)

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

    def keeping_columns(self, columns: Collection[str]) -> "State":
        """Without any setting that names another column, since the data no longer has it."""

        def known(name: str | None) -> str | None:
            return name if name in columns else None

        def possible(colouring: Colouring | None) -> Colouring | None:
            gone = colouring and colouring.kind == "column" and colouring.name not in columns
            return None if gone else colouring

        cards = [
            card.but(
                colouring=possible(card.colouring),
                links=[link for link in card.links if link.column == known(link.column)],
            )
            for card in self.cards
        ]
        by_columns = {
            name: known(getattr(self.recipe, name)) for name in ("integrate", "doublets_by")
        }
        return self.but(
            recipe=self.recipe.but(**by_columns),
            cards=cards,
            colouring=possible(self.colouring) or BY_LABELS,
            style=self.style.but(split_by=known(self.style.split_by)),
            check=self.check.but(groups=known(self.check.groups)),
            divisions=known(self.divisions),
        )


_PICTURE_FIELDS = ("method", "settings", "axes", "fitted", "links", "links_as", "seed")


@lru_cache(maxsize=16)
def _without(subset: bytes | None, codes: bytes, hidden: tuple[int, ...]) -> bytes:
    shown = ~np.isin(unpack(codes), hidden)
    return pack(shown if subset is None else shown & unpack_mask(subset))
