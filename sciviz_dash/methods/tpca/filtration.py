"""Nested neighbour graphs, and the weighted sum of their Laplacians, PL = Σ ζₜ·Lᵗ."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

N_NEIGHBOURS = 15
N_SCALES = {"knn": 8, "distance": 7, "gaussian": 1}


@dataclass(frozen=True)
class Scale:
    """One graph of a filtration: its (m, 2) `edges` and its number of connected pieces."""

    name: str
    edges: np.ndarray
    n_pieces: int


class Filtration:
    """Graphs cut from each cell's nearest neighbours. Two cells join if either lists the other.

    "knn" adds two neighbours a scale. "distance" adds edges from the strongest Gaussian weight
    down, in equal steps of weight. "gaussian" is the baselines' one graph, with those weights.
    `layers[t]` is the adjacency of the edges that first appear at scale t.
    """

    def __init__(self, kind: str, neighbours: np.ndarray, distances: np.ndarray) -> None:
        self.kind, self.n_scales = kind, N_SCALES[kind]
        self._width = float(np.mean(distances**2)) or 1.0
        self._weakest, self._strongest = self._gaussian(np.r_[distances.max(), distances.min()])
        n, k = neighbours.shape
        # Storing the number of scales that hold an edge lets `maximum` keep its earlier birth.
        lives = self.n_scales - self._births(distances)
        values = self._gaussian(distances) if kind == "gaussian" else lives
        starts = np.arange(0, n * k + 1, k, dtype=np.int32)
        listed = sparse.csr_array((values.ravel(), neighbours.ravel(), starts), (n, n), copy=True)
        graph = listed.maximum(listed.T.tocsr())
        self.layers = [graph]
        if kind != "gaussian":
            self.layers = [_edges_with(graph, life) for life in range(self.n_scales, 0, -1)]
        self._layer_degrees = np.array([layer.sum(dtype=np.float64) / n for layer in self.layers])

    @property
    def default_zeta(self) -> np.ndarray:
        return 1 / np.arange(1, self.n_scales + 1)

    def mean_degree(self, zeta: np.ndarray) -> float:
        return float(edge_weights(zeta) @ self._layer_degrees)

    def adjacency(self, zeta: np.ndarray) -> sparse.csr_array:
        weights = edge_weights(zeta).tolist()
        terms = [weight * layer for weight, layer in zip(weights, self.layers, strict=True)]
        return sum(terms[1:], terms[0])

    def link_weights(self, distances: np.ndarray, zeta: np.ndarray) -> np.ndarray:
        """The weights in PL of a cell's edges to neighbours at these rising distances."""
        if self.kind == "gaussian":
            return zeta[0] * self._gaussian(distances)
        return edge_weights(zeta)[self._births(distances)]

    def scales(self) -> list[Scale]:
        graph, scales = 0 * self.layers[0], []
        for t, layer in enumerate(self.layers):
            graph = graph + layer
            edges = np.column_stack(sparse.triu(graph).nonzero())
            n_pieces = csgraph.connected_components(graph, directed=False, return_labels=False)
            scales.append(Scale(self._name(t), edges, int(n_pieces)))
        return scales

    def _name(self, t: int) -> str:
        if self.kind == "distance":
            weight = self._strongest - (t + 1) / self.n_scales * (self._strongest - self._weakest)
            return f"distance up to {np.sqrt(-self._width * np.log(max(weight, 1e-30))):.3g}"
        count = N_NEIGHBOURS if self.kind == "gaussian" else 2 * t + 1
        return f"{count} neighbour{'s' * (count > 1)}"

    def _gaussian(self, distances: np.ndarray) -> np.ndarray:
        return np.exp(-np.minimum(distances**2 / self._width, 40))

    def _births(self, distances: np.ndarray) -> np.ndarray:
        if self.kind == "knn":
            ranks = np.arange(1, distances.shape[1] + 1, dtype=np.int8)
            return np.broadcast_to(ranks // 2, distances.shape)
        span = max(self._strongest - self._weakest, 1e-6)
        fallen = (self._strongest - self._gaussian(distances)) / span
        return np.clip(fallen * self.n_scales, 0, self.n_scales - 1).astype(np.int8)


def edge_weights(zeta: np.ndarray) -> np.ndarray:
    """An edge born at scale t is in every later graph, so its weight is ζₜ + ζₜ₊₁ + …"""
    return np.cumsum(zeta[::-1])[::-1]


def laplacian(adjacency: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(adjacency.sum(axis=1), format="csr") - adjacency


def _edges_with(graph: sparse.csr_array, value: int) -> sparse.csr_array:
    kept = np.flatnonzero(graph.data == value)
    starts = np.searchsorted(kept, graph.indptr).astype(graph.indptr.dtype)
    ones = np.ones(len(kept), np.float32)
    return sparse.csr_array((ones, graph.indices[kept], starts), shape=graph.shape)
