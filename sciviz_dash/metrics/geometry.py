"""How much of the original geometry a picture keeps (the scores of the supCPM paper)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from scipy.stats import rankdata

from .blas import one_blas_thread
from .classes import Undefined, class_means, class_variances, encode, uniform_subset


def knc(X: ArrayLike, Z: ArrayLike, y: ArrayLike, k: int | None = None) -> float:
    """Score how well a picture keeps each class's neighbouring classes.

    Parameters
    ----------
    X
        Cells × features.
    Z
        Cells × the picture's axes.
    y
        Each cell's class.
    k
        How many neighbours count. By default it is a third of the classes.

    Returns
    -------
    The share of each class mean's nearest class means that are kept.
    """
    codes, n_classes = encode(y, at_least=3)
    before, after = (class_means(np.asarray(space), codes) for space in (X, Z))
    return knn(before, after, k=max(1, n_classes // 3) if k is None else k)


def knn(X: ArrayLike, Z: ArrayLike, k: int = 10, *, max_cells: int = 3000) -> float:
    """Score how well a picture keeps each cell's neighbours.

    Parameters
    ----------
    X
        Cells × features.
    Z
        Cells × the picture's axes.
    k
        How many neighbours count.
    max_cells
        Past this many cells, a seeded subset is used.

    Returns
    -------
    The mean share of them that are kept.
    """
    X = np.asarray(X)
    Z = np.asarray(Z)
    if len(X) <= k:
        raise Undefined(f"needs more than {k} cells")
    rows = uniform_subset(len(X), max_cells)
    before = _neighbours(X, rows, k)
    after = _neighbours(Z, rows, k)
    return float((before[:, :, None] == after[:, None, :]).sum() / before.size)


def cpd(X: ArrayLike, Z: ArrayLike, *, max_pairs: int = 1_000_000) -> float:
    """Score how well a picture keeps the distances between cells.

    Parameters
    ----------
    X
        Cells × features.
    Z
        Cells × the picture's axes.
    max_pairs
        Past this many pairs, a seeded subset is used.

    Returns
    -------
    The Spearman correlation of the distances.
    """
    X = np.asarray(X)
    Z = np.asarray(Z)
    n = len(X)
    if n * (n - 1) // 2 <= max_pairs:
        return _spearman(pdist(X), pdist(Z), "distances")
    rng = np.random.default_rng(0)
    first = rng.integers(n, size=max_pairs)
    second = (first + rng.integers(1, n, size=max_pairs)) % n
    return _spearman(_gaps(X, first, second), _gaps(Z, first, second), "distances")


def corv(X: ArrayLike, Z: ArrayLike, y: ArrayLike) -> float:
    """Score how well a picture keeps the classes' sizes.

    Parameters
    ----------
    X
        Cells × features.
    Z
        Cells × the picture's axes.
    y
        Each cell's class.

    Returns
    -------
    The Spearman correlation of the classes' total variances.
    """
    codes, _ = encode(y, at_least=3)
    before, after = (class_variances(np.asarray(space), codes) for space in (X, Z))
    return _spearman(before, after, "group variances")


def _neighbours(space: np.ndarray, rows: np.ndarray, k: int) -> np.ndarray:
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=k + 1).fit(space)
    with one_blas_thread():
        nearest = search.kneighbors(space[rows], return_distance=False)
    # Among duplicates a cell need not come first in its own list.
    others_first = np.argsort(nearest == rows[:, None], axis=1, kind="stable")
    return np.take_along_axis(nearest, others_first[:, :k], axis=1)


def _gaps(space: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = np.empty(len(first))
    block = max(1, 2**18 // space.shape[1])
    for start in range(0, len(first), block):
        pairs = slice(start, start + block)
        steps = (space[first[pairs]] - space[second[pairs]]).astype(float)
        squares[pairs] = np.einsum("ij,ij->i", steps, steps)
    return squares


def _spearman(before: np.ndarray, after: np.ndarray, what: str) -> float:
    if len(before) < 2 or np.ptp(before) == 0 or np.ptp(after) == 0:
        raise Undefined(f"the {what} are all equal")
    return float(np.corrcoef(rankdata(before), rankdata(after))[0, 1])
