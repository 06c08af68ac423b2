"""From a file and a recipe to the features that the methods see."""

from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.dataset import matrices, passes
from sciviz_dash.dataset.design import recognise
from sciviz_dash.dataset.matrices import JOINED, Block
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.methods.run import Run
from sciviz_dash.metrics.blas import one_blas_thread
from sciviz_dash.steps.base import Stage, Step, StepData
from sciviz_dash.steps.correction import corrected
from sciviz_dash.steps.features import Features, FittedSteps, Spaces, join, side_by_side
from sciviz_dash.steps.recipe import Recipe, suggest

_LARGEST_DENSE = 2**28


@one_blas_thread()
def preprocess(
    adata: AnnData,
    recipe: Recipe | None = None,
    *,
    cells: np.ndarray | None = None,
    labels: np.ndarray | None = None,
    run: Run | None = None,
) -> Features:
    """Turn a file's values into the features that the methods see.

    Parameters
    ----------
    adata
        The cells, with their values as stored.
    recipe
        The steps. By default they are those that `suggest` gives.
    cells
        A mask of the cells to use. By default it is all.
    labels
        A class code for each of the file's cells, or −1, for the steps that see labels.
    run
        Takes the progress, and can cancel.

    Returns
    -------
    The `rows` that remain; their `spaces.reduced` and `spaces.named`, whose columns have `names`;
    the `expression` of every feature; and the `steps` and what was `left_out`, in words.
    """
    run = run or Run()
    recipe = recipe or suggest(adata)
    if recipe != recipe.uncorrected:
        finished = preprocess(adata, recipe.uncorrected, cells=cells, labels=labels, run=run)
        return corrected(finished, adata, Study.of(adata.obs, recognise(adata.obs)), recipe, run)
    recipes = _by_modality(adata, recipe)
    if len(recipes) > 1:
        # Remembered stages belong to the named features, which joining will replace.
        run = Run(progress=run.progress, file_stage=run.file_stage)
    left_out = [
        f"{size:,} {name} features are not in use; change the modality to use them"
        for name, size in matrices.modality_sizes(adata, recipes[0].matrix).items()
        if name not in [own.modality for own in recipes]
    ]

    filtered = _filtered(adata, recipes, cells, labels, run)
    keep = filtered[-1][2].keep
    left_out += [note for _, _, data in filtered for note in data.left_out]
    if keep.sum() < 3:
        reasons = "".join(f" {note}." for note in left_out)
        raise UserError(f"A picture needs at least 3 cells, and {keep.sum()} remain.{reasons}")

    run.progress(0.15, "Normalising")
    labels = None if labels is None else labels[keep]
    parts = []
    results = []
    for own, steps, data in filtered:
        data = replace(data, block=data.block.rows(keep), keep=keep, left_out=())
        data = _fit(steps, data, labels, Stage.LINEAR, Stage.CHOOSE, Stage.LOG)
        data = _only_chosen(data)
        parts.append(FittedSteps(own, steps, replace(data.block, values=data.block.moments[0])))
        results.append(_fit(steps, data, labels, Stage.WEIGH, Stage.REDUCE))
    return _gathered(parts, results, left_out)


def passing_cells(
    adata: AnnData, recipe: Recipe, cells: np.ndarray | None, labels: np.ndarray | None, run: Run
) -> np.ndarray:
    """A mask of the cells that `preprocess` would keep, at a small part of its cost."""
    return _filtered(adata, _by_modality(adata, recipe), cells, labels, run)[-1][2].keep


def _filtered(
    adata: AnnData,
    recipes: list[Recipe],
    cells: np.ndarray | None,
    labels: np.ndarray | None,
    run: Run,
) -> list[tuple[Recipe, list[Step], StepData]]:
    """Run each modality's steps that leave out cells.

    A cell has to pass the filters of every modality, so the last one's `keep` holds for all.
    """
    run.progress(0.05, "Checking the cells")
    keep = np.ones(adata.n_obs, dtype=bool) if cells is None else cells
    filtered = []
    for own in recipes:
        steps = own.steps()
        data = replace(StepData.of(adata, own.matrix, own.modality), keep=keep, run=run)
        data = _fit(steps, data, labels, Stage.CELLS)
        keep = data.keep
        filtered.append((own, steps, data))
    return filtered


def _by_modality(adata: AnnData, recipe: Recipe) -> list[Recipe]:
    if recipe.modality != JOINED:
        return [recipe]
    protein = suggest(adata, matrix=recipe.matrix, modality="protein")
    return [recipe.but(modality="rna"), protein.but(unticked=recipe.unticked)]


def _fit(steps: list[Step], data: StepData, labels: np.ndarray | None, *stages: Stage) -> StepData:
    for step in steps:
        if step.stage in stages:
            if step.sees_labels and labels is None:
                raise UserError("One of the steps needs labels. Choose some, or switch it off.")
            data = step.fit(replace(data, labels=labels if step.sees_labels else None))
    return data


def _only_chosen(data: StepData) -> StepData:
    """Set all the features aside as the expression, and go on with the chosen ones that vary."""
    if not data.chosen.any():
        raise UserError("No feature is left to use. Tick at least one.")
    chosen = data.block.columns(data.chosen)
    chosen = replace(chosen, values=passes.at_hand(chosen.values))
    mean, variance = chosen.moments
    varies = variance > 1e-12 * np.maximum(mean**2, 1e-12)
    if not varies.any():
        raise UserError("Every feature has the same value in all of these cells.")
    if not varies.all():
        data = data.noting(f"Left out {(~varies).sum():,} of the features for being constant")
    return replace(data, expression=data.block, block=chosen.columns(varies), chosen=varies[varies])


def _gathered(parts: list[FittedSteps], results: list[StepData], left_out: list[str]) -> Features:
    for data in results:
        size = np.prod(data.block.values.shape, dtype=float)
        if data.reduced is None and passes.is_sparse(data.block.values) and size > _LARGEST_DENSE:
            raise UserError("This many cells and features need principal components. Set some.")
    spaces = [Spaces.of(data) for data in results]
    spreads = [float(np.sqrt(space.reduced.var(axis=0).sum())) for space in spaces]
    balance = [spreads[0] / spread for spread in spreads]
    joined = join(spaces, balance)
    axis_name = next((data.axis_name for data in results if data.reduced is not None), "features")
    steps = _described(parts[0])
    for protein in parts[1:]:
        steps += [f"Protein: {step.lower()}" for step in _described(protein)]
        steps.append("Join with equal weight")
    expressions = [data.expression for data in results if data.expression]
    return Features(
        rows=np.flatnonzero(results[0].keep),
        expression=Block(
            side_by_side([block.values for block in expressions]),
            _joined_names([block.names for block in expressions]),
            _joined_names([block.ids for block in expressions]),
        ),
        spaces=joined,
        names=_joined_names([data.block.names for data in results]),
        steps=steps,
        left_out=left_out + [note for data in results for note in data.left_out],
        axis_name=axis_name,
        parts=parts,
        balance=balance,
    )


def _described(part: FittedSteps) -> list[str]:
    """List what the steps did, in the order that a methods section tells it.

    Features are chosen on a linear scale, but by custom that is told after the log.
    """
    told = sorted(
        part.steps, key=lambda step: step.stage not in (Stage.CELLS, Stage.LINEAR, Stage.LOG)
    )
    return [line for step in told for line in step.describe()]


def _joined_names(names: list[pd.Index]) -> pd.Index:
    if len(names) == 1:
        return names[0]
    genes, proteins = names
    return genes.append(proteins.where(~proteins.isin(genes), proteins + " (protein)"))
