"""Are clusters more distinct than those that clustering carves out of a single population?

Labels made from the features pass a held-out test by construction. So, after SigClust (Liu et
al. 2008), each split is compared with the same clustering of simulated Gaussian populations.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from sciviz_dash.analysis.clustering import cluster
from sciviz_dash.analysis.folds import labelled_rows
from sciviz_dash.analysis.verdict import FEWEST_CELLS, Tone, name_pairs, name_too_small
from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.dataset.matrices import Matrix, dense
from sciviz_dash.methods.linear import principal_components
from sciviz_dash.methods.run import Run
from sciviz_dash.metrics.classes import class_means

MAX_CELLS = 3000
_SIMULATIONS = 12
_SHUFFLES = 4
_STANDARD_DEVIATIONS = 3.0


@dataclass(frozen=True)
class Split:
    """Two neighbouring classes: their gap in standard deviations, and the most that noise gives.

    If `too_small`, class `a` has too few cells to judge, `b` is its nearest, and both gaps are 0.
    """

    a: int
    b: int
    gap: float
    noise_gap: float
    too_small: bool = False

    @property
    def supported(self) -> bool:
        return self.gap > self.noise_gap


def check_splits(
    X: np.ndarray,
    y: np.ndarray,
    settings: Clustering | None = None,
    run: Run | None = None,
    *,
    genes: Matrix = None,
) -> list[Split]:
    """Judge each pair of neighbouring classes. A split must beat every kind of noise.

    One population like the two classes together, cut in two, shows what overfitting gives.
    One like all the cells, clustered with `settings`, shows what cutting it many times gives.
    Shuffled `genes` show what sparse counts give, which fall into clumps of their own accord.
    """
    run = run or Run()
    rows = labelled_rows(y, None, MAX_CELLS)
    X = X[rows]
    y = y[rows]
    splits = _too_small_to_judge(X, y)
    pairs = _spanning_pairs(X, y)
    if not pairs:
        return splits
    settings = settings or _kmeans(min(len(np.unique(y)), 100))
    overall = _noise_gap(_gaussians_like(X), settings, run)
    if genes is not None:
        overall = max(overall, _noise_gap(_shuffles_of(genes[rows], X.shape[1]), settings, run))
    for a, b in pairs:
        local = _noise_gap(_gaussians_like(X[(y == a) | (y == b)]), _kmeans(2), run)
        splits.append(Split(a, b, _gap(X[y == a], X[y == b]), max(overall, local)))
    return sorted(splits, key=lambda split: split.gap - split.noise_gap)


def in_words(splits: list[Split], classes: Sequence[str]) -> tuple[Tone, str]:
    """A tone and one line."""
    unjudged = name_too_small([split.a for split in splits if split.too_small], classes, "cells")
    judged = [split for split in splits if not split.too_small]
    failing = [(split.a, split.b) for split in judged if not split.supported]
    tone: Tone = "mixed"
    if len(failing) == len(judged):
        tone = "bad"
        reason = ": clustering pure noise gives ones as sharp." if judged else "."
        line = f"The splits are not supported{reason}"
    elif failing:
        line = f"Some splits are not supported: {name_pairs(failing, classes)}."
    elif unjudged:
        line = "The larger classes are sharper than clustered noise."
    else:
        return "good", "Supported: every split is sharper than clustered noise."
    return tone, " ".join([line, *unjudged])


def _too_small_to_judge(X: np.ndarray, y: np.ndarray) -> list[Split]:
    classes, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    means = class_means(X, codes)
    gaps = cdist(means, means)
    np.fill_diagonal(gaps, np.inf)
    return [
        Split(int(classes[small]), int(classes[gaps[small].argmin()]), 0, 0, too_small=True)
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


def _kmeans(n_clusters: int) -> Clustering:
    return Clustering(algorithm="kmeans", n_clusters=n_clusters)


def _gap(first: np.ndarray, second: np.ndarray) -> float:
    """The distance between two means, in standard deviations along the line that joins them."""
    axis = first.mean(axis=0) - second.mean(axis=0)
    spread = np.sqrt((np.var(first @ axis, ddof=1) + np.var(second @ axis, ddof=1)) / 2)
    return float(axis @ axis / max(spread, 1e-12))


def _gaussians_like(X: np.ndarray) -> Iterator[np.ndarray]:
    """Single populations with X's size and covariance."""
    spreads = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) / np.sqrt(len(X) - 1)
    rng = np.random.default_rng(0)
    for _ in range(_SIMULATIONS):
        yield (rng.normal(size=(len(X), len(spreads))) * spreads).astype(np.float32)


def _shuffles_of(genes: Matrix, n_pcs: int) -> Iterator[np.ndarray]:
    """The PCs of the same values with each gene dealt out afresh, so that no two are related."""
    rng = np.random.default_rng(0)
    values = dense(genes)
    for _ in range(_SHUFFLES):
        yield principal_components(rng.permuted(values, axis=0), n_pcs).scores


def _noise_gap(populations: Iterator[np.ndarray], settings: Clustering, run: Run) -> float:
    """An upper bound on the widest gap that clustering finds in such populations."""
    widest = []
    for noise in populations:
        run.progress(0, "Clustering simulated noise")
        codes = cluster(noise, settings, run)
        pairs = _spanning_pairs(noise, codes)
        widest.append(
            max((_gap(noise[codes == a], noise[codes == b]) for a, b in pairs), default=0)
        )
    return float(np.mean(widest) + _STANDARD_DEVIATIONS * np.std(widest, ddof=1))
