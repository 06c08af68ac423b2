"""Batch correction by Harmony (Korsunsky et al. 2019), and Symphony (Kang et al. 2021) to place
other cells in the corrected space."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sciviz_dash.errors import UserError
from sciviz_dash.methods.landmarks import stratified_sample
from sciviz_dash.methods.run import Run
from sciviz_dash.metrics.blas import one_blas_thread
from sciviz_dash.steps.base import Setting, Stage, Step, StepData

MOST_FITTED = 12_000
MOST_BATCHES = 500
_FEWEST_CELLS = 60
_SOFTNESS = 0.1  # Harmony's σ
_RIDGE = 1.0  # and its λ
_ROUNDS = 10
_PLACING_ROUNDS = 2
# harmonypy draws from NumPy's one generator for the whole process.
_one_at_a_time = threading.Lock()


class Harmony(Step):
    stage = Stage.CORRECT
    integrate = Setting("Correct batches by", "", "A column of samples or batches.")

    def fit(self, data: StepData) -> StepData:
        if self.integrate not in data.adata.obs:
            known = ", ".join(map(str, data.adata.obs.columns)) or "none"
            raise UserError(
                f"There is no column “{self.integrate}” to correct by. The columns are: {known}."
            )
        assert data.reduced is not None
        batches = self._batches(data)
        n_cells = len(batches)
        if batches.max() >= min(MOST_BATCHES, n_cells / 3):
            raise UserError(f"“{self.integrate}” has too many values to be samples or batches.")
        self.reference = None
        if batches.max() == 0 or n_cells < _FEWEST_CELLS:
            reason = "too few" if batches.max() else f"all of one {self.integrate}"
            return data.noting(f"Batches were not corrected, because these cells are {reason}")

        rows = stratified_sample(batches, MOST_FITTED)
        corrected, memberships = _harmonised(data.reduced[rows], batches[rows], data.run)
        self.reference = _Reference.of(corrected, memberships)
        if len(rows) == n_cells:
            return replace(data, reduced=corrected)
        note = f"Harmony was fitted on {len(rows):,} cells, and all were then placed by Symphony"
        # The reference then counts for as much as all the cells that it stands for.
        reference = self.reference.scaled(n_cells / len(rows))
        return replace(data.noting(note), reduced=reference.place(data.reduced, batches, data.run))

    def apply(self, data: StepData) -> StepData:
        if self.reference is None or data.reduced is None:
            return data
        placed = self.reference.place(data.reduced, self._batches(data), data.run)
        return replace(data, reduced=placed)

    def describe(self) -> list[str]:
        return [f"Correct batches by “{self.integrate}”, with Harmony"] if self.reference else []

    def _batches(self, data: StepData) -> np.ndarray:
        """A second file without the column is one batch, and so are the cells with no value."""
        if self.integrate not in data.adata.obs:
            return np.zeros(data.keep.sum(), dtype=int)
        return pd.factorize(data.adata.obs[self.integrate][data.keep], use_na_sentinel=False)[0]


def _harmonised(Z: np.ndarray, batches: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The corrected cells, and each one's share in each of Harmony's soft clusters."""
    import harmonypy

    # Harmony measures angles, which need the middle of the cells at the origin, and none on it.
    centre = Z.mean(axis=0, dtype=float) + 1e-9 * Z.std(dtype=float)
    table = pd.DataFrame({"batch": batches.astype(str)})
    with _one_at_a_time, one_blas_thread(), _reporting_to(run):
        users_generator = np.random.get_state()
        try:
            found = harmonypy.run_harmony(
                (Z - centre).T,
                table,
                "batch",
                lamb=_RIDGE,
                sigma=_SOFTNESS,
                max_iter_harmony=_ROUNDS,
                max_iter_kmeans=4,  # As in Harmony's current release. More gains nothing.
            )
        finally:
            np.random.set_state(users_generator)
    return (found.Z_corr + centre).astype(np.float32), found.R


@contextmanager
def _reporting_to(run: Run) -> Iterator[None]:
    """harmonypy only logs its rounds, so its log becomes our progress, and our chance to cancel."""

    def report(record: logging.LogRecord) -> bool:
        if started := re.match(r"Iteration (\d+)", record.getMessage()):
            run.progress(int(started[1]) / (_ROUNDS + 1), "Correcting batches")
        return False

    logger = logging.getLogger("harmonypy")
    logger.addFilter(report)
    try:
        yield
    finally:
        logger.removeFilter(report)


@dataclass(frozen=True)
class _Reference:
    """All that Symphony keeps: each soft cluster's direction, number of cells, and their sum."""

    centre: np.ndarray
    directions: np.ndarray
    sizes: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, corrected: np.ndarray, memberships: np.ndarray) -> "_Reference":
        centre = corrected.mean(axis=0)
        Z = corrected - centre
        directions = _unit(memberships.T @ _unit(Z)).astype(np.float32)
        return cls(centre, directions, memberships.sum(axis=0), memberships.T @ Z)

    def scaled(self, factor: float) -> "_Reference":
        return replace(self, sizes=factor * self.sizes, sums=factor * self.sums)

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
            shares = np.exp(2 * (_unit(corrected) @ self.directions.T - 1) / _SOFTNESS)
            shares /= shares.sum(axis=1, keepdims=True)
            sizes = shares.sum(axis=0, dtype=float)[:, None]
            sums = shares.T @ Z
            unexplained = _RIDGE / (sizes + _RIDGE)
            means = (self.sums + unexplained * sums) / (self.sizes[:, None] + unexplained * sizes)
            effects = (sums - sizes * means) / (sizes + _RIDGE)
            corrected = Z - shares @ effects.astype(np.float32)
        return corrected


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
