"""Components of peaks. Single peaks say too little, so these also replace the named features."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sciviz_dash.dataset.matrices import Block, genes_detected
from sciviz_dash.methods.run import Run
from sciviz_dash.steps.base import StepData
from sciviz_dash.steps.components import LeadingComponents
from sciviz_dash.steps.tfidf import TfIdf


class Lsi(LeadingComponents):
    kinds = ("peaks",)

    @property
    def signac(self) -> bool:
        """Whether to follow Signac, which takes a plain SVD and then standardises its axes."""
        return self.value_of(TfIdf.signac)

    @property
    def centres(self) -> bool:
        return not self.signac

    def suggest(self, data: StepData) -> dict[str, Any]:
        return {"n_pcs": 30}

    def fit(self, data: StepData) -> StepData:
        # Remembered stages belong to the named features, which these components will replace.
        return super().fit(replace(data, run=Run(progress=data.run.progress)))

    def describe(self) -> list[str]:
        return [f"{self.kept.sum()} LSI components, without {(~self.kept).sum()} that follow depth"]

    def _worth_keeping(self, data: StepData) -> np.ndarray:
        """The components that do not merely measure how deeply each cell was sequenced."""
        depth = self._depth(data)
        scores = self.pcs.scores
        if np.ptp(depth) == 0 or scores.shape[1] <= 2:
            return np.ones(scores.shape[1], dtype=bool)
        return np.abs(np.corrcoef(depth, scores.T)[0, 1:]) < 0.75

    def _depth(self, data: StepData) -> np.ndarray:
        if self.signac:
            assert data.depth is not None
            return data.depth
        return np.log1p(genes_detected((data.expression or data.block).values))

    def _with_scores(self, data: StepData, scores: np.ndarray) -> StepData:
        data = super()._with_scores(data, scores)
        assert data.reduced is not None
        reduced = data.reduced
        named = reduced
        if self.signac:
            fitted = self.pcs.scores[:, self.kept]
            # The named components keep their sizes, or PCA would find all directions equal.
            named = reduced - fitted.mean(axis=0, dtype=float).astype(np.float32)
            spreads = fitted.std(axis=0, ddof=1, dtype=float).astype(np.float32)
            reduced = named / np.where(spreads > 0, spreads, 1)
        names = pd.Index([f"LSI {axis + 1}" for axis in np.flatnonzero(self.kept)])
        block = Block(named, names, names)
        return replace(data, block=block, reduced=reduced, axis_name="LSI components")

    def _wide(self, data: StepData, scores: np.ndarray) -> np.ndarray:
        """Give only the kept components, since those that are left out follow depth."""
        return scores[:, np.flatnonzero(self.kept)]
