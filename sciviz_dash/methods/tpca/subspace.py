"""A basis of graph-smoothed principal components, in which a slider step is a small problem."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from ..algebra import column_means, orthonormal, product, row_view, transposed_product
from ..parallel import for_rows
from .filtration import Filtration, edge_weights
from .outliers import held_by_few
from .solver import Bound, Data, Descent, Solution

_SPARE_PCS = 6
_MOST_DRAWN = 3
_ROWS = 8192


@dataclass(frozen=True)
class Subspace:
    """A small basis in which the solver works, with the solution that it starts from.

    `layers` has each filtration layer's Laplacian within the `basis`. The start is PCA, which is
    basis·`pca`.
    """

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
    kept_steps = (0, 1, 2, 4, 6, 9) if s <= 10 else (0, 2, 9)
    adjacency = filtration.adjacency(filtration.default_zeta, X.dtype)
    B = _smoothed_copies(X[:, : s + _SPARE_PCS], adjacency, kept_steps, progress)
    del adjacency
    B -= column_means(B).astype(B.dtype)  # a constant axis has no roughness, and shows nothing
    B = orthonormal(B, overwrite=True)

    return _starting_at(X[:, :s], B, filtration.roughness(B), data)


def out_of_traps(subspace: Subspace, data: Data, roughness: np.ndarray) -> Subspace:
    """Start from the next PC instead of one that a handful of cells hold, if that ends lower.

    Such an axis is a local minimum: a dozen platelets keep it, and all other types share one line.
    `roughness` is the same at every setting, so that a slider cannot change the start.
    """
    X = data.scores
    s = subspace.pca.shape[1]
    others = np.flatnonzero(~held_by_few(X[:, : s + _SPARE_PCS]))[:s]
    if s > _MOST_DRAWN or len(others) < s or others[-1] < s:
        return subspace

    def descended(own: Subspace) -> Descent:
        descent = Descent(data, own.start, 0, np.sum(own.pca * (roughness @ own.pca)))
        descent.in_basis(own.basis, own.pca, own.bound, roughness, lambda done: None)
        return descent

    first = descended(subspace)
    if not held_by_few(first.solution.Q).any():
        return subspace
    second = _starting_at(X[:, others], subspace.basis, subspace.layers, data)
    return second if descended(second).history[-1] < first.history[-1] else subspace


def _starting_at(pcs: np.ndarray, B: np.ndarray, layers: np.ndarray, data: Data) -> Subspace:
    left, _, right = np.linalg.svd(transposed_product(B, pcs), full_matrices=False)
    Q = product(B, left @ right)
    start = Solution.at(Q, transposed_product(data.scores, Q), data)
    return Subspace(B, layers, left @ right, start, Bound.within(B, start, data))


def _smoothed_copies(
    start: np.ndarray,
    adjacency: sparse.csr_array,
    kept_steps: tuple[int, ...],
    progress: Callable[[float], None],
) -> np.ndarray:
    """Side by side, V after each of the `kept_steps` of V ← V − 0.9·D⁻¹·PL·V."""
    n, width = start.shape
    copies = np.empty((n, len(kept_steps), width), start.dtype)
    V = copies[:, 0] = start.copy()
    pulls = 0.9 / np.maximum(adjacency.sum(axis=1), 1e-20)[:, None]

    def advance(step: int, ahead: np.ndarray, following: np.ndarray, rows: slice) -> None:
        smoothed = 0.1 * ahead[rows] + pulls[rows] * (row_view(adjacency, rows) @ ahead)
        # Momentum smooths as far in half of the passes over the graph, which are the cost.
        following[rows] = smoothed + step / (step + 3) * (smoothed - V[rows])
        V[rows] = smoothed
        if step in kept_steps:
            copies[rows, kept_steps.index(step)] = smoothed

    ahead = V.copy()
    following = np.empty_like(V)
    for step in range(1, kept_steps[-1] + 1):
        progress(step / kept_steps[-1])
        for_rows(partial(advance, step, ahead, following), n, _ROWS)
        ahead, following = following, ahead
    return copies.reshape(n, -1)
