"""Give each feature the same say. Peaks are weighted by TF-IDF instead."""

from typing import Any

import numpy as np

from sciviz_dash.steps.base import Setting, StepData
from sciviz_dash.steps.kinds import GENES
from sciviz_dash.steps.weighting import Weighting

_CLIP_AT_SDS = 10


class UnitVariance(Weighting):
    scale = Setting("Scale to unit variance", False, excludes="percentile")

    def is_on(self) -> bool:
        return self.scale and self.kind != "peaks"

    def suggest(self, data: StepData) -> dict[str, Any]:
        return {"scale": self.kind in GENES}

    def fit(self, data: StepData) -> StepData:
        mean, variance = data.block.moments
        sd = np.sqrt(variance)
        return self.weigh(data, 1 / sd, ceiling=mean + _CLIP_AT_SDS * sd)

    def describe(self) -> list[str]:
        return [f"Scale to equal variance, capped at {_CLIP_AT_SDS} SD"]
