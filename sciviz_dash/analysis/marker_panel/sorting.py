"""Sorting cells by a panel of markers: HSS-LDA's odds for a type, cut where that sorts best."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logsumexp, softmax

from sciviz_dash.methods.hsslda.moments import Moments


def merit(n_right: np.ndarray, n_sorted: np.ndarray, n_wanted: float) -> np.ndarray:
    """The harmonic mean of purity and yield, which is known as F1."""
    return 2 * n_right / (n_sorted + n_wanted)


@dataclass(frozen=True)
class Sorter:
    """A panel's discriminants, with the least log odds at which a cell is taken for each target."""

    moments: Moments
    sizes: np.ndarray
    targets: np.ndarray
    cuts: np.ndarray

    @classmethod
    def of(
        cls,
        moments: Moments,
        X: np.ndarray,
        codes: np.ndarray,
        sizes: np.ndarray,
        targets: np.ndarray,
    ) -> Self:
        """Set the cuts on these cells, which stand for classes of those `sizes`."""
        weights = (sizes / np.bincount(codes))[codes]
        odds = cls(moments, sizes, targets, np.zeros(0))._log_odds(X)
        cuts = [_best_cut(odds[:, at], codes == code, weights) for at, code in enumerate(targets)]
        return cls(moments, sizes, targets, np.array(cuts))

    def takes(self, X: np.ndarray) -> np.ndarray:
        """Mark the cells that a sort for each target takes, as cells × targets."""
        return self._log_odds(X) > self.cuts

    def wanted_high(self) -> tuple[bool, ...]:
        """Say of each marker whether the first target has more of it than the cells it rules out.

        Those are the classes that the other markers would let through. Against all other cells, a
        marker that is low in the target and high in one rare neighbour could pass for a high one.
        """
        target = self.targets[0]
        gaps = self.moments.means[target] - np.delete(self.moments.means, target, axis=0)
        high = []
        for marker in range(gaps.shape[1]):
            others = np.arange(gaps.shape[1]) != marker
            within = self.moments.within[np.ix_(others, others)]
            squared = np.vecdot(gaps[:, others], np.linalg.solve(within, gaps[:, others].T).T)
            # Two normal classes overlap by about exp(−distance² / 8).
            let_through = softmax(np.log(np.delete(self.sizes, target)) - squared / 8)
            high.append(bool(let_through @ gaps[:, marker] > 0))
        return tuple(high)

    def _log_odds(self, X: np.ndarray) -> np.ndarray:
        moments = self.moments
        cells = (X[:, moments.features] - moments.centre[moments.features]) / moments.scale
        slopes = np.linalg.solve(moments.within, moments.means.T)
        scores = cells @ slopes + np.log(self.sizes) - np.vecdot(moments.means, slopes.T) / 2
        rivals = [logsumexp(np.delete(scores, code, axis=1), axis=1) for code in self.targets]
        return scores[:, self.targets] - np.column_stack(rivals)


def _best_cut(odds: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> float:
    """Find the cut of most merit, midway between two cells. Cells that are alike go together."""
    # Rounding keeps alike the cells whose odds differ only by the order of a sum.
    levels, at = np.unique(-odds.round(9), return_inverse=True)
    n_right = np.bincount(at, weights * wanted).cumsum()
    n_sorted = np.bincount(at, weights).cumsum()
    best = int(merit(n_right, n_sorted, n_right[-1]).argmax())
    return -np.inf if best == len(levels) - 1 else -float(levels[best] + levels[best + 1]) / 2
