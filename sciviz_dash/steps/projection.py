"""A second file through the steps that were fitted on the first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.steps import expression
from sciviz_dash.steps.features import Features, Spaces, join, side_by_side
from sciviz_dash.steps.recipe import COUNTED, KINDS, Recipe, guess_kind


@dataclass(frozen=True)
class Projected:
    rows: np.ndarray
    spaces: Spaces
    missing: list[str]
    left_out: list[str]


def project(features: Features, other: AnnData) -> Projected:
    """Another file through the same fitted steps. Missing features take their fitted mean."""
    cells, blocks, left_out = None, [], []
    for part in features.parts:
        recipe = _recipe_for(other, part.recipe)
        block, cells, notes = expression.usable(other, recipe, cells)
        blocks.append(block)
        left_out += notes
    assert cells is not None
    if not cells.any():
        raise ValueError("No cell of the second file passes the first file's filters.")
    spaces, missing = [], []
    for part, block in zip(features.parts, blocks, strict=True):
        linear = expression.depth_normalised(block.values[np.flatnonzero(cells)], part.recipe)
        values = expression.compressed(linear, part.recipe)
        found = _match(part.chosen, block)
        if (found < 0).mean() > 0.5:
            raise ValueError(
                f"The second file has only {(found >= 0).sum():,} of the {len(found):,} features "
                f"in use. It lacks, for example, {', '.join(part.chosen.names[found < 0][:5])}."
            )
        missing += list(part.chosen.names[found < 0])
        fill = np.tile(part.mean[found < 0].astype(np.float32), (values.shape[0], 1))
        found[found < 0] = values.shape[1] + np.arange(fill.shape[1])
        spaces.append(part.spaces(part.weighted(side_by_side([values, fill])[:, found])))
    return Projected(np.flatnonzero(cells), join(spaces, features.balance), missing, left_out)


def _recipe_for(other: AnnData, recipe: Recipe) -> Recipe:
    """The first file's recipe, once the second is known to hold the same kind of values."""
    if recipe.matrix not in matrices.matrix_choices(other):
        recipe = recipe.but(matrix="X")
    kind = guess_kind(other, recipe.matrix, recipe.modality)
    raw = (*COUNTED, "mass", "flow")
    if (kind in raw) != (recipe.kind in raw) or {kind, recipe.kind} == {"logged", "scaled"}:
        raise ValueError(
            f"The second file holds “{KINDS[kind]}” and the first “{KINDS[recipe.kind]}”, "
            "so the same steps cannot be applied to both."
        )
    return recipe


def _match(wanted: Block, offered: Block) -> np.ndarray:
    """Each wanted feature's column, by name, then id, then ignoring case; or −1."""
    found = np.full(len(wanted.names), -1)
    for ours, theirs in (
        (wanted.names, offered.names),
        (wanted.ids, offered.ids),
        (wanted.names, offered.ids),
        (wanted.names.str.lower(), offered.names.str.lower()),
    ):
        columns = pd.Series(np.arange(len(theirs)), theirs)[~theirs.duplicated()]
        found = np.where(found < 0, columns.reindex(ours, fill_value=-1), found)
    return found
