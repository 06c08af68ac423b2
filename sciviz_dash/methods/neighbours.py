"""Nearest neighbours: exact where that is cheap, from an inverted-file index otherwise."""

import math
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from .landmarks import uniform_sample
from .parallel import N_THREADS, in_chunks

_TREE_FEATURES = 5
_EXACT_CELLS = 12_000
_CELLS_PER_LIST = 200
_PROBED_LISTS = 8
_FLAT_CENTRES = 1500
_QUERY_ROWS = 1000

APPROXIMATE_NOTE = "Neighbours come from an approximate search."


def is_approximate(X: np.ndarray) -> bool:
    """Whether `nearest` may miss some true neighbours among the rows of X."""
    return X.shape[0] > _EXACT_CELLS and X.shape[1] > _TREE_FEATURES


def nearest(
    X: np.ndarray,
    k: int,
    queries: np.ndarray | None = None,
    *,
    progress: Callable[[float], None] | None = None,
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
    X: np.ndarray, k: int, queries: np.ndarray, progress: Callable[[float], None] | None
) -> tuple[np.ndarray, np.ndarray]:
    if X.shape[1] <= _TREE_FEATURES:
        from scipy.spatial import KDTree

        distances, indices = KDTree(X).query(queries, range(1, k + 1), workers=N_THREADS)
        return indices.astype(np.int32), distances.astype(np.float32)

    import faiss

    # Centred, because faiss expands ‖a − b‖² in single precision.
    centre = X.mean(axis=0, dtype=np.float64).astype(np.result_type(X, np.float32))
    points = np.ascontiguousarray(X - centre, np.float32)
    queries = points if queries is X else np.ascontiguousarray(queries - centre, np.float32)
    if is_approximate(X):
        squares, indices = _search_lists(points, k, queries, progress)
    else:
        squares, indices = faiss.knn(queries, points, k)
    return indices.astype(np.int32, copy=False), np.sqrt(np.maximum(squares, 0))


def _search_lists(
    points: np.ndarray, k: int, queries: np.ndarray, progress: Callable[[float], None] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Search only the lists of cells around each query's nearest k-means centres."""
    import faiss
    from faiss.contrib import ivf_tools

    n_lists = len(points) // _CELLS_PER_LIST
    index = _inverted_file(points.shape[1], n_lists)
    index.max_codes = max(index.nprobe * _CELLS_PER_LIST, 4 * k)  # however uneven the lists are
    index.train(points[uniform_sample(len(points), 24 * n_lists)])
    probes = index.quantizer.search(queries, index.nprobe)[1]
    homes = probes if queries is points else index.quantizer.search(points, 1)[1]
    ivf_tools.add_preassigned(index, points, np.ascontiguousarray(homes[:, 0]))

    squares = np.empty((len(queries), k), np.float32)
    indices = np.empty((len(queries), k), np.int32)
    by_list = np.argsort(probes[:, 0], kind="stable")  # queries that share lists share the cache

    def search_batch(batch: slice) -> float:
        rows = by_list[batch]
        found = ivf_tools.search_preassigned(index, queries[rows], k, probes[rows])
        squares[rows], indices[rows] = found
        return batch.stop / len(queries)

    with closing(in_chunks(search_batch, len(queries), _QUERY_ROWS)) as batches:
        for done in batches:
            if progress:
                progress(done)
    if (short := indices[:, -1] < 0).any():  # their lists held fewer than k cells
        squares[short], indices[short] = faiss.knn(queries[short], points, k)
    return squares, indices


def _inverted_file(p: int, n_lists: int) -> Any:
    """An empty index. Many centres get an index of their own, so that a cell's cost stays level."""
    import faiss

    nested = n_lists > _FLAT_CENTRES
    centres: Any = _inverted_file(p, 2 * math.isqrt(n_lists)) if nested else faiss.IndexFlatL2(p)
    index = faiss.IndexIVFFlat(centres, p, n_lists)
    index.cp.niter = 4
    index.cp.min_points_per_centroid = 1
    index.nprobe = _PROBED_LISTS
    if nested:  # among so many cells, a near miss is almost as close as a true neighbour
        index.nprobe = centres.nprobe = _PROBED_LISTS // 2
    return index
