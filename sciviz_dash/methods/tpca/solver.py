"""Minimise ‖X − QUᵀ‖₂,₁ + β‖Q‖₂,₁ + γ·tr(Qᵀ·PL·Q) over QᵀQ = I, by reweighted least squares.

Each round bounds both norms by weighted squares that touch them at the current Q, and lowers that
bound within an orthonormal basis B that holds Q. So the objective cannot rise.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..algebra import orthonormal, product, top_eigenpairs, transposed_product
from ..parallel import for_rows, summed

_ROWS = 4096
_INNER_STEPS = 6
_SMALL_BASIS = 100  # beyond this an eigenproblem costs more than reweighting
_ROUNDS = 8
_REFINEMENTS = 60
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Data:
    """Cells as principal component `scores`, and the squared norm `left_out` of those.

    `radius` is the mean norm of a cell. Without `robust`, the loss is ‖X − QUᵀ‖² / (2·radius).
    """

    scores: np.ndarray
    left_out: np.ndarray
    radius: float
    robust: bool

    def loss(self, Q: np.ndarray, U: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss, and each cell's weight in its bound."""
        squares = self.left_out + (1e-3 * self.radius) ** 2  # a perfect fit has a finite weight

        def add_errors(rows: slice) -> None:
            errors = self.scores[rows] - Q[rows] @ U.T.astype(Q.dtype)
            squares[rows] += np.einsum("ij,ij->i", errors, errors)

        for_rows(add_errors, len(Q), _ROWS)
        if not self.robust:
            return squares.sum() / (2 * self.radius), np.full(len(Q), 0.5 / self.radius)
        return _norm_and_weights(squares)


def sparsity(Q: np.ndarray, n: int) -> tuple[float, np.ndarray]:
    """‖Q‖₂,₁ and each row's weight in its bound, for rows of an n-row orthonormal matrix."""
    return _norm_and_weights(np.einsum("ij,ij->i", Q, Q, dtype=np.float64) + 1e-6 * Q.shape[1] / n)


def _norm_and_weights(squares: np.ndarray) -> tuple[float, np.ndarray]:
    norms = np.sqrt(squares)
    return float(norms.sum()), 0.5 / norms


@dataclass(frozen=True)
class Solution:
    """A point (Q, U), its two norms, and the cell weights w and v that bound them there."""

    Q: np.ndarray
    U: np.ndarray
    loss: float
    norm: float
    w: np.ndarray
    v: np.ndarray

    @classmethod
    def at(cls, Q: np.ndarray, U: np.ndarray, data: Data) -> "Solution":
        loss, w = data.loss(Q, U)
        norm, v = sparsity(Q, len(Q))
        return cls(Q, U, loss, norm, w, v)


