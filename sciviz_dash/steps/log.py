"""The log of counts."""

from typing import Any

import numpy as np

from sciviz_dash.dataset import passes
from sciviz_dash.steps.base import Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import COUNTED


class Log(Step):
    stage = Stage.LOG
    kinds = COUNTED
    log = Setting("Log-transform: log(1 + x)", False)

    def suggest(self, data: StepData) -> dict[str, Any]:
        return {"log": True}

    def apply(self, data: StepData) -> StepData:
        # In place, which saves the largest array of all: NormaliseDepth has made a copy.
        values = data.block.values
        if not passes.is_sparse(values):
            return data.with_values(np.log1p(values, out=values))
        return data.with_values(passes.mapped(values, passes.each_value, np.log1p, in_place=True))

    def describe(self) -> list[str]:
        return ["Log-transform: log(1 + x)"]
