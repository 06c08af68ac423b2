"""Cytometry's log, which is linear around zero."""

from typing import Any

import numpy as np

from sciviz_dash.steps.base import Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import CYTOMETRY


class Arcsinh(Step):
    stage = Stage.LOG
    kinds = CYTOMETRY
    cofactor = Setting("Arcsinh cofactor", 0.0, "5 for mass, 150 for flow; 0 skips it.")

    def suggest(self, data: StepData) -> dict[str, Any]:
        return {"cofactor": 5 if self.kind == "mass" else 150}

    def apply(self, data: StepData) -> StepData:
        return data.with_values(np.arcsinh(data.block.values / np.float32(self.cofactor)))

    def describe(self) -> list[str]:
        return [f"Arcsinh, cofactor {self.cofactor:g}"]
