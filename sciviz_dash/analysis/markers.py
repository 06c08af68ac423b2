"""The features that tell one group of cells from another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block, Matrix
from sciviz_dash.dataset.passes import group_totals
from sciviz_dash.errors import UserError
from sciviz_dash.methods.algebra import product, transposed_product
from sciviz_dash.methods.checks import loaded

# A marker is raised by this many standard deviations, and by this many standard errors.
_LEAST_EFFECT = 0.5
_LEAST_T = 3


@dataclass(frozen=True)
class Profiles:
    """How each class expresses each feature.

    The tables are classes × features, for the classes with these `codes`: those that have cells.
    `effect` is Cohen's d against all other cells, and 0 where it is too small or unsure to count.
    `ranked` lists each class's markers, best first. `of_others` has the `mean` and the share
    `detected` in all other cells, for just those markers.
    """

    codes: np.ndarray
    sizes: np.ndarray
    mean: np.ndarray
    detected: np.ndarray
    effect: np.ndarray
    ranked: list[np.ndarray]
    of_others: list[tuple[np.ndarray, np.ndarray]]

    def levels(self, columns: np.ndarray) -> np.ndarray:
        return between_extremes(self.mean[:, columns])


def between_extremes(values: np.ndarray) -> np.ndarray:
    """Each column from 0 at its lowest to 1 at its highest."""
    return (values - values.min(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-12)


def find_markers(
    expression: Block, group: np.ndarray, others: np.ndarray, *, test: bool = True
) -> pd.DataFrame:
    """Rank the features that tell one group of cells from another.

    Parameters
    ----------
    expression
        The `expression` that `preprocess` gives.
    group, others
        Masks of the cells on each side.
    test
        Whether to add Welch's t-test, adjusted by Benjamini and Hochberg. That is valid only for
        groups that were not made from these features.

    Returns
    -------
    A row for each feature, by falling `effect` (Cohen's d).
    """
    if min(group.sum(), others.sum()) < 2:
        raise UserError("Markers need at least two cells on each side of the comparison.")
    first, second = Sums.of_each(expression.values, [*map(np.flatnonzero, (group, others))])
    effect, variance = _effect(first, second)
    table = pd.DataFrame(
        {
            "effect": effect,
            "difference": first.mean - second.mean,
            "detected": first.detected,
            "detected_in_others": second.detected,
        },
        index=expression.names.rename("feature"),
    )
    if test:
        sd = np.sqrt(variance)
        welch = stats.ttest_ind_from_stats(
            first.mean, sd[0], first.n, second.mean, sd[1], second.n, equal_var=False
        )
        table["adjusted_p"] = stats.false_discovery_control(np.nan_to_num(welch.pvalue, nan=1))
    return table.sort_values("effect", ascending=False, kind="stable")


def class_profiles(values: Matrix, y: np.ndarray) -> Profiles:
    """Compare every class with the rest, in one pass over the values."""
    groups = Sums.by(values, np.arange(len(y)), y)
    everything = np.sum([group.totals for group in groups.values()], axis=0)
    classes = {code: group for code, group in groups.items() if code >= 0}
    if not classes:
        raise UserError("None of the cells in use has a label.")
    effects = []
    ranked = []
    of_others = []
    for own in classes.values():
        rest = Sums(len(y) - own.n, everything - own.totals)
        effect, variance = _effect(own, rest)
        error = np.sqrt(variance[0] / own.n + variance[1] / max(rest.n, 1))
        sure = (np.abs(own.mean - rest.mean) >= _LEAST_T * error) & (min(own.n, rest.n) > 2)
        effect = np.where(sure & (np.abs(effect) >= _LEAST_EFFECT), effect, 0)
        # A gene that every cell has, such as a ribosomal one, says little about a class's name.
        merit = effect * (0.1 + np.maximum(own.detected - rest.detected, 0))
        raised = np.flatnonzero(effect > 0)
        effects.append(effect)
        ranked.append(raised[np.argsort(-merit[raised], kind="stable")])
        of_others.append((rest.mean[ranked[-1]], rest.detected[ranked[-1]]))
    return Profiles(
        codes=np.array(list(classes)),
        sizes=np.array([own.n for own in classes.values()]),
        mean=np.array([own.mean for own in classes.values()], np.float32),
        detected=np.array([own.detected for own in classes.values()], np.float32),
        effect=np.array(effects, np.float32),
        ranked=ranked,
        of_others=of_others,
    )


def class_medians(values: Matrix, y: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Give the median of each of these columns, with a row for each class that has cells."""
    chosen = loaded(values[:, columns])
    classes = (chosen[np.flatnonzero(y == code)] for code in np.unique(y[y >= 0]))
    return np.array([np.median(matrices.dense(own), axis=0) for own in classes])


def gene_score(values: Matrix, columns: np.ndarray) -> np.ndarray:
    """Each cell's mean of these columns, each in standard deviations from its own mean."""
    chosen = values[:, columns]
    mean, variance = matrices.column_moments(chosen)
    weights = np.where(variance > 0, 1 / np.sqrt(np.maximum(variance, 1e-24)), 0) / len(columns)
    return np.asarray(product(chosen, weights) - mean @ weights)


@dataclass(frozen=True)
class Sums:
    """Totals over `n` cells, with a row for each feature.

    The columns are the sum, the sum of squares, and how many values are above zero.
    """

    n: int
    totals: np.ndarray

    @classmethod
    def of(cls, values: Matrix, rows: np.ndarray) -> "Sums":
        return cls.of_each(values, [rows])[0]

    @classmethod
    def of_each(cls, values: Matrix, groups: Sequence[np.ndarray]) -> list["Sums"]:
        """Sum several groups of rows in one pass."""
        totals = group_totals(values, groups)
        return [cls(len(rows), own) for rows, own in zip(groups, totals, strict=True)]

    @classmethod
    def by(cls, values: Matrix, rows: np.ndarray, keys: Any) -> dict[Any, "Sums"]:
        """Sum some rows for each of their keys, in order. Several arrays of keys give tuples."""
        places = dict(sorted(pd.Series(rows).groupby(keys).indices.items()))
        sums = cls.of_each(values, [rows[own] for own in places.values()])
        return dict(zip(places, sums, strict=True))

    @property
    def mean(self) -> np.ndarray:
        return self.totals[:, 0] / max(self.n, 1)

    @property
    def variance(self) -> np.ndarray:
        return np.maximum(self.totals[:, 1] - self.n * self.mean**2, 0) / max(self.n - 1, 1)

    @property
    def detected(self) -> np.ndarray:
        return self.totals[:, 2] / max(self.n, 1)


def _effect(first: Sums, second: Sums) -> tuple[np.ndarray, np.ndarray]:
    """Cohen's d, and the two variances."""
    difference = first.mean - second.mean
    # The floor keeps a feature that is constant within both groups finite, and at the top.
    variance = np.maximum([first.variance, second.variance], 1e-4 * difference**2 + 1e-24)
    return difference / np.sqrt(variance.mean(axis=0)), variance


def correlated_features(
    X: Matrix, chosen: np.ndarray, top: int = 3
) -> list[list[tuple[int, float]]]:
    """Find the features that could stand in for some chosen ones.

    Parameters
    ----------
    X
        Cells × features.
    chosen
        The numbers of some columns.
    top
        How many to find for each.

    Returns
    -------
    For each chosen column, the others that are most correlated with it, each with its Pearson r.
    """
    mean, variance = matrices.column_moments(X)
    sd = np.sqrt(np.maximum(variance, 1e-24))
    centred = matrices.dense(X[:, chosen]) - mean[chosen]
    r = transposed_product(X, centred) / (X.shape[0] - 1) / np.outer(sd, sd[chosen])
    r[chosen, np.arange(len(chosen))] = 0
    best = np.argsort(-np.abs(r), axis=0)[: min(top, X.shape[1] - 1)]
    return [[(int(row), float(r[row, at])) for row in rows] for at, rows in enumerate(best.T)]
