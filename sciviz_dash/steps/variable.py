"""Keep the features that differ most between cells."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Matrix
from sciviz_dash.dataset.passes import column_statistics, is_sparse
from sciviz_dash.steps.base import Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import GENES, Kind

_USUAL = {"counts": 2000, "logged": 2000, "scaled": 2000, "peaks": 20_000}


class VariableFeatures(Step):
    stage = Stage.CHOOSE
    n_genes = Setting("Variable features", 0, "How many to keep; 0 keeps all.")

    def suggest(self, data: StepData) -> dict[str, Any]:
        usual = _USUAL.get(self.kind, 0)
        return {"n_genes": usual if len(data.block.names) > usual else 0}

    def fit(self, data: StepData) -> StepData:
        self.needed = self.n_genes < data.chosen.sum()
        if not self.needed:
            return data
        data.run.progress(0.3, "Finding variable genes")
        ranks = np.where(data.chosen, _interest(data.block.values, self.kind), -np.inf)
        best = np.argsort(-ranks, kind="stable")[: self.n_genes]
        self.chosen = data.chosen & np.isin(np.arange(len(ranks)), best)
        return replace(data, chosen=self.chosen)

    def describe(self) -> list[str]:
        best = "commonest peaks" if self.kind == "peaks" else "most variable genes"
        return [f"Keep the {self.chosen.sum():,} {best}"] if self.needed else []


def _interest(linear: Matrix, kind: Kind) -> np.ndarray:
    """A rank for each feature, highest first."""
    mean, variance, detections = _statistics(
        linear, matrices.unlogged if kind == "logged" else np.asarray
    )
    if kind == "peaks":
        return detections.astype(float)
    if kind not in GENES:
        return variance
    # A gene seen in one or two cells has a huge dispersion and no information.
    seen = (detections >= 3) & (variance > 0) & (mean > 0)
    ranks = np.full(len(mean), -np.inf)
    if seen.any():
        ranks[seen] = _normalised_dispersion(mean[seen], variance[seen])
    return ranks


def _statistics(
    values: Matrix, through: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's mean, its variance, and the number of cells that have it."""
    if is_sparse(values):
        return column_statistics(values, through)
    values = through(values)
    return *matrices.column_moments(values), (values > 0).sum(axis=0)


def _normalised_dispersion(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Log dispersion as a z-score among genes of similar mean (Satija et al. 2015)."""
    dispersion = pd.Series(np.log(variance / mean))
    similar = dispersion.groupby(pd.cut(np.log1p(mean), 20), observed=True)
    return ((dispersion - similar.transform("mean")) / similar.transform("std")).fillna(1).values
