"""Held-out accuracy: can cells placed without their labels be classified in the picture?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sciviz_dash.analysis.uncertainty import (
    Estimate,
    balanced_accuracy,
    groups_beat_guessing,
    guessing_p_value,
    margin_between_groups,
)
from sciviz_dash.methods.blind.learnt import Classifier
from sciviz_dash.methods.checks import EncodedLabels, as_array
from sciviz_dash.methods.folds import MAX_CELLS as MAX_CELLS
from sciviz_dash.methods.folds import Fold, make_folds
from sciviz_dash.methods.parallel import row_ranges
from sciviz_dash.methods.parameters import BLIND
from sciviz_dash.methods.votes import neighbour_votes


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
        seen = np.isin(self.seen_y, classes)
        hidden = np.isin(self.hidden_y, classes)
        return type(self)(
            self.seen[seen], self.seen_y[seen], self.hidden[hidden], self.hidden_y[hidden]
        )


class _ByLogOdds(Placement):
    """A fold whose hidden cells have log odds of each class in place of coordinates."""

    def predict(self, n_classes: int) -> np.ndarray:
        known = np.unique(self.seen_y)
        return known[self.hidden[:, known].argmax(axis=1)]


class HeldOut:
    """The result of a held-out test.

    For each hidden cell it has the row, the true class, and the class that its neighbours give it.
    If whole groups were hidden, `groups` holds the group of every cell of the data.
    """

    def __init__(
        self,
        rows: np.ndarray,
        placements: list[Placement],
        n_classes: int,
        groups: np.ndarray | None = None,
    ) -> None:
        self.rows = rows
        self.placements = placements
        self.n_classes = n_classes
        self.groups = groups
        self.truth = np.concatenate([fold.hidden_y for fold in placements]).astype(int)
        self.predicted = np.concatenate([fold.predict(n_classes) for fold in placements])

    @property
    def confusion(self) -> np.ndarray:
        """Cells by true class (rows) and predicted class (columns)."""
        k = self.n_classes
        return np.bincount(self.truth * k + self.predicted, minlength=k * k).reshape(k, k)

    @property
    def n_groups(self) -> int:
        """How many groups were hidden whole."""
        return 0 if self.groups is None else len(np.unique(self.groups[self.rows]))

    @property
    def chance(self) -> float:
        """The best accuracy that guessing can expect. Classes never hidden are not in the score."""
        return 1 / len(np.unique(self.truth))

    def accuracy(self) -> Estimate:
        """The mean over classes of the share classified rightly."""
        by_cells = balanced_accuracy(self.confusion)
        if self.groups is None:
            return by_cells
        margin = margin_between_groups(self.truth, self.predicted, self.groups[self.rows])
        low = min(by_cells.low, max(by_cells.value - margin, 0))
        high = max(by_cells.high, min(by_cells.value + margin, 1))
        return Estimate(by_cells.value, low, high)

    def pair_accuracy(self, a: int, b: int) -> Estimate:
        return self.of_pair(a, b).accuracy()

    def of_pair(self, a: int, b: int) -> "HeldOut":
        """The same test when the only question is a or b, with all other cells set aside."""
        pairs = [fold.only([a, b]) for fold in self.placements]
        usable = [fold for fold in pairs if len(fold.hidden)]
        rows = self.rows[np.isin(self.truth, [a, b])]
        return HeldOut(rows, usable, self.n_classes, self.groups)

    def beats_chance(self, level: float) -> bool:
        """Whether guessing does as well less often than `level`, and the groups agree."""
        first = self.placements[0]
        share_hidden_in_turn = (len(self.rows) - len(first.hidden)) / len(first.seen)
        if guessing_p_value(self.confusion, repeats=1 + share_hidden_in_turn) >= level:
            return False
        if self.groups is None:
            return True
        return groups_beat_guessing(self.truth, self.predicted, self.groups[self.rows], level)


def hold_out(
    place: Callable[[Fold], tuple[np.ndarray, np.ndarray]], y: np.ndarray, folds: list[Fold]
) -> HeldOut:
    """Place each fold's hidden cells, to be classified by their seen neighbours.

    `place(fold)` gives the coordinates of the fold's seen cells and of its hidden cells.
    """
    placements = []
    for fold in folds:
        seen, hidden = place(fold)
        placements.append(Placement(seen, y[fold.seen], hidden, y[fold.hidden]))
    rows = np.concatenate([fold.hidden for fold in folds])
    return HeldOut(rows, placements, int(y.max()) + 1, folds[0].groups)


def hold_out_as_is(X: np.ndarray, y: np.ndarray, folds: list[Fold]) -> HeldOut:
    """The same test in a space that needs no fitting."""
    return hold_out(lambda fold: (X[fold.seen], X[fold.hidden]), y, folds)


def hold_out_discriminant(
    X: np.ndarray, n_leading: int, y: np.ndarray, folds: list[Fold]
) -> HeldOut:
    """The same test by shrunken discriminants of X, and of likeness in its leading columns."""
    n_classes = int(y.max()) + 1
    placements: list[Placement] = []
    for fold in folds:
        classes, codes, counts = np.unique(y[fold.seen], return_inverse=True, return_counts=True)
        groups = None if fold.groups is None else fold.groups[fold.seen]
        labels = EncodedLabels(codes, classes, counts, groups)
        scores = np.zeros((len(fold.hidden), n_classes), np.float32)
        if len(codes) > 1:
            classifier = Classifier.of(X[fold.seen], n_leading, labels, seed=0)
            scores[:, classes] = classifier.log_odds(X[fold.hidden])
        placements.append(_ByLogOdds(codes, y[fold.seen], scores, y[fold.hidden]))
    rows = np.concatenate([fold.hidden for fold in folds])
    return HeldOut(rows, placements, n_classes, folds[0].groups)


def in_all_features(
    reduced: np.ndarray, wide: np.ndarray, y: np.ndarray, folds: list[Fold]
) -> list[HeldOut]:
    """Test the features themselves, both by a vote of neighbours and by discriminants."""
    by_discriminants = hold_out_discriminant(wide, reduced.shape[1], y, folds)
    return [hold_out_as_is(reduced, y, folds), by_discriminants]


def drawn_accuracy(Z: np.ndarray, y: np.ndarray) -> float:
    """The mean share of a class that lies among its own kind, in a picture fitted to the labels."""
    votes = neighbour_votes(Z, y, None, int(y.max()) + 1).argmax(axis=1)
    return float(pd.Series(votes == y).groupby(y).mean().mean())


def fit_and_place(
    estimator: Any, X: Any, y: np.ndarray, fold: Fold, **fit_options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a copy of the estimator on the seen cells, and place the hidden ones unlabelled."""
    from sklearn.base import clone
    from sklearn.utils import get_tags

    seen = X[fold.seen]
    hidden = X[fold.hidden]
    if get_tags(estimator).input_tags.pairwise:
        seen = seen[:, fold.seen]
        hidden = hidden[:, fold.seen]
    model = clone(estimator)
    if fold.groups is not None and getattr(model, "placing", None) == BLIND:
        fit_options["groups"] = fold.groups[fold.seen]
    return model.fit_transform(seen, y[fold.seen], **fit_options), model.transform(hidden)


