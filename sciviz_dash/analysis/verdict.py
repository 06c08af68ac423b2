"""From held-out results to a judgement of each pair of classes, and a line in plain words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy.spatial.distance import cdist

from sciviz_dash.analysis.validation import Estimate, HeldOut
from sciviz_dash.metrics.classes import class_means

_FEWEST_HIDDEN = 20


class Outcome(Enum):
    HOLDS = "holds up"
    NOT_HERE = "separable, but not in this picture"
    NOT_SEPARABLE = "not separable"
    TOO_FEW = "too few cells to tell"
    NOT_SUPPORTED = "not supported"


@dataclass(frozen=True)
class Pair:
    a: int
    b: int
    outcome: Outcome
    in_picture: Estimate
    in_features: Estimate


@dataclass(frozen=True)
class Verdict:
    picture: HeldOut
    accuracy: Estimate
    full_accuracy: Estimate
    chance: float
    pairs: list[Pair]


def nearest_pairs(X: np.ndarray, y: np.ndarray) -> list[tuple[int, int]]:
    """Each class with the class whose mean is nearest."""
    classes, codes = np.unique(y, return_inverse=True)
    means = class_means(X, codes)
    gaps = cdist(means, means)
    np.fill_diagonal(gaps, np.inf)
    return _unordered(classes, classes[gaps.argmin(axis=1)])


def judge(picture: HeldOut, full: Sequence[HeldOut], X: np.ndarray, n_classes: int) -> Verdict:
    """Judge each class against its nearest in X, and the one that the picture mistakes it for.

    `full` is the same test in one or more spaces of all the features; the best of them counts.
    """
    confusion = picture.confusion
    sizes = confusion.sum(axis=1)
    mistakes = confusion * (sizes > 0) * (1 - np.eye(len(sizes)))
    mistaken = np.flatnonzero(mistakes.max(axis=1) > 0.1 * sizes)
    candidates = set(_unordered(mistaken, mistakes[mistaken].argmax(axis=1)))
    if np.count_nonzero(sizes) > 1:
        candidates |= set(nearest_pairs(X[picture.rows], picture.truth))
    pairs = []
    for a, b in sorted(candidates):
        here, there = (
            picture.pair_accuracy(a, b),
            _best(space.pair_accuracy(a, b) for space in full),
        )
        if here.low > 0.5:
            outcome = Outcome.HOLDS
        elif there.low > 0.5:
            outcome = Outcome.NOT_HERE
        else:
            few = min(sizes[a], sizes[b]) < _FEWEST_HIDDEN and there.high > 0.75
            outcome = Outcome.TOO_FEW if few else Outcome.NOT_SEPARABLE
        pairs.append(Pair(a, b, outcome, here, there))
    pairs.sort(key=lambda pair: pair.in_picture.value)
    overall = _best(space.accuracy() for space in full)
    return Verdict(picture, picture.accuracy(), overall, 1 / n_classes, pairs)


def in_words(verdict: Verdict, classes: Sequence[str]) -> tuple[str, str]:
    """A tone ("good", "mixed" or "bad") and one line."""
    if verdict.accuracy.low <= verdict.chance:
        if verdict.full_accuracy.low > verdict.chance:
            return "bad", "Not supported in this picture, though the features predict the labels."
        return "bad", "The separation is not supported: held-out cells do no better than chance."
    lines = []
    for outcome in (Outcome.NOT_SEPARABLE, Outcome.NOT_HERE, Outcome.TOO_FEW):
        if failing := [(pair.a, pair.b) for pair in verdict.pairs if pair.outcome is outcome]:
            lines.append(f"{outcome.value.capitalize()}: {name_pairs(failing, classes)}.")
    if lines:
        return "mixed", " ".join(lines)
    return "good", "The features predict these labels, and each pair checked holds up."


def name_pairs(pairs: Sequence[tuple[int, int]], classes: Sequence[str]) -> str:
    named = "; ".join(f"{classes[a]} vs {classes[b]}" for a, b in pairs[:3])
    return named + (f" and {len(pairs) - 3} more" if len(pairs) > 3 else "")


def _best(estimates: Iterable[Estimate]) -> Estimate:
    return max(estimates, key=lambda estimate: estimate.value)


def _unordered(first: np.ndarray, second: np.ndarray) -> list[tuple[int, int]]:
    return sorted({(int(min(pair)), int(max(pair))) for pair in zip(first, second, strict=True)})
