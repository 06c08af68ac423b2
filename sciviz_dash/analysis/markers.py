"""The features that tell one group of cells from another."""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block, Matrix
from sciviz_dash.errors import UserError

_VALUES_AT_ONCE = 2**22


def find_markers(
    expression: Block, group: np.ndarray, others: np.ndarray, *, test: bool = True
) -> pd.DataFrame:
    """A row a feature, by falling effect size (Cohen's d), for two masks of cells.

    With `test`, Welch's t-test adjusted by Benjamini and Hochberg. That is valid only for groups
    that were not made from these features.
    """
    sizes = np.array([group.sum(), others.sum()])
    if sizes.min() < 2:
        raise UserError("Markers need at least two cells on each side of the comparison.")
    mean, variance, detected = group_moments(expression.values, np.column_stack([group, others]))
    difference = mean[0] - mean[1]
    # The floor keeps a feature that is constant within both groups finite, and at the top.
    variance = np.maximum(variance, 1e-4 * difference**2 + 1e-24)
    table = pd.DataFrame(
        {
            "effect": difference / np.sqrt(variance.mean(axis=0)),
            "difference": difference,
            "detected": detected[0],
            "detected_in_others": detected[1],
        },
        index=expression.names.rename("feature"),
    )
    if test:
        sd = np.sqrt(variance)
        welch = stats.ttest_ind_from_stats(
            mean[0], sd[0], sizes[0], mean[1], sd[1], sizes[1], equal_var=False
        )
        table["adjusted_p"] = stats.false_discovery_control(np.nan_to_num(welch.pvalue, nan=1))
    return table.sort_values("effect", ascending=False, kind="stable")


def group_moments(values: Matrix, members: np.ndarray) -> np.ndarray:
    """Mean, sample variance and share above zero, each groups × features, in bounded memory."""
    n, p = values.shape
    sums = np.zeros((3, p, members.shape[1]))
    step = max(1, _VALUES_AT_ONCE * n // max(matrices.stored_values(values).size, 1))
    for start in range(0, n, step):
        block = values[start : start + step]
        weights = members[start : start + step].astype(float)
        held = matrices.stored_values(block).astype(float)
        for total, term in zip(sums, (held, held * held, (held > 0).astype(float)), strict=True):
            terms = matrices.with_values(block, term) if sparse.issparse(block) else term
            total += terms.T @ weights
    sizes = members.sum(axis=0)
    mean, squares, detected = sums / sizes
    variance = np.maximum(squares - mean**2, 0) * sizes / np.maximum(sizes - 1, 1)
    return np.array([mean.T, variance.T, detected.T])


def correlated_features(
    X: Matrix, chosen: np.ndarray, top: int = 3
) -> list[list[tuple[int, float]]]:
    """For each chosen column, the other columns most correlated with it, and their Pearson r."""
    mean, variance = matrices.column_moments(X)
    sd = np.sqrt(np.maximum(variance, 1e-24))
    centred = matrices.dense(X[:, chosen]) - mean[chosen]
    r = (X.T @ centred) / (X.shape[0] - 1) / np.outer(sd, sd[chosen])
    r[chosen, np.arange(len(chosen))] = 0
    best = np.argsort(-np.abs(r), axis=0)[: min(top, X.shape[1] - 1)]
    return [[(int(row), float(r[row, at])) for row in rows] for at, rows in enumerate(best.T)]
