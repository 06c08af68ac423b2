"""Keep a single cell from taking an axis for itself.

Each axis of Q has unit length, so what one cell takes is lost to all the others, which shrink to
a dot. The ‖·‖₂,₁ loss cannot prevent that alone: the solver's start, its basis and the units of β
and γ all come from principal components, and those follow a far cell.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..algebra import squared_norms
from ..checks import Matrix
from ..linear import PrincipalComponents, principal_components
from ..on_disk.matrix import OnDisk
from ..run import Run

_LARGEST_SHARE = 0.25
_TIMES_THE_MEAN_SHARE = 25
_ROUNDS = 5


def takes_an_axis(axes: np.ndarray) -> np.ndarray:
    """A mask of the cells that alone hold much of these centred, orthogonal axes."""
    n, s = axes.shape
    squares = np.square(axes, dtype=np.float64)
    shares = squares @ (1 / squares.sum(axis=0))
    # With few cells or many axes, an ordinary cell's share is large too.
    return shares > max(_LARGEST_SHARE, _TIMES_THE_MEAN_SHARE * s / n)


def held_by_few(axes: np.ndarray) -> np.ndarray:
    """A mask of the centred axes of which a hundredth of the cells hold over half."""
    squares = np.square(axes.T)
    n_others = len(axes) - len(axes) // 100
    of_others = np.partition(squares, n_others - 1)[:, :n_others]
    return np.asarray(2 * of_others.sum(axis=1) < squares.sum(axis=1))


@dataclass(frozen=True)
class Space:
    """Principal components found without the `far` cells, and the `reach` of the other cells."""

    pcs: PrincipalComponents
    far: tuple[int, ...] = ()
    reach: float = np.inf

    def drawn_in(self, X: Matrix, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores and squared norms of X, with any cell beyond the reach moved in to it."""
        squares = np.maximum(squared_norms(X, self.pcs.mean), 0)
        if not self.far:
            return scores, squares
        factors = self.reach / np.maximum(np.sqrt(squares), self.reach)
        return scores * factors[:, None].astype(scores.dtype), squares * factors**2


def without_far_cells(X: Matrix, n_pcs: int, s: int, run: Run) -> Space:
    """Set aside the cells that take one of the first s principal components."""
    pcs = principal_components(X, n_pcs, run)
    kept = np.arange(X.shape[0])
    for _ in range(_ROUNDS):  # one far cell can hide the next
        rest = kept[~takes_an_axis(pcs.scores[:, :s])]
        if len(rest) == len(kept) or _all_alike(X[rest]):
            break
        kept = rest
        pcs = principal_components(X[kept], n_pcs, Run(progress=run.progress))  # not all of X
    far = np.setdiff1d(np.arange(X.shape[0]), kept, assume_unique=True)
    if len(far) == 0:
        return Space(pcs)
    reach = float(np.sqrt(squared_norms(X, pcs.mean)[kept].max()))
    space = Space(pcs, tuple(far.tolist()), reach)
    scores = space.drawn_in(X, pcs.transform(X))[0]
    return replace(space, pcs=replace(pcs, known_scores=scores))


def _all_alike(X: Matrix) -> bool:
    if isinstance(X, OnDisk):  # So many cells are never all alike.
        return False
    return not abs(X.max(axis=0) - X.min(axis=0)).sum()
