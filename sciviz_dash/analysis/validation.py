"""Held-out accuracy: can cells placed without their labels be classified in the picture?"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from sciviz_dash.methods.landmarks import stratified_sample
from sciviz_dash.methods.neighbours import nearest
from sciviz_dash.methods.parallel import row_ranges

MAX_CELLS = 20_000
_ENOUGH_HIDDEN = 700
# Wider than the usual 2, because many pairs are judged and folds share their training cells.
_STANDARD_ERRORS = 3.0


@dataclass(frozen=True)
class Fold:
    """Row numbers of the cells whose labels are seen, and of those whose labels are hidden."""

    seen: np.ndarray
    hidden: np.ndarray


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Placement:
    """One fold's coordinates and true classes."""

    seen: np.ndarray
    seen_y: np.ndarray
    hidden: np.ndarray
    hidden_y: np.ndarray

    def predict(self, n_classes: int) -> np.ndarray:
        return neighbour_votes(self.seen, self.seen_y, self.hidden, n_classes).argmax(axis=1)

    def only(self, classes: list[int]) -> "Placement":
        seen, hidden = np.isin(self.seen_y, classes), np.isin(self.hidden_y, classes)
        return Placement(
            self.seen[seen], self.seen_y[seen], self.hidden[hidden], self.hidden_y[hidden]
        )


class HeldOut:
    """For each hidden cell: its row, its true class, and the class that its neighbours give it."""

    def __init__(self, rows: np.ndarray, placements: list[Placement], n_classes: int) -> None:
        self.rows, self.placements, self.n_classes = rows, placements, n_classes
        self.truth = np.concatenate([fold.hidden_y for fold in placements]).astype(int)
        self.predicted = np.concatenate([fold.predict(n_classes) for fold in placements])

    @property
    def confusion(self) -> np.ndarray:
        """Cells by true class (rows) and predicted class (columns)."""
        k = self.n_classes
        return np.bincount(self.truth * k + self.predicted, minlength=k * k).reshape(k, k)

    def accuracy(self) -> Estimate:
        """The mean over classes of the share classified rightly."""
        confusion = self.confusion
        sizes = confusion.sum(axis=1)
        return _balanced(confusion.diagonal()[sizes > 0], sizes[sizes > 0])

    def pair_accuracy(self, a: int, b: int) -> Estimate:
        """The same when the only question is a or b, with all other cells set aside."""
        pairs = [fold.only([a, b]) for fold in self.placements]
        usable = [fold for fold in pairs if len(fold.hidden)]
        return HeldOut(self.rows[np.isin(self.truth, [a, b])], usable, self.n_classes).accuracy()


def make_folds(
    y: np.ndarray, groups: np.ndarray | None = None, n_folds: int | None = None
) -> list[Fold]:
    """Stratified folds of up to MAX_CELLS labelled cells, keeping each group whole.

    By default a quarter is hidden at a time, until enough cells or all have been hidden.
    A class that would have nothing left to learn from is never hidden.
    """
    rows = np.flatnonzero((y >= 0) if groups is None else (y >= 0) & (groups >= 0))
    if len(np.unique(y[rows])) < 2:
        raise ValueError("Checking a separation needs at least two classes.")
    rows = rows[stratified_sample(y[rows], MAX_CELLS)]
    deal = _dealt(y[rows], None if groups is None else groups[rows], n_folds or 4)
    folds: list[Fold] = []
    for number in np.unique(deal):
        hidden = (deal == number) & np.isin(y[rows], y[rows][deal != number])
        if hidden.any():
            folds.append(Fold(rows[~hidden], rows[hidden]))
        if n_folds is None and groups is None and hidden.sum() >= _ENOUGH_HIDDEN:
            break
    if not folds:
        raise ValueError(
            "Every class has only one cell, so none can be held out."
            if groups is None
            else "Each class lies in one group, so condition and batch cannot be told apart."
        )
    return folds


