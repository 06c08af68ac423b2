"""Whether two classes differ only in how deeply their cells were sequenced."""

import numpy as np

from sciviz_dash.analysis.markers import Sums
from sciviz_dash.dataset.matrices import Matrix, genes_detected, unlogged
from sciviz_dash.methods.landmarks import uniform_subset

_MOST_CELLS = 2000
_DEEPER = 1.5
# A class's own gene has this many times its share of the counts, and is in this share of cells.
_RAISED = 3
_LEAST_DETECTED = 0.3
_FEWEST_OWN_GENES = 3


def only_shallower(genes: Matrix, y: np.ndarray, a: int, b: int) -> int | None:
    """The class that has far fewer genes than the other, if neither has genes of its own.

    `genes` are on a log scale, which makes shallow cells look unlike deep ones of their own type.
    """
    sides = []
    for code in (a, b):
        rows = np.flatnonzero(y == code)
        sides.append(genes[rows[uniform_subset(len(rows), _MOST_CELLS)]])
    first, second = (float(np.median(genes_detected(own))) for own in sides)
    if max(first, second) < _DEEPER * min(first, second):
        return None
    sums = [Sums.of(unlogged(own), np.arange(own.shape[0])) for own in sides]
    n_own = sum(_n_own_genes(own, other) for own, other in (sums, sums[::-1]))
    if n_own >= _FEWEST_OWN_GENES:
        return None
    return a if first < second else b


def _n_own_genes(own: Sums, other: Sums) -> int:
    # The other class may be too shallow to show a gene, so its mean is taken at its highest.
    highest = other.mean + 2 * np.sqrt(other.variance / other.n) + own.mean / other.n
    return int(np.count_nonzero((own.mean > _RAISED * highest) & (own.detected >= _LEAST_DETECTED)))
