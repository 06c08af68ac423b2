"""Nested neighbour graphs, and the weighted sum of their Laplacians, PL = Σ ζₜ·Lᵗ."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from numba import njit
from numpy.typing import DTypeLike
from scipy import sparse
from scipy.sparse import csgraph

from ..extras import NeighbourGraph
from ..parallel import summed
from ..settings import N_SCALES, ZETA

N_NEIGHBOURS = 15
_ROWS = 1024
_EDGES = 1 << 16


class Filtration:
    """Graphs cut from each cell's nearest neighbours. Two cells join if either lists the other.

    "knn" adds two neighbours a scale. "distance" adds edges from the strongest Gaussian weight
    down, in equal steps of weight. "gaussian" is the baselines' one graph, with those weights.
    A layer is the set of edges that first appear at one scale.
    """

    def __init__(self, kind: str, neighbours: np.ndarray, distances: np.ndarray) -> None:
        self.kind = kind
        self.n_scales = N_SCALES[kind]
        self._width = float(np.mean(distances**2)) or 1.0
        self._weakest, self._strongest = self._gaussian(np.r_[distances.max(), distances.min()])
        n, k = neighbours.shape
        # Storing the number of scales that hold an edge lets `maximum` keep its earlier birth.
        lives = self.n_scales - self._births(distances)
        values = self._gaussian(distances) if kind == "gaussian" else lives
        starts = np.arange(0, n * k + 1, k, dtype=np.int32)
        listed = sparse.csr_array((values.ravel(), neighbours.ravel(), starts), (n, n), copy=True)
        self._graph = graph = listed.maximum(listed.T.tocsr())
        weighted = kind == "gaussian"
        self._strengths = graph.data if weighted else np.ones(graph.nnz, np.int8)
        self._edge_births = np.zeros(graph.nnz, np.int8) if weighted else self.n_scales - graph.data

        def layer_weights(edges: slice) -> np.ndarray:
            return np.bincount(self._edge_births[edges], self._strengths[edges], self.n_scales)

        self._layer_degrees = summed(layer_weights, graph.nnz, _EDGES) / n

    @property
    def default_zeta(self) -> np.ndarray:
        return np.array(ZETA.default[: self.n_scales])

    def mean_degree(self, zeta: np.ndarray) -> float:
        return float(edge_weights(zeta) @ self._layer_degrees)

    def coarsened(self, zeta: np.ndarray, share: float) -> np.ndarray:
        """ζ with this share of its pull moved to the coarsest graph, at the same mean degree."""
        coarsest = np.eye(self.n_scales)[-1]
        coarsest *= self.mean_degree(zeta) / self.mean_degree(coarsest)
        return (1 - share) * zeta + share * coarsest

    def adjacency(self, zeta: np.ndarray, dtype: DTypeLike) -> sparse.csr_array:
        """The weights in PL. The result shares this graph's indices, so it is only for reading."""
        graph = self._graph
        weights = edge_weights(zeta).astype(dtype)[self._edge_births]
        weights *= self._strengths
        return sparse.csr_array((weights, graph.indices, graph.indptr), graph.shape)

    def layers(self, dtype: DTypeLike) -> Iterator[sparse.csr_array]:
        """The upper triangle of each layer's adjacency, finest first."""
        graph = self._graph
        rows = np.repeat(np.arange(graph.shape[0], dtype=np.int32), np.diff(graph.indptr))
        births = np.where(rows < graph.indices, self._edge_births, -1)
        for t in range(self.n_scales):
            kept = np.flatnonzero(births == t)
            edges = (rows[kept], graph.indices[kept])
            yield sparse.csr_array((self._strengths[kept].astype(dtype), edges), graph.shape)

    def roughness(self, B: np.ndarray) -> np.ndarray:
        """BᵀLB for each layer, from half of its edges: it is H + Hᵀ, for H = Bᵀ(D/2 − upper)B."""
        graph = self._graph
        edges = (graph.indptr, graph.indices, self._edge_births, self._strengths)

        def block(rows: slice) -> np.ndarray:
            pulls = _half_laplacians(B, *edges, self.n_scales, rows.start, rows.stop)
            return B[rows].T @ pulls.reshape(len(pulls), -1)

        b = B.shape[1]
        H = summed(block, len(B), _ROWS).reshape(b, self.n_scales, b).swapaxes(0, 1)
        return H + H.mT

    def link_weights(self, distances: np.ndarray, zeta: np.ndarray) -> np.ndarray:
        """The weights in PL of a cell's edges to neighbours at these rising distances."""
        if self.kind == "gaussian":
            return zeta[0] * self._gaussian(distances)
        return edge_weights(zeta)[self._births(distances)]

    def scales(self) -> list[NeighbourGraph]:
        scales = []
        for t, graph in enumerate(accumulate(self.layers(np.float32))):
            edges = np.column_stack(graph.nonzero())
            n_pieces = csgraph.connected_components(graph, directed=False, return_labels=False)
            scales.append(NeighbourGraph(self._name(t), edges, int(n_pieces)))
        return scales

    def _name(self, t: int) -> str:
        if self.kind == "distance":
            weight = self._strongest - (t + 1) / self.n_scales * (self._strongest - self._weakest)
            return f"distance up to {np.sqrt(-self._width * np.log(max(weight, 1e-30))):.3g}"
        count = N_NEIGHBOURS if self.kind == "gaussian" else 2 * t + 1
        return f"{count} neighbours" if count > 1 else "1 neighbour"

    def _gaussian(self, distances: np.ndarray) -> np.ndarray:
        return np.exp(-np.minimum(distances**2 / self._width, 40))

    def _births(self, distances: np.ndarray) -> np.ndarray:
        if self.kind == "knn":
            ranks = np.arange(1, distances.shape[1] + 1, dtype=np.int8)
            return np.broadcast_to(ranks // 2, distances.shape)
        span = max(self._strongest - self._weakest, 1e-6)
        fallen = (self._strongest - self._gaussian(distances)) / span
        return np.clip(fallen * self.n_scales, 0, self.n_scales - 1).astype(np.int8)


@njit(nogil=True, cache=True, fastmath=True)
def _half_laplacians(
    B: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    births: np.ndarray,
    strengths: np.ndarray,
    n_layers: int,
    first: int,
    last: int,
) -> np.ndarray:
    """Rows `first` to `last` of (D/2 − upper)·B, for every layer in one pass over the edges."""
    b = B.shape[1]
    pulls = np.zeros((last - first, n_layers, b), B.dtype)
    degrees = np.zeros(n_layers, B.dtype)
    for cell in range(first, last):
        degrees[:] = 0
        for edge in range(starts[cell], starts[cell + 1]):
            layer = births[edge]
            other = ends[edge]
            strength = B.dtype.type(strengths[edge])
            degrees[layer] += strength
            if other > cell:
                for j in range(b):
                    pulls[cell - first, layer, j] -= strength * B[other, j]
        for layer in range(n_layers):
            half = B.dtype.type(degrees[layer] / 2)
            for j in range(b):
                pulls[cell - first, layer, j] += half * B[cell, j]
    return pulls


def edge_weights(zeta: np.ndarray) -> np.ndarray:
    """Give the weight in PL of an edge that is born at each scale.

    An edge born at scale t is in every later graph, so its weight is ζₜ + ζₜ₊₁ + …
    """
    return np.cumsum(zeta[::-1])[::-1]


def laplacian(adjacency: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(adjacency.sum(axis=1), format="csr") - adjacency