def neighbour_votes(
    known: np.ndarray, y: np.ndarray, queries: np.ndarray | None, n_classes: int
) -> np.ndarray:
    """Each query's share of votes by class, weighted so that rare classes have an equal say.

    Without queries, each known cell is judged by the others.
    """
    k = int(min(np.clip(np.sqrt(len(y)) / 2, 3, 15), len(y) - 1))
    voters = y[nearest(known, max(k, 1), queries)[0]]
    # Nearer neighbours count for more, which also settles ties.
    weights = np.linspace(2, 1, voters.shape[1]) / np.bincount(y)[voters]
    starts = np.arange(0, voters.size + 1, voters.shape[1])
    shares = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    shape = (len(voters), n_classes)
    return sparse.csr_array((shares.ravel(), voters.ravel(), starts), shape=shape).toarray()


def hold_out(
    place: Callable[[Fold], tuple[np.ndarray, np.ndarray]], y: np.ndarray, folds: list[Fold]
) -> HeldOut:
    """`place(fold)` gives the coordinates of the fold's seen cells and of its hidden cells."""
    placements = []
    for fold in folds:
        seen, hidden = place(fold)
        placements.append(Placement(seen, y[fold.seen], hidden, y[fold.hidden]))
    return HeldOut(np.concatenate([fold.hidden for fold in folds]), placements, y.max() + 1)


def hold_out_as_is(X: np.ndarray, y: np.ndarray, folds: list[Fold]) -> HeldOut:
    """The same test in a space that needs no fitting."""
    return hold_out(lambda fold: (X[fold.seen], X[fold.hidden]), y, folds)


def fit_and_place(
    estimator: Any, X: Any, y: np.ndarray, fold: Fold, **fit_options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a copy of the estimator on the seen cells, and place the hidden ones unlabelled."""
    from sklearn.base import clone

    seen, hidden = X[fold.seen], X[fold.hidden]
    settings = estimator.get_params()
    if "precomputed" in (settings.get("kernel"), settings.get("metric")):
        seen, hidden = seen[:, fold.seen], hidden[:, fold.seen]
    model = clone(estimator)
    return model.fit_transform(seen, y[fold.seen], **fit_options), model.transform(hidden)


def held_out_accuracy(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    n_folds: int | None = None,
) -> float:
    """The balanced accuracy of cells placed without their labels; chance is 1 / classes.

    `groups`, such as donors, are hidden whole. `n_folds=10` gives 10-fold cross-validation.
    """
    X = sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X)
    codes = pd.Categorical(y).codes.astype(int)
    folds = make_folds(codes, None if groups is None else pd.Categorical(groups).codes, n_folds)
    result = hold_out(lambda fold: fit_and_place(estimator, X, codes, fold), codes, folds)
    return result.accuracy().value


def predict_unlabelled(space: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels for all cells, and the winning share of the vote (NaN where already labelled)."""
    known, codes, confidence = y >= 0, y.copy(), np.full(len(y), np.nan)
    unknown = np.flatnonzero(~known)
    for piece in row_ranges(len(unknown), 200_000):
        rows = unknown[piece]
        votes = neighbour_votes(space[known], y[known], space[rows], y.max() + 1)
        codes[rows], confidence[rows] = votes.argmax(axis=1), votes.max(axis=1)
    return codes, confidence


def _dealt(y: np.ndarray, groups: np.ndarray | None, n_folds: int) -> np.ndarray:
    deal = np.zeros(len(y), dtype=int)
    if groups is None:
        order = np.lexsort((np.random.default_rng(0).random(len(y)), y))
        deal[order] = np.arange(len(y)) % n_folds
    elif (n_groups := len(np.unique(groups))) > 1:
        from sklearn.model_selection import StratifiedGroupKFold

        with warnings.catch_warnings(action="ignore", category=UserWarning):
            splits = StratifiedGroupKFold(min(n_folds, n_groups)).split(y, y, groups)
            for number, (_, hidden) in enumerate(splits):
                deal[hidden] = number
    return deal


def _balanced(right: np.ndarray, sizes: np.ndarray) -> Estimate:
    """The mean of several proportions, with an Agresti–Caffo interval."""
    shrunk = (right + 1) / (sizes + 2)
    error = np.sqrt((shrunk * (1 - shrunk) / (sizes + 2)).sum()) / len(sizes)
    low, high = shrunk.mean() + np.array([-1, 1]) * _STANDARD_ERRORS * error
    value = np.mean(right / np.maximum(sizes, 1))
    return Estimate(float(value), float(max(low, 0)), float(min(max(high, value), 1)))
