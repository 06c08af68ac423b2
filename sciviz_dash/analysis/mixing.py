"""What a batch correction gained, and what it cost, from each cell's nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from sciviz_dash.methods.landmarks import uniform_subset
from sciviz_dash.methods.neighbours import nearest

MAX_CELLS = 6000
_NEIGHBOURS = 15
# Of the proportion of neighbours from other batches that there would be if they mixed fully.
MIXED = 0.8
_PARTLY_MIXED = 0.4


@dataclass(frozen=True)
class Mixing:
    """The share of neighbours from another batch, and what it would be if fully mixed.

    `same_class` is the share with the cell's own label, if there are labels.
    """

    other_batch: float
    fully_mixed: float
    same_class: float | None

    @property
    def answer(self) -> str:
        """Say in a word whether the batches mix."""
        if self.other_batch >= MIXED * self.fully_mixed:
            return "Yes"
        return "Partly" if self.other_batch >= _PARTLY_MIXED * self.fully_mixed else "No"


def mixing(Z: np.ndarray, batches: np.ndarray, y: np.ndarray) -> Mixing:
    rows = uniform_subset(len(Z), MAX_CELLS)
    neighbours, _ = nearest(Z[rows], _NEIGHBOURS)
    batches = batches[rows]
    y = y[rows]
    shares = np.unique(batches, return_counts=True)[1] / len(rows)
    alike = (y[neighbours] == y[:, None])[y >= 0]
    return Mixing(
        other_batch=float(np.mean(batches[neighbours] != batches[:, None])),
        fully_mixed=float(1 - shares @ shares),
        same_class=float(alike.mean()) if alike.size else None,
    )


def structure_kept(before: np.ndarray, after: np.ndarray, batches: np.ndarray) -> float:
    """The share of each cell's neighbours within its own batch that are so still.

    Within a batch there is no batch effect, so any change there is distortion. It needs no labels.
    """
    rows = uniform_subset(len(before), MAX_CELLS)
    kept = []
    for batch in np.unique(batches[rows]):
        cells = rows[batches[rows] == batch]
        if len(cells) > 1:
            old, new = (nearest(Z[cells], _NEIGHBOURS)[0] for Z in (before, after))
            kept.append((old[:, :, None] == new[:, None, :]).any(axis=2).mean(axis=1))
    return float(np.concatenate(kept).mean())
