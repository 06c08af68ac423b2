"""Leave out the cells that their own sample's suggested limits call poor, or doublets."""

import numpy as np
from anndata import AnnData

from sciviz_dash.errors import UserError
from sciviz_dash.methods.run import Run
from sciviz_dash.steps import limits
from sciviz_dash.steps.base import Setting, Stage, Step, StepData
from sciviz_dash.steps.counts import gene_counts
from sciviz_dash.steps.doublets import DropDoublets, doublet_scores
from sciviz_dash.steps.kinds import Kind
from sciviz_dash.steps.limits import TITLES, Quality

_REASONS = {
    "min_counts": "with few counts for their sample",
    "min_genes": "with few genes for their sample",
    "max_mito": "with many mitochondrial counts for their sample",
    "max_doublet": "as doublets (Scrublet)",
}


class DropPoorCells(Step):
    stage = Stage.CELLS
    suggested_limits: Setting[tuple[str, ...]] = Setting(
        "Suggested limits", (), f"Any of {', '.join(TITLES)}."
    )
    limits_by: Setting[tuple[str, ...]] = Setting(
        "Set limits within", (), "The columns that together name a sample."
    )

    def is_on(self) -> bool:
        return bool(self.suggested_limits)

    def apply(self, data: StepData) -> StepData:
        if unknown := set(self.suggested_limits) - set(TITLES):
            raise UserError(f"There is no limit “{min(unknown)}”. They are {', '.join(TITLES)}.")
        arguments = (data.adata, data.matrix, self.kind, self.limits_by)
        measures = quick_measures(*arguments, data.run)
        if measures and "max_doublet" in self.suggested_limits:
            measures = [
                *measures,
                doublet_measure(*arguments, self.value_of(DropDoublets.doublets_by), data.run),
            ]
        in_force = [quality for quality in measures if quality.setting in self.suggested_limits]
        for quality in in_force:
            data = data.without_cells(quality.poor, _REASONS[quality.setting])
        for setting in sorted(set(self.suggested_limits) - {own.setting for own in in_force}):
            data = data.noting(limits.not_applied(setting, has_counts=bool(measures)))
        if spared := limits.spared_in_words(in_force):
            data = data.noting(spared)
        return data


def quick_measures(
    adata: AnnData, matrix: str, kind: Kind, by: tuple[str, ...], run: Run
) -> list[Quality]:
    """Measure counts, genes and the mitochondrial share, if the file has counts of genes."""

    def measured() -> list[Quality]:
        run.progress(0.05, "Measuring the cells")
        counts = gene_counts(adata, matrix, kind)
        return limits.measure(counts, _samples(adata, by)) if counts else []

    return run.file_stage(("quality", matrix, kind, by), measured)


def doublet_measure(
    adata: AnnData, matrix: str, kind: Kind, by: tuple[str, ...], captured_by: str, run: Run
) -> Quality:
    """The doublet score within each value of `captured_by`. The file must have counts of genes."""

    def measured() -> Quality:
        scores = doublet_scores(adata, matrix, captured_by, run, kind)
        counts = gene_counts(adata, matrix, kind)
        assert counts
        return limits.of_doublets(scores, counts, _samples(adata, by))

    return run.file_stage(("doublet limits", matrix, kind, by, captured_by), measured)


def _samples(adata: AnnData, by: tuple[str, ...]) -> np.ndarray:
    """A number for each cell's sample. A second file may lack the columns, and is then one."""
    columns = [name for name in by if name in adata.obs]
    if not columns:
        return np.zeros(adata.n_obs, dtype=int)
    return np.asarray(adata.obs.groupby(columns, observed=True, dropna=False).ngroup())
