"""Hybrid subset selection: forward and backward steps over sets of features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Protocol

import numpy as np

Subset = tuple[int, ...]


class Scorer(Protocol):
    """Scores of the LDA on sets of features. Higher is better.

    `patience` is the number of backward steps that the search can afford at this score's cost.
    """

    n_features: int
    patience: int

    def best_pair(self) -> tuple[Subset, float]: ...

    def with_each(self, chosen: Subset, others: np.ndarray) -> np.ndarray: ...

    def without_each(self, chosen: Subset) -> np.ndarray: ...


@dataclass
class BestBySize:
    """The best score seen at each size, and the set that had it.

    `cut_short` says that the search ran out of backward steps, and only added features after that.
    """

    scores: dict[int, float] = field(default_factory=dict)
    subsets: dict[int, Subset] = field(default_factory=dict)
    cut_short: bool = False

    def record(self, features: Iterable[int], score: float) -> Subset:
        subset = tuple(sorted(set(features)))
        if score > self.scores.get(len(subset), -np.inf):
            self.scores[len(subset)] = float(score)
            self.subsets[len(subset)] = subset
        return subset

    @property
    def peak(self) -> int:
        return max(self.scores, key=self.scores.__getitem__)

    @property
    def elbow(self) -> int:
        """The size farthest from the chord through the curve's ends. Ties go to the larger."""
        sizes, scores = np.array(sorted(self.scores.items(), reverse=True)).T
        gaps = np.abs(scores - np.linspace(scores[0], scores[-1], len(sizes)))
        return int(sizes[np.argmax(gaps >= gaps.max() - 1e-12 * np.abs(scores).max())])

    def smallest_within(self, margin: float) -> int:
        """The smallest size that scores within `margin` of the peak."""
        enough = self.scores[self.peak] - margin
        return min(size for size, score in self.scores.items() if score >= enough)


def search(
    scorer: Scorer, cap: int, progress: Callable[[float], None], pinned: Subset = ()
) -> BestBySize:
    """From the best pair, add the best feature, then drop any whose removal beats that step.

    Past the curve's peak every step forward starts a slide back, through exponentially many sets.
    So each set is pruned only once, and pruning stops when the scorer's patience runs out.
    With `pinned` features the search starts from those, and never drops them.
    """
    curve = BestBySize()
    pruned: set[Subset] = set()

    @cache
    def forward(chosen: Subset) -> tuple[Subset, float]:
        progress(max(curve.scores, default=0) / cap)
        others = np.array(sorted(set(range(scorer.n_features)).difference(chosen)))
        scores = scorer.with_each(chosen, others)
        best = scores.argmax()
        return curve.record((*chosen, int(others[best])), scores[best]), scores[best]

    if not pinned or scorer.n_features == 1:
        chosen = curve.record(*scorer.best_pair())
    elif len(pinned) == 1:
        chosen = forward(pinned)[0]
    else:
        chosen = curve.record(pinned, scorer.with_each(pinned[:-1], np.array(pinned[-1:]))[0])
    while len(chosen) < cap:
        chosen, to_beat = forward(chosen)
        while 3 < len(chosen) < cap and chosen not in pruned:
            if len(pruned) == scorer.patience:
                curve.cut_short = True
                break
            pruned.add(chosen)
            scores = scorer.without_each(chosen)
            for feature in pinned:
                scores[chosen.index(feature)] = -np.inf
            best = scores.argmax()
            smaller = curve.record(chosen[:best] + chosen[best + 1 :], scores[best])
            if scores[best] <= to_beat + 1e-9 * abs(to_beat):
                break
            chosen = smaller
    return curve
