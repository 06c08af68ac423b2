"""Measures of each cell's quality, and the limits that they suggest."""

from dataclasses import dataclass

import numpy as np

from sciviz_dash.dataset.matrices import Block, genes_detected, total_counts
from sciviz_dash.steps.quality import empty_droplet_cutoff, mito_percent

# By the name of each one's limit in the recipe.
TITLES = {
    "min_counts": "Counts",
    "min_genes": "Genes",
    "max_mito": "Mitochondrial %",
    "max_doublet": "Doublet score",
}
_DEVIATIONS = 3
_FEWEST_CELLS = 30
_LEAST_MITO_LIMIT = 5.0
# A cell that tells nothing scores the share of doublets that Scrublet expects. This is twice that.
_LEAST_DOUBLET_LIMIT = 0.1
_MOST_DOUBLETS = 0.1


@dataclass(frozen=True)
class Quality:
    """A value for each cell of the file, NaN in empty droplets, and the suggested limit.

    `setting` names that limit in the recipe.
    """

    setting: str
    values: np.ndarray
    suggested: float

    @property
    def title(self) -> str:
        return TITLES[self.setting]

    @property
    def is_least(self) -> bool:
        """Whether the limit is a floor."""
        return self.setting.startswith("min_")

    def failing(self, limit: float) -> np.ndarray:
        return self.values < limit if self.is_least else self.values > limit


def measure(block: Block, samples: np.ndarray) -> list[Quality]:
    """Counts, genes and, where genes are named MT-…, their share.

    As in scater (McCarthy et al. 2017), an outlier is three median absolute deviations out. One
    limit serves all samples, so the floors are the lowest that any sample asks for.
    """
    counts = total_counts(block.values)
    cutoff = empty_droplet_cutoff(block.values)
    is_cell = (counts > 0) & (counts >= cutoff)
    if not is_cell.any():
        return []
    members = [np.flatnonzero(is_cell & (samples == sample)) for sample in np.unique(samples)]
    members = [cells for cells in members if len(cells) >= _FEWEST_CELLS] or [
        np.flatnonzero(is_cell)
    ]

    def of_cells(values: np.ndarray) -> np.ndarray:
        return np.where(is_cell, values, np.nan).astype(np.float32)

    def floor(values: np.ndarray) -> float:
        lowest = min(_fence(np.log(np.maximum(values[cells], 1e-9)), -1) for cells in members)
        return _rounded(np.exp(lowest), up=False)

    genes = genes_detected(block.values)
    found = [
        Quality("min_counts", of_cells(counts), max(int(floor(counts)), cutoff)),
        Quality("min_genes", of_cells(genes), int(floor(genes))),
    ]
    mito = mito_percent(block)
    if np.nansum(mito):
        usual = np.median([_fence(mito[cells], 1) for cells in members])
        ceiling = min(_rounded(max(usual, _LEAST_MITO_LIMIT), up=True), 100)
        found.append(Quality("max_mito", of_cells(mito), ceiling))
    return found


def of_doublets(scores: np.ndarray) -> Quality:
    """The limit never takes more than a tenth of the cells."""
    limit = max(float(np.nanquantile(scores, 1 - _MOST_DOUBLETS)), _LEAST_DOUBLET_LIMIT)
    return Quality("max_doublet", scores, min(_rounded(limit, up=True), 1))


def failing_suggested(measures: list[Quality]) -> np.ndarray:
    """A mask of the cells that any of the suggested limits would leave out."""
    return np.asarray(np.any([found.failing(found.suggested) for found in measures], axis=0))


def share_failing(measures: list[Quality], rows: np.ndarray | slice = slice(None)) -> float:
    """Of these cells, by any of the suggested limits."""
    if not measures:
        return 0.0
    failing = failing_suggested(measures)
    return float(failing[rows].sum() / max(np.isfinite(measures[0].values[rows]).sum(), 1))


def _fence(values: np.ndarray, side: int) -> float:
    middle = np.median(values)
    deviation = 1.4826 * np.median(np.abs(values - middle))
    return float(middle + side * _DEVIATIONS * deviation)


def _rounded(limit: float, *, up: bool) -> float:
    """To two figures, on the lenient side."""
    unit = 10 ** (np.floor(np.log10(limit)) - 1)
    steps = round(limit / unit, 4)
    return float(f"{(np.ceil(steps) if up else np.floor(steps)) * unit:.2g}")
