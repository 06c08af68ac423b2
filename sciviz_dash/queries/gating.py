"""Which cells lie in a gate, and how many of its parent's they are. These take all the cells."""

import numpy as np
import pandas as pd

from sciviz_dash.dataset.gates import (
    Gate,
    Gates,
    Outline,
    as_tree,
    populations,
    titles,
    within_outline,
)
from sciviz_dash.queries.data import dataset, feature_values, features
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import Input
from sciviz_dash.records import pack, unpack_mask


def all_cells(data: Input) -> Input:
    """Widen an input to all the file's cells, without batch correction.

    A gate also holds cells that are not on screen, in case its parent is moved over them.
    """
    return data.but(cells=None, recipe=data.recipe.uncorrected)


@query("data", after=features)
def inside(solver: Solving, data: Input, outline: Outline) -> bytes:
    points = np.column_stack([solver.need(feature_values(data, name)) for name in outline.features])
    mask = np.zeros(solver.need(dataset(data.source)).adata.n_obs, dtype=bool)
    mask[solver.need(features(data)).rows] = within_outline(points, outline.corners)
    return pack(mask)


@query("instant", after=features)
def in_use(solver: Solving, data: Input) -> bytes:
    """Mark the file's cells that pass the filters."""
    mask = np.zeros(solver.need(dataset(data.source)).adata.n_obs, dtype=bool)
    mask[solver.need(features(data)).rows] = True
    return pack(mask)


@query("data", after=features)
def still_fits(solver: Solving, data: Input, gate: Gate) -> bool:
    """Whether a gate's outline still encloses its cells. A step may have changed since."""
    used = solver.need(features(data))
    if gate.outline is None or not set(gate.outline.features) <= set(used.expression.names):
        return False
    rows = used.rows[gate.seen[used.rows]]
    enclosed = unpack_mask(solver.need(inside(data, gate.outline)))
    return bool(np.sum(enclosed[rows] != unpack_mask(gate.inside)[rows]) < 0.001 * len(rows))


def members(gates: Gates, rows: np.ndarray) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Give, by title, the places among these rows of each gate's cells, and of its parent's.

    Of the parent, only the cells that the gate has seen are given.
    """
    names = titles(gates)
    own = {}
    parents = {}
    for gate, _ in as_tree(gates):
        own[names[gate.id]] = np.flatnonzero(unpack_mask(populations(gates)[gate.id])[rows])
        parents[names[gate.id]] = np.flatnonzero((_in_parent(gates, gate) & gate.seen)[rows])
    return own, parents


@query("data", after=features)
def left_out_of_shares(solver: Solving, data: Input, gates: Gates) -> dict[int, int]:
    """Count, by each gate's id, the cells in use in its parent that it has not seen."""
    rows = solver.need(features(data)).rows
    return {gate.id: int((_in_parent(gates, gate) & ~gate.seen)[rows].sum()) for gate in gates}


def _in_parent(gates: Gates, gate: Gate) -> np.ndarray:
    return np.array(True) if gate.parent is None else unpack_mask(populations(gates)[gate.parent])


@query("data", after=features)
def counts_by_sample(
    solver: Solving, data: Input, gates: Gates
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Count the cells in each gate, and those in its parent, as gates × samples."""
    rows = solver.need(features(data)).rows
    study = solver.need(dataset(data.source)).study
    samples = study.samples[rows]

    def counted(places: dict[str, np.ndarray]) -> pd.DataFrame:
        counts = [np.bincount(samples[own], minlength=len(study.table)) for own in places.values()]
        return pd.DataFrame(counts, list(places), study.table.index)

    own, parents = members(gates, rows)
    return counted(own), counted(parents)
