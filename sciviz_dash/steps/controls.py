"""The boxes with which a user changes a recipe."""

from anndata import AnnData

from sciviz_dash.steps.base import Control, Measure, StepData
from sciviz_dash.steps.recipe import Recipe

__all__ = ["Control", "Measure", "controls"]


def controls(adata: AnnData, recipe: Recipe) -> list[Control]:
    """List a recipe's controls, in their order on screen.

    For counts this reads the whole matrix, for the histograms.
    """
    data = StepData.of(adata, recipe.matrix, recipe.modality)
    return [control for step in recipe.possible_steps() for control in step.controls(data)]
