"""Leave out cells by their counts, their genes and their mitochondrial share."""

from dataclasses import replace
from typing import Any

import numpy as np

from sciviz_dash.dataset.matrices import Block, Matrix, genes_detected, total_counts
from sciviz_dash.steps.base import Control, Measure, Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import COUNTED


class FilterCells(Step):
    stage = Stage.CELLS
    kinds = COUNTED
    min_counts = Setting("Fewest counts a cell", 0.0)
    min_genes = Setting("Fewest genes a cell", 0)
    max_mito = Setting("Most mitochondrial, %", 100.0, most=100)

    def is_on(self) -> bool:
        return True

    def suggest(self, data: StepData) -> dict[str, Any]:
        of_droplets = self.kind == "counts"
        return {"min_counts": empty_droplet_cutoff(data.block.values)} if of_droplets else {}

    def controls(self, data: StepData) -> list[Control]:
        per_cell = {
            "min_counts": total_counts(data.block.values),
            "min_genes": genes_detected(data.block.values),
            "max_mito": mito_percent(data.block),
        }
        controls = []
        for box in super().controls(data):
            cut = None if box.value == self.settings[box.name].default else box.value
            measure = Measure(per_cell[box.name].astype(float), cut, log=box.name != "max_mito")
            # Where no gene is named MT-…, there is nothing to filter by.
            if box.name != "max_mito" or np.nansum(measure.values):
                controls.append(replace(box, measure=measure))
        return controls

    def apply(self, data: StepData) -> StepData:
        totals = total_counts(data.block.values)
        if self.values["normalise"]:
            data = data.without_cells(totals <= 0, "with no counts")
        data = data.without_cells(totals < self.min_counts, f"under {self.min_counts:,.0f} counts")
        if self.min_genes:
            few = genes_detected(data.block.values) < self.min_genes
            data = data.without_cells(few, f"under {self.min_genes:,} genes")
        if self.max_mito < 100:
            dying = mito_percent(data.block) > self.max_mito
            data = data.without_cells(dying, f"over {self.max_mito:g}% mitochondrial")
        return data


def mito_percent(block: Block) -> np.ndarray:
    mitochondrial = np.asarray(block.names.str.upper().str.startswith("MT-"), dtype=np.float32)
    return 100 * (block.values @ mitochondrial) / np.maximum(total_counts(block.values), 1e-9)


def empty_droplet_cutoff(values: Matrix) -> float:
    """The fewest counts of a real cell where most barcodes are empty droplets, else 0.

    As in Cell Ranger's first rule, cells are within a tenth of the deepest barcodes. The cap
    keeps small cells beside very deep ones.
    """
    if values.shape[0] < 1000 or values.shape[1] < 100:
        return 0
    totals = np.sort(np.nan_to_num(total_counts(values)))[::-1]
    cutoff = min(totals[min(30, len(totals) // 1000)] / 10, 500)
    return float(round(cutoff)) if cutoff >= 20 and np.median(totals) < cutoff / 3 else 0
