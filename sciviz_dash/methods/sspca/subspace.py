"""A small subspace that holds the leading eigenvectors of ssPCA's matrix at every λ.

With A = HK, that matrix is M = (1−λ)·AᵀA + λ·(AᵀY)(AᵀY)ᵀ. Its eigenvectors lie in the Krylov space
of AᵀA that grows from the columns of AᵀY and a few random vectors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..algebra import orthonormal, rotation, top_eigenpairs
from .centred import CentredKernel

_SPARE_VECTORS = 6
_MAX_BLOCKS = 25
_MAX_VECTORS = 600
_TOLERANCE = 1e-5
# Ratios of the label term to the variance term, from none to the limit λ → 1.
_RATIOS = np.r_[0, np.geomspace(1e-2, 1e3, 26), 1e8]


class Basis(NamedTuple):
    """Coefficients on the columns of K, and which of them serve each term of the objective."""

    vectors: np.ndarray
    converged: bool
    for_variance: slice = slice(None)
    for_labels: slice = slice(None)


@dataclass(frozen=True)
class Problem:
    """M within a basis: `variance` is its projected AᵀA, and `labels` its (AᵀY)(AᵀY)ᵀ."""

    variance: np.ndarray
    labels: np.ndarray

    @property
    def balance(self) -> float:
        """The odds λ/(1−λ) at which the two terms weigh the same."""
        variance = float(np.trace(self.variance))
        return variance / max(float(np.trace(self.labels)), 1e-12 * variance)

    def eigenpairs(self, ratio: float, s: int) -> tuple[np.ndarray, np.ndarray]:
        return top_eigenpairs(self.variance + ratio * self.balance * self.labels, s)

    def facing(self, ratio: float, anchor: np.ndarray) -> np.ndarray:
        """The leading eigenvectors, turned within their span to match `anchor`."""
        W = self.eigenpairs(ratio, anchor.shape[1])[1]
        return W @ rotation(W.T @ anchor)

    def ratio(self, lam: float) -> float:
        """Give the odds λ/(1−λ) as a multiple of the `balance`.

        It is capped, so that at λ = 1 variance still chooses the axes beyond the labels' k − 1.
        """
        return min(lam / max(1 - lam, 1e-300) / self.balance, _RATIOS[-1])


def kernel_basis(
    K: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    s: int,
    seed: int,
    progress: Callable[[float], None],
) -> Basis:
    A = CentredKernel(K, weights)
    root = np.sqrt(weights).astype(K.dtype)
    one_hot = root[:, None] * (codes[:, None] == np.arange(codes.max() + 1))
    basis, converged = _krylov_basis(A, A.transposed_times(one_hot), s, seed, progress)
    return Basis(basis * root[:, None], converged)


def _krylov_basis(
    A: CentredKernel,
    label_columns: np.ndarray,
    s: int,
    seed: int,
    progress: Callable[[float], None],
) -> tuple[np.ndarray, bool]:
    """Grow an orthonormal basis until M's residual is small at all λ; say whether it got there."""
    m = A.size
    random = np.random.default_rng(seed).standard_normal((m, s + _SPARE_VECTORS))
    basis = orthonormal(np.hstack([label_columns, A.transposed_times(random)]))
    images = newest = A.normal_times(basis)
    for step in range(_MAX_BLOCKS):
        progress(step / _MAX_BLOCKS)
        within = basis.T @ label_columns
        problem = Problem(basis.T @ images, within @ within.T)
        # The label columns are in the basis, so only the variance term leaves it.
        outside = images - basis @ problem.variance
        floor = A.rounding * np.trace(problem.variance)
        pairs = (problem.eigenpairs(ratio, s) for ratio in _RATIOS[::3])
        if all(
            (np.linalg.norm(outside @ W, axis=0) <= _TOLERANCE * values + floor).all()
            for values, W in pairs
        ):
            return basis, True
        fresh = orthonormal(outside[:, -newest.shape[1] :])
        fresh -= basis @ (basis.T @ fresh)
        fresh = orthonormal(fresh[:, np.linalg.norm(fresh, axis=0) > 0.5])[:, : m - len(within)]
        if fresh.shape[1] == 0 or basis.shape[1] > _MAX_VECTORS:
            return basis, fresh.shape[1] == 0
        newest = A.normal_times(fresh)
        basis = np.hstack([basis, fresh])
        images = np.hstack([images, newest])
    return basis, False


class AlignedSolutions:
    """Eigenvectors at any λ, turned so that the picture moves smoothly.

    The reference is a fixed chain of solutions from λ = 0 up to 1, each turned to match the last.
    One frame would not do: an axis at λ = 0 can be unrelated to every axis at λ = 1. The first is
    turned by `anchor`, the product of the cells' features with a picture that no setting moves.
    """

    def __init__(self, problem: Problem, anchor: np.ndarray) -> None:
        self.problem = problem
        self._anchors = [anchor]
        for ratio in _RATIOS:
            self._anchors.append(problem.variance @ problem.facing(ratio, self._anchors[-1]))

    def at(self, lam: float) -> np.ndarray:
        ratio = self.problem.ratio(lam)
        return self.problem.facing(ratio, self._anchors[np.searchsorted(_RATIOS, ratio)])
