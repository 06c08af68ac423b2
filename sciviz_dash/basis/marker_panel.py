"""The panel of markers that the user asks for, and what it comes to in a scene."""

from dataclasses import dataclass

import pandas as pd
from pydantic import Field

from sciviz_dash.analysis.marker_panel.design import FEWEST_CELLS, Design, Tally, TwoMarkerGate
from sciviz_dash.basis.scene import Scene
from sciviz_dash.basis.wording import sentences
from sciviz_dash.dataset.matrices import JOINED
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import counted, listed
from sciviz_dash.queries import marker_panels
from sciviz_dash.queries.data import class_codes
from sciviz_dash.queries.marker_panels import Among
from sciviz_dash.queries.studies import study
from sciviz_dash.records import Record

MOST_MARKERS = 40
# One search gives every size up to this, so that another number of markers needs no wait.
_USUALLY_SEARCHED = 12
# A sort that gains less than this share of the way to full purity has done next to nothing.
_LEAST_GAIN = 0.1


class PanelWish(Record):
    """A panel of `n_markers` for the classes with these ids, or without any for the largest."""

    types: tuple[str, ...] = ()
    n_markers: int = Field(default=4, ge=1, le=MOST_MARKERS)
    among: Among = "all"


@dataclass(frozen=True)
class MarkerPanel:
    """A wish's design, with the types' names and colours, and the `size` that could be met.

    `held_out` says what was hidden, such as "donors". `notes` are sentences on how to read it.
    """

    types: tuple[str, ...]
    colours: tuple[str, ...]
    size: int
    design: Design
    held_out: str
    notes: list[str]

    @property
    def markers(self) -> tuple[str, ...]:
        return self.design.panels[self.size - 1]

    @property
    def signed(self) -> tuple[str, ...]:
        """The markers as they are shown. A single type's say whether it is high or low in each."""
        return self.design.signed[self.size - 1]

    @property
    def tally(self) -> Tally:
        """How the panel of this size sorted each type."""
        every = self.design.held_out
        return Tally(every.n_sorted[self.size - 1], every.n_right[self.size - 1], every.n_wanted)

    def required_gate(self) -> TwoMarkerGate:
        if self.design.gate is None:
            raise UserError("A gate is for one type, and needs two markers to choose from.")
        return self.design.gate

    def table(self) -> pd.DataFrame:
        """Give a row for each type, and for a single type one more for its gate."""
        table = pd.DataFrame(
            {
                "class": self.types,
                "by": "panel",
                # Spreadsheets may garble a true minus sign.
                "markers": ", ".join(self.signed).replace("−", "-"),
                "purity": self.tally.purity,
                "yield": self.tally.yields,
                "unsorted": self.design.shares,
                "held_out": self.held_out,
            }
        )
        if gate := self.design.gate:
            of_gate = {"purity": gate.held_out.purity, "yield": gate.held_out.yields}
            row = table.assign(by="gate", markers=in_words(gate), **of_gate)
            table = pd.concat([table, row], ignore_index=True)
        return table

    def outcome(self, tally: Tally, *, briefly: bool = False) -> str:
        """Say how a sort of one size went, on average over the types."""
        purity = pd.Series(tally.purity).fillna(0).mean()
        unsorted = self.design.shares.mean()
        mean = "Mean purity" if len(self.types) > 1 else "Purity"
        words = f"{mean} {purity:.0%} and yield {tally.yields.mean():.0%}"
        if briefly:
            return words
        words += f", in {self.held_out} that were not used to choose the markers"
        if purity - unsorted < _LEAST_GAIN * (1 - unsorted):
            return f"{words}: hardly purer than without sorting ({unsorted:.0%})"
        return words


