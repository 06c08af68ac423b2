"""Which cells are hidden from a method, so that they can judge it."""

import warnings
from dataclasses import dataclass

import numpy as np

from ..errors import UserError
from .landmarks import stratified_subset

MAX_CELLS = 20_000
_ENOUGH_HIDDEN = 700
_PARTS = 4


@dataclass(frozen=True)
class Fold:
    """Row numbers of the cells whose labels are seen, and of those whose labels are hidden.

    If whole groups are hidden, `groups` holds the group of every cell of the data.
    """

    seen: np.ndarray
    hidden: np.ndarray
    groups: np.ndarray | None = None


def make_folds(
    y: np.ndarray, groups: np.ndarray | None = None, n_folds: int | None = None
) -> list[Fold]:
    """Stratified folds of up to MAX_CELLS labelled cells, keeping each group whole.

    By default a quarter is hidden at a time, until enough cells or all have been hidden.
    A class that would have nothing left to learn from is never hidden.
    """
    rows = labelled_rows(y, groups, MAX_CELLS)
    if groups is None:
        deal = deal_cells(y[rows], n_folds or _PARTS)
    else:
        deal = _deal_groups(y[rows], groups[rows], n_folds or _PARTS)
    folds: list[Fold] = []
    for number in np.unique(deal):
        hidden = (deal == number) & np.isin(y[rows], y[rows][deal != number])
        if hidden.any():
            folds.append(Fold(rows[~hidden], rows[hidden], groups))
        if n_folds is None and groups is None and hidden.sum() >= _ENOUGH_HIDDEN:
            break
    if not folds:
        raise UserError(
            "Every group has only one cell, so none can be set aside for a test."
            if groups is None
            else "Each label has only one sample, so condition and batch cannot be told apart."
        )
    return folds


def nested_folds(y: np.ndarray, groups: np.ndarray | None) -> tuple[Fold, Fold]:
    """A fold to search on, and one whose hidden cells take no part in the first."""
    try:
        final = _fullest_fold(y, groups)
        searched = np.isin(np.arange(len(y)), final.seen)
        return _fullest_fold(np.where(searched, y, -1), groups), final
    except UserError as error:
        unit = "cells" if groups is None else "groups"
        raise UserError(
            f"Tuning needs two labels with three or more {unit} each: "
            "one to fit on, one to search on, and one to score the winner."
            + ("" if groups is None else " With fewer, test on random cells instead.")
        ) from error


def labelled_rows(y: np.ndarray, groups: np.ndarray | None, limit: int) -> np.ndarray:
    """A stratified subset of the cells that have a class and, if there are groups, a group."""
    rows = np.flatnonzero((y >= 0) if groups is None else (y >= 0) & (groups >= 0))
    if len(np.unique(y[rows])) < 2:
        raise UserError("Checking a separation needs at least two groups.")
    return rows[stratified_subset(y[rows], limit)]


def deal_cells(y: np.ndarray, n_parts: int) -> np.ndarray:
    """The part that each cell falls in, when every class is shuffled and dealt out evenly."""
    deal = np.zeros(len(y), dtype=int)
    order = np.lexsort((np.random.default_rng(0).random(len(y)), y))
    deal[order] = np.arange(len(y)) % n_parts
    return deal


def cross_fitting_parts(y: np.ndarray, groups: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
    """The part that each cell falls in, where each part is to be placed by what the others teach.

    Only the `rows` teach. Groups stay whole, but for a class that would then lie in one part.
    """
    parts = np.arange(len(y)) % _PARTS
    parts[rows] = deal_cells(y[rows], _PARTS)
    if groups is None or not (grouped := rows[groups[rows] >= 0]).size:
        return parts
    part_of_group = np.arange(groups.max() + 1) % _PARTS
    part_of_group[groups[grouped]] = _deal_groups(y[grouped], groups[grouped], _PARTS)
    classes = np.unique([y[grouped], part_of_group[groups[grouped]]], axis=1)[0]
    in_several = np.bincount(classes, minlength=y.max() + 1) > 1
    return np.where((groups >= 0) & in_several[y], part_of_group[groups], parts)


def _deal_groups(y: np.ndarray, groups: np.ndarray, n_parts: int) -> np.ndarray:
    from sklearn.model_selection import StratifiedGroupKFold

    deal = np.zeros(len(y), dtype=int)
    n_parts = min(n_parts, len(np.unique(groups)), np.bincount(y).max())
    if n_parts > 1:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            splits = StratifiedGroupKFold(n_parts).split(y, y, groups)
            for number, (_, hidden) in enumerate(splits):
                deal[hidden] = number
    return deal


def _fullest_fold(y: np.ndarray, groups: np.ndarray | None) -> Fold:
    """The first fold that hides the most classes. With few groups, a quarter may miss some."""
    folds = [fold for n_folds in (4, 3, 2) for fold in make_folds(y, groups, n_folds)]
    fold = max(folds, key=lambda fold: len(np.unique(y[fold.hidden])))
    if len(np.unique(y[fold.hidden])) < 2:
        raise UserError("Only one group has cells to spare for a test.")
    if groups is None:
        return fold
    # A class found only in the hidden groups would otherwise stay among the seen cells.
    apart = ~np.isin(groups[fold.seen], groups[fold.hidden])
    return Fold(fold.seen[apart], fold.hidden, groups)
