"""How the class means, whitened, change when a subset gains or loses one feature."""

import numpy as np
from scipy.linalg import lapack

from .search import Subset

COPY = 1e-7  # the share of a feature's variance below which it only repeats those chosen


class RankOneUpdates:
    """`means` has a row for each feature and a column for each class.

    Both methods return the subset's whitened means M, and a row v for each candidate. That
    candidate changes MᵀM by v·vᵀ.
    """

    def __init__(self, within: np.ndarray, means: np.ndarray) -> None:
        self._within = within
        self._means = means
        self._variances = np.diag(within)

    def adding(self, chosen: Subset, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        whitener, whitened = self._whiten(chosen)
        overlap = whitener @ self._within[list(chosen)]
        fresh = (self._variances - np.einsum("ij,ij->j", overlap, overlap))[others]
        fresh[fresh < COPY * self._variances[others]] = np.inf
        return whitened, (self._means - overlap.T @ whitened)[others] / np.sqrt(fresh)[:, None]

    def dropping(self, chosen: Subset) -> tuple[np.ndarray, np.ndarray]:
        whitener, whitened = self._whiten(chosen)
        return whitened, whitener.T @ whitened / np.linalg.norm(whitener, axis=0)[:, None]

    def _whiten(self, chosen: Subset) -> tuple[np.ndarray, np.ndarray]:
        rows = np.array(chosen, int)
        factor = np.linalg.cholesky(self._within.take(rows, 0).take(rows, 1))
        whitener = lapack.dtrtri(factor, lower=True)[0] if chosen else factor
        return whitener, whitener @ self._means[rows]
