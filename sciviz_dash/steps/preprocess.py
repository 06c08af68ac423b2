"""From a file and a recipe to the features that the methods see."""

from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.methods.linear import principal_components
from sciviz_dash.methods.run import Run
from sciviz_dash.steps import expression, quality, selection
from sciviz_dash.steps.features import Features, Part, Spaces, join, side_by_side
from sciviz_dash.steps.recipe import JOINED, Recipe, suggest

_CLIP_AT_SDS = 10


def preprocess(
    adata: AnnData,
    recipe: Recipe | None = None,
    *,
    cells: np.ndarray | None = None,
    run: Run | None = None,
) -> Features:
    """Features for the cells of a mask (by default all), by a recipe (by default the guess)."""
    recipe, run = recipe or suggest(adata), run or Run()
    run.progress(0.05, "Checking the cells")
    recipes = [recipe]
    if recipe.modality == JOINED:
        protein = suggest(adata, matrix=recipe.matrix, modality="protein")
        recipes = [recipe.but(modality="rna"), protein.but(unticked=recipe.unticked)]
    blocks, used = [], [own.modality for own in recipes]
    left_out = [
        f"{size:,} {name} features are not in use; change the modality to use them"
        for name, size in matrices.modality_sizes(adata, recipe.matrix).items()
        if name not in used
    ]
    for own in recipes:
        block, cells, notes = expression.usable(adata, own, cells)
        blocks.append(block)
        left_out += notes
    assert cells is not None
    rows = np.flatnonzero(cells)
    if len(rows) < 3:
        reasons = "".join(f" {note}." for note in left_out)
        raise ValueError(f"A picture needs at least 3 cells, and {len(rows)} remain.{reasons}")

    # Remembered stages belong to the named features, which joining or LSI will replace.
    own_run = run if len(recipes) == 1 and recipe.kind != "peaks" else Run(progress=run.progress)
    fitted = [
        _fit_part(adata, block, rows, own, own_run)
        for block, own in zip(blocks, recipes, strict=True)
    ]
    parts, spaces, logged, steps, dropped = map(list, zip(*fitted, strict=True))
    spreads = [float(np.sqrt(space.reduced.var(axis=0).sum())) for space in spaces]
    balance = [spreads[0] / spread for spread in spreads]
    if len(parts) > 1:
        steps[1] = [f"Protein: {step.lower()}" for step in steps[1]] + ["Join with equal weight"]
    return Features(
        rows=rows,
        expression=Block(
            side_by_side([block.values for block in logged]),
            _joined_names([block.names for block in logged]),
            _joined_names([block.ids for block in logged]),
        ),
        spaces=join(spaces, balance),
        names=_joined_names([part.names for part in parts]),
        steps=[step for lines in steps for step in lines],
        left_out=left_out + [note for lines in dropped for note in lines],
        parts=parts,
        balance=balance,
    )


def _fit_part(
    adata: AnnData, block: Block, rows: np.ndarray, recipe: Recipe, run: Run
) -> tuple[Part, Spaces, Block, list[str], list[str]]:
    steps, dropped = expression.describe(adata, recipe), []
    values = block.values if len(rows) == adata.n_obs else block.values[rows]
    run.progress(0.15, "Normalising")
    linear = expression.depth_normalised(values, recipe)
    keep = ~block.names.isin(recipe.unticked)
    if not keep.all():
        without = f", without {', '.join(block.names[~keep])}" if (~keep).sum() <= 6 else ""
        steps.append(f"Use {keep.sum():,} of {len(keep):,} features{without}")
    if 0 < recipe.n_genes < keep.sum():
        run.progress(0.3, "Finding variable genes")
        ranks = np.where(keep, selection.interest(linear, recipe), -np.inf)
        keep &= np.isin(np.arange(len(keep)), np.argsort(-ranks, kind="stable")[: recipe.n_genes])
        best = "commonest peaks" if recipe.kind == "peaks" else "most variable genes"
        steps.append(f"Keep the {keep.sum():,} {best}")
    logged = replace(block, values=expression.compressed(linear, recipe))
    if not keep.any():
        raise ValueError("No feature is left to use. Tick at least one.")

    chosen = logged.columns(keep)
    mean, variance = matrices.column_moments(chosen.values)
    varies = variance > 1e-12 * np.maximum(mean**2, 1e-12)
    if not varies.any():
        raise ValueError("Every feature has the same value in all of these cells.")
    if not varies.all():
        dropped.append(f"Left out {(~varies).sum():,} of the features for being constant")
    chosen, mean, sd = chosen.columns(varies), mean[varies], np.sqrt(variance[varies])

    factor, ceiling = np.ones(len(sd)), np.full(len(sd), np.inf)
    if recipe.kind == "peaks":
        factor = np.log1p(len(rows) / np.maximum(matrices.column_detections(chosen.values), 1))
        steps.append("Weight rare peaks (TF-IDF)")
    elif recipe.scale:
        factor, ceiling = 1 / sd, mean + _CLIP_AT_SDS * sd
        steps.append(f"Scale, clipping at {_CLIP_AT_SDS} SD")
    elif recipe.percentile:
        top = np.quantile(matrices.dense(chosen.values), 0.999, axis=0)
        factor = 1 / np.where(top > 0, top, 1)
        steps.append("Scale to the 99.9th percentile")
    part = Part(
        recipe, replace(chosen, values=None), mean, *np.array([factor, ceiling], dtype=np.float32)
    )
    named = part.weighted(chosen.values)
    if not recipe.n_pcs:
        if sparse.issparse(named) and np.prod(named.shape, dtype=float) > 2**28:
            raise ValueError("This many cells and features need principal components. Set some.")
        return part, part.spaces(named), logged, steps, dropped

    run.progress(0.6, "Finding principal components")
    pcs = principal_components(named, recipe.n_pcs, run)
    kept = np.ones(len(pcs.variances), dtype=bool)
    if recipe.kind == "peaks":
        kept = selection.unrelated_to_depth(pcs.scores, quality.genes_detected(values))
        steps.append(f"{kept.sum()} LSI components, without {(~kept).sum()} that follow depth")
    else:
        kept = selection.above_noise(pcs.variances) if recipe.trim_pcs else kept
        trimmed = f", of {len(kept)} found" * (not kept.all())
        steps.append(f"{kept.sum()} principal components{trimmed}")
    dropped += [note.rstrip(".") for note in pcs.notes]
    part = replace(part, pcs=pcs, kept_pcs=kept)
    return part, part.spaces(named, pcs.scores), logged, steps, dropped


def _joined_names(names: list[pd.Index]) -> pd.Index:
    if len(names) == 1:
        return names[0]
    genes, proteins = names
    return genes.append(proteins.where(~proteins.isin(genes), proteins + " (protein)"))
