"""Values that are not counts have no depth, and only need to be float32."""

import numpy as np

from sciviz_dash.dataset import matrices, passes
from sciviz_dash.steps.base import Stage, Step, StepData
from sciviz_dash.steps.kinds import COUNTED, CYTOMETRY, KINDS


class AsFloats(Step):
    stage = Stage.LINEAR
    kinds = tuple(kind for kind in KINDS if kind not in COUNTED)

    def apply(self, data: StepData) -> StepData:
        values = data.block.values
        if not passes.is_sparse(values) or self.kind in CYTOMETRY:
            return data.with_values(matrices.dense(values))
        if values.dtype == np.float32:
            return data
        return data.with_values(passes.mapped(values, passes.each_value, np.asarray))
