"""A second file through the steps that were fitted on the first."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.dataset import matrices, passes
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.errors import UserError
from sciviz_dash.io.channels import marker_key
from sciviz_dash.io.reading import was_read_with
from sciviz_dash.io.roles import PANEL
from sciviz_dash.steps.base import Stage, StepData
from sciviz_dash.steps.correction import corrected_alike
from sciviz_dash.steps.features import Features, FittedSteps, Spaces, join, side_by_side
from sciviz_dash.steps.kinds import CYTOMETRY, guess_kind, other_possible_kind, require_alike


@dataclass(frozen=True)
class Projected:
    rows: np.ndarray
    spaces: Spaces
    missing: list[str]
    left_out: list[str]


def project(features: Features, other: AnnData) -> Projected:
    """Another file through the same fitted steps. Missing features take their fitted mean."""
    keep = np.ones(other.n_obs, dtype=bool)
    filtered = []
    for part in features.parts:
        data = _apply(part, replace(_start(part, other), keep=keep), Stage.CELLS)
        keep = data.keep
        filtered.append(data)
    if not keep.any():
        raise UserError("No cell of the second file passes the first file's filters.")
    spaces = []
    missing = []
    for part, data in zip(features.parts, filtered, strict=True):
        data = replace(data, block=data.block.rows(keep), keep=keep)
        data = _apply(part, data, Stage.LINEAR, Stage.LOG)
        block, absent = _same_features(part.chosen, data.block)
        missing += absent
        data = replace(
            data, expression=data.block, block=block, chosen=np.ones(len(block.names), bool)
        )
        spaces.append(Spaces.of(_apply(part, data, Stage.WEIGH, Stage.REDUCE)))
    left_out = [note for data in filtered for note in data.left_out]
    rows = np.flatnonzero(keep)
    placed = corrected_alike(features, other, rows, join(spaces, features.balance))
    return Projected(rows, placed, missing, left_out)


def _start(part: FittedSteps, other: AnnData) -> StepData:
    """The second file's values, once it is known that the same steps can take them."""
    for step in part.steps:
        if not step.places_new_cells:
            name = "; ".join(step.describe()) or "one of the steps"
            raise UserError(f"A second file cannot be placed after “{name}”. Switch that step off.")
    recipe = part.recipe
    matrix = recipe.matrix if recipe.matrix in matrices.matrix_choices(other) else "X"
    as_stated = not was_read_with(other, "values decide the steps")
    trusted = as_stated and recipe.kind in (*CYTOMETRY, "plain")
    if not trusted and recipe.kind != other_possible_kind(other, matrix, recipe.modality):
        require_alike(recipe.kind, guess_kind(other, matrix, recipe.modality))
    return StepData.of(other, matrix, recipe.modality)


def _apply(part: FittedSteps, data: StepData, *stages: Stage) -> StepData:
    for step in part.steps:
        if step.stage in stages:
            data = step.apply(data)
    return data


def _same_features(chosen: Block, offered: Block) -> tuple[Block, list[str]]:
    """The chosen features of the second file, and the names of those that it lacks."""
    columns = match_features(chosen, offered)
    absent = columns < 0
    if absent.mean() > 0.5:
        raise UserError(
            f"The second file has only {(~absent).sum():,} of the {len(columns):,} features "
            f"in use. It lacks, for example, {', '.join(chosen.names[absent][:5])}."
        )
    n_cells, n_features = offered.values.shape
    means = np.tile(chosen.values[absent].astype(np.float32), (n_cells, 1))
    columns[absent] = n_features + np.arange(absent.sum())
    values = side_by_side([offered.values, means] if absent.any() else [offered.values])
    values = passes.at_hand(values[:, columns])
    return replace(chosen, values=values), list(chosen.names[absent])


def match_features(wanted: Block, offered: Block) -> np.ndarray:
    """Each wanted feature's column, by name, then id, then however it is spelled; or −1."""
    matched = np.full(len(wanted.names), -1)
    panel = len(offered.names) <= PANEL
    for ours, theirs in (
        (wanted.names, offered.names),
        (wanted.ids, offered.ids),
        (wanted.names, offered.ids),
        (wanted.names.str.lower(), offered.names.str.lower()),
        *([(wanted.names.map(marker_key), offered.names.map(marker_key))] if panel else []),
    ):
        columns = pd.Series(np.arange(len(theirs)), theirs)[~theirs.duplicated()]
        matched = np.where(matched < 0, columns.reindex(ours, fill_value=-1), matched)
    return matched
