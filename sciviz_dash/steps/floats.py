"""Values that are not counts have no depth, and only need to be float32."""

import numpy as np
from scipy import sparse

from sciviz_dash.dataset import matrices
from sciviz_dash.steps.base import Stage, Step, StepData
from sciviz_dash.steps.kinds import COUNTED, CYTOMETRY, KINDS


class AsFloats(Step):
    stage = Stage.LINEAR
    kinds = tuple(kind for kind in KINDS if kind not in COUNTED)

    def apply(self, data: StepData) -> StepData:
        if sparse.issparse(data.block.values) and self.kind not in CYTOMETRY:
            return data.with_values(data.block.values.astype(np.float32, copy=False))
        return data.with_values(matrices.dense(data.block.values))
