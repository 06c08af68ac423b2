"""Whether a swept parameter changes a score by more than the choice of cells does."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

Settings = dict[str, Any]

N_PARTS = 10
# Under the 5% wanted, because the parts share one fit and so understate its luck.
_LEVEL = 0.025
# Scores are shown to two decimals, so a smaller change is none, however consistent.
_SMALLEST_CHANGE = 0.005


def makes_a_difference(name: str, candidates: Sequence[Settings], by_part: np.ndarray) -> bool:
    """Whether one parameter changes the score by more than noise.

    `by_part` holds each candidate's score (rows) on separate parts of the cells (columns).
    Candidates that differ only in `name` are compared. If it makes no difference, each part's
    pattern of ups and downs is as likely as its mirror image, so all mirrorings are the null.
    """
    if len({repr(settings[name]) for settings in candidates}) < 2:
        return False
    others = [repr({**settings, name: None}) for settings in candidates]
    if len(set(others)) == len(others):
        # Not a grid: the parameters change together, and can only be judged together.
        others = [""] * len(others)
    scores = pd.DataFrame(by_part).dropna(axis="columns")
    if scores.shape[1] < N_PARTS - 4:
        # Too few parts have a score to test it, which is no reason to overrule the search.
        return True
    changes = (scores - scores.groupby(np.array(others)).transform("mean")).to_numpy()
    if np.ptp(changes.mean(axis=1)) < _SMALLEST_CHANGE:
        return False
    mirrorings = np.array(list(product([1, -1], repeat=changes.shape[1])))
    spreads = np.square(mirrorings @ changes.T).sum(axis=1)
    observed = spreads[0]
    return bool(np.mean(spreads >= observed * (1 - 1e-9)) <= _LEVEL)


def distance(value: Any, current: Any) -> float:
    """How far a setting is from the current one. Unequal words are all equally far."""
    first = np.asarray(value)
    second = np.asarray(current)
    if first.shape == second.shape and {first.dtype.kind, second.dtype.kind} <= set("iuf"):
        return float(np.linalg.norm(first - second))
    return 0.0 if np.array_equal(first, second) else np.inf
