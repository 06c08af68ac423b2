"""Populations that only one condition has, which a correction would push into a neighbour.

A batch effect moves a sample's cells together. So if, within each of one condition's samples, a
region of cells has a second mode that the other samples lack, that mode is no batch effect.
"""

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from sciviz_dash.methods.neighbours import nearest
from sciviz_dash.metrics.kmeans import kmeans

# The population and its neighbour must fall in one region, so several sizes are tried.
_REGIONS = (2, 3, 5, 8, 13)
_FEWEST_CELLS = 30
_WIDER = 1.8
# The other conditions have less than this much of their due of cells in the population.
_SCARCE = 0.15
_NEIGHBOURS = 20
_GUIDES = 40


def unmatched_cells(
    before: np.ndarray, after: np.ndarray, batches: np.ndarray, conditions: np.ndarray
) -> np.ndarray:
    """Mark the populations that one condition alone has.

    They are found from the cells' places before and after a correction.
    """
    unmatched = np.zeros(len(before), dtype=bool)
    names = np.unique(conditions[conditions >= 0])
    # With one batch to a condition, a second mode may as well be part of the batch effect.
    if len(names) < 2 or np.unique([batches, conditions], axis=1).shape[1] <= len(names):
        return unmatched
    for n_regions in _REGIONS:
        regions = kmeans(after, n_regions, starts=1)
        for rows in pd.Series(regions).groupby(regions).indices.values():
            # A smaller region holds only a part of a population, and shows it less clearly.
            if unmatched[rows].sum() >= _FEWEST_CELLS:
                continue
            rows = rows[conditions[rows] >= 0]
            offsets = _from_middle(before[rows], batches[rows], np.ones(len(rows), dtype=bool))
            for name in names:
                unmatched[rows] |= _second_mode(offsets, batches[rows], conditions[rows] == name)
    return unmatched


def moved_alike(
    before: np.ndarray, batches: np.ndarray, apart: np.ndarray, corrected: np.ndarray
) -> np.ndarray:
    """All the cells' new places, given the `corrected` ones of those that were not kept `apart`.

    A cell that was kept apart moves as its nearest neighbours in its own batch did.
    """
    after = before.astype(np.float32)
    after[~apart] = corrected
    for batch in np.unique(batches[apart]):
        own = apart & (batches == batch)
        guides = ~apart & (batches == batch)
        if guides.any():
            neighbours, _ = nearest(before[guides], _GUIDES, before[own])
            after[own] += (after[guides] - before[guides])[neighbours].mean(axis=1)
    return after


def is_confirmed(
    merged: np.ndarray, spared: np.ndarray, apart: np.ndarray, conditions: np.ndarray
) -> bool:
    """Whether cells that were kept `apart` now lie alone, and have left no others alone.

    A type that merely responds to a treatment would leave its untreated cells behind.
    """
    were_alone, are_alone = (_alone(Z, conditions) for Z in (merged, spared))
    left_behind = are_alone[~apart].sum() - were_alone[~apart].sum()
    return bool(are_alone[apart].mean() > 0.5 and left_behind < 0.3 * apart.sum())


def _alone(Z: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    """A mask of the cells that have next to no neighbours from another condition."""
    neighbours, _ = nearest(Z, _NEIGHBOURS)
    due = 1 - np.bincount(conditions + 1)[conditions + 1] / len(conditions)
    others = (conditions[neighbours] != conditions[:, None]).mean(axis=1)
    return np.asarray(others < 2 * _SCARCE * due)


def _second_mode(offsets: np.ndarray, batches: np.ndarray, own: np.ndarray) -> np.ndarray:
    """A mask of the lesser mode of the `own` cells, if the other cells lack it."""
    nothing = np.zeros(len(own), dtype=bool)
    if min(own.sum(), (~own).sum()) < 2 * _FEWEST_CELLS:
        return nothing
    usual = _covariance(offsets[~own])
    ridge = (0.1 * np.trace(usual) / len(usual) + 1e-12) * np.eye(len(usual))
    places = offsets @ eigh(_covariance(offsets[own]), usual + ridge)[1][:, -1]
    if _spread(places[own]) <= _WIDER * _spread(places[~own]):
        return nothing
    halves = kmeans(
        np.clip(places[own], *np.quantile(places[own], (0.02, 0.98)))[:, None], 2, starts=1
    )
    lesser = nothing.copy()
    lesser[own] = halves == np.bincount(halves, minlength=2).argmin()
    if lesser.sum() < _FEWEST_CELLS:
        return nothing
    places = _from_middle(places[:, None], batches, ~lesser)[:, 0]
    beyond = places / np.median(places[lesser]) > 0.75
    return lesser if beyond[~own].mean() < _SCARCE * beyond[own].mean() else nothing


def _from_middle(Z: np.ndarray, batches: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Each cell less the median of its batch's `counted` cells."""
    middles = pd.DataFrame(Z[counted]).groupby(batches[counted]).median()
    return Z - middles.reindex(batches, fill_value=0).to_numpy()


def _covariance(offsets: np.ndarray) -> np.ndarray:
    """Give the covariance without the farthest cells, or a few strays would set the direction."""
    distances = np.linalg.norm(offsets, axis=1)
    return np.atleast_2d(np.cov(offsets[distances <= np.quantile(distances, 0.97)].T))


def _spread(values: np.ndarray) -> float:
    return float(np.subtract(*np.quantile(values, (0.9, 0.1))))