def in_words(gate: TwoMarkerGate) -> str:
    """Write a gate's limits, as in "CD3 > 1.2, CD8 < 0.8". A marker without any is left out."""
    parts = []
    for name, (least, most) in zip(gate.markers, gate.spans, strict=True):
        has_least, has_most = least > -float("inf"), most < float("inf")
        if has_least and has_most:
            parts.append(f"{least:.3g} < {name} < {most:.3g}")
        elif has_least or has_most:
            parts.append(f"{name} > {least:.3g}" if has_least else f"{name} < {most:.3g}")
    return ", ".join(parts) or "all cells"


def wanted_types(scene: Scene, wish: PanelWish) -> tuple[str, ...]:
    """Give the ids of a wish's classes. No other ever stands in for one that is gone."""
    labels = scene.basis.required_labels()
    if not set(wish.types) <= set(labels.ids):
        raise UserError("A type that this panel was designed for is no longer among the labels.")
    if wish.types:
        return wish.types
    codes = pd.Series(scene.need(class_codes(scene.data, labels.packed)))
    if codes.max() < 0:
        raise UserError("None of these cells has a label to design a panel for.")
    return (labels.ids[codes[codes >= 0].mode()[0]],)


def marker_panel(scene: Scene, wish: PanelWish) -> MarkerPanel:
    """Design the panel that is wished for."""
    basis = scene.basis
    labels = basis.required_labels()
    codes, too_small = _large_enough(scene, wish)
    largest = _USUALLY_SEARCHED if wish.n_markers <= _USUALLY_SEARCHED else MOST_MARKERS
    check = basis.holding_out.but(n_folds=None)
    design = scene.need(
        marker_panels.designed(scene.data, labels.packed, check, codes, wish.among, largest)
    )
    held_out = "cells"
    if design.n_groups:
        replicates = scene.need(study(scene.data)).replicates
        held_out = f"groups of “{check.groups}”" if check.groups else replicates
    return MarkerPanel(
        types=tuple(labels.classes[code] for code in codes),
        colours=tuple(labels.colours[code] for code in codes),
        size=min(wish.n_markers, len(design.panels)),
        design=design,
        held_out=held_out,
        notes=_notes(scene, wish, design, too_small),
    )


def _large_enough(scene: Scene, wish: PanelWish) -> tuple[tuple[int, ...], list[str]]:
    """Give the codes of the wished types that have enough cells, and the names of the others."""
    labels = scene.basis.required_labels()
    cells = scene.need(class_codes(scene.data, labels.packed))
    wished = [labels.ids.index(class_id) for class_id in wanted_types(scene, wish)]
    codes = tuple(code for code in wished if (cells == code).sum() >= FEWEST_CELLS)
    too_small = [labels.classes[code] for code in wished if code not in codes]
    if not codes:
        raise UserError(
            f"Too few cells for a panel: {listed(too_small)}. "
            f"Choose a type with at least {FEWEST_CELLS}."
        )
    return codes, too_small


def _notes(scene: Scene, wish: PanelWish, design: Design, too_small: list[str]) -> list[str]:
    labels = scene.basis.required_labels()
    notes = []
    if too_small:
        notes.append(f"Left out, with fewer than {FEWEST_CELLS} cells: {listed(too_small)}")
    if len(design.panels) < wish.n_markers:
        notes.append(f"There is room for only {counted(len(design.panels), 'marker')}")
    if design.n_fitted < design.n_cells:
        notes.append(
            f"Chosen on {design.n_fitted:,} of {design.n_cells:,} cells, and tested on all"
        )
    if n_unlabelled := int((scene.need(class_codes(scene.data, labels.packed)) < 0).sum()):
        notes.append(f"{counted(n_unlabelled, 'unlabelled cell')} count against purity")
    if labels.derived:
        notes.append(
            f"These {labels.noun.plural} were found in this same data, so a real sort may do worse"
        )
    recipe = marker_panels.measured(scene, scene.data, wish.among).recipe
    if wish.among == "surface" and recipe.modality not in (JOINED, "protein"):
        rna = ", and RNA is only a hint of a protein" if recipe.of_genes else ""
        notes.append(f"The list of surface proteins is model-labelled (written by an AI){rna}")
    return [sentences(note) for note in notes]
