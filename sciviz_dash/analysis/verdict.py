"""From held-out results to a judgement of each pair of classes, and a line in plain words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from sciviz_dash.analysis.uncertainty import AMPLE_CELLS, Estimate, balanced_accuracy
from sciviz_dash.analysis.validation import HeldOut
from sciviz_dash.metrics.classes import class_means

Tone = Literal["good", "mixed", "bad", "unsure"]

# A class with fewer cells than this, or a condition with fewer groups, is not judged at all.
FEWEST_CELLS = 5
_FEWEST_GROUPS = 3
# Noise has two ways to pass, by the picture or by the features. Together they stay under 5%.
_LEVEL = 0.02
_KEEPS_ALL = 0.85
_KEEPS_MOST = 0.5
_OVERDRAWN_BY = 0.05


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
    """Whether hidden cells bear out the classes, overall and pair by pair.

    `supported` is whether the picture beats chance, and `full_supported` the features. `too_small`
    lists the classes that could not be judged for want of `unit`: cells or groups. `drawn` is the
    accuracy of the cells on the card, if the method saw their labels.
    """

    picture: HeldOut
    accuracy: Estimate
    full_accuracy: Estimate
    chance: float
    pairs: list[Pair]
    supported: bool
    full_supported: bool
    too_small: list[int]
    unit: Literal["cells", "groups"]
    within_donors: bool = False
    drawn: float | None = None

    @property
    def is_real(self) -> bool:
        """Whether the separation counts as shown. Within donors, the features' word is enough."""
        return self.supported or (self.within_donors and self.full_supported)

    @property
    def lacks_power(self) -> bool:
        """Whether nothing is shown, and yet a clear separation is not ruled out."""
        clear = (1 + self.chance) / 2
        highest = max(self.accuracy.high, self.full_accuracy.high)
        return not (self.supported or self.full_supported) and highest > clear

    @property
    def overdraws(self) -> bool:
        """Whether the picture shows much more separation than its hidden cells bear out."""
        by_luck = balanced_accuracy(self.picture.confusion).high
        return (self.drawn or 0) > max(self.accuracy.value + _OVERDRAWN_BY, by_luck)

    @property
    def loses(self) -> Literal["some", "most"] | None:
        """How much of the way from chance to the all-features score the picture fails to go."""
        possible = self.full_accuracy.value - self.chance
        reached = self.accuracy.value - self.chance
        if reached >= _KEEPS_ALL * possible:
            return None
        return "some" if reached >= _KEEPS_MOST * possible else "most"


def nearest_pairs(X: np.ndarray, y: np.ndarray) -> list[tuple[int, int]]:
    """Each class with the class whose mean is nearest."""
    classes, codes = np.unique(y, return_inverse=True)
    means = class_means(X, codes)
    gaps = cdist(means, means)
    np.fill_diagonal(gaps, np.inf)
    return _unordered(classes, classes[gaps.argmin(axis=1)])


def judge(picture: HeldOut, full: Sequence[HeldOut], X: np.ndarray, y: np.ndarray) -> Verdict:
    """Judge each class against its nearest in X, and the one that the picture mistakes it for.

    `full` is the same test in one or more spaces of all the features; the best of them counts.
    It may have hidden more cells than `picture`. `y` holds the class of every cell.
    """
    enough_cells = picture.confusion.sum(axis=1) >= FEWEST_CELLS
    enough_groups = _has_enough_groups(picture)
    judged = enough_cells & enough_groups
    pairs = [_judge_pair(a, b, picture, full) for a, b in _pairs_at_risk(picture, X, judged)]
    full_supported = any(
        _has_enough_groups(space).sum() > 1 and space.beats_chance(_LEVEL / len(full))
        for space in full
    )
    classes = np.unique(y[y >= 0])
    return Verdict(
        picture=picture,
        accuracy=picture.accuracy(),
        full_accuracy=_best(space.accuracy() for space in full),
        chance=picture.chance,
        pairs=sorted(pairs, key=lambda pair: pair.in_picture.value),
        supported=bool(enough_groups.sum() > 1) and picture.beats_chance(_LEVEL),
        full_supported=full_supported,
        too_small=classes[~judged[classes]].tolist(),
        unit="cells" if enough_groups[classes].all() else "groups",
    )


def in_words(
    verdict: Verdict, classes: Sequence[str], features: str = "features"
) -> tuple[Tone, str]:
    """Sum up a verdict in a tone and one line. `features` is what to call them, such as "genes"."""
    tone, line = _in_words(verdict, classes, features)
    if not verdict.overdraws:
        return tone, line
    if tone == "good":
        return "mixed", overdrawing(verdict)
    return tone, f"{line} {overdrawing(verdict)}"


