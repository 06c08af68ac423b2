"""Capacity-adjusted distances to a set of landmark cells, as the authors' program defines them."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import squareform

from ..algebra import squared_distances

_GRAPH_NEIGHBOURS = 7
_DIMENSION_NEIGHBOURS = 9
_SOFTENING_QUANTILE = 0.01


class CapacityDistances:
    """D̃ = B + max(B^(m/s) − B, 0), where B = √(ε² + D²) and m is the intrinsic dimension.

    The second term stops growing at the `reach` of cells' nearest neighbours, where m falls to s.
    `between` holds D among the landmarks, in units of the range of the data's values.
    """

    def __init__(self, landmarks: np.ndarray, value_range: float, metric: str, s: int) -> None:
        self._origin = landmarks.mean(axis=0)
        self._unit = value_range
        self._landmarks = self._scaled(landmarks)
        D = np.sqrt(squared_distances(self._landmarks, self._landmarks))
        np.fill_diagonal(D, 0)
        self._geodesic = metric == "geodesic"
        self.between = _shortest_paths(D) if self._geodesic else D

        pairs = np.sort(squareform(self.between, checks=False))  # sorted, its quantile is quick
        # Copies of a cell would make ε zero, and their affinity infinite.
        softening = max(np.quantile(pairs, _SOFTENING_QUANTILE), 1e-2 * pairs.mean(), 1e-6)
        self._softening = float(softening)
        k = min(_DIMENSION_NEIGHBOURS, len(D) - 1)
        near = np.sort(np.partition(self.between, k, axis=1)[:, : k + 1], axis=1)[:, 1:]
        typical = float(np.median(near))
        reach = float(near.max())
        dimension = float(s)
        if 0 < typical < reach:
            dimension = np.log(np.mean(pairs <= reach) / np.mean(pairs <= typical))
            dimension /= np.log(reach / typical)
        self._power = float(np.clip(dimension, s, max(s, 10 * (s - 1)))) / s
        self._reach = float(np.hypot(softening, reach))

    def from_cells(self, X: np.ndarray) -> np.ndarray:
        """D from each row of X to each landmark. A path enters the graph at a near landmark."""
        D = squared_distances(self._scaled(X), self._landmarks)
        np.sqrt(D, out=D)
        if not self._geodesic:
            return D
        k = min(_GRAPH_NEIGHBOURS, D.shape[1])
        paths = np.full_like(D, np.inf)
        for entry in np.argpartition(D, k - 1, axis=1)[:, :k].T:
            np.minimum(paths, self.between[entry] + D[np.arange(len(D)), entry, None], out=paths)
        return paths

    def log_adjusted(self, D: np.ndarray) -> np.ndarray:
        """log(D̃/ε), which is never negative, so that no power of it overflows."""
        B = D * D
        B += self._softening**2
        np.sqrt(B, out=B)
        if self._reach > 1 and self._power > 1:  # otherwise the second term is zero
            capped = np.clip(B, 1, self._reach)
            B += capped**self._power - capped
        B *= 1 / self._softening
        return np.log(B, out=B)

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return ((X - self._origin) / self._unit).astype(np.float32, copy=False)


def _shortest_paths(D: np.ndarray) -> np.ndarray:
    """Paths in the neighbour graph. Two pieces are joined by their closest pair, twice as long."""
    m = len(D)
    k = min(_GRAPH_NEIGHBOURS, len(D) - 1)
    lengths = np.maximum(D, 1e-9)  # a length of zero would mean no edge
    edges = np.zeros_like(D)
    near = np.argpartition(D, k, axis=1)[:, : k + 1]
    np.put_along_axis(edges, near, np.take_along_axis(lengths, near, axis=1), axis=1)
    n_pieces, piece = csgraph.connected_components(sparse.csr_array(edges), directed=False)
    for a in range(n_pieces - 1):
        inside = np.flatnonzero(piece == a)
        later = np.flatnonzero(piece > a)
        gaps = lengths[np.ix_(inside, later)]
        by_gap = np.argsort(gaps.min(axis=0), kind="stable")
        ends = by_gap[np.unique(piece[later[by_gap]], return_index=True)[1]]
        starts = gaps[:, ends].argmin(axis=0)
        edges[inside[starts], later[ends]] = 2 * gaps[starts, ends]
    graph = sparse.csr_array(edges, shape=(m, m))
    return csgraph.dijkstra(graph, directed=False).astype(np.float32)