@dataclass(frozen=True)
class Bound:
    """The bound for Q = B·C, through A = BᵀWB, G = BᵀWX and S = BᵀVB."""

    A: np.ndarray
    G: np.ndarray
    S: np.ndarray

    @classmethod
    def within(cls, B: np.ndarray, solution: Solution, data: Data) -> "Bound":
        def block(rows: slice) -> np.ndarray:
            weighted = B[rows].T * solution.w[rows].astype(B.dtype)
            shrunk = B[rows].T * solution.v[rows].astype(B.dtype)
            return np.hstack([weighted @ B[rows], shrunk @ B[rows], weighted @ data.scores[rows]])

        b = B.shape[1]
        A, S, G = np.hsplit(summed(block, len(B), _ROWS), [b, 2 * b])
        return cls(A, G, S)

    def lower(
        self, C: np.ndarray, beta: float, roughness: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A better (C, U), given roughness = γ·Bᵀ·PL·B.

        Replacing A by its largest eigenvalue bounds the bound, and leaves an eigenproblem.
        """
        top = np.linalg.eigvalsh(self.A)[-1]
        penalty = beta * self.S + roughness
        for _ in range(_INNER_STEPS if len(C) <= _SMALL_BASIS else 1):
            fit = C @ self._loadings(C).T
            target = fit + (self.G - self.A @ fit) / top
            C = top_eigenpairs(top * target @ target.T - penalty, C.shape[1])[1]
        return C, self._loadings(C)

    def _loadings(self, C: np.ndarray) -> np.ndarray:
        return np.linalg.solve(C.T @ self.A @ C, C.T @ self.G).T


class Descent:
    """The best solution so far, and the objective after each accepted step."""

    def __init__(self, data: Data, start: Solution, beta: float, roughness: float) -> None:
        self.data = data
        self.solution = start
        self.beta = beta
        self.history = [start.loss + beta * start.norm + roughness]

    def in_basis(
        self,
        B: np.ndarray,
        C: np.ndarray,
        bound: Bound,
        roughness: np.ndarray,
        progress: Callable[[float], None],
    ) -> None:
        """Reweight within one fixed basis, where the current Q is B·C and has that `bound`."""
        for step in range(_ROUNDS):
            progress(step / _ROUNDS)
            C, U = bound.lower(C, self.beta, roughness)
            if self._try(product(B, C), U, np.sum(C * (roughness @ C))) < 10 * _TOLERANCE:
                return
            bound = Bound.within(B, self.solution, self.data)

    def in_full(self, penalty: sparse.csr_array, progress: Callable[[float], None]) -> None:
        """Search all of Q's space, along the gradient and the last step. `penalty` is γ·PL."""
        X = self.data.scores
        s = self.solution.Q.shape[1]
        # With many components the steps are dear, and only the last few axes still move.
        previous = self.solution.Q
        steps = int(np.clip(10 * _REFINEMENTS // s, 5, _REFINEMENTS))
        for step in range(steps):
            progress(step / steps)
            Q = self.solution.Q
            U = self.solution.U
            w = self.solution.w[:, None]
            v = self.solution.v[:, None]
            slope = w * (Q @ (U.T @ U) - X @ U) + self.beta * v * Q + penalty @ Q
            curvature = w * (U**2).sum(axis=0) + self.beta * v + penalty.diagonal()[:, None]
            fresh = np.hstack([_allowed_steps(slope, curvature, Q), previous])
            for _ in range(2):
                fresh -= fresh.mean(axis=0) + Q @ (Q.T @ fresh)
                fresh = orthonormal(fresh[:, np.linalg.norm(fresh, axis=0) > 1e-7])
            B = np.hstack([Q, fresh])
            roughness = transposed_product(B, penalty @ B)
            bound = Bound.within(B, self.solution, self.data)
            C, U = bound.lower(np.eye(B.shape[1], s), self.beta, roughness)
            previous = Q
            if self._try(B @ C, U, np.sum(C * (roughness @ C))) < _TOLERANCE / 10:
                return

    def _try(self, Q: np.ndarray, U: np.ndarray, roughness: float) -> float:
        """Accept the point if it is better, and return the share by which the objective fell."""
        solution = Solution.at(Q, U, self.data)
        value = solution.loss + self.beta * solution.norm + float(roughness)
        fall = 1 - value / self.history[-1]
        if fall > 0:
            self.solution = solution
            self.history.append(value)
        return fall


def _allowed_steps(slope: np.ndarray, curvature: np.ndarray, Q: np.ndarray) -> np.ndarray:
    """Each axis's Newton step for a diagonal `curvature`, kept centred and orthogonal to Q.

    The constraints are met in the curvature's own metric. A plain projection would shift the cells
    that β holds stiffly at the centre, and the search would then stall wherever rounding left it.
    """
    normals = np.column_stack([Q, np.full(len(Q), len(Q) ** -0.5)])
    # One metric serves all axes, since what makes a cell stiff is the same for each.
    eased = normals / curvature.min(axis=1, keepdims=True)
    multipliers = np.linalg.solve(eased.T @ normals, eased.T @ slope)
    return (slope - normals @ multipliers) / curvature
