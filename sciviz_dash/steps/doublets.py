"""Leave out the droplets that seem to hold two cells, by Scrublet (Wolock et al. 2019)."""

import threading

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.dataset.passes import COUNTS_PER_CELL
from sciviz_dash.methods.checks import loaded
from sciviz_dash.methods.run import Run
from sciviz_dash.steps.base import Control, Setting, Stage, Step, StepData
from sciviz_dash.steps.counts import gene_counts
from sciviz_dash.steps.kinds import Kind
from sciviz_dash.steps.limits import empty_droplet_cutoff, not_applied

FEWEST_CELLS = 50
FEWEST_GENES = 50
_MOST_AT_ONCE = 5000
_GENES = 1500
_SIMULATED_PER_CELL = 2
# scanpy's parallel kernels may be entered by only one thread.
_one_at_a_time = threading.Lock()


class DropDoublets(Step):
    stage = Stage.CELLS
    kinds = ("counts", "logged", "scaled")
    max_doublet = Setting("Highest doublet score", 1.0, most=1)
    doublets_by = Setting("Score doublets within", "", "The column of what was captured together.")

    def is_on(self) -> bool:
        return self.max_doublet < 1

    def controls(self, data: StepData) -> list[Control]:
        # Scoring is slow, so only the Samples view offers it; but a limit in force is shown.
        return super().controls(data) if self.is_on() else []

    def apply(self, data: StepData) -> StepData:
        if gene_counts(data.adata, data.matrix, self.kind) is None:
            return data.noting(not_applied("max_doublet", has_counts=False))
        scores = doublet_scores(data.adata, data.matrix, self.doublets_by, data.run, self.kind)
        reason = f"with a doublet score over {self.max_doublet:g} (Scrublet)"
        return data.without_cells(scores > self.max_doublet, reason)


def doublet_scores(
    adata: AnnData, matrix: str, by: str, run: Run, kind: Kind = "counts"
) -> np.ndarray:
    """Score how like a doublet each cell of the file is.

    The score is NaN in empty droplets, and in samples too small to score. Two cells share a droplet
    only if they were captured together, so each value of the column `by` is scored apart. Filters
    and selections make no difference to a cell's score.
    """
    captures = adata.obs[by] if by in adata.obs else pd.Series(0, adata.obs_names)

    def scored() -> np.ndarray:
        counts = gene_counts(adata, matrix, kind)
        assert counts
        return _scores(counts, pd.factorize(captures)[0], run)

    return run.file_stage(("doublet scores", matrix, kind, by), scored)


def _scores(block: Block, captures: np.ndarray, run: Run) -> np.ndarray:
    totals = matrices.total_counts(block.values)
    is_cell = (totals > 0) & (totals >= empty_droplet_cutoff(block.values))
    scores = np.full(len(totals), np.nan, dtype=np.float32)
    rng = np.random.default_rng(0)
    for capture in np.unique(captures):
        cells = rng.permutation(np.flatnonzero(is_cell & (captures == capture)))
        if len(cells) < FEWEST_CELLS or len(block.names) < FEWEST_GENES:
            continue
        # A random part of a sample has the same kinds of doublet, and its search is far quicker.
        for part in np.array_split(cells, -(-len(cells) // _MOST_AT_ONCE)):
            run.progress(float(np.isfinite(scores).sum() / is_cell.sum()), "Scoring doublets")
            scores[part] = _scrublet(sparse.csr_matrix(loaded(block.values[part])), rng)
    return scores


def _scrublet(counts: sparse.csr_matrix, rng: np.random.Generator) -> np.ndarray:
    """Run Scrublet on the log of the commonest genes. Its own choice fails in small samples."""
    import scanpy

    n_cells = counts.shape[0]
    commonest = np.argsort(-matrices.column_detections(counts), kind="stable")[:_GENES]
    observed = matrices.dense(counts[:, commonest])
    parents = rng.integers(n_cells, size=(_SIMULATED_PER_CELL * n_cells, 2))
    cells = _logged(observed)
    simulated = _logged(observed[parents[:, 0]] + observed[parents[:, 1]])
    simulated.obsm["doublet_parents"] = parents
    with _one_at_a_time:
        scanpy.pp.scrublet(
            cells,
            simulated,
            normalize_variance=False,
            n_prin_comps=int(np.clip(np.sqrt(n_cells) / 2.5, 10, 30)),
            use_approx_neighbors=False,
            threshold=0,  # Only the scores are wanted.
            verbose=False,
        )
    return cells.obs["doublet_score"].to_numpy()


def _logged(counts: np.ndarray) -> AnnData:
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return AnnData(np.log1p(counts * (COUNTS_PER_CELL / totals)))
