"""The few dimensions in which distances are measured."""

from dataclasses import replace
from typing import Any

import numpy as np

from sciviz_dash.methods.linear import principal_components
from sciviz_dash.steps.base import Control, Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import KINDS


class LeadingComponents(Step):
    stage = Stage.REDUCE
    kinds = tuple(kind for kind in KINDS if kind != "peaks")
    n_pcs = Setting(
        "Principal components", 0, "For distances and scores; 0 uses the features.", most=200
    )
    trim_pcs = Setting("Keep only those above the noise, and at least 10", True)

    @property
    def centres(self) -> bool:
        return True

    def is_on(self) -> bool:
        return self.n_pcs > 0

    def suggest(self, data: StepData) -> dict[str, Any]:
        return {"n_pcs": 50 if len(data.block.names) > 50 else 0}

    def controls(self, data: StepData) -> list[Control]:
        number, trim = super().controls(data)
        return [number, trim] if self.is_on() else [number]

    def fit(self, data: StepData) -> StepData:
        data.run.progress(0.6, "Finding principal components")
        self.pcs = principal_components(
            data.block.values, self.n_pcs, data.run, centred=self.centres
        )
        self.kept = self._worth_keeping(data)
        data = data.noting(*(note.rstrip(".") for note in self.pcs.notes))
        return self._with_scores(data, self.pcs.known_scores)

    def apply(self, data: StepData) -> StepData:
        return self._with_scores(data, self.pcs.transform(data.block.values))

    def describe(self) -> list[str]:
        trimmed = "" if self.kept.all() else f", of {len(self.kept)} found"
        return [f"Reduce to {self.kept.sum()} principal components{trimmed}"]

    def _worth_keeping(self, data: StepData) -> np.ndarray:
        """The PCs that stand clear of the faintest, and at least ten.

        The rest add the same noise to every distance.
        """
        prominent = self.pcs.prominent
        least = 10 if self.trim_pcs else len(prominent)
        return prominent | (np.arange(len(prominent)) < least)

    def _with_scores(self, data: StepData, scores: np.ndarray) -> StepData:
        wide = self._wide(data, scores)
        reduced, faint = np.hsplit(wide, [self.kept.sum()])
        reduced = np.ascontiguousarray(reduced, dtype=np.float32)
        return replace(data, reduced=reduced, axis_name="PCs", faint=faint, wide=wide)

    def _wide(self, data: StepData, scores: np.ndarray) -> np.ndarray:
        """Give the kept components, and then the rest, in which labels may yet find a subtype."""
        if scores.shape[1] == len(self.kept) + len(self.pcs.further):
            return scores
        return np.hstack([scores, self.pcs.further_scores(data.block.values)])
