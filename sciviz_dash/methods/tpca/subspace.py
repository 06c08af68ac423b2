"""A basis of graph-smoothed principal components, in which a slider step is a small problem."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..algebra import column_means, orthonormal, product, row_view, transposed_product
from ..parallel import by_rows
from .filtration import Filtration, edge_weights
from .solver import Bound, Data, Solution

_SPARE_PCS = 6


@dataclass(frozen=True)
class Subspace:
    """`basis`, each filtration layer's Laplacian within it, and the start: PCA, as basis·`pca`."""

    basis: np.ndarray
    layers: np.ndarray
    pca: np.ndarray
    start: Solution
    bound: Bound

    def laplacian(self, zeta: np.ndarray) -> np.ndarray:
        return np.tensordot(edge_weights(zeta), self.layers, axes=1)


def smoothed_subspace(
    data: Data, filtration: Filtration, s: int, progress: Callable[[float], None]
) -> Subspace:
    X = data.scores
    adjacency = filtration.adjacency(filtration.default_zeta, X.dtype)
    degrees = np.maximum(adjacency.sum(axis=1), 1e-20)[:, None]
    kept_steps = (1, 2, 4, 6, 9) if s <= 10 else (2, 9)
    V = previous = np.ascontiguousarray(X[:, : s + _SPARE_PCS])
    B = np.empty((len(X), (1 + len(kept_steps)) * V.shape[1]), X.dtype)
    columns = iter(np.hsplit(B, 1 + len(kept_steps)))
    next(columns)[:] = V
    for step in range(1, kept_steps[-1] + 1):
        progress(step / kept_steps[-1])
        # Momentum smooths as far in half of the passes over the graph, which are the cost.
        ahead = V - previous
        ahead *= (step - 1) / (step + 2)
        ahead += V
        previous = V
        V = _smoothed(ahead, adjacency, degrees)
        if step in kept_steps:
            next(columns)[:] = V
    del adjacency
    B -= column_means(B).astype(B.dtype)  # a constant axis has no roughness, and shows nothing
    B = orthonormal(B, overwrite=True)

    left, _, right = np.linalg.svd(transposed_product(B, X[:, :s]), full_matrices=False)
    Q = product(B, left @ right)
    start = Solution.at(Q, transposed_product(X, Q), data)
    return Subspace(B, filtration.roughness(B), left @ right, start, Bound.within(B, start, data))


def _smoothed(V: np.ndarray, adjacency: sparse.csr_array, degrees: np.ndarray) -> np.ndarray:
    """V − 0.9·D⁻¹·PL·V."""

    def block(rows: slice) -> np.ndarray:
        return 0.1 * V[rows] + 0.9 / degrees[rows] * (row_view(adjacency, rows) @ V)

    return by_rows(block, len(V), 8192)
