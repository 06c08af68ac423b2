"""Separation scores that need the projected cells, not only the class means."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from numba import njit
from scipy.special import entr

from ...errors import UserError
from ...lazy import lazy
from ...metrics import pce, pixel_counts
from ..parallel import by_rows
from .axes import discriminants
from .moments import Moments
from .search import Subset

Score = Callable[[np.ndarray, np.ndarray], float]

# A pile is this share of the cells within one square of a grid as fine as the dots of a plot.
_PILE = 0.1
_DOTS_A_SIDE = 100


def silhouette(Z: np.ndarray, codes: np.ndarray) -> float:
    """The mean silhouette width of cells sorted by class: ten times as fast as scikit-learn's."""
    counts = np.bincount(codes)
    plane = np.zeros((2, len(Z)), np.float32)
    plane[: Z.shape[1]] = Z.T
    sums = np.empty((len(Z), len(counts)), np.float32)
    _sum_distances(plane[0], plane[1], np.cumsum(counts), sums)
    own = np.arange(len(Z)), codes
    inside = sums[own] / np.maximum(counts[codes] - 1, 1)
    sums[own] = np.inf
    outside = (sums / counts).min(axis=1)
    widths = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-30)
    return float(np.where(counts[codes] > 1, widths, 0).mean())


@njit(nogil=True, cache=True, fastmath=True)
def _sum_distances(x: np.ndarray, y: np.ndarray, ends: np.ndarray, sums: np.ndarray) -> None:
    start = 0
    for c in range(len(ends)):
        xs = x[start : ends[c]]
        ys = y[start : ends[c]]
        for i in range(len(x)):
            total = np.float32(0)
            for j in range(len(xs)):
                dx = x[i] - xs[j]
                dy = y[i] - ys[j]
                total += np.sqrt(dx * dx + dy * dy)
            sums[i, c] = total
        start = ends[c]


def pixel_separation(Z: np.ndarray, codes: np.ndarray) -> float:
    """One minus the pixel density: Σ min(share of class a, share of class b), averaged on pairs."""
    k = codes.max() + 1
    shares = np.sort(pixel_counts(Z, codes) / np.bincount(codes), axis=1)
    # The i-th smallest share in a pixel is the minimum of k − 1 − i pairs.
    return 1 - float(shares.sum(axis=0) @ np.arange(k)[::-1]) / (k * (k - 1) / 2)


def cell_weighted_pce(Z: np.ndarray, codes: np.ndarray) -> float:
    """Pixel class entropy in which each pixel counts for as many cells as it holds."""
    counts = pixel_counts(Z, codes)
    sizes = counts.sum(axis=1)
    entropy = entr(counts / sizes[:, None]).sum(axis=1)
    return float(1 - np.average(entropy, weights=sizes) / np.log(counts.shape[1]))


# Each score, and the number of cells that it looks at.
CELL_SCORES: dict[str, tuple[Score, int]] = {
    "silhouette": (silhouette, 2000),
    "pce": (pce, 10_000),
    "pixel_density": (pixel_separation, 10_000),
}


class CellScorer:
    """Applies `score` to the LD1 and LD2 of `cells`, which are in the units of `moments`."""

    patience = 150

    def __init__(
        self, moments: Moments, cells: np.ndarray, y: np.ndarray, score: Score, *, threaded: bool
    ) -> None:
        self.n_features = len(moments.features)
        self._moments = moments
        self._columns = np.ascontiguousarray(cells.T)
        self._y = y
        self._score = score
        self._threaded = threaded

    def best_pair(self) -> tuple[Subset, float]:
        return self._best_pair

    def favours_a_pile(self) -> bool:
        """Whether the pair that scores best draws many of the cells on one dot."""
        pair, _ = self._best_pair
        one_class = np.zeros_like(self._y)
        counts = pixel_counts(self._picture(np.array(pair)), one_class, _DOTS_A_SIDE)
        return bool(counts.max() > _PILE * len(self._y))

    @lazy
    def _best_pair(self) -> tuple[Subset, float]:
        pairs = list(combinations(range(self.n_features), min(2, self.n_features)))
        scores = self._scores(pairs)
        return pairs[scores.argmax()], scores.max()

    def with_each(self, chosen: Subset, others: np.ndarray) -> np.ndarray:
        return self._scores([(*chosen, feature) for feature in others])

    def without_each(self, chosen: Subset) -> np.ndarray:
        return self._scores([chosen[:i] + chosen[i + 1 :] for i in range(len(chosen))])

    def _scores(self, subsets: Sequence[Subset]) -> np.ndarray:
        def score_rows(rows: slice) -> np.ndarray:
            return np.array([self._score_one(np.array(subset)) for subset in subsets[rows]])

        scores = by_rows(score_rows, len(subsets), 4 if self._threaded else len(subsets))
        if not np.isfinite(scores).all():
            raise UserError("The separation score must return a finite number for every picture.")
        return scores

    def _score_one(self, subset: np.ndarray) -> float:
        return float(self._score(self._picture(subset), self._y))

    def _picture(self, subset: np.ndarray) -> np.ndarray:
        vectors = discriminants(self._moments.subset(subset)).vectors[:, :2]
        axes = np.zeros((max(vectors.shape[1], 1), self.n_features))
        axes[: vectors.shape[1], subset] = vectors.T
        return (axes @ self._columns).T
