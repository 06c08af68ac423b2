"""Make cells comparable, however deeply each was sequenced."""

from dataclasses import replace
from typing import Any

import numpy as np

from sciviz_dash.dataset import matrices, passes
from sciviz_dash.dataset.passes import COUNTS_PER_CELL
from sciviz_dash.errors import UserError
from sciviz_dash.steps.base import Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import COUNTED


class NormaliseDepth(Step):
    """Scales each cell's counts to the same total.

    It runs even when unticked, to make the float32 copy that the log then overwrites.
    """

    stage = Stage.LINEAR
    kinds = COUNTED
    normalise = Setting("Normalise each cell's depth", False)

    def is_on(self) -> bool:
        return True

    def suggest(self, data: StepData) -> dict[str, Any]:
        # A handful of genes says nothing about a cell's depth.
        return {"normalise": len(data.block.names) >= 20 or self.kind != "counts"}

    def apply(self, data: StepData) -> StepData:
        if matrices.has_negative(data.block.values):
            raise UserError("These values cannot be counts, because some are negative.")
        if self.kind == "protein":  # CentreCells normalises these, after the log
            return data.with_values(matrices.dense(data.block.values).copy())
        counts = matrices.as_sparse(data.block.values)
        depth = matrices.total_counts(counts)
        if self.normalise:
            scaled = passes.normalised(counts)
        else:
            scaled = passes.mapped(counts, passes.each_value, np.array)
        return replace(data, depth=depth).with_values(scaled)

    def describe(self) -> list[str]:
        done = self.normalise and self.kind != "protein"
        return [f"Normalise to {COUNTS_PER_CELL:,} counts a cell"] if done else []
