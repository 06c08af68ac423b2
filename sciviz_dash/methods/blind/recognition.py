"""Each cell's chance of being in each class, from its features and other cells' labels alone.

A cell is described in one or more ways, such as by its PCs and by its likeness to other cells. Each
description gets a shrunken discriminant. These are fitted without the cell, and without its donor
if it has one, and each is trusted as far as it then turns out to be right.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.optimize import minimize

from ..checks import EncodedLabels
from ..folds import cross_fitting_parts
from ..landmarks import capped_subset
from ..parallel import by_rows

_LEARNING_CELLS = 12_000
_CALIBRATING_CELLS = 1200
# No one description may rule a class out by more than this, in log odds. Real cells have outliers.
_SUREST = 12.0
_ROWS = 4096


@dataclass(frozen=True)
class Description:
    """One way to describe cells: `of(rows)` gives a row of numbers for each.

    `shrinkage` says how far to distrust the numbers' correlations.
    """

    of: Callable[[np.ndarray | slice], np.ndarray]
    shrinkage: float = 1.0


@dataclass(frozen=True)
class Discriminant:
    """A linear discriminant that takes every class to be equally common."""

    origin: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        """Give each row's log odds of each class against its likeliest."""
        scores = (X - self.origin).astype(np.float32, copy=False) @ self.weights
        scores += self.offsets
        scores -= scores.max(axis=1, keepdims=True)
        return np.maximum(scores, -_SUREST, out=scores)


@dataclass(frozen=True)
class Recogniser:
    """A discriminant for each description, and how far each is trusted."""

    discriminants: Sequence[Discriminant]
    trust: np.ndarray

    def log_odds(self, descriptions: Sequence[Description], rows: np.ndarray | slice) -> np.ndarray:
        """Give these cells' calibrated log odds of each class, up to a constant for each cell."""
        parts = zip(self.discriminants, descriptions, self.trust, strict=True)
        scores = [
            np.float32(trust) * discriminant.log_odds(description.of(rows))
            for at, (discriminant, description, trust) in enumerate(parts)
            if trust > 0 or at == 0  # the first gives the shape, even if none is trusted
        ]
        return sum(scores[1:], scores[0])

    def of_new_cells(self, descriptions: Sequence[Description], n_cells: int) -> np.ndarray:
        """Give the log odds of cells that took no part in the fit."""
        return by_rows(lambda rows: self.log_odds(descriptions, rows), n_cells, _ROWS)


