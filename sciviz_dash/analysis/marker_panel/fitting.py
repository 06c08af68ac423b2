"""Choosing markers, cuts and a gate on some of the cells. All that sees the labels is here."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sciviz_dash.analysis.marker_panel.gate import Box, best_box
from sciviz_dash.analysis.marker_panel.sorting import Sorter
from sciviz_dash.analysis.markers import Sums
from sciviz_dash.dataset.matrices import Matrix, dense
from sciviz_dash.methods.checks import EncodedLabels, loaded
from sciviz_dash.methods.hsslda.targeted import targeted_panels
from sciviz_dash.methods.landmarks import stratified_subset, uniform_subset

MOST_CELLS = 8000
_MOST_OF_A_TARGET = 1000
_SHORTLIST = 300
# The gate tries the markers of the panels, and as many of the shortlist's best.
_FOR_A_GATE = 12


@dataclass(frozen=True)
class Fitted:
    """A sorter for each size of panel, from one marker up, and for a single target its `box`.

    Both take cells in these `columns`. They were chosen on `n_cells`.
    """

    columns: np.ndarray
    sorters: list[Sorter]
    box: Box | None
    n_cells: int

    @classmethod
    def of(
        cls,
        values: Matrix,
        allowed: np.ndarray,
        y: np.ndarray,
        rows: np.ndarray,
        targets: np.ndarray,
        largest: int,
    ) -> Self:
        """Fit to some `rows` and `allowed` columns. `targets` are among the codes of `y`."""
        classes, sizes = np.unique(y[rows], return_counts=True)
        rows = rows[_some_cells(y[rows], targets)]
        codes = np.searchsorted(classes, y[rows])
        targets = np.searchsorted(classes, targets)
        cells = loaded(values[rows])
        columns = allowed[_shortlist(cells, allowed, codes, sizes, targets)]
        X = dense(cells[:, columns])
        labels = EncodedLabels(codes=codes, classes=classes, counts=np.bincount(codes))
        panels = targeted_panels(X, labels, sizes, targets, largest)
        sorters = [Sorter.of(panel, X, codes, sizes, targets) for panel in panels]
        if len(targets) > 1 or len(panels) < 2:
            return cls(columns, sorters, None, len(rows))
        in_panels = [panel.features for panel in panels[:_FOR_A_GATE]]
        tried = np.unique(np.concatenate([*in_panels, np.arange(len(columns))[:_FOR_A_GATE]]))
        box = best_box(X[:, tried], codes == targets[0], (sizes / labels.counts)[codes])
        across, up = tried[list(box.columns)].tolist()
        return cls(columns, sorters, Box((across, up), box.spans), len(rows))


def _some_cells(y: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Choose cells of every class, with enough of even a rare target."""
    chosen = [stratified_subset(y, MOST_CELLS)]
    for code in targets:
        own = np.flatnonzero(y == code)
        chosen.append(
            own[uniform_subset(len(own), min(_MOST_OF_A_TARGET, MOST_CELLS // len(targets)))]
        )
    return np.unique(np.concatenate(chosen))


def _shortlist(
    values: Matrix,
    allowed: np.ndarray,
    codes: np.ndarray,
    sizes: np.ndarray,
    targets: np.ndarray,
) -> np.ndarray:
    """Give the places in `allowed` of the features that best tell a target from others, best first.

    Each other class has its turn, so that a near neighbour's one marker is not crowded out.
    """
    sums = Sums.of_each(values, [np.flatnonzero(codes == code) for code in range(len(sizes))])
    means = np.array([own.mean[allowed] for own in sums])
    variances = np.array([own.variance[allowed] for own in sums])
    counts = np.array([own.n for own in sums])[:, None]
    turns = np.full(len(allowed), np.inf)
    for target in targets:
        shares = np.where(np.arange(len(sizes)) == target, 0, sizes) / (sizes.sum() - sizes[target])
        rest = shares @ means
        # The first row is for all the others together.
        gaps = np.abs(np.vstack([rest, means]) - means[target])
        spreads = np.vstack([shares @ (variances + (means - rest) ** 2), variances])
        spreads = np.sqrt(spreads + variances[target] + 1e-12)
        # Less its error, so that a few cells' luck counts for little.
        errors = np.sqrt(1 / np.vstack([counts.sum(), counts]) + 1 / counts[target])
        for row, effects in enumerate(gaps / (spreads + errors * spreads.mean())):
            if row != target + 1:
                best = np.argsort(-effects, kind="stable")[:_SHORTLIST]
                patience = 1 if row == 0 else 1 / np.sqrt(shares[row - 1])
                turns[best] = np.minimum(turns[best], patience * np.arange(1, len(best) + 1))
    return np.argsort(turns, kind="stable")[:_SHORTLIST]
