"""Leiden and k-means, numbered from the largest cluster down."""

import multiprocessing
import random
import threading

import numpy as np

from sciviz_dash.analysis import rare_types
from sciviz_dash.analysis.workers import in_process
from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.dataset.matrices import Matrix
from sciviz_dash.methods.neighbours import nearest
from sciviz_dash.methods.rare_cells import with_rare_cells
from sciviz_dash.methods.run import Run
from sciviz_dash.metrics.kmeans import kmeans

_NEIGHBOURS = 15
# A resolution of one for each so many cells gives pockets of about fifty.
_CELLS_PER_RESOLUTION = 400
# Among more cells, a type of one in a hundred is large enough to be its own neighbours.
_MOST_CELLS_IN_POCKETS = 30_000
# With more, igraph would take minutes and gigabytes.
_MOST_CELLS_IN_LEIDEN = 250_000
_CELLS_OF_A_SUBSET = 100_000
_VOTERS = 5
_SPLITTING = (0.1, 0.2, 0.3, 0.45, 0.7)
# igraph stops every other thread while it works: up to 0.1 s at this size, 3 s at 100,000.
_MOST_CELLS_IN_THREAD = 3000
# igraph has one random generator for the whole process.
_igraph_generator = threading.Lock()


def cluster(
    X: np.ndarray,
    settings: Clustering | None = None,
    run: Run | None = None,
    *,
    genes: Matrix = None,
) -> np.ndarray:
    """Give each cell the number of its cluster.

    Parameters
    ----------
    X
        Cells × the dimensions in which distances are measured.
    settings
        The algorithm and its fineness. By default it is Leiden.
    run
        Takes the progress, and can cancel.
    genes
        Cells × genes, with 0 for none. With them, a rare type that has genes of its own gets a
        cluster, unless the resolution is under the default.

    Returns
    -------
    Numbers from 0, for the largest cluster.
    """
    settings = settings or Clustering()
    if _is_on_a_subset(settings, len(X)):
        codes = _leiden_on_a_subset(X, settings.resolution, run or Run())
    elif settings.algorithm == "leiden":
        codes = _leiden(X, settings.resolution, genes, run or Run())
    else:
        codes = kmeans(X, settings.n_clusters, starts=3)
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]


def subset_note(settings: Clustering, n_cells: int) -> str:
    """Say that only some of so many cells are clustered, or give nothing if all are."""
    if not _is_on_a_subset(settings, n_cells):
        return ""
    return (
        f"Clusters were found among {_CELLS_OF_A_SUBSET:,} of {n_cells:,} cells, the most unusual "
        "included. Each other cell joined the cluster of its neighbours."
    )


def _is_on_a_subset(settings: Clustering, n_cells: int) -> bool:
    return settings.algorithm == "leiden" and n_cells > _MOST_CELLS_IN_LEIDEN


def subdivide(X: np.ndarray, run: Run | None = None) -> np.ndarray:
    """The coarsest clusters of one class: two, or the few that first come apart together."""
    for resolution in _SPLITTING:
        codes = cluster(X, Clustering(resolution=resolution), run)
        if codes.max() > 0:
            return codes
    return cluster(X, Clustering(algorithm="kmeans", n_clusters=2))


def _leiden_on_a_subset(X: np.ndarray, resolution: float, run: Run) -> np.ndarray:
    """Cluster some cells, the most unusual included. Each other cell joins its neighbours'."""
    run.progress(0, "Looking for rare cells")
    rows = with_rare_cells(X, _CELLS_OF_A_SUBSET, 0)
    own = _leiden(X[rows], resolution, None, run)
    neighbours, _ = nearest(
        X[rows], _VOTERS, X, progress=lambda done: run.progress(done, "Placing the other cells")
    )
    votes = own[neighbours]
    n_agreeing = (votes[:, :, None] == votes[:, None, :]).sum(axis=2, dtype=np.int8)
    codes = np.take_along_axis(votes, n_agreeing.argmax(axis=1)[:, None], axis=1)[:, 0]
    codes[rows] = own
    return codes


def _leiden(X: np.ndarray, resolution: float, genes: Matrix, run: Run) -> np.ndarray:
    neighbours, _ = nearest(
        X,
        min(_NEIGHBOURS, len(X) - 1),
        progress=lambda done: run.progress(done, "Finding neighbours"),
    )
    wants_rare_types = genes is not None and resolution >= Clustering().resolution
    resolutions = [resolution]
    if wants_rare_types and len(X) <= _MOST_CELLS_IN_POCKETS:
        resolutions.append(len(X) / _CELLS_PER_RESOLUTION)
    # A daemon, such as a worker of multiprocessing.Pool, may not start a process.
    if len(X) <= _MOST_CELLS_IN_THREAD or multiprocessing.current_process().daemon:
        codes, *pockets = _communities(neighbours, resolutions)
    else:
        codes, *pockets = in_process(
            _communities, neighbours, resolutions, run=run, message="Clustering"
        )
    codes = rare_types.with_islands(codes, neighbours)
    return rare_types.with_own_genes(codes, pockets[0], genes) if pockets else codes


def _communities(neighbours: np.ndarray, resolutions: list[float]) -> list[np.ndarray]:
    """Run Leiden at each resolution."""
    import igraph

    cells = np.repeat(np.arange(len(neighbours)), neighbours.shape[1])
    # Mutual neighbours get two edges, and so twice the weight.
    graph = igraph.Graph(len(neighbours), np.column_stack([cells, neighbours.ravel()]))
    with _igraph_generator:
        igraph.set_random_number_generator(random.Random(0))
        partitions = [
            graph.community_leiden("modularity", resolution=resolution, n_iterations=2)
            for resolution in resolutions
        ]
    return [np.array(partition.membership) for partition in partitions]
