"""Batch correction by Harmony (Korsunsky et al. 2019)."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sciviz_dash.dataset.matrices import Matrix
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import counted
from sciviz_dash.methods.landmarks import stratified_subset
from sciviz_dash.methods.neighbours import nearest
from sciviz_dash.methods.run import Run
from sciviz_dash.metrics.blas import one_blas_thread
from sciviz_dash.steps import unmatched
from sciviz_dash.steps.base import Control, Setting, Stage, Step, StepData
from sciviz_dash.steps.levelling import Levels
from sciviz_dash.steps.symphony import RIDGE, SOFTNESS, Reference

MOST_FITTED = 12_000
MOST_BATCHES = 500
_FEWEST_CELLS = 60
_ROUNDS = 10
# harmonypy draws from NumPy's one generator for the whole process.
_one_at_a_time = threading.Lock()


class Harmony(Step):
    stage = Stage.CORRECT
    integrate = Setting("Correct batches by", "", "A column of samples or batches.")
    keep_unmatched = Setting("Keep apart a population that only one condition has", True)
    correct_features = Setting("Correct the features too, for tPCA, HSS-LDA and PCA", True)

    def is_on(self) -> bool:
        return bool(self.integrate)

    def controls(self, data: StepData) -> list[Control]:
        return super().controls(data) if self.is_on() else []

    def fit(self, data: StepData) -> StepData:
        if self.integrate not in data.adata.obs:
            known = ", ".join(map(str, data.adata.obs.columns)) or "none"
            raise UserError(
                f"There is no column “{self.integrate}” to correct by. The columns are: {known}."
            )
        assert data.reduced is not None
        batches = self._batches(data)
        n_cells = len(batches)
        # By the whole file, since a small gate may well hold only a cell or two of each batch.
        in_file = data.adata.obs[self.integrate]
        if in_file.nunique(dropna=False) > min(MOST_BATCHES, len(in_file) / 3):
            raise UserError(f"“{self.integrate}” has too many values to be samples or batches.")
        self.reference: Reference | None = None
        if batches.max() == 0 or n_cells < max(_FEWEST_CELLS, 3 * batches.max()):
            reason = "too few" if batches.max() else f"all of one {self.integrate}"
            return data.noting(f"Batches were not corrected, because these cells are {reason}")

        rows = stratified_subset(batches, MOST_FITTED)
        fit = _Fit.of(data.reduced[rows], batches[rows], data.run)
        if self.keep_unmatched and data.conditions is not None:
            fit = fit.sparing_unmatched(data.conditions[rows], data.run)
        self.reference = fit.reference
        corrected = fit.after
        apart = fit.apart
        if len(rows) < n_cells:
            note = (
                f"Harmony was fitted on {len(rows):,} cells, and all were then placed by Symphony"
            )
            corrected, apart = fit.extended(data.reduced, batches, data.run)
            data = data.noting(note)
        if apart.any():
            data = data.noting(
                f"Kept {counted(int(apart.sum()), 'cell')} apart in the correction, as a "
                "population that only one condition has"
            )
        data = replace(data, reduced=corrected)
        if not self.correct_features:
            return data
        data.run.progress(1, "Correcting the features")
        # A population that was kept apart is no guide to the level of its neighbour's genes.
        n_regions = len(fit.reference.directions)
        regions = fit.reference.regions(corrected) + n_regions * apart
        self.levels = [Levels.of(X, batches, regions, 2 * n_regions) for X in _other_spaces(data)]
        return self._levelled(data, batches, regions)

    def apply(self, data: StepData) -> StepData:
        if self.reference is None or data.reduced is None:
            return data
        batches = self._batches(data)
        placed = self.reference.place(data.reduced, batches, data.run)
        data = replace(data, reduced=placed)
        if not self.correct_features:
            return data
        return self._levelled(data, batches, self.reference.regions(placed))

    def describe(self) -> list[str]:
        if self.reference is None:
            return []
        also = ", and level each feature between them" if self.correct_features else ""
        return [f"Correct batches by “{self.integrate}”, with Harmony{also}"]

    def _levelled(self, data: StepData, batches: np.ndarray, regions: np.ndarray) -> StepData:
        spaces = zip(self.levels, _other_spaces(data), strict=True)
        named, *faint = (levels.levelled(X, batches, regions) for levels, X in spaces)
        return replace(data.with_values(named), faint=faint[0] if faint else data.faint)

    def _batches(self, data: StepData) -> np.ndarray:
        """Give the batch code of each cell that is kept.

        A second file without the column is one batch, and so are the cells with no value.
        """
        if self.integrate not in data.adata.obs:
            return np.zeros(data.keep.sum(), dtype=int)
        return pd.factorize(data.adata.obs[self.integrate][data.keep], use_na_sentinel=False)[0]


def _other_spaces(data: StepData) -> list[Matrix]:
    """List the spaces that Harmony does not see: the named features, and any faint components."""
    has_faint = data.faint is not None and data.faint.size > 0
    return [data.block.values, data.faint] if has_faint else [data.block.values]


@dataclass(frozen=True)
class _Fit:
    """Cells before and after Harmony. Those kept `apart` were only moved with the rest."""

    before: np.ndarray
    batches: np.ndarray
    after: np.ndarray
    apart: np.ndarray
    reference: Reference

    @classmethod
    def of(
        cls, Z: np.ndarray, batches: np.ndarray, run: Run, apart: np.ndarray | None = None
    ) -> "_Fit":
        apart = np.zeros(len(Z), dtype=bool) if apart is None else apart
        corrected, memberships = _harmonised(Z[~apart], batches[~apart], run)
        after = unmatched.moved_alike(Z, batches, apart, corrected)
        return cls(Z, batches, after, apart, Reference.of(corrected, memberships))

    def sparing_unmatched(self, conditions: np.ndarray, run: Run) -> "_Fit":
        """This fit, or another without any population that this one pushed into a neighbour."""
        apart = unmatched.unmatched_cells(self.before, self.after, self.batches, conditions)
        if not apart.any():
            return self
        again = _Fit.of(self.before, self.batches, run, apart)
        return again if unmatched.is_confirmed(self.after, again.after, apart, conditions) else self

    def extended(
        self, Z: np.ndarray, batches: np.ndarray, run: Run
    ) -> tuple[np.ndarray, np.ndarray]:
        """All the cells that these were drawn from, corrected, and a mask of those kept apart."""
        apart = np.zeros(len(Z), dtype=bool)
        if self.apart.any():
            apart = self.apart[nearest(self.before, 3, Z)[0]].mean(axis=1) > 0.5
        # The reference then counts for as much as all the cells that it stands for.
        reference = self.reference.scaled(len(Z) / len(self.before))
        placed = reference.place(Z[~apart], batches[~apart], run)
        return unmatched.moved_alike(Z, batches, apart, placed), apart


def _harmonised(Z: np.ndarray, batches: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The corrected cells, and each one's share in each of Harmony's soft clusters."""
    import harmonypy

    # Harmony measures angles, which need the middle of the cells at the origin, and none on it.
    centre = Z.mean(axis=0, dtype=float) + 1e-9 * Z.std(dtype=float)
    table = pd.DataFrame({"batch": batches.astype(str)})
    with _one_at_a_time, one_blas_thread(), _reporting_to(run):
        users_generator = np.random.get_state()
        try:
            harmony = harmonypy.run_harmony(
                (Z - centre).T,
                table,
                "batch",
                lamb=RIDGE,
                sigma=SOFTNESS,
                max_iter_harmony=_ROUNDS,
                max_iter_kmeans=4,  # As in Harmony's current release. More gains nothing.
            )
        finally:
            np.random.set_state(users_generator)
    return (harmony.Z_corr + centre).astype(np.float32), harmony.R


@contextmanager
def _reporting_to(run: Run) -> Iterator[None]:
    """Turn harmonypy's log into progress, and a chance to cancel: it only logs its rounds."""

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
