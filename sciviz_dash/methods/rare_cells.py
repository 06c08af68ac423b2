"""A subset of very many cells that still holds the rare types."""

import numpy as np

from .landmarks import uniform_subset
from .neighbours import nearest

_SCOUTS = 2000
_UNUSUAL_SHARE = 0.1


def with_rare_cells(X: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Choose `size` rows: those least like a few random scouts, and the rest at random.

    A type that is too rare to have a scout is far from them all, so all of its cells are chosen.
    """
    scouts = X[uniform_subset(len(X), min(_SCOUTS, size // 10), seed)]
    by_strangeness = np.argsort(-nearest(scouts, 1, X)[1][:, 0], kind="stable")
    unusual, usual = np.split(by_strangeness, [int(_UNUSUAL_SHARE * size)])
    return np.sort(np.r_[unusual, usual[uniform_subset(len(usual), size - len(unusual), seed)]])
