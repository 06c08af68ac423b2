"""Panels of every size for some types, with their purity and yield on cells that were held out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sciviz_dash.analysis.marker_panel.fitting import Fitted
from sciviz_dash.analysis.marker_panel.sorting import Sorter
from sciviz_dash.dataset.gates import Outline
from sciviz_dash.dataset.matrices import Block, dense
from sciviz_dash.errors import UserError
from sciviz_dash.methods.folds import deal_cells
from sciviz_dash.methods.run import Run

FEWEST_CELLS = 10
N_FOLDS = 5
# A fold's panel is learnt from at least this many cells of each type.
_FEWEST_SEEN = 5


@dataclass(frozen=True)
class Tally:
    """How a sort went: how many cells it took, how many of them rightly, and how many it should.

    The arrays may have any shape. Purity is NaN where no cell was taken.
    """

    n_sorted: np.ndarray
    n_right: np.ndarray
    n_wanted: np.ndarray

    @property
    def purity(self) -> np.ndarray:
        return self.n_right / np.where(self.n_sorted > 0, self.n_sorted, np.nan)

    @property
    def yields(self) -> np.ndarray:
        return self.n_right / self.n_wanted


@dataclass(frozen=True)
class TwoMarkerGate:
    """A box on two `markers`, each with its least and most value. An open side is infinite.

    `positions` has every cell's values of the two, and `wanted` marks the cells of the type.
    """

    markers: tuple[str, str]
    spans: tuple[tuple[float, float], tuple[float, float]]
    held_out: Tally
    positions: np.ndarray
    wanted: np.ndarray

    @property
    def outline(self) -> Outline:
        """The box, with its open sides closed beyond the last cell."""
        return Outline.of_box(self.markers, self.spans, self.positions)


@dataclass(frozen=True)
class Design:
    """The `panels` of one marker, of two, and so on. They and the `gate` were chosen on all donors.

    `signed` are the panels as they are shown: for a single type, as in CD3+ and CD8−.
    `held_out` is sizes × types, from panels that were chosen without the cells that they sorted.
    `shares` are the types' shares of the cells, and so the purity of no sort at all.
    `n_groups` counts the donors that were held out whole; it is 0 if random cells were.
    `n_fitted` of the `n_cells` chose the markers, and all were sorted.
    """

    panels: list[tuple[str, ...]]
    signed: list[tuple[str, ...]]
    held_out: Tally
    shares: np.ndarray
    gate: TwoMarkerGate | None
    n_groups: int
    n_fitted: int
    n_cells: int


def design(
    expression: Block,
    allowed: np.ndarray,
    y: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray | None,
    largest: int,
    run: Run,
) -> Design:
    """Design panels of up to `largest` of the `allowed` columns, for the classes coded `targets`.

    Unlabelled cells, coded −1, count as one more class. `groups` are held out whole if they can be.
    """
    n_wanted = np.array([np.count_nonzero(y == code) for code in targets])
    if n_wanted.min() < FEWEST_CELLS:
        raise UserError(f"A type needs {FEWEST_CELLS} cells for a panel to be found and tested.")
    if np.count_nonzero(y != targets[0]) < FEWEST_CELLS:
        raise UserError("There are too few other cells here to tell this type from.")
    deal, n_groups = _deal(y, targets, groups)

    def fit(rows: np.ndarray) -> Fitted:
        return Fitted.of(expression.values, allowed, y, rows, targets, largest)

    final = fit(np.arange(len(y)))
    n_sizes = len(final.sorters)
    # The last row is the gate's.
    n_sorted = np.zeros((n_sizes + 1, len(targets)))
    n_right = np.zeros_like(n_sorted)
    for fold in range(deal.max() + 1):
        run.progress((fold + 1) / (deal.max() + 2), "Testing the panel on hidden cells")
        fitted = fit(np.flatnonzero(deal != fold))
        hidden = np.flatnonzero(deal == fold)
        X = dense(expression.values[hidden][:, fitted.columns])
        # A feature may be constant in a fold, which then has fewer sizes.
        sorters = [*fitted.sorters, *fitted.sorters[-1:] * n_sizes][:n_sizes]
        taken = [sorter.takes(X) for sorter in sorters]
        taken.append(fitted.box.holds(X)[:, None] if fitted.box else taken[0])
        n_sorted += np.sum(taken, axis=1)
        n_right += np.sum(np.array(taken) & (y[hidden, None] == targets), axis=1)

    names = expression.names[final.columns]
    gate = None
    if final.box:
        columns = final.columns[list(final.box.columns)]
        across, up = expression.names[columns]
        gate = TwoMarkerGate(
            markers=(across, up),
            spans=final.box.spans,
            held_out=Tally(n_sorted[-1], n_right[-1], n_wanted),
            positions=dense(expression.values[:, columns]),
            wanted=y == targets[0],
        )
    panels = [tuple(names[sorter.moments.features]) for sorter in final.sorters]
    return Design(
        panels=panels,
        signed=[*map(_with_signs, panels, final.sorters)] if len(targets) == 1 else panels,
        held_out=Tally(n_sorted[:-1], n_right[:-1], n_wanted),
        shares=n_wanted / len(y),
        gate=gate,
        n_groups=n_groups,
        n_fitted=final.n_cells,
        n_cells=len(y),
    )


def _with_signs(markers: tuple[str, ...], sorter: Sorter) -> tuple[str, ...]:
    signs = ("+" if is_high else "−" for is_high in sorter.wanted_high())
    return tuple(name + sign for name, sign in zip(markers, signs, strict=True))


def _deal(y: np.ndarray, targets: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, int]:
    """Give each cell's fold, and the number of groups that they keep whole.

    Random cells are dealt instead if hiding some groups would leave too little to learn from.
    """
    if groups is not None:
        # Those with most of the types come first, and so go to different folds.
        richness = pd.Series(np.isin(y, targets)).groupby(groups).sum()
        in_order = richness.sort_values(ascending=False, kind="stable").index
        deal = in_order.get_indexer(groups) % N_FOLDS
        needed = [*(y == code for code in targets), y != targets[0]]
        if all(own.sum() - np.bincount(deal[own]).max() >= _FEWEST_SEEN for own in needed):
            return deal, int(np.count_nonzero(in_order >= 0))
    return deal_cells(y, N_FOLDS), 0
