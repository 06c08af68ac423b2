"""Leiden and k-means, numbered from the largest cluster down."""

import random
import threading

import numpy as np

from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.methods.neighbours import nearest

_NEIGHBOURS = 15
# igraph has one random generator for the whole process.
_igraph_generator = threading.Lock()


def cluster(X: np.ndarray, settings: Clustering | None = None) -> np.ndarray:
    settings = settings or Clustering()
    if settings.algorithm == "leiden":
        codes = _leiden(X, settings.resolution)
    else:
        from sklearn.cluster import KMeans

        if settings.n_clusters > len(X):
            raise ValueError(f"{len(X)} cells cannot make {settings.n_clusters} clusters.")
        codes = KMeans(settings.n_clusters, n_init=3, random_state=0).fit_predict(X)
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]


def _leiden(X: np.ndarray, resolution: float) -> np.ndarray:
    import igraph

    neighbours, _ = nearest(X, min(_NEIGHBOURS, len(X) - 1))
    cells = np.repeat(np.arange(len(X)), neighbours.shape[1])
    # Mutual neighbours get two edges, and so twice the weight.
    graph = igraph.Graph(len(X), np.column_stack([cells, neighbours.ravel()]))
    with _igraph_generator:
        igraph.set_random_number_generator(random.Random(0))
        found = graph.community_leiden("modularity", resolution=resolution, n_iterations=2)
    return np.array(found.membership)
