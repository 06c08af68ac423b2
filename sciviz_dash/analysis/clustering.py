"""Leiden and k-means, numbered from the largest cluster down."""

import multiprocessing
import random
import threading

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sciviz_dash.analysis.workers import in_process
from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.methods.neighbours import nearest
from sciviz_dash.methods.run import Run
from sciviz_dash.metrics.kmeans import kmeans

_NEIGHBOURS = 15
_SMALLEST_ISLAND = 6
_SPLITTING = (0.1, 0.2, 0.3, 0.45, 0.7)
# igraph stops every other thread while it works: up to 0.1 s at this size, 3 s at 100,000.
_MOST_CELLS_IN_THREAD = 3000
# igraph has one random generator for the whole process.
_igraph_generator = threading.Lock()


def cluster(
    X: np.ndarray, settings: Clustering | None = None, run: Run | None = None
) -> np.ndarray:
    settings = settings or Clustering()
    if settings.algorithm == "leiden":
        codes = _leiden(X, settings.resolution, run or Run())
    else:
        codes = kmeans(X, settings.n_clusters, starts=3)
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]


def subdivide(X: np.ndarray, run: Run | None = None) -> np.ndarray:
    """The coarsest clusters of one class: two, or the few that first come apart together."""
    for resolution in _SPLITTING:
        codes = cluster(X, Clustering(resolution=resolution), run)
        if codes.max() > 0:
            return codes
    return cluster(X, Clustering(algorithm="kmeans", n_clusters=2))


def _leiden(X: np.ndarray, resolution: float, run: Run) -> np.ndarray:
    neighbours, _ = nearest(
        X,
        min(_NEIGHBOURS, len(X) - 1),
        progress=lambda done: run.progress(done, "Finding neighbours"),
    )
    # A daemon, such as a worker of multiprocessing.Pool, may not start a process.
    if len(X) <= _MOST_CELLS_IN_THREAD or multiprocessing.current_process().daemon:
        codes = _communities(neighbours, resolution)
    else:
        codes = in_process(_communities, neighbours, resolution, run=run, message="Clustering")
    return _with_islands(codes, neighbours)


def _with_islands(codes: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Give a cluster of its own to each small group that no other cell has as a neighbour.

    A rare type has to borrow neighbours from the next type, and so Leiden would join them.
    """
    n_cells, k = neighbours.shape
    edges = (np.ones(neighbours.size), neighbours.ravel(), np.arange(n_cells + 1) * k)
    groups = connected_components(
        sparse.csr_matrix(edges, (n_cells, n_cells)), connection="strong"
    )[1]
    sizes = np.bincount(groups)
    cluster_sizes = np.bincount(codes)[codes]
    island = (sizes[groups] >= _SMALLEST_ISLAND) & (2 * sizes[groups] < cluster_sizes)
    return np.unique(np.where(island, codes.max() + 1 + groups, codes), return_inverse=True)[1]


def _communities(neighbours: np.ndarray, resolution: float) -> np.ndarray:
    import igraph

    cells = np.repeat(np.arange(len(neighbours)), neighbours.shape[1])
    # Mutual neighbours get two edges, and so twice the weight.
    graph = igraph.Graph(len(neighbours), np.column_stack([cells, neighbours.ravel()]))
    with _igraph_generator:
        igraph.set_random_number_generator(random.Random(0))
        found = graph.community_leiden("modularity", resolution=resolution, n_iterations=2)
    return np.array(found.membership)
