"""Bring each marker's brightest cells to 1."""

import numpy as np

from sciviz_dash.dataset import matrices
from sciviz_dash.steps.base import Control, Setting, StepData
from sciviz_dash.steps.kinds import CYTOMETRY
from sciviz_dash.steps.scale import UnitVariance
from sciviz_dash.steps.weighting import Weighting


class TopPercentile(Weighting):
    percentile = Setting("Scale to the 99.9th percentile", False, excludes="scale")

    def is_on(self) -> bool:
        return self.percentile and not self.value_of(UnitVariance.scale) and self.kind != "peaks"

    def controls(self, data: StepData) -> list[Control]:
        return super().controls(data) if self.kind in CYTOMETRY else []

    def fit(self, data: StepData) -> StepData:
        top = np.quantile(matrices.dense(data.block.values), 0.999, axis=0)
        return self.weigh(data, 1 / np.where(top > 0, top, 1))

    def describe(self) -> list[str]:
        return ["Scale to the 99.9th percentile"]
