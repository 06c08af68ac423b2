"""The smallest distance between two class means in LD1 and LD2, for many subsets at once.

A subset's LDA is the eigenproblem of the k × k matrix G = Π^½·M·W⁻¹·Mᵀ·Π^½, and class c lies at
√(λ/π_c)·a_c on the axis of eigenpair (λ, a). Adding or dropping a feature changes G by ±v·vᵀ.
"""

import numpy as np
from numba import njit
from scipy.linalg import lapack

from .moments import Moments
from .search import Subset
from .updates import COPY, RankOneUpdates

# Together these find an eigenvalue to ten digits.
_BISECTIONS = 10
_NEWTON_STEPS = 3


class EuclideanScorer:
    patience = 1500

    def __init__(self, moments: Moments) -> None:
        self.n_features = len(moments.features)
        self._moments = moments
        self._root = np.sqrt(moments.priors)
        self._updates = RankOneUpdates(moments.within, moments.means.T * self._root)
        self._whitened: np.ndarray | None = None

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
        if whitened is not self._whitened:
            self._whitened = whitened
            # NumPy's wrapper would take as long again as so small a problem.
            self._values, self._vectors, _ = lapack.dsyev(whitened.T.dot(whitened))
        return _smallest_gaps(self._values, self._vectors, v, sign, self._root)


@njit(nogil=True, cache=True, error_model="numpy")
def _best_pair(means: np.ndarray, within: np.ndarray, spread: np.ndarray) -> tuple[int, int, float]:
    """Find the two features that score best together, and their score.

    Two features have only two axes, so their score is the least Mahalanobis distance. Pairs of
    classes are too many to store. In the order of one feature, only near ones matter.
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


# In these kernels the candidates are the innermost loop, so that several are worked on at once.
@njit(nogil=True, cache=True, error_model="numpy")
def _smallest_gaps(
    values: np.ndarray, vectors: np.ndarray, V: np.ndarray, sign: float, root_priors: np.ndarray
) -> np.ndarray:
    """Score G + sign·v·vᵀ for each row v of V, where G has these rising eigenpairs."""
    m, k = V.shape
    z = np.dot(vectors.T, V.T)
    sizes = np.full(m, values[k - 1] + 1e-100)
    for i in range(k):
        for j in range(m):
            sizes[j] += z[i, j] ** 2
    poles = np.empty((k, m))
    for i in range(k):  # ties and zeros would leave no room between the poles
        for j in range(m):
            poles[i, j] = values[i] / sizes[j] + 1e-14 * (i + 1)
            scaled = z[i, j] / np.sqrt(sizes[j])
            z[i, j] = scaled if abs(scaled) > 1e-12 else 1e-12
    places = np.zeros((2, k, m))
    for axis in range(min(2, k - 1)):
        below = k - 1 - axis if sign > 0 else k - 2 - axis
        np.dot(vectors, _axis_above(poles, z, sign, below), places[axis])
    least = np.full(m, np.inf)
    for c in range(k):
        own = 1 / root_priors[c]
        for e in range(c):
            other = 1 / root_priors[e]
            for j in range(m):
                across = own * places[0, c, j] - other * places[0, e, j]
                up = own * places[1, c, j] - other * places[1, e, j]
                least[j] = min(least[j], across**2 + up**2)
    for j in range(m):
        least[j] = np.sqrt(least[j] * sizes[j])
    return least


@njit(nogil=True, cache=True, error_model="numpy")
def _axis_above(poles: np.ndarray, z: np.ndarray, sign: float, below: int) -> np.ndarray:
    """For each column d of `poles`, √λ·a of diag(d) + sign·z·zᵀ, where λ is next above d[below].

    λ solves Σ z²/(λ − d) = sign, and its vector a is z/(λ − d). Seeking its distance from the
    nearer d keeps that quotient accurate. No pole is nearer, so Newton's steps can finish.
    """
    k, m = poles.shape
    a = np.empty((k, m))
    total = np.empty(m)
    length = np.empty(m)
    origin = np.empty(m)
    offset = np.empty(m)
    topmost = below == k - 1
    for j in range(m):
        origin[j] = poles[below, j]
        offset[j] = 1.25 if topmost else (poles[below + 1, j] - origin[j]) / 2
    _evaluate(poles, z, origin, offset, a, total, length)
    for j in range(m):
        if total[j] >= sign and not topmost:
            origin[j] = poles[below + 1, j]
            offset[j] = -offset[j]
    # The offset's logarithm is bisected, down to 10⁻⁴² of where it starts.
    factor = 1e21
    for j in range(m):
        offset[j] /= factor
    for step in range(_BISECTIONS + _NEWTON_STEPS):
        _evaluate(poles, z, origin, offset, a, total, length)
        factor = np.sqrt(factor)
        for j in range(m):
            if step >= _BISECTIONS:
                offset[j] += (total[j] - sign) / length[j]
            else:
                offset[j] *= factor if (total[j] - sign) * offset[j] > 0 else 1 / factor
    _evaluate(poles, z, origin, offset, a, total, length)
    for j in range(m):
        length[j] = np.sqrt(max(origin[j] + offset[j], 0.0) / length[j])
    for i in range(k):
        for j in range(m):
            a[i, j] *= length[j]
    return a


@njit(nogil=True, cache=True, error_model="numpy")
def _evaluate(
    poles: np.ndarray,
    z: np.ndarray,
    origin: np.ndarray,
    offset: np.ndarray,
    a: np.ndarray,
    total: np.ndarray,
    length: np.ndarray,
) -> None:
    """At λ = origin + offset, fill in a = z/(λ − d), the `total` of z·a, and the `length` ‖a‖²."""
    k, m = poles.shape
    for j in range(m):
        total[j] = 0
        length[j] = 0
    for i in range(k):
        for j in range(m):
            part = z[i, j] / ((origin[j] - poles[i, j]) + offset[j])
            a[i, j] = part
            total[j] += z[i, j] * part
            length[j] += part * part
