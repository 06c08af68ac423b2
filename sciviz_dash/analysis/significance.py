"""Are clusters more distinct than those that clustering carves out of a single population?

Labels made from the features pass a held-out test by construction. So, after SigClust (Liu et
al. 2008), each split is compared with the same clustering of simulated Gaussian populations.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from sciviz_dash.analysis.clustering import cluster
from sciviz_dash.analysis.verdict import name_pairs
from sciviz_dash.data.labels import Clustering
from sciviz_dash.methods.landmarks import stratified_sample
from sciviz_dash.methods.run import Run
from sciviz_dash.metrics.classes import class_means

MAX_CELLS = 3000
_SIMULATIONS = 12
_STANDARD_DEVIATIONS = 3.0
_FEWEST_CELLS = 3


@dataclass(frozen=True)
class Split:
    """Two neighbouring classes: their gap in standard deviations, and the most that noise gives."""

    a: int
    b: int
    gap: float
    noise_gap: float

    @property
    def supported(self) -> bool:
        return self.gap > self.noise_gap


def check_splits(
    X: np.ndarray, y: np.ndarray, settings: Clustering | None = None, run: Run | None = None
) -> list[Split]:
    """Judge each pair of neighbouring classes. A split must beat two kinds of noise.

    One population like the two classes together, cut in two, shows what overfitting gives.
    One like all the cells, clustered with `settings`, shows what cutting it many times gives.
    """
    run = run or Run()
    rows = np.flatnonzero(y >= 0)
    n_classes = len(np.unique(y[rows]))
    if n_classes < 2:
        raise ValueError("Checking a separation needs at least two classes.")
    rows = rows[stratified_sample(y[rows], MAX_CELLS)]
    X, y = X[rows], y[rows]
    run.progress(0, "Clustering simulated noise")
    overall = _noise_gap(X, settings or _kmeans(min(n_classes, 100)), run)
    pairs, splits = _spanning_pairs(X, y), []
    for number, (a, b) in enumerate(pairs):
        run.progress((number + 1) / (len(pairs) + 1), "Clustering simulated noise")
        local = _noise_gap(X[(y == a) | (y == b)], _kmeans(2), Run())
        splits.append(Split(a, b, _gap(X[y == a], X[y == b]), max(overall, local)))
    return sorted(splits, key=lambda split: split.gap - split.noise_gap)


def in_words(splits: list[Split], classes: Sequence[str]) -> tuple[str, str]:
    """A tone ("good", "mixed" or "bad") and one line."""
    failing = [(split.a, split.b) for split in splits if not split.supported]
    if not failing:
        return "good", "Supported: every split is sharper than clustered noise."
    if len(failing) == len(splits):
        return "bad", "Not supported: clustering pure noise gives splits as sharp as these."
    return "mixed", f"Not supported: {name_pairs(failing, classes)}. The other splits are."


def _spanning_pairs(X: np.ndarray, y: np.ndarray) -> list[tuple[int, int]]:
    """The minimum spanning tree of the class means.

    It joins each class to its nearest, and also bridges groups that were each cut too finely.
    """
    classes, codes = np.unique(y, return_inverse=True)
    means = class_means(X, codes)
    # SciPy reads a zero as no edge; a constant added to all leaves the tree as it is.
    ends = minimum_spanning_tree(np.triu(cdist(means, means) + 1, 1)).nonzero()
    return [(int(classes[a]), int(classes[b])) for a, b in zip(*ends, strict=True)]


def _kmeans(n_clusters: int) -> Clustering:
    return Clustering(algorithm="kmeans", n_clusters=n_clusters)


def _gap(first: np.ndarray, second: np.ndarray) -> float:
    """The distance between two means, in standard deviations along the line that joins them."""
    if min(len(first), len(second)) < _FEWEST_CELLS:
        return 0.0
    axis = first.mean(axis=0) - second.mean(axis=0)
    spread = np.sqrt((np.var(first @ axis, ddof=1) + np.var(second @ axis, ddof=1)) / 2)
    return float(axis @ axis / max(spread, 1e-12))


def _noise_gap(X: np.ndarray, settings: Clustering, run: Run) -> float:
    """An upper bound on the sharpest split of a Gaussian with X's size and covariance."""
    spreads = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) / np.sqrt(len(X) - 1)
    rng, sharpest = np.random.default_rng(0), []
    for _ in range(_SIMULATIONS):
        run.progress(0, "Clustering simulated noise")
        noise = (rng.normal(size=(len(X), len(spreads))) * spreads).astype(np.float32)
        codes = cluster(noise, settings)
        gaps = (
            _gap(noise[codes == a], noise[codes == b]) for a, b in _spanning_pairs(noise, codes)
        )
        sharpest.append(max(gaps, default=0))
    return float(np.mean(sharpest) + _STANDARD_DEVIATIONS * np.std(sharpest, ddof=1))