@dataclass(frozen=True)
class Recognition:
    """The `recogniser` for new cells, and one for each of the `parts` of the fitted cells.

    `rows` are the cells that were learnt from.
    """

    recogniser: Recogniser
    without_part: list[Recogniser]
    parts: np.ndarray
    rows: np.ndarray

    @property
    def notes(self) -> list[str]:
        """Say so, if the classes were learnt from only some of the cells."""
        if len(self.rows) == len(self.parts):
            return []
        return [f"The groups were learnt from {len(self.rows):,} cells."]

    def of_fitted_cells(
        self, descriptions: Sequence[Description], finish: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Apply `finish` to each cell's log odds from the recogniser that never saw its part."""
        n_classes = len(self.recogniser.discriminants[0].offsets)

        def of_rows(rows: slice) -> np.ndarray:
            parts = self.parts[rows]
            scores = np.empty((len(parts), n_classes), np.float32)
            for part, recogniser in enumerate(self.without_part):
                own = np.flatnonzero(parts == part)
                scores[own] = recogniser.log_odds(descriptions, own + rows.start)
            return finish(scores)

        return by_rows(of_rows, len(self.parts), _ROWS)


def chances(log_odds: np.ndarray, sharpness: float = 1.0) -> np.ndarray:
    """Turn log odds into chances that sum to 1, after raising the odds to a power."""
    scores = sharpness * (log_odds - log_odds.max(axis=1, keepdims=True))
    np.exp(np.maximum(scores, -30, out=scores), out=scores)  # denormal numbers are very slow
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def recognise(descriptions: Sequence[Description], labels: EncodedLabels, seed: int) -> Recognition:
    """Learn the classes from each description: from all cells, and without each part in turn."""
    n_classes = len(labels.classes)
    rows = capped_subset(labels.codes, _LEARNING_CELLS, seed)
    parts = cross_fitting_parts(labels.codes, labels.groups, rows)
    codes = labels.codes[rows]
    checked = capped_subset(codes, _CALIBRATING_CELLS, seed)
    members = [np.flatnonzero(parts[rows] == part) for part in range(parts.max() + 1)]

    of_all = []
    of_others = []
    blind = np.zeros((len(descriptions), len(checked), n_classes), np.float32)
    for description, scores in zip(descriptions, blind, strict=True):
        X = description.of(rows)
        origin = X.mean(axis=0)
        tallies = [_Tally.of(X[own] - origin, codes[own], n_classes) for own in members]
        of_all.append(_discriminant(tallies, origin, description.shrinkage))
        others = [tallies[:part] + tallies[part + 1 :] for part in range(len(tallies))]
        of_others.append([_discriminant(rest, origin, description.shrinkage) for rest in others])
        for part, discriminant in enumerate(of_others[-1]):
            own = parts[rows[checked]] == part
            scores[own] = discriminant.log_odds(X[checked[own]])

    trust = _calibrated(blind, codes[checked])
    without_part = [Recogniser(each, trust) for each in zip(*of_others, strict=True)]
    return Recognition(Recogniser(of_all, trust), without_part, parts, rows)


@dataclass(frozen=True)
class _Tally:
    """Sums over the cells of one part: each class's count and total, and all their products."""

    counts: np.ndarray
    sums: np.ndarray
    products: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, codes: np.ndarray, n_classes: int) -> "_Tally":
        X = X.astype(np.float64)
        members = np.arange(n_classes)[:, None] == codes
        return cls(members.sum(axis=1), members @ X, X.T @ X)


def _discriminant(tallies: list[_Tally], origin: np.ndarray, shrinkage: float) -> Discriminant:
    """Fit on these parts. The fewer cells there are to a feature, the less correlations count."""
    counts = np.sum([tally.counts for tally in tallies], axis=0)
    means = np.sum([tally.sums for tally in tallies], axis=0) / np.maximum(counts, 1)[:, None]
    total = np.sum([tally.products for tally in tallies], axis=0)
    freedom = max(counts.sum() - np.count_nonzero(counts), 1)
    within = (total - (means.T * counts) @ means) / freedom
    # A feature that is constant within each class must not leave the matrix singular.
    variances = np.maximum(within.diagonal(), 0) + 1e-6 * total.diagonal() / freedom + 1e-30
    share = shrinkage * len(origin) / (len(origin) + freedom / 3)
    within *= 1 - share
    np.fill_diagonal(within, variances)
    weights = linalg.cho_solve(linalg.cho_factor(within, check_finite=False), means.T)
    offsets = np.where(counts > 0, -0.5 * (means * weights.T).sum(axis=1), -np.inf)
    return Discriminant(origin, weights.astype(np.float32), offsets.astype(np.float32))


def _calibrated(log_odds: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Find the weight of each description under which the true classes are likeliest.

    Each class has an equal say. On noise the weights come to nothing.
    """
    say = 1 / np.bincount(codes)[codes]
    say /= say.sum()
    cells = np.arange(len(codes))
    of_truth = log_odds[:, cells, codes] @ say

    def surprise(trust: np.ndarray) -> tuple[float, np.ndarray]:
        shares = chances(np.tensordot(trust.astype(np.float32), log_odds, 1))
        expected = np.einsum("dnk,nk->dn", log_odds, shares) @ say
        return -float(say @ np.log(shares[cells, codes], dtype=float)), expected - of_truth

    start = np.full(len(log_odds), 0.4)
    bounds = [(0, 1)] * len(start)
    return minimize(surprise, start, jac=True, bounds=bounds, options={"ftol": 1e-4}).x
