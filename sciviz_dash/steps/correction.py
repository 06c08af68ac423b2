"""The last steps, which change only the finished space, so that trying one repeats no other."""

from dataclasses import replace

import numpy as np
from anndata import AnnData

from sciviz_dash.dataset.study import Study
from sciviz_dash.methods.run import Run
from sciviz_dash.steps.base import Stage, StepData
from sciviz_dash.steps.features import Features, Spaces
from sciviz_dash.steps.recipe import Recipe


def corrected(
    features: Features, adata: AnnData, study: Study, recipe: Recipe, run: Run
) -> Features:
    """Apply a recipe's corrections to the features that it made without them."""
    steps = [step for step in recipe.steps() if step.stage is Stage.CORRECT]
    start = replace(
        _finished(features, adata, features.rows, features.spaces),
        run=run,
        conditions=study.codes("condition")[features.rows],
    )
    data = start
    for step in steps:
        data = step.fit(data)
    features = replace(
        features, left_out=[*features.left_out, *data.left_out], correction_notes=data.left_out
    )
    if data.reduced is start.reduced or data.reduced is None:
        return features
    return replace(
        features,
        spaces=Spaces.of(data),
        uncorrected=features.spaces.named,
        steps=[*features.steps, *(line for step in steps for line in step.describe())],
        corrections=tuple(steps),
    )


def corrected_alike(features: Features, other: AnnData, rows: np.ndarray, spaces: Spaces) -> Spaces:
    """The spaces of a second file's cells, after the corrections that were fitted on the first."""
    data = _finished(features, other, rows, spaces)
    for step in features.corrections:
        data = step.apply(data)
    return Spaces.of(data)


def _finished(features: Features, adata: AnnData, rows: np.ndarray, spaces: Spaces) -> StepData:
    keep = np.zeros(adata.n_obs, dtype=bool)
    keep[rows] = True
    block = replace(features.expression, values=spaces.named, names=features.names)
    chosen = np.ones(len(features.names), dtype=bool)
    return StepData(adata, "", block, keep, chosen, reduced=spaces.reduced, faint=spaces.faint)
