"""Give more weight to the peaks that are open in few cells."""

import numpy as np

from sciviz_dash.dataset import matrices
from sciviz_dash.steps.base import StepData
from sciviz_dash.steps.weighting import Weighting


class TfIdf(Weighting):
    kinds = ("peaks",)

    def fit(self, data: StepData) -> StepData:
        cells_open = np.maximum(matrices.column_detections(data.block.values), 1)
        return self.weigh(data, np.log1p(data.block.values.shape[0] / cells_open))

    def describe(self) -> list[str]:
        return ["Weight rare peaks (TF-IDF)"]
