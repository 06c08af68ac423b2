"""The smallest distance between two class means in LD1 and LD2, for many subsets at once.

A subset's LDA is the eigenproblem of the k × k matrix G = Π^½·M·W⁻¹·Mᵀ·Π^½, and class c lies at
√(λ/π_c)·a_c on the axis of eigenpair (λ, a). Adding or dropping a feature changes G by ±v·vᵀ.
"""

import numpy as np
from numba import njit

from .moments import Moments
from .search import Subset
from .updates import COPY, RankOneUpdates


class EuclideanScorer:
    patience = 1500

    def __init__(self, moments: Moments) -> None:
        self.n_features = len(moments.features)
        self._moments = moments
        self._root = np.sqrt(moments.priors)
        self._updates = RankOneUpdates(moments.within, moments.means.T * self._root)

    def best_pair(self) -> tuple[Subset, float]:
        means = np.ascontiguousarray(self._moments.means.T)
        within = self._moments.within
        i, j, square = _best_pair(means, within, np.sqrt(np.diag(within)))
        return (i, j), float(np.sqrt(square))

    def with_each(self, chosen: Subset, others: np.ndarray) -> np.ndarray:
        return self._scores(*self._updates.adding(chosen, others), 1.0)

    def without_each(self, chosen: Subset) -> np.ndarray:
        return self._scores(*self._updates.dropping(chosen), -1.0)

    def _scores(self, whitened: np.ndarray, v: np.ndarray, sign: float) -> np.ndarray:
        values, vectors = np.linalg.eigh(whitened.T @ whitened)
        values = values[::-1].copy()
        vectors = vectors[:, ::-1]
        scores = np.empty(len(v))
        _smallest_gaps(values, v @ vectors, sign, vectors / self._root[:, None], scores)
        return scores


@njit(nogil=True, cache=True, error_model="numpy")
def _best_pair(means: np.ndarray, within: np.ndarray, spread: np.ndarray) -> tuple[int, int, float]:
    """Two features have only two axes, so their score is the least Mahalanobis distance.

    Pairs of classes are too many to store. In the order of one feature, only near ones matter.
    """
    p, k = means.shape
    best = -1.0
    pair = (0, p - 1)
    for i in range(p):
        order = np.argsort(means[i])
        hardest = 0
        for j in range(i + 1 if p > 1 else 0, p):
            r = within[i, j] / (spread[i] * spread[j])
            gain = 1 / (1 - r * r) if 1 - r * r > COPY else 0.0
            least = np.inf
            for step in range(k):
                # The classes that ruled out the last pair of features usually rule out this one.
                a = (hardest + step) % k
                for b in range(a + 1, k):
                    across = (means[i, order[a]] - means[i, order[b]]) / spread[i]
                    if across**2 >= least:
                        break
                    up = (means[j, order[a]] - means[j, order[b]]) / spread[j]
                    least = min(least, across**2 + gain * (up - r * across) ** 2)
                if least <= best:
                    hardest = a
                    break
            if least > best:
                best = least
                pair = (i, j)
    return pair[0], pair[1], best


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _smallest_gaps(
    d: np.ndarray, Z: np.ndarray, sign: float, to_classes: np.ndarray, scores: np.ndarray
) -> None:
    """Score diag(d) + sign·z·zᵀ for each row z of Z, with d falling.

    Each eigenvalue λ solves Σ z²/(λ − d) = sign between two neighbouring d, and its vector is
    z/(λ − d). Bisecting its distance from the nearer d keeps that quotient accurate.
    """
    k = len(d)
    poles = np.empty(k)
    z = np.empty(k)
    a = np.empty(k)
    places = np.zeros((2, k))
    for row in range(len(Z)):
        size = d[0] + 1e-100
        for i in range(k):
            size += Z[row, i] ** 2
        for i in range(k):  # ties and zeros would leave no room between the poles
            poles[i] = d[i] / size + 1e-14 * (k - i)
            z[i] = Z[row, i] / np.sqrt(size)
            z[i] = z[i] if abs(z[i]) > 1e-12 else 1e-12
        for axis in range(min(2, k - 1)):
            below = axis if sign > 0 else axis + 1
            low = poles[below]
            half = ((poles[below - 1] if below else low + 2.5) - low) / 2
            middle = 0.0
            for i in range(k):
                middle += z[i] ** 2 / (low - poles[i] + half)
            side = 1.0 if middle < sign or below == 0 else -1.0
            origin = low if side > 0 else poles[below - 1]
            near = 1e-42
            far = half
            for _ in range(40):
                offset = np.sqrt(near * far)
                total = 0.0
                for i in range(k):
                    a[i] = z[i] / ((origin - poles[i]) + side * offset)
                    total += z[i] * a[i]
                if (total - sign) * side > 0:
                    near = offset
                else:
                    far = offset
            length = 0.0
            for i in range(k):
                length += a[i] ** 2
            stretch = np.sqrt(max(origin + side * far, 0.0) * size / length)
            for c in range(k):
                place = 0.0
                for i in range(k):
                    place += to_classes[c, i] * a[i]
                places[axis, c] = stretch * place
        least = np.inf
        for c in range(k):
            for e in range(c):
                across = places[0, c] - places[0, e]
                up = places[1, c] - places[1, e]
                least = min(least, across**2 + up**2)
        scores[row] = np.sqrt(least)
