"""What normalising means for antibodies: the centred log ratio."""

from sciviz_dash.steps.base import Stage, Step, StepData
from sciviz_dash.steps.normalise import NormaliseDepth


class CentreCells(Step):
    stage = Stage.LOG
    kinds = ("protein",)

    def is_on(self) -> bool:
        return self.value_of(NormaliseDepth.normalise)

    def apply(self, data: StepData) -> StepData:
        return data.with_values(data.block.values - data.block.values.mean(axis=1, keepdims=True))

    def describe(self) -> list[str]:
        return ["Centre each cell (CLR)"]
