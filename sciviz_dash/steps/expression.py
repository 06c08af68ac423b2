"""Stored values to comparable ones, cell by cell: normalising, logs and arcsinh."""

import numpy as np
from anndata import AnnData
from scipy import sparse

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block, Matrix
from sciviz_dash.io import cytometry
from sciviz_dash.steps import quality
from sciviz_dash.steps.recipe import COUNTED, CYTOMETRY, Recipe

COUNTS_PER_CELL = 10_000


def usable(
    adata: AnnData, recipe: Recipe, wanted: np.ndarray | None = None
) -> tuple[Block, np.ndarray, list[str]]:
    """The recipe's matrix, a mask of the cells that pass, and a line for all that did not."""
    block = matrices.block(adata, recipe.matrix, recipe.modality)
    if recipe.kind in CYTOMETRY and recipe.matrix == "X" and cytometry.instrument(adata):
        linear = cytometry.linear_values(adata, compensate=recipe.compensate)
        block = Block(linear, block.names, block.ids)
    notes = []
    gappy_features, gappy_cells = quality.missing_values(block.values)
    if gappy_features.any():
        names = ", ".join(block.names[gappy_features][:3])
        notes.append(f"Left out {gappy_features.sum():,} features with missing values ({names})")
        block = block.columns(~gappy_features)

    failing = {"with missing or infinite values": gappy_cells}
    if recipe.kind in COUNTED:
        totals = quality.total_counts(block.values)
        if recipe.normalise:
            failing["with no counts"] = totals <= 0
        failing[f"under {recipe.min_counts:,.0f} counts"] = totals < recipe.min_counts
        if recipe.min_genes:
            few = quality.genes_detected(block.values) < recipe.min_genes
            failing[f"under {recipe.min_genes:,} genes"] = few
        if recipe.max_mito < 100:
            dying = quality.mito_percent(block) > recipe.max_mito
            failing[f"over {recipe.max_mito:g}% mitochondrial"] = dying
    keep = np.ones(adata.n_obs, dtype=bool) if wanted is None else wanted.copy()
    for reason, cells in failing.items():
        if lost := (keep & cells).sum():
            notes.append(f"Left out {lost:,} cell{'s' * bool(lost > 1)} {reason}")
        keep &= ~cells
    return block, keep, notes


def depth_normalised(values: Matrix, recipe: Recipe) -> Matrix:
    """A float32 matrix on a linear scale. For counts its numbers are a fresh copy."""
    if recipe.kind not in COUNTED:
        if recipe.kind in CYTOMETRY or not sparse.issparse(values):
            return matrices.dense(values)
        return values.astype(np.float32, copy=False)
    if np.min(matrices.stored_values(values), initial=0) < 0:
        raise ValueError("These values cannot be counts, because some are negative.")
    if recipe.kind == "protein":
        return matrices.dense(values).copy()
    counts = sparse.csr_matrix(values)
    totals = quality.total_counts(counts) if recipe.normalise else COUNTS_PER_CELL
    factors = np.broadcast_to(COUNTS_PER_CELL / np.maximum(totals, 1e-9), counts.shape[0])
    data = np.repeat(factors.astype(np.float32), np.diff(counts.indptr))
    data *= counts.data
    return matrices.with_values(counts, data)


def compressed(values: Matrix, recipe: Recipe) -> Matrix:
    """The log or arcsinh of what `depth_normalised` gave, in place where that is a copy."""
    if recipe.kind in CYTOMETRY and recipe.cofactor:
        return np.arcsinh(values / np.float32(recipe.cofactor))
    if recipe.kind in COUNTED and recipe.log:
        held = matrices.stored_values(values)
        np.log1p(held, out=held)
    if recipe.kind == "protein" and recipe.normalise:
        values -= values.mean(axis=1, keepdims=True)
    return values


def describe(adata: AnnData, recipe: Recipe) -> list[str]:
    steps = []
    if recipe.kind in CYTOMETRY:
        steps += ["Undo log amplification and gain"] * bool(cytometry.instrument(adata))
        steps += ["Apply the stored compensation"] * recipe.compensate
        steps += [f"Arcsinh, cofactor {recipe.cofactor:g}"] * bool(recipe.cofactor)
    elif recipe.kind == "protein":
        steps += ["Log(1 + x)"] * recipe.log + ["Centre each cell (CLR)"] * recipe.normalise
    elif recipe.kind in COUNTED:
        steps += [f"Normalise to {COUNTS_PER_CELL:,} counts a cell"] * recipe.normalise
        steps += ["Log(1 + x)"] * recipe.log
    return steps
