"""Nearest neighbours: exact where that is cheap, from an inverted-file index otherwise."""

import math

import numpy as np

from .algebra import column_means
from .inverted_file import Lists, Nearest, Progress, list_centres, search_all
from .parallel import N_THREADS

_TREE_FEATURES = 5
# SciPy starts new threads for each search, which takes longer than finding a few cells' neighbours.
_WORTH_THREADS = 2000
_EXACT_CELLS = 12_000
_CELLS_PER_LIST = 200
_PROBED_LISTS = 7
_PROBED_AMONG_MANY = 4
_FLAT_CENTRES = 1500

APPROXIMATE_NOTE = "Neighbours come from an approximate search."


def is_approximate(X: np.ndarray) -> bool:
    """Whether `nearest` may miss some true neighbours among the rows of X."""
    return X.shape[0] > _EXACT_CELLS and X.shape[1] > _TREE_FEATURES


def nearest(
    X: np.ndarray,
    k: int,
    queries: np.ndarray | None = None,
    *,
    progress: Progress = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Indices of each query's k nearest rows of X, and their distances, nearest first.

    Without queries, each row's neighbours other than itself. k is clipped to the rows available.
    """
    X = np.asarray(X)
    if queries is not None:
        return _search(X, min(k, len(X)), np.asarray(queries), progress)
    indices, distances = _search(X, min(k + 1, len(X)), X, progress)
    others = indices != np.arange(len(X))[:, None]
    others[others.all(axis=1), -1] = False  # a cell's copies can crowd it out of its own list
    return indices[others].reshape(len(X), -1), distances[others].reshape(len(X), -1)


def _search(
    X: np.ndarray, k: int, queries: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    if X.shape[1] <= _TREE_FEATURES:
        from scipy.spatial import KDTree

        workers = N_THREADS if len(queries) >= _WORTH_THREADS else 1
        distances, indices = KDTree(X).query(queries, range(1, k + 1), workers=workers)
        return indices.astype(np.int32), distances.astype(np.float32)

    # The search expands ‖a − b‖² in single precision, which an offset would swamp.
    centre = column_means(X).astype(np.result_type(X, np.float32))
    off_centre = np.abs(centre).max() > 1e-3 * np.ptp(X[:1000], axis=0).max()

    def centred(cells: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(cells - centre if off_centre else cells, np.float32)

    points = centred(X)
    queries = points if queries is X else centred(queries)
    if is_approximate(X):
        n_lists = len(points) // _CELLS_PER_LIST
        # Among very many cells, a near miss is almost as close as a true neighbour.
        n_probes = _PROBED_LISTS if n_lists <= _FLAT_CENTRES else _PROBED_AMONG_MANY
        squares, indices = _search_lists(points, k, queries, n_lists, n_probes, progress)
    else:
        squares, indices = search_all(points, k, queries, progress)
    return indices, np.sqrt(np.maximum(squares, 0))


def _search_lists(
    points: np.ndarray,
    k: int,
    queries: np.ndarray,
    n_lists: int,
    n_probes: int,
    progress: Progress = None,
) -> Nearest:
    """Search only the lists of points around each query's nearest k-means centres."""
    centres = list_centres(points, n_lists, _search_centres)
    probes = _search_centres(centres, min(n_probes, len(centres)), queries)[1]
    homes = probes if queries is points else _search_centres(centres, 1, points)[1]
    lists = Lists.of(points, homes[:, 0], len(centres))
    budget = max(n_probes * len(points) // n_lists, 4 * k)  # however uneven the lists are
    squares, indices = lists.search(queries, k, probes, budget, progress)
    if (short := indices[:, -1] < 0).any():  # their lists held fewer than k points
        squares[short], indices[short] = search_all(points, k, queries[short])
    return squares, indices


def _search_centres(centres: np.ndarray, k: int, queries: np.ndarray) -> Nearest:
    """Find each query's k nearest centres.

    Many centres get lists of their own, so that a cell's cost stays level.
    """
    if len(centres) <= _FLAT_CENTRES:
        return search_all(centres, k, queries)
    return _search_lists(centres, k, queries, 2 * math.isqrt(len(centres)), _PROBED_AMONG_MANY)
