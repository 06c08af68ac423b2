"""Which of several pictures separates the classes best, or whether they tie."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sciviz_dash.analysis.validation import HeldOut


@dataclass(frozen=True)
class Ranking:
    """Which of several pictures classify hidden cells best.

    `leaders` are positions: the best picture, then those that it does not clearly beat. `margin` is
    the best one's lead in accuracy over the `runner_up`, and `spread` over all the leaders.
    """

    leaders: list[int]
    runner_up: int
    margin: float
    spread: float


def rank(results: list[HeldOut]) -> Ranking:
    """Rank two or more pictures on the hidden cells that they have in common."""
    right = [pd.Series(result.predicted == result.truth, result.rows) for result in results]
    table = pd.concat(right, axis=1, join="inner").astype(float)
    first = results[0]
    truth = pd.Series(first.truth, first.rows)[table.index]
    accuracy = table.groupby(truth).mean().mean().to_numpy()
    best, *others = np.argsort(-accuracy, kind="stable").tolist()
    replicates = table.index if first.groups is None else first.groups[table.index]
    tied = [
        other
        for other in others
        if not _clearly_positive(table[best] - table[other], truth, np.asarray(replicates))
    ]
    leads = accuracy[best] - accuracy
    return Ranking(
        [best, *tied], others[0], float(leads[others[0]]), float(leads[[best, *tied]].max())
    )


def _clearly_positive(gains: pd.Series, truth: pd.Series, replicates: np.ndarray) -> bool:
    """A paired t-test of the classes' mean gain. The replicates are cells, or whole groups."""
    classes = gains.groupby(truth)
    weights = 1 / (classes.transform("size") * classes.ngroups)
    errors = (weights * (gains - classes.transform("mean"))).groupby(replicates).sum()
    n = len(errors)
    if n < 2:
        return False
    # As in the verdict, the variance is doubled because neighbours make each other right.
    variance = 2 * (errors**2).sum() * n / (n - 1)
    return bool(classes.mean().mean() > stdtrit(n - 1, 0.975) * np.sqrt(variance))
