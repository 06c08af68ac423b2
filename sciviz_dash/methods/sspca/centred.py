"""A = HK, as the products that ssPCA needs of it. A copy of K would cost as much as one of them."""

import numpy as np

from ..algebra import chunk_rows
from ..parallel import in_chunks, summed


class CentredKernel:
    """HK, up to a factor. A cell counts `weights` times, so its row and column gain that root."""

    def __init__(self, K: np.ndarray, weights: np.ndarray) -> None:
        self._K = K
        self._chunk = 2 * chunk_rows(K)
        self.size = len(K)
        self.rounding = 100 * float(np.finfo(K.dtype).eps)
        shares = (weights / weights.sum()).astype(K.dtype)

        def survey(rows: slice) -> tuple[np.ndarray, float]:
            return shares[rows] @ K[rows], max(K[rows].max(), -K[rows].min())

        sums, magnitudes = zip(*in_chunks(survey, len(K), chunk_rows(K) // 4), strict=True)
        self._means = np.sum(sums, axis=0, dtype=np.float64)
        self._left = np.sqrt(weights / weights.max())[:, None]
        self._right = self._left / (max(magnitudes) or 1)  # powers of A must not overflow

    def rows(self, which: np.ndarray) -> np.ndarray:
        return self._left[which] * (self._K[which] - self._means) * self._right.T

    def transposed_times(self, V: np.ndarray) -> np.ndarray:
        """Aᵀ·V."""
        V = (self._left * V).astype(self._K.dtype)
        total = summed(lambda rows: V[rows].T @ self._K[rows], self.size, self._chunk)
        return self._right * (total - np.outer(V.sum(axis=0, dtype=np.float64), self._means)).T

    def normal_times(self, V: np.ndarray) -> np.ndarray:
        """Aᵀ·A·V, from one pass over K."""
        K = self._K
        V = (self._right * V).astype(K.dtype)
        centre = (self._means @ V).astype(K.dtype)
        means = self._means.astype(K.dtype)
        weights = np.square(self._left).astype(K.dtype)

        def block(rows: slice) -> np.ndarray:
            images = weights[rows] * (K[rows] @ V - centre)
            return images.T @ K[rows] - np.outer(images.sum(axis=0), means)

        return self._right * summed(block, self.size, self._chunk).T
