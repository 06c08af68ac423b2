"""A basis of graph-smoothed principal components, in which a slider step is a small problem."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..algebra import column_means, orthonormal, product, transposed_product
from .filtration import Filtration, edge_weights, laplacian
from .solver import Bound, Data, State

_SPARE_PCS = 6


@dataclass(frozen=True)
class Subspace:
    """`basis`, each filtration layer's Laplacian within it, and the start: PCA, as basis·`pca`."""

    basis: np.ndarray
    layers: np.ndarray
    pca: np.ndarray
    start: State
    bound: Bound

    def laplacian(self, zeta: np.ndarray) -> np.ndarray:
        return np.tensordot(edge_weights(zeta), self.layers, axes=1)


def smoothed_subspace(
    data: Data, filtration: Filtration, s: int, progress: Callable[[float], None]
) -> Subspace:
    X = data.scores
    adjacency = filtration.adjacency(filtration.default_zeta).astype(X.dtype)
    degrees = np.maximum(adjacency.sum(axis=1), 1e-20)
    # One step is V ← V − 0.9·D⁻¹·PL·V.
    smoother = sparse.diags_array(0.9 / degrees) @ adjacency
    kept_steps = (1, 2, 4, 8, 16) if s <= 10 else (2, 16)
    V = np.ascontiguousarray(X[:, : s + _SPARE_PCS])
    columns = [V]
    for step in range(1, kept_steps[-1] + 1):
        progress(step / kept_steps[-1])
        V = 0.1 * V + product(smoother, V)
        if step in kept_steps:
            columns.append(V)
    B = np.hstack(columns)
    del columns
    B -= column_means(B).astype(B.dtype)  # a constant axis has no roughness, and shows nothing
    B = orthonormal(B)

    layers = [
        transposed_product(B, product(laplacian(layer.astype(B.dtype, copy=False)), B))
        for layer in filtration.layers
    ]
    left, _, right = np.linalg.svd(transposed_product(B, X[:, :s]), full_matrices=False)
    Q = product(B, left @ right)
    start = State.at(Q, transposed_product(X, Q), data)
    return Subspace(B, np.array(layers), left @ right, start, Bound.within(B, start, data))
