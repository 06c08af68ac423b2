"""Make cells comparable, however deeply each was sequenced."""

from dataclasses import replace
from typing import Any

import numpy as np
from numba import njit

from sciviz_dash.dataset import matrices, passes
from sciviz_dash.errors import UserError
from sciviz_dash.steps.base import Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import COUNTED

COUNTS_PER_CELL = 10_000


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
        totals = depth if self.normalise else COUNTS_PER_CELL
        factors = np.broadcast_to(COUNTS_PER_CELL / np.maximum(totals, 1e-9), counts.shape[0])
        scaled = passes.mapped(counts, _scaled_rows, factors.astype(np.float32))
        return replace(data, depth=depth).with_values(scaled)

    def describe(self) -> list[str]:
        done = self.normalise and self.kind != "protein"
        return [f"Normalise to {COUNTS_PER_CELL:,} counts a cell"] if done else []


def _scaled_rows(block: Any, rows: Any, columns: Any, factors: np.ndarray) -> np.ndarray:
    return _times(block.data, block.indptr, factors[rows])


@njit(nogil=True, cache=True)
def _times(values: np.ndarray, starts: np.ndarray, factors: np.ndarray) -> np.ndarray:
    scaled = np.empty(len(values), np.float32)
    for row in range(len(factors)):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            scaled[entry] = factors[row] * values[entry]
    return scaled
