"""Judging classes of whole samples within each donor, where donors have several of them.

Donors can differ far more than a treatment moves any one of them. So each donor's own centre is
taken off, in the picture and in the features. Folds share their training donors, which makes
their accuracies too alike for a test. The evidence is instead a paired test of the donors' means.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from sciviz_dash.analysis.markers import Sums
from sciviz_dash.analysis.replicates import FEWEST_DONORS
from sciviz_dash.analysis.uncertainty import guessing_p_value
from sciviz_dash.analysis.validation import Fold, HeldOut, Placement
from sciviz_dash.analysis.variance_trend import variance_trend
from sciviz_dash.analysis.verdict import Outcome, Pair, Verdict, judge
from sciviz_dash.dataset.matrices import Matrix, dense, unlogged

LEVEL = 0.01
_FEWEST_CELLS = 3
# The mean of a gene that fewer cells of a sample have is far from Gaussian.
_FEWEST_DETECTIONS = 3
_FEWEST_FOR_A_TREND = 50
_FEATURES_IN_A_SCORE = 10
_AGREEING_DONORS = 0.8


@dataclass(frozen=True)
class Pairing:
    """Each cell's class and donor. The donor is −1 unless they have cells of several classes."""

    y: np.ndarray
    donors: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, donors: np.ndarray) -> "Pairing | None":
        """The pairing, or None unless most donors, and at least three, have several classes."""
        known = (y >= 0) & (donors >= 0)
        n_classes = (pd.crosstab(donors[known], y[known]) >= _FEWEST_CELLS).sum(axis=1)
        paired = n_classes.index[n_classes > 1]
        if len(paired) < max(FEWEST_DONORS, len(n_classes) / 2):
            return None
        return cls(y, np.where(known & np.isin(donors, paired), donors, -1))

    def hold_out(self, space_of: Callable[[Fold], np.ndarray], folds: Sequence[Fold]) -> HeldOut:
        """Classify hidden donors' cells about their donor's centre, in a space of all the cells."""
        placements = []
        rows = []
        for fold in folds:
            seen = self._only_paired(fold.seen)
            hidden = self._only_paired(fold.hidden)
            if len(seen) and len(hidden):
                Z = space_of(fold)
                placements.append(
                    Placement(
                        self._centred(Z, seen),
                        self.y[seen],
                        self._centred(Z, hidden),
                        self.y[hidden],
                    )
                )
                rows.append(hidden)
        return HeldOut(np.concatenate(rows), placements, int(self.y.max()) + 1, self.donors)

    def _only_paired(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.donors[rows] >= 0]

    def _centred(self, Z: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Give these cells' places about their own donor's centre.

        The centre is midway between a donor's samples, however many cells each has.
        """
        means = pd.DataFrame(Z[rows]).groupby([self.donors[rows], self.y[rows]]).mean()
        return Z[rows] - means.groupby(level=0).mean().loc[self.donors[rows]].to_numpy()


class Shifts:
    """How each feature's mean differs between a donor's samples, for every donor.

    Genes are compared by the log of their mean, on which a response is alike in all donors.
    """

    def __init__(self, X: Matrix, pairing: Pairing, *, of_genes: bool = False) -> None:
        self.X = X
        self.of_genes = of_genes
        rows = np.flatnonzero(pairing.donors >= 0)
        values = unlogged(X) if of_genes else X
        samples = Sums.by(values, rows, [pairing.donors[rows], pairing.y[rows]])
        self.sums = {sample: own for sample, own in samples.items() if own.n >= _FEWEST_CELLS}

    def p_value(self, a: int, b: int) -> float:
        """Whether any feature differs between two classes: limma's paired test, then Simes's."""
        import pylimma

        shifts, columns = self._standardised(a, b, self._donors(a, b))
        if len(shifts) < FEWEST_DONORS or not shifts.size:
            return 1.0
        # An abundant gene is measured so well that its samples differ by far more than their cells.
        levels = np.mean([own.mean[columns] for own in self.sums.values()], axis=0)
        has_trend = self.of_genes and len(columns) >= _FEWEST_FOR_A_TREND
        freedom = len(shifts) - 1
        own = np.maximum(shifts.var(axis=0, ddof=1), 1e-20)
        usual = variance_trend(own, freedom, np.sqrt(levels)) if has_trend else 1
        fit = pylimma.squeeze_var(own / usual, freedom)
        # Samples cannot agree better than their cells allow, except by luck.
        variances = np.maximum(fit["var_post"] * usual, 1)
        t = shifts.mean(axis=0) / np.sqrt(variances / len(shifts))
        total = np.minimum(freedom + fit["df_prior"], freedom * len(own))
        p_values = 2 * stats.t.sf(np.abs(t), total)
        return float(stats.false_discovery_control(p_values).min())

    def score(self, a: int, b: int, seen: np.ndarray) -> np.ndarray:
        """Each cell's sum of the few features that best tell two classes apart in `seen` donors."""
        shifts, columns = self._standardised(a, b, np.intersect1d(self._donors(a, b), seen))
        if not shifts.size:
            return np.zeros(self.X.shape[0])
        t = shifts.mean(axis=0) / np.sqrt(1 + shifts.var(axis=0))
        best = np.argsort(-np.abs(t), kind="stable")[:_FEATURES_IN_A_SCORE]
        chosen = dense(self.X[:, columns[best]])
        return np.asarray(chosen @ (t[best] / np.maximum(chosen.std(axis=0), 1e-12)))

    def _donors(self, a: int, b: int) -> np.ndarray:
        return np.array(
            [donor for donor, code in self.sums if code == a and (donor, b) in self.sums]
        )

    def _standardised(self, a: int, b: int, donors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Donors × usable features, in standard errors of the cells; and their columns."""
        if not len(donors):
            return np.zeros((0, 0)), np.zeros(0, dtype=int)
        sides = [(self.sums[donor, a], self.sums[donor, b]) for donor in donors]
        means = np.array([[own.mean for own in pair] for pair in sides])
        errors = np.array([[own.variance / own.n for own in pair] for pair in sides])
        usable = errors.sum(axis=(0, 1)) > 1e-20
        if self.of_genes:
            detections = np.array([[own.detected * own.n for own in pair] for pair in sides])
            usable &= detections.mean(axis=0).max(axis=0) >= _FEWEST_DETECTIONS
            # Half of what one cell with the gene adds to a mean, so that a zero has a log.
            floor = (
                0.5 * means.sum(axis=(0, 1)) / np.maximum(detections.sum(axis=(0, 1)), 1) + 1e-12
            )
            errors = np.maximum(errors, floor**2) / (means + floor) ** 2
            means = np.log(means + floor)
        shifts = means[:, 1] - means[:, 0]
        noise = errors.sum(axis=1).mean(axis=0)
        return shifts[:, usable] / np.sqrt(noise[usable]), np.flatnonzero(usable)


@dataclass(frozen=True)
class Evidence:
    """What all the features show: held-out results, and an adjusted p for each pair of classes."""

    held_out: list[HeldOut]
    p_values: dict[tuple[int, int], float]


def evidence(
    pairing: Pairing, named: Matrix, reduced: np.ndarray, folds: Sequence[Fold], *, of_genes: bool
) -> Evidence:
    """Test every pair of classes, both in single features and in the space that sums up many."""
    classes = np.unique(pairing.y[pairing.donors >= 0]).tolist()
    pairs = [(a, b) for a in classes for b in classes if a < b]
    spaces = [Shifts(named, pairing, of_genes=of_genes)]
    if reduced.shape != named.shape:
        spaces.append(Shifts(reduced, pairing))
    n_tests = len(pairs) * len(spaces)
    p_values = {pair: n_tests * min(own.p_value(*pair) for own in spaces) for pair in pairs}

    def scores(fold: Fold) -> np.ndarray:
        seen = np.unique(pairing.donors[fold.seen])
        return np.column_stack([spaces[0].score(classes[0], b, seen) for b in classes[1:]])

    held_out = [pairing.hold_out(space, folds) for space in (lambda fold: reduced, scores)]
    return Evidence(held_out, p_values)


def judge_within_donors(
    picture: HeldOut, features: Evidence, X: np.ndarray, y: np.ndarray
) -> Verdict:
    """A verdict in which the paired tests say what is real, and the picture only what it shows."""
    verdict = judge(picture, features.held_out, X, y)
    real = min(features.p_values.values()) < LEVEL
    shown = real and _shows(picture)

    def rejudged(pair: Pair) -> Pair:
        if features.p_values.get((pair.a, pair.b), 1) >= LEVEL:
            unsure = pair.in_features.high > 0.75
            return replace(pair, outcome=Outcome.TOO_FEW if unsure else Outcome.NOT_SEPARABLE)
        here = _shows(picture.of_pair(pair.a, pair.b))
        return replace(pair, outcome=Outcome.HOLDS if here else Outcome.NOT_HERE)

    pairs = [*map(rejudged, verdict.pairs)]
    return replace(verdict, pairs=pairs, supported=shown, full_supported=real, within_donors=True)


def _shows(picture: HeldOut) -> bool:
    """Whether hidden cells are classified better than by guessing, in nearly every donor."""
    assert picture.groups is not None
    right = pd.Series(picture.predicted == picture.truth)
    by_sample = right.groupby([picture.groups[picture.rows], picture.truth]).mean()
    agreeing = by_sample.groupby(level=0).mean() > picture.chance
    beats_guessing = guessing_p_value(picture.confusion, repeats=2) < LEVEL
    return bool(beats_guessing and agreeing.mean() >= _AGREEING_DONORS)
