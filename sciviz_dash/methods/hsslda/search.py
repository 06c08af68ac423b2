"""Hybrid subset selection: forward and backward steps over sets of features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

Subset = tuple[int, ...]


class Scorer(Protocol):
    """Scores of the LDA on sets of features. Higher is better."""

    n_features: int

    def best_pair(self) -> tuple[Subset, float]: ...

    def with_each(self, chosen: Subset, others: np.ndarray) -> np.ndarray: ...

    def without_each(self, chosen: Subset) -> np.ndarray: ...


@dataclass
class Curve:
    """The best score seen at each size, and the set that had it."""

    scores: dict[int, float] = field(default_factory=dict)
    subsets: dict[int, Subset] = field(default_factory=dict)

    def record(self, features: Iterable[int], score: float) -> Subset:
        subset = tuple(sorted(map(int, features)))
        if score > self.scores.get(len(subset), -np.inf):
            self.scores[len(subset)], self.subsets[len(subset)] = float(score), subset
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


def search(scorer: Scorer, cap: int, progress: Callable[[float], None]) -> Curve:
    """From the best pair, add the best feature, then drop any whose removal beats that step."""
    curve = Curve()
    chosen = curve.record(*scorer.best_pair())
    pruned: set[Subset] = set()
    while len(chosen) < cap:
        progress(max(curve.scores) / cap)
        others = np.delete(np.arange(scorer.n_features), chosen)
        scores = scorer.with_each(chosen, others)
        to_beat = scores.max()
        chosen = curve.record((*chosen, others[scores.argmax()]), to_beat)
        while 3 < len(chosen) < cap and chosen not in pruned and len(pruned) < 60 * cap:
            pruned.add(chosen)
            scores = scorer.without_each(chosen)
            smaller = curve.record(np.delete(chosen, scores.argmax()), scores.max())
            if scores.max() <= to_beat + 1e-9 * abs(to_beat):
                break
            chosen = smaller
    return curve
