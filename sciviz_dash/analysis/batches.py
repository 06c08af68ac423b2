"""Whether a study's design says that what keeps its samples apart is only a batch effect."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sciviz_dash.analysis.mixing import MIXED, mixing
from sciviz_dash.dataset.study import Study

# Conditions that account for this much of the variance may be different cells altogether.
_FAR_APART = 0.2


@dataclass(frozen=True)
class Advice:
    """The column to correct by, and whether the design makes that safe without asking."""

    column: str
    is_safe: bool


def advise(study: Study, Z: np.ndarray) -> Advice | None:
    """What to do about samples that lie apart in the uncorrected space Z. None if they mix.

    Sorted populations and batches look alike in the counts. Only replicates can tell them apart.
    """
    design = study.design
    conditions = study.codes("condition")
    batch = None if study.confounded else design.batch
    if batch and not _mix_within(Z, study.codes("batch"), conditions):
        return Advice(batch, is_safe=True)
    column = design.sample or design.donor or design.batch
    if column is None or _mix_within(Z, study.samples, np.zeros_like(conditions)):
        return None
    replicates_differ = _has_replicates(study) and not _mix_within(Z, study.samples, conditions)
    safe = replicates_differ and not study.confounded and _explained(Z, conditions) < _FAR_APART
    return Advice(column, safe)


def _has_replicates(study: Study) -> bool:
    """Whether every condition has several donors; or, with no conditions, the donors are named."""
    if study.design.condition:
        return bool(study.table.groupby("condition")["donor"].nunique().min() > 1)
    return study.design.donor is not None and study.table["donor"].is_unique


def _mix_within(Z: np.ndarray, groups: np.ndarray, strata: np.ndarray) -> bool:
    """Whether the groups mix, among the cells of each stratum that has several of them."""
    reached = 0.0
    possible = 0.0
    for rows in pd.Series(strata).groupby(strata).indices.values():
        if len(np.unique(groups[rows])) > 1:
            mixed = mixing(Z[rows], groups[rows], np.full(len(rows), -1))
            reached += mixed.other_batch * len(rows)
            possible += mixed.fully_mixed * len(rows)
    return reached >= MIXED * possible


def _explained(Z: np.ndarray, groups: np.ndarray) -> float:
    """The share of the variance that lies between the groups' means."""
    within = Z - pd.DataFrame(Z).groupby(groups).transform("mean").to_numpy()
    return float(1 - within.var(axis=0).sum() / Z.var(axis=0).sum())
