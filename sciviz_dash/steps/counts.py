"""Finding a file's raw counts, and telling them from values that only look like them."""

import numpy as np
from anndata import AnnData

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.dataset.passes import glance
from sciviz_dash.steps.kinds import CYTOMETRY, Kind, guess_kind

# The mean cosine of 2π × value, which is 1 for whole numbers and 0 for arbitrary ones.
_NEARLY_WHOLE = 0.3


def counts_of(adata: AnnData, matrix: str, modality: str, kind: Kind) -> Block | None:
    """The matrix in use if it holds counts of genes or peaks, or else any other that does."""
    if kind in (*CYTOMETRY, "protein"):
        return None
    for name in dict.fromkeys([matrix, *matrices.matrix_choices(adata)]):
        if name.startswith("obsm/"):
            continue
        modalities = matrices.modality_choices(adata, name)
        own_modality = modality if modality in modalities else modalities[0]
        own_kind = kind if name == matrix else guess_kind(adata, name, own_modality)
        if own_kind in ("counts", "peaks"):
            block = matrices.block(adata, name, own_modality)
            if _are_counts(block):
                return block
    return None


def gene_counts(adata: AnnData, matrix: str, kind: Kind) -> Block | None:
    """The counts that quality is measured on. Beside log values, they may be in a layer."""
    if kind == "counts":
        modalities = matrices.modality_choices(adata, matrix)
        return matrices.block(adata, matrix, "rna" if "rna" in modalities else modalities[0])
    return counts_of(adata, matrix, "rna", kind) if kind in ("logged", "scaled") else None


def _are_counts(block: Block) -> bool:
    """Whether values are counts, or estimates of them, and not CPM, TPM or FPKM.

    Estimated counts may be fractions, but most are whole or nearly so, and cells differ in total.
    """
    values = glance(block.values)
    some = values[:: max(1, values.shape[0] // 200)]
    held = np.ravel(matrices.stored_values(some))
    held = held[held > 0]
    if np.all(held % 1 == 0):
        return True
    totals = np.ravel(some.sum(axis=1))
    # Values near zero would pass for whole.
    wholeness = np.cos(2 * np.pi * held[held > 0.5].astype(float))
    nearly_whole = wholeness.size > 0 and wholeness.mean() > _NEARLY_WHOLE
    return bool(nearly_whole and np.nanstd(totals) > 0.1 * np.nanmean(totals))
