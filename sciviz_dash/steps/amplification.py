"""Undo what a cytometer did to the values that it stored."""

from dataclasses import replace
from typing import Any

from sciviz_dash.io import cytometry
from sciviz_dash.io.reading import was_read_with
from sciviz_dash.steps.base import Control, Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import CYTOMETRY


class UndoAmplification(Step):
    # This early, because it needs every row: each source file has settings of its own.
    stage = Stage.CELLS
    kinds = CYTOMETRY
    compensate = Setting("Apply the stored compensation", False)

    def is_on(self) -> bool:
        return True

    def suggest(self, data: StepData) -> dict[str, Any]:
        return {"compensate": cytometry.needs_compensation(data.adata)}

    def controls(self, data: StepData) -> list[Control]:
        [box] = super().controls(data)
        return [replace(box, section="steps")] if cytometry.has_compensation(data.adata) else []

    def fit(self, data: StepData) -> StepData:
        self.from_fcs = bool(cytometry.instrument(data.adata))
        self.overruled = self.compensate != cytometry.needs_compensation(data.adata)
        return self.apply(data)

    def apply(self, data: StepData) -> StepData:
        if data.matrix != "X" or not cytometry.instrument(data.adata):
            return data
        # A second file may be compensated already where the first is not, or the reverse.
        as_set = self.overruled or not was_read_with(data.adata, "values decide the steps")
        compensate = self.compensate if as_set else cytometry.needs_compensation(data.adata)
        return data.with_values(cytometry.linear_values(data.adata, compensate=compensate))

    def describe(self) -> list[str]:
        undone = ["Undo log amplification and gain"] if self.from_fcs else []
        return [*undone, "Apply the stored compensation"] if self.compensate else undone
