"""Are two neighbouring classes two populations, or one that clustering has cut?

Labels made from the features pass a held-out test by construction. What clustering cannot make is
a valley. So the cells about two classes are laid along the line that best tells them apart, and
must thin out between them more than any single population could.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from sciviz_dash.analysis.depth import only_shallower
from sciviz_dash.analysis.differences import holm
from sciviz_dash.analysis.valleys import bend_of, valley_p_value
from sciviz_dash.analysis.verdict import FEWEST_CELLS, Tone, first_few, name_pairs, name_too_small
from sciviz_dash.dataset.labels import UNLABELLED
from sciviz_dash.dataset.matrices import Matrix, dense, genes_detected
from sciviz_dash.errors import UserError
from sciviz_dash.methods.checks import loaded
from sciviz_dash.methods.run import Run
from sciviz_dash.metrics.classes import class_means, uniform_subset

MAX_CELLS = 100_000
LEVEL = 0.05
# Cells are thinned out evenly until the smaller of two classes has this many.
_ENOUGH = 1000
# As many imaginary cells for each dimension, all of a round population, steady a small class.
_SHRINKAGE = 5
# Pieces that are put together again must be straight: a long arc can show any valley.
_STRAIGHT = 0.3
_MARKERS = 10
_LEAST_CORRELATION = 0.05
_STANDARD_ERRORS = 5


@dataclass(frozen=True)
class Split:
    """Two neighbouring classes: their gap in standard deviations, and the valley between them.

    `p_value` is adjusted for the number of splits. A valley made `by_lone_genes` is no evidence,
    since a scarce gene's count is either none or some in any population.
    Nor is one between a `shallow` class and the same cells, sequenced more deeply.
    If `too_small`, class `a` has too few cells to judge, and `b` is its nearest.
    """

    a: int
    b: int
    gap: float = 0
    p_value: float = 1
    by_lone_genes: bool = False
    too_small: bool = False
    shallow: int | None = None

    @property
    def supported(self) -> bool:
        return self.p_value < LEVEL and not self.by_lone_genes and self.shallow is None


def check_splits(
    X: np.ndarray, y: np.ndarray, run: Run | None = None, *, genes: Matrix = None
) -> list[Split]:
    """Judge each pair of neighbouring classes, the weakest first. `genes` are what X reduces."""
    run = run or Run()
    if len(np.unique(y[y >= 0])) < 2:
        raise UserError("Checking a separation needs at least two groups.")
    # A subset that favoured small classes would change the very densities that are tested.
    rows = uniform_subset(len(y), MAX_CELLS)
    rows = np.union1d(rows, np.unique(y, return_index=True)[1])
    X = X[rows]
    y = y[rows]
    genes = None if genes is None else loaded(genes[rows])
    labelled = y >= 0
    splits = _too_small_to_judge(X[labelled], y[labelled])
    gaps = {
        (a, b): _gap(X[y == a], X[y == b]) for a, b in _spanning_pairs(X[labelled], y[labelled])
    }
    pairs = sorted(gaps, key=gaps.__getitem__)
    p_values = []
    # A population that was cut too finely shows its valley best when it is put together again.
    rejoined = y.copy()
    for done, (a, b) in enumerate(pairs):
        run.progress(done / len(pairs), "Looking for gaps")
        first, second = (rejoined[np.argmax(y == code)] for code in (a, b))
        p_value = _p_of_valley(X, y, a, b)
        if np.isin(rejoined, (first, second)).sum() > np.isin(y, (a, b)).sum():
            p_value = min(p_value, _p_of_valley(X, rejoined, first, second, _STRAIGHT))
        p_values.append(2 * p_value)
        if p_values[-1] >= LEVEL:
            rejoined[rejoined == second] = first
    for (a, b), p_value in zip(pairs, holm(np.array(p_values)).tolist(), strict=True):
        split = Split(a, b, gaps[a, b], p_value)
        if genes is not None and split.supported:
            lone = not _vary_together(genes, y == a, y == b)
            split = replace(split, by_lone_genes=lone, shallow=only_shallower(genes, y, a, b))
        splits.append(split)
    return sorted(splits, key=lambda split: (split.supported, -split.p_value, split.gap))


def in_words(splits: list[Split], classes: Sequence[str]) -> tuple[Tone, str]:
    """Sum up the splits in a tone and one line."""
    unjudged = name_too_small([split.a for split in splits if split.too_small], classes, "cells")
    judged = [split for split in splits if not split.too_small]
    failing = [(split.a, split.b) for split in judged if not split.supported]
    tone: Tone = "mixed"
    if len(failing) == len(judged):
        tone = "bad"
        line = "These are not supported as separate populations."
        if judged:
            line += " A single population or a gradient, cut up, would look the same."
    elif failing:
        line = f"No clear gap: {name_pairs(failing, classes)}."
    elif unjudged:
        line = "The larger ones are distinct."
    else:
        return "good", "The cells thin out between each pair."
    shallow = {classes[split.shallow]: None for split in judged if split.shallow is not None}
    if shallow:
        line += f" Only more shallowly sequenced than a neighbour: {first_few(list(shallow))}."
    return tone, " ".join([line, *unjudged])


def _too_small_to_judge(X: np.ndarray, y: np.ndarray) -> list[Split]:
    classes, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    means = class_means(X, codes)
    gaps = cdist(means, means)
    np.fill_diagonal(gaps, np.inf)
    return [
        Split(int(classes[small]), int(classes[gaps[small].argmin()]), too_small=True)
        for small in np.flatnonzero(sizes < FEWEST_CELLS)
    ]


def _spanning_pairs(X: np.ndarray, y: np.ndarray) -> list[tuple[int, int]]:
    """The minimum spanning tree of the means of the classes that are large enough to judge.

    It joins each class to its nearest, and also bridges groups that were each cut too finely.
    """
    classes, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    means = class_means(X, codes)[sizes >= FEWEST_CELLS]
    classes = classes[sizes >= FEWEST_CELLS]
    if len(classes) < 2:
        return []
    # SciPy reads a zero as no edge; a constant added to all leaves the tree as it is.
    ends = minimum_spanning_tree(np.triu(cdist(means, means) + 1, 1)).nonzero()
    return [(int(classes[a]), int(classes[b])) for a, b in zip(*ends, strict=True)]


def _gap(first: np.ndarray, second: np.ndarray) -> float:
    """The distance between two means, in standard deviations along the line that joins them."""
    axis = first.mean(axis=0) - second.mean(axis=0)
    spread = np.sqrt((np.var(first @ axis, ddof=1) + np.var(second @ axis, ddof=1)) / 2)
    return float(axis @ axis / max(spread, 1e-12))


def _about(X: np.ndarray, y: np.ndarray, a: int, b: int) -> np.ndarray:
    """A mask of the cells, of any class or none, in a convex region about two classes.

    The two alone would have a waist where they meet, even in noise. But any convex part of a
    single population is still one. A wall is put up against each other class, beyond most of both.
    """
    classes, codes = np.unique(y, return_inverse=True)
    means = class_means(X, codes)
    start, end = means[np.searchsorted(classes, (a, b))]
    others = means[~np.isin(classes, (a, b, UNLABELLED))]
    axis = end - start
    along = np.clip((others - start) @ axis / max(axis @ axis, 1e-24), 0, 1)
    normals = others - start - np.outer(along, axis)
    halfway = (normals * (others - normals / 2)).sum(axis=1)
    heights = X @ normals.T.astype(X.dtype)
    reaches = [np.quantile(heights[y == code], 0.9, axis=0) for code in (a, b)]
    return np.asarray((heights <= np.max([halfway, *reaches], axis=0)).all(axis=1))


def _p_of_valley(X: np.ndarray, y: np.ndarray, a: int, b: int, most_bend: float = 1) -> float:
    """Give the p-value of a valley between the medians of two classes.

    It is 1 if their cells bend by over `most_bend`.
    """
    smaller = min(np.count_nonzero(y == a), np.count_nonzero(y == b))
    rows = uniform_subset(len(y), len(y) * _ENOUGH // int(smaller))
    rows = rows[_about(X[rows], y[rows], a, b)]
    X = X[rows].astype(float)
    y = y[rows]
    if min(np.count_nonzero(y == a), np.count_nonzero(y == b)) < 3:
        return 1
    places = _along_discriminant(X, y == a, y == b)
    start, end = (np.median(places[y == code]) for code in (a, b))
    both = np.isin(y, (a, b))
    bend = bend_of(X[both], y[both] == b)
    if end <= start or bend > most_bend:
        return 1
    return valley_p_value((places - start) / (end - start), bend)


def _along_discriminant(X: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each cell's place along Fisher's direction between two masks, as fitted without that cell."""
    means = np.array([X[side].mean(axis=0) for side in (first, second)])
    residuals = (X - means[second.astype(int)]) * (first | second)[:, None]
    scatter = residuals.T @ residuals
    ridge = _SHRINKAGE * np.trace(scatter) / np.count_nonzero(first | second) + 1e-12
    inverse = np.linalg.inv(scatter + ridge * np.eye(len(scatter)))
    pulls = residuals @ inverse
    # Leaving a cell out moves its class's mean, and takes one term from the scatter.
    sizes = np.where(second, second.sum(), first.sum())
    directions = inverse @ (means[1] - means[0]) + pulls * ((1 - 2 * second) / (sizes - 1))[:, None]
    slack = (sizes - 1) / sizes - np.vecdot(pulls, residuals)
    directions += pulls * (np.vecdot(directions, residuals) / slack)[:, None]
    lengths = np.maximum(np.linalg.norm(directions, axis=1), 1e-300)
    return np.asarray(np.vecdot(X - means.mean(axis=0), directions) / lengths)


def _vary_together(genes: Matrix, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the genes that best tell two masks of cells apart are correlated over all cells."""
    difference = (first / first.sum() - second / second.sum()).astype(np.float32) @ genes
    # Only the side that differs most: normalising makes any genes fall together as another rises.
    raised = np.maximum(difference * np.sign(difference[np.abs(difference).argmax()]), 0)
    top = np.argsort(-raised)[:_MARKERS]
    weighted = dense(genes[:, top]) * raised[top]
    halves = np.column_stack([weighted[:, start::2].sum(axis=1) for start in (0, 1)])
    # Any genes are found together in the cells that were sequenced most deeply.
    depth = np.column_stack([np.ones(len(first)), genes_detected(genes)])
    halves = halves - depth @ np.linalg.lstsq(depth, halves)[0]
    least = max(_LEAST_CORRELATION, _STANDARD_ERRORS / np.sqrt(len(first) + _STANDARD_ERRORS**2))
    return bool(halves[:, 0] @ halves[:, 1] > least * np.linalg.norm(halves, axis=0).prod())
