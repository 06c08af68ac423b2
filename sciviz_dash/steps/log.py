"""The log of counts."""

from typing import Any

import numpy as np

from sciviz_dash.dataset import matrices
from sciviz_dash.methods.parallel import for_rows
from sciviz_dash.steps.base import Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import COUNTED

_AT_ONCE = 1 << 20


class Log(Step):
    stage = Stage.LOG
    kinds = COUNTED
    log = Setting("Log(1 + x)", False)

    def suggest(self, data: StepData) -> dict[str, Any]:
        return {"log": True}

    def apply(self, data: StepData) -> StepData:
        # In place, which saves the largest array of all: NormaliseDepth has made a copy.
        held = matrices.stored_values(data.block.values)
        for_rows(lambda part: np.log1p(held[part], out=held[part]), len(held), _AT_ONCE)
        return data.with_values(data.block.values)

    def describe(self) -> list[str]:
        return ["Log(1 + x)"]
