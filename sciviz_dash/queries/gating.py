"""Which cells lie in a gate, and how many of its parent's they are. These take all the cells."""

import numpy as np
import pandas as pd

from sciviz_dash.dataset.gates import Gates, Outline, as_tree, populations, within_outline
from sciviz_dash.queries.data import dataset, feature_values, features
from sciviz_dash.queries.query import Work, query
from sciviz_dash.queries.views import Input
from sciviz_dash.records import pack, unpack_mask


def all_cells(data: Input) -> Input:
    """A gate also holds cells that are not on screen, in case its parent is moved over them."""
    return data.but(cells=None, recipe=data.recipe.uncorrected)


@query("data", after=features)
def inside(work: Work, data: Input, outline: Outline) -> bytes:
    points = np.column_stack([work.need(feature_values(data, name)) for name in outline.features])
    mask = np.zeros(work.need(dataset(data.source)).adata.n_obs, dtype=bool)
    mask[work.need(features(data)).rows] = within_outline(points, outline.corners)
    return pack(mask)


@query("data", after=features)
def still_fits(work: Work, data: Input, outline: Outline, cells: bytes) -> bool:
    """Whether an outline encloses the same cells as when it was drawn. A step may have changed."""
    rows = work.need(features(data)).rows
    now = unpack_mask(work.need(inside(data, outline)))
    return bool(np.mean(now[rows] == unpack_mask(cells)[rows]) > 0.999)


def members(gates: Gates, rows: np.ndarray) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """By name, the places among these rows of the file of each gate's cells, and its parent's."""
    places = {
        key: np.flatnonzero(unpack_mask(cells)[rows]) for key, cells in populations(gates).items()
    }
    everyone = np.arange(len(rows))
    tree = [gate for gate, _ in as_tree(gates)]
    parents = {gate.name: everyone if gate.parent is None else places[gate.parent] for gate in tree}
    return {gate.name: places[gate.id] for gate in tree}, parents


@query("data", after=features)
def counts_by_sample(work: Work, data: Input, gates: Gates) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Gates × samples: the cells in each gate, and those in its parent."""
    rows = work.need(features(data)).rows
    study = work.need(dataset(data.source)).study
    samples = study.samples[rows]

    def counted(places: dict[str, np.ndarray]) -> pd.DataFrame:
        counts = [np.bincount(samples[own], minlength=len(study.table)) for own in places.values()]
        return pd.DataFrame(counts, list(places), study.table.index)

    own, parents = members(gates, rows)
    return counted(own), counted(parents)
