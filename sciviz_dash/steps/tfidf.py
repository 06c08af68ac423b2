"""Give more weight to the peaks that are open in few cells."""

import numpy as np

from sciviz_dash.dataset import matrices, passes
from sciviz_dash.dataset.passes import COUNTS_PER_CELL
from sciviz_dash.methods.algebra import transposed_product
from sciviz_dash.steps.base import Setting, StepData
from sciviz_dash.steps.log import Log
from sciviz_dash.steps.normalise import NormaliseDepth
from sciviz_dash.steps.weighting import Weighting


class TfIdf(Weighting):
    """log(1 + TF)·log(1 + cells / cells open), or Signac's log(1 + TF·cells / counts)."""

    kinds = ("peaks",)
    signac = Setting(
        "LSI as in Signac",
        False,
        "Weights peaks before the log, and scales each component to unit variance.",
    )

    def is_on(self) -> bool:
        return True

    def fit(self, data: StepData) -> StepData:
        n_cells = data.block.values.shape[0]
        if self.signac:
            return self.weigh(data, n_cells / self._peak_counts(data))
        cells_open = np.maximum(matrices.column_detections(data.block.values), 1)
        return self.weigh(data, np.log1p(n_cells / cells_open))

    def apply(self, data: StepData) -> StepData:
        if not self.signac:
            return super().apply(data)
        weighted = super().apply(self._unlogged(data))
        return _mapped(np.log1p, weighted) if self.value_of(Log.log) else weighted

    def describe(self) -> list[str]:
        return [f"Weight rare peaks (TF-IDF{', as in Signac' if self.signac else ''})"]

    def _peak_counts(self, data: StepData) -> np.ndarray:
        """Each peak's counts in all cells, as they were before the earlier steps."""
        assert data.depth is not None
        undo = data.depth / COUNTS_PER_CELL if self.value_of(NormaliseDepth.normalise) else 1
        factors = np.full(len(data.depth), undo, dtype=np.float32)
        return transposed_product(self._unlogged(data).block.values, factors)

    def _unlogged(self, data: StepData) -> StepData:
        return _mapped(np.expm1, data) if self.value_of(Log.log) else data


def _mapped(function: np.ufunc, data: StepData) -> StepData:
    """Apply a function that keeps a zero at zero to the peaks, which are sparse by now."""
    return data.with_values(passes.mapped(data.block.values, passes.each_value, function))
