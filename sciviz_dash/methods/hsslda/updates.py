"""How the class means, whitened, change when a subset gains or loses one feature."""

from functools import lru_cache

import numpy as np
from scipy.linalg import lapack

from .search import Subset

COPY = 1e-7  # the share of a feature's variance below which it only repeats those chosen


class RankOneUpdates:
    """Works out the effect of adding or dropping each feature, without a new fit for each.

    `means` has a row for each feature and a column for each class. Both methods return the subset's
    whitened means M, and a row v for each candidate. That candidate changes MᵀM by v·vᵀ.
    """

    def __init__(self, within: np.ndarray, means: np.ndarray) -> None:
        self._within = within
        self._means = means
        self._variances = np.diag(within)
        # A search that finds nothing to drop from a subset goes on to add to it.
        self._whiten = lru_cache(1)(self._whitened)

    def adding(self, chosen: Subset, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        whitener, whitened = self._whiten(chosen)
        overlap = whitener.dot(self._within.take(chosen, 0).take(others, 1))
        variances = self._variances.take(others)
        fresh = variances - np.vecdot(overlap.T, overlap.T)
        fresh[fresh < COPY * variances] = np.inf
        changes = self._means.take(others, 0) - overlap.T.dot(whitened)
        return whitened, changes / np.sqrt(fresh)[:, None]

    def dropping(self, chosen: Subset) -> tuple[np.ndarray, np.ndarray]:
        whitener, whitened = self._whiten(chosen)
        lengths = np.sqrt(np.vecdot(whitener.T, whitener.T))
        return whitened, whitener.T.dot(whitened) / lengths[:, None]

    def _whitened(self, chosen: Subset) -> tuple[np.ndarray, np.ndarray]:
        rows = np.array(chosen, int)
        # LAPACK is called directly, since NumPy's checks take longer than so small a problem.
        factor, failed = lapack.dpotrf(self._within.take(rows, 0).take(rows, 1).T, lower=True)
        if failed:
            raise np.linalg.LinAlgError("The covariance is not positive definite.")
        whitener = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0] if chosen else factor
        return whitener, whitener.dot(self._means.take(rows, 0))
