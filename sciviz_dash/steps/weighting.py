"""What the steps that weigh features share. None centres, so that sparse values stay sparse."""

from typing import Any

import numpy as np
from numba import njit

from sciviz_dash.dataset import passes
from sciviz_dash.steps.base import Stage, Step, StepData


class Weighting(Step):
    """Clips each feature at a ceiling, then multiplies it by a factor."""

    stage = Stage.WEIGH

    def weigh(self, data: StepData, factor: np.ndarray, ceiling: Any = np.inf) -> StepData:
        self.factor = factor.astype(np.float32)
        self.ceiling = np.full(len(factor), ceiling, dtype=np.float32)
        return self.apply(data)

    def apply(self, data: StepData) -> StepData:
        values = data.block.values
        if not passes.is_sparse(values):
            return data.with_values(np.minimum(values, self.ceiling) * self.factor)
        return data.with_values(passes.mapped(values, _weighted, self.ceiling, self.factor))


def _weighted(block: Any, rows: Any, columns: Any, ceiling: Any, factor: Any) -> np.ndarray:
    return _clipped_and_scaled(block.data, block.indices, ceiling[columns], factor[columns])


@njit(nogil=True, cache=True)
def _clipped_and_scaled(
    values: np.ndarray, columns: np.ndarray, ceiling: np.ndarray, factor: np.ndarray
) -> np.ndarray:
    weighted = np.empty(len(values), np.float32)
    for entry in range(len(values)):
        column = np.uint64(columns[entry])
        weighted[entry] = min(values[entry], ceiling[column]) * factor[column]
    return weighted
