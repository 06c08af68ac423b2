"""Leave out cells by one limit on their counts, their genes or their mitochondrial share."""

from dataclasses import replace
from typing import Any

import numpy as np

from sciviz_dash.dataset.matrices import Block, genes_detected, total_counts
from sciviz_dash.steps.base import Control, Measure, Setting, Stage, Step, StepData
from sciviz_dash.steps.counts import gene_counts
from sciviz_dash.steps.kinds import COUNTED
from sciviz_dash.steps.limits import empty_droplet_cutoff, mito_percent, not_applied
from sciviz_dash.steps.normalise import NormaliseDepth


class FilterCells(Step):
    stage = Stage.CELLS
    kinds = (*COUNTED, "logged", "scaled")
    min_counts = Setting("Fewest counts a cell", 0.0)
    min_genes = Setting("Fewest genes a cell", 0)
    max_mito = Setting("Most mitochondrial, %", 100.0, most=100)

    def is_on(self) -> bool:
        return self.kind in COUNTED or super().is_on()

    def suggest(self, data: StepData) -> dict[str, Any]:
        of_droplets = self.kind == "counts"
        return {"min_counts": empty_droplet_cutoff(data.block.values)} if of_droplets else {}

    def controls(self, data: StepData) -> list[Control]:
        counts = self._counts(data)
        controls = []
        for box in super().controls(data):
            cut = None if box.value == self.settings[box.name].default else box.value
            values = _per_cell(box.name, counts)
            if values is not None:
                measure = Measure(values.astype(float), cut, log=box.name != "max_mito")
                controls.append(replace(box, measure=measure))
            elif cut is not None:
                controls.append(box)
        return controls

    def apply(self, data: StepData) -> StepData:
        counts = self._counts(data)
        if self.kind in COUNTED and self.value_of(NormaliseDepth.normalise):
            data = data.without_cells(total_counts(data.block.values) <= 0, "with no counts")
        reasons = {
            "min_counts": f"under {self.min_counts:,.0f} counts",
            "min_genes": f"under {self.min_genes:,} genes",
            "max_mito": f"over {self.max_mito:g}% mitochondrial",
        }
        for name, reason in reasons.items():
            limit = self.value_of(self.settings[name])
            if limit == self.settings[name].default:
                continue
            values = _per_cell(name, counts)
            if values is None:
                data = data.noting(not_applied(name, has_counts=counts is not None))
            else:
                beyond = values > limit if name == "max_mito" else values < limit
                data = data.without_cells(beyond, reason)
        return data

    def _counts(self, data: StepData) -> Block | None:
        if self.kind in COUNTED:
            return data.block
        return gene_counts(data.adata, data.matrix, self.kind)


def _per_cell(name: str, counts: Block | None) -> np.ndarray | None:
    """The measure that a limit is on, or None if these cells do not have it."""
    if counts is None:
        return None
    if name == "max_mito":
        return mito_percent(counts)
    return (total_counts if name == "min_counts" else genes_detected)(counts.values)
