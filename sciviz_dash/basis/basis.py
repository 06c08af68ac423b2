"""What results rest on: the cells, their steps, their labels and their gates."""

from collections.abc import Collection
from functools import lru_cache
from typing import Literal, Self

import numpy as np

from sciviz_dash.analysis.plan import Plan
from sciviz_dash.analysis.significance import Split
from sciviz_dash.analysis.verdict import Verdict
from sciviz_dash.basis.cards import Card
from sciviz_dash.dataset.gates import Gates, are_gates, gate_of
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.dataset.nouns import GROUP, Noun
from sciviz_dash.errors import UserError
from sciviz_dash.queries.pathways import GeneSets
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.verdicts import cluster_splits, verdict
from sciviz_dash.queries.views import Check, Companion, File, Input, Source, View
from sciviz_dash.records import Record, pack, unpack, unpack_mask
from sciviz_dash.steps.recipe import Recipe

Compared = Literal["classes", "gates", "all"]
_PICTURE_FIELDS = ("method", "settings", "axes", "fitted", "links", "links_as", "seed")


class Basis(Record):
    """An analysis, without its cards, its looks or its figure. Each panel keeps one of its own.

    Labels and masks go by position, so `cell_ids` is a digest of the ids that they were made for.
    `labels_aside` wait while others stand in, among re-embedded cells that are all of one class.
    `gate_id` is of the gate that was last entered, since several may hold the same cells.
    """

    source: Source
    cell_ids: str | None = None
    recipe: Recipe
    subset: bytes | None = None
    labels: Labels | None = None
    own_labels: tuple[Labels, ...] = ()
    labels_aside: Labels | None = None
    gates: Gates = ()
    gate_id: int | None = None
    selection: bytes | None = None
    check: Check = Check()
    similarity: Companion | None = None
    second_file: Source | None = None
    gene_sets: File | None = None
    divisions: str | None = None
    conditions: tuple[str, str] | None = None
    plan: Plan = Plan()
    pathways: GeneSets = GeneSets()
    compare_within: Compared = "classes"

    @property
    def files(self) -> list[File]:
        """Every file that the analysis reads."""
        sources = filter(None, (self.source, self.second_file))
        companions = filter(None, (self.similarity, self.gene_sets, *self.pathways.files))
        return [*(file for source in sources for file in source.all_files), *companions]

    @property
    def packed_labels(self) -> bytes | None:
        return self.labels.packed if self.labels else None

    @property
    def noun(self) -> Noun:
        """What the screen calls one class of the labels, even while there are none."""
        return self.labels.noun if self.labels else GROUP

    def required_labels(self) -> Labels:
        if self.labels is None:
            raise UserError("This needs labels. Find clusters, or choose some under Labels.")
        return self.labels

    @property
    def data(self) -> Input:
        cells = self.subset
        if self.labels and self.labels.hidden:
            cells = _without(self.subset, self.labels.packed, self.labels.hidden)
        recipe = self.recipe
        if self.labels and self.labels.of_samples:
            # Classes of samples differ in just what a correction removes, and in state markers.
            recipe = recipe.uncorrected.but(state_markers=())
        return Input(
            source=self.source,
            recipe=recipe,
            cells=cells,
            cell_ids=self.cell_ids,
            labels=self.packed_labels if self.recipe.sees_labels else None,
        )

    @property
    def data_to_cluster(self) -> Input:
        """The `data`, but without the state markers whatever the labels are."""
        data = self.data
        return data.but(recipe=data.recipe.but(state_markers=self.recipe.state_markers))

    @property
    def compared(self) -> Compared:
        """Say within what the conditions are compared: as the user chose, or the next best."""
        if self.compare_within == "all":
            return "all"
        has_classes = _divides_samples(self.labels)
        is_one_class = _divides_samples(self.labels_aside) and not gate_of(self.gates, self.subset)
        if self.gates and (self.compare_within == "gates" or not (has_classes or is_one_class)):
            return "gates"
        return "classes" if has_classes else "all"

    @property
    def compared_noun(self) -> Noun:
        """What Compare calls one of the parts that it divides the cells into."""
        if self.compares_gates:
            return Noun("gate")
        # Beside conditions, a plain "group" would be read as a group of donors.
        is_known = self.compared == "classes" and self.noun != GROUP
        return self.noun if is_known else Noun("cell group")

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
        """Gather only what a card's picture depends on, so that other edits find it cached."""
        supervised = any(step.entry.uses_labels for step in (card, *card.links))
        return View(
            data=self.data,
            labels=self.packed_labels if supervised else None,
            similarity=self.similarity if card.entry.takes_similarity(card.values) else None,
            second_file=self.second_file,
            turned=card.is_turned,
            **{name: getattr(card, name) for name in _PICTURE_FIELDS},
        )

    def verdict_on(self, card: Card) -> Query[Verdict]:
        labels = self.required_labels()
        searched = card.seen_in_tuning(labels)
        return verdict(self.view(card), labels.packed, self.holding_out, searched)

    def evidence_on(self, card: Card) -> Query[Verdict | list[Split]]:
        """Name the test of the labels. Those made from the features must show valleys."""
        return self.splits if self.required_labels().derived else self.verdict_on(card)

    @property
    def splits(self) -> Query[list[Split]]:
        labels = self.required_labels()
        return cluster_splits(self.data, labels.packed)

    def keeping_columns(self, columns: Collection[str]) -> Self:
        """Drop every setting that names any other column, since the data no longer has it."""

        def known(name: str | None) -> str | None:
            return name if name in columns else None

        by_columns = {
            name: known(getattr(self.recipe, name)) for name in ("integrate", "doublets_by")
        }
        return self.but(
            recipe=self.recipe.but(**by_columns),
            check=self.check.but(groups=known(self.check.groups)),
            divisions=known(self.divisions),
        )


def _divides_samples(labels: Labels | None) -> bool:
    """Tell whether these are labels within which conditions can be compared."""
    return labels is not None and not (labels.of_samples or are_gates(labels))


@lru_cache(maxsize=16)
def _without(subset: bytes | None, codes: bytes, hidden: tuple[int, ...]) -> bytes:
    shown = ~np.isin(unpack(codes), hidden)
    return pack(shown if subset is None else shown & unpack_mask(subset))
