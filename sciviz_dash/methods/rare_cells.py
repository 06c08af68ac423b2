"""Finding the unusual among very many cells, so that a subset can hold the rare types."""

import numpy as np

from ..metrics.kmeans import kmeans
from .algebra import (
    chunk_rows,
    class_sums,
    project,
    squared_distances,
    squared_norms,
    stacked_blocks,
)
from .checks import Matrix
from .landmarks import uniform_subset
from .neighbours import nearest

_SCOUTS = 2000
_UNUSUAL_SHARE = 0.1
_KINDS = 16
# A kind with fewer cells may itself be a rare type.
_FEWEST_OF_A_KIND = 500


def with_rare_cells(X: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Choose `size` rows: those least like a few random scouts, and the rest at random.

    A type that is too rare to have a scout is far from them all, so all of its cells are chosen.
    """
    scouts = X[uniform_subset(len(X), min(_SCOUTS, size // 10), seed)]
    by_strangeness = np.argsort(-nearest(scouts, 1, X)[1][:, 0], kind="stable")
    unusual, usual = np.split(by_strangeness, [int(_UNUSUAL_SHARE * size)])
    return np.sort(np.r_[unusual, usual[uniform_subset(len(usual), size - len(unusual), seed)]])


def worst_explained(
    X: Matrix, mean: np.ndarray, axes: np.ndarray, sample: Matrix, count: int
) -> np.ndarray:
    """Find the rows that some orthonormal axes explain worst, for their kind of cell.

    The kinds are broad clusters of a `sample` of the rows. Without them, one noisy kind such as
    platelets would fill the list.
    """
    places = project(sample, mean, axes)
    _, kinds, sizes = np.unique(
        kmeans(places, _KINDS, starts=1), return_inverse=True, return_counts=True
    )
    centres = (class_sums(places, kinds, len(sizes)) / sizes[:, None]).astype(places.dtype)

    def measure(block: Matrix, rows: slice) -> np.ndarray:
        scores = project(block, mean, axes)
        left_out = squared_norms(block, mean) - np.square(scores).sum(axis=1)
        return np.column_stack([left_out, squared_distances(scores, centres).argmin(axis=1)])

    left_out, kinds = stacked_blocks(X, measure, chunk_rows(X), "Looking for unusual cells").T
    usual = np.full(len(left_out), np.median(left_out))
    for kind in range(len(centres)):
        if (members := kinds == kind).sum() >= _FEWEST_OF_A_KIND:
            usual[members] = np.median(left_out[members])
    excess = left_out / np.maximum(usual, np.finfo(np.float32).tiny)
    return np.sort(np.argsort(-excess, kind="stable")[:count])