def held_out_accuracy(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    n_folds: int | None = None,
) -> float:
    """Score a method by the cells that it places without having seen their labels.

    Parameters
    ----------
    estimator
        One of the methods. It is refitted for each fold.
    X
        Cells × features.
    y
        Each cell's class.
    groups
        Each cell's group, such as its donor. Groups are hidden whole.
    n_folds
        How many parts to hide in turn, such as 10. By default the data decides.

    Returns
    -------
    The balanced accuracy. Chance is 1 / classes.
    """
    X = as_array(X)
    codes = pd.Categorical(y).codes.astype(int)
    folds = make_folds(codes, None if groups is None else pd.Categorical(groups).codes, n_folds)
    result = hold_out(lambda fold: fit_and_place(estimator, X, codes, fold), codes, folds)
    return result.accuracy().value


def predict_unlabelled(space: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels for all cells, and the winning share of the vote (NaN where already labelled)."""
    known = y >= 0
    codes = y.copy()
    confidence = np.full(len(y), np.nan)
    unknown = np.flatnonzero(~known)
    for piece in row_ranges(len(unknown), 200_000):
        rows = unknown[piece]
        votes = neighbour_votes(space[known], y[known], space[rows], y.max() + 1)
        codes[rows] = votes.argmax(axis=1)
        confidence[rows] = votes.max(axis=1)
    return codes, confidence