def overdrawing(verdict: Verdict) -> str:
    """Say by how much the picture flatters the labels."""
    return (
        f"As drawn, {verdict.drawn:.0%} of cells lie among their own kind, but only "
        f"{verdict.accuracy.value:.0%} do when their labels are hidden."
    )


def _in_words(verdict: Verdict, classes: Sequence[str], features: str) -> tuple[Tone, str]:
    unjudged = name_too_small(verdict.too_small, classes, verdict.unit)
    if verdict.is_real and not verdict.supported:
        line = "They differ within donors, but this picture does not show it."
        return "mixed", " ".join([line, *unjudged])
    if not verdict.supported:
        if verdict.full_supported:
            reason = f" in this picture, though the {features} predict the labels."
        elif verdict.pairs and verdict.picture.n_groups > 2:
            reason = ": the results vary too much to rule out chance."
        elif verdict.pairs:
            reason = ": with their labels hidden, cells are placed no better than by chance."
        else:
            reason = "."
        return "bad", " ".join([f"The separation is not supported{reason}", *unjudged])
    lines = []
    if verdict.loses:
        lines.append(f"The {features} separate them better than this picture shows.")
    for outcome in (Outcome.NOT_SEPARABLE, Outcome.NOT_HERE, Outcome.TOO_FEW):
        if failing := [(pair.a, pair.b) for pair in verdict.pairs if pair.outcome is outcome]:
            lines.append(f"{outcome.value.capitalize()}: {name_pairs(failing, classes)}.")
    if lines or unjudged:
        return "mixed", " ".join(lines + unjudged)
    return "good", f"The {features} predict these labels, and each pair checked holds up."


def name_pairs(pairs: Sequence[tuple[int, int]], classes: Sequence[str]) -> str:
    return first_few([f"{classes[a]} vs {classes[b]}" for a, b in pairs])


def name_too_small(codes: Sequence[int], classes: Sequence[str], unit: str) -> list[str]:
    """A sentence that names these classes, or none if there are none."""
    if not codes:
        return []
    return [f"Too few {unit} to judge: {first_few([classes[code] for code in codes])}."]


def first_few(names: Sequence[str]) -> str:
    named = "; ".join(names[:3])
    return named if len(names) <= 3 else f"{named} and {len(names) - 3} more"


def _has_enough_groups(result: HeldOut) -> np.ndarray:
    """Mark the classes that have enough groups to be judged.

    Groups count only where each has one label, as a donor has one condition.
    """
    if result.groups is not None:
        groups, labels = np.unique([result.groups[result.rows], result.truth], axis=1)
        if len(np.unique(groups)) == len(groups):
            return np.bincount(labels, minlength=result.n_classes) >= _FEWEST_GROUPS
    return np.ones(result.n_classes, dtype=bool)


def _pairs_at_risk(picture: HeldOut, X: np.ndarray, judged: np.ndarray) -> list[tuple[int, int]]:
    if judged.sum() < 2:
        return []
    confusion = picture.confusion
    mistakes = confusion * np.outer(judged, judged)
    np.fill_diagonal(mistakes, 0)
    mistaken = np.flatnonzero(mistakes.max(axis=1) > 0.1 * confusion.sum(axis=1))
    confused = _unordered(mistaken, mistakes[mistaken].argmax(axis=1))
    cells = judged[picture.truth]
    return sorted({*confused, *nearest_pairs(X[picture.rows[cells]], picture.truth[cells])})


def _judge_pair(a: int, b: int, picture: HeldOut, full: Sequence[HeldOut]) -> Pair:
    here = picture.pair_accuracy(a, b)
    there = _best(space.pair_accuracy(a, b) for space in full)
    few = picture.confusion[[a, b]].sum(axis=1).min() < AMPLE_CELLS
    if here.low > 0.5:
        outcome = Outcome.HOLDS
    elif there.low > 0.5:
        # A picture that does as well as the features, on fewer cells, is not to blame.
        outcome = Outcome.TOO_FEW if few and here.value >= there.low else Outcome.NOT_HERE
    else:
        outcome = Outcome.TOO_FEW if few and there.high > 0.75 else Outcome.NOT_SEPARABLE
    return Pair(a, b, outcome, here, there)


def _best(estimates: Iterable[Estimate]) -> Estimate:
    return max(estimates, key=lambda estimate: estimate.value)


def _unordered(first: np.ndarray, second: np.ndarray) -> list[tuple[int, int]]:
    return sorted({(int(min(pair)), int(max(pair))) for pair in zip(first, second, strict=True)})
