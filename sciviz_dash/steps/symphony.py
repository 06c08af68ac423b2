"""Placing other cells in a space that Harmony corrected, by Symphony (Kang et al. 2021)."""

from dataclasses import dataclass, replace

import numpy as np

from sciviz_dash.methods.neighbours import nearest
from sciviz_dash.methods.run import Run

SOFTNESS = 0.1  # Harmony's σ
RIDGE = 1.0  # and its λ
_PLACING_ROUNDS = 2


@dataclass(frozen=True)
class Reference:
    """All that Symphony keeps: each soft cluster's direction, number of cells, and their sum."""

    centre: np.ndarray
    directions: np.ndarray
    sizes: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, corrected: np.ndarray, memberships: np.ndarray) -> "Reference":
        centre = corrected.mean(axis=0)
        Z = corrected - centre
        directions = _unit(memberships.T @ _unit(Z)).astype(np.float32)
        return cls(centre, directions, memberships.sum(axis=0), memberships.T @ Z)

    def scaled(self, factor: float) -> "Reference":
        return replace(self, sizes=factor * self.sizes, sums=factor * self.sums)

    def regions(self, corrected: np.ndarray) -> np.ndarray:
        """Give each corrected cell the number of the cluster that has most of it."""
        return nearest(self.directions, 1, _unit(corrected - self.centre))[0][:, 0]

    def place(self, cells: np.ndarray, batches: np.ndarray, run: Run) -> np.ndarray:
        placed = np.empty(cells.shape, dtype=np.float32)
        for batch in range(batches.max() + 1):
            run.progress(batch / (batches.max() + 1), "Placing the cells")
            rows = np.flatnonzero(batches == batch)
            placed[rows] = self._without_batch_effect(cells[rows] - self.centre) + self.centre
        return placed

    def _without_batch_effect(self, Z: np.ndarray) -> np.ndarray:
        """In each cluster, a ridge regression of these cells and the reference's on the batch.

        Symphony assigns the cells to clusters once. A strong effect misleads that, so it is redone.
        """
        corrected = Z
        for _ in range(_PLACING_ROUNDS):
            shares = np.exp(2 * (_unit(corrected) @ self.directions.T - 1) / SOFTNESS)
            shares /= shares.sum(axis=1, keepdims=True)
            sizes = shares.sum(axis=0, dtype=float)[:, None]
            sums = shares.T @ Z
            unexplained = RIDGE / (sizes + RIDGE)
            means = (self.sums + unexplained * sums) / (self.sizes[:, None] + unexplained * sizes)
            effects = (sums - sizes * means) / (sizes + RIDGE)
            corrected = Z - shares @ effects.astype(np.float32)
        return corrected


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
