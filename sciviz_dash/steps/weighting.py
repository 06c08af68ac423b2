"""What the steps that weigh features share. None centres, so that sparse values stay sparse."""

from typing import Any

import numpy as np
from scipy import sparse

from sciviz_dash.dataset import matrices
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
        if not sparse.issparse(values):
            return data.with_values(np.minimum(values, self.ceiling) * self.factor)
        weighted = np.minimum(values.data, self.ceiling[values.indices])
        weighted *= self.factor[values.indices]
        return data.with_values(matrices.with_values(values, weighted))
