"""The box on two markers that sorts one type best."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from sciviz_dash.analysis.marker_panel.sorting import merit

# A side may lie at these quantiles of the type's own cells: a few to choose the pair, then many.
_ROUGH = np.array([0, 0.02, 0.07, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1])
_FINE = np.sin(np.linspace(0, np.pi / 2, 41)) ** 2
_FINALISTS = 4
# A side is closed only if that gains this much merit, as a cut through a tail seldom holds.
_COST_OF_A_SIDE = 0.003


@dataclass(frozen=True)
class Box:
    """Two `columns`, each with its least and its most value. An open side is infinite."""

    columns: tuple[int, int]
    spans: tuple[tuple[float, float], tuple[float, float]]

    def holds(self, X: np.ndarray) -> np.ndarray:
        least, most = np.array(self.spans).T
        values = X[:, list(self.columns)]
        return ((values > least) & (values < most)).all(axis=1)


def best_box(X: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> Box:
    """Try every pair of columns. Each cell stands for as many as its weight."""
    rough = [_Bins.of(values, wanted, _ROUGH) for values in X.T]
    merits = {
        (first, second): _best_spans(rough[first], rough[second], wanted, weights)[0]
        for first, second in combinations(range(len(rough)), 2)
    }
    finalists = {}
    for pair in sorted(merits, key=merits.__getitem__, reverse=True)[:_FINALISTS]:
        across, up = (_Bins.of(X[:, column], wanted, _FINE) for column in pair)
        finalists[pair] = _best_spans(across, up, wanted, weights)
    best = max(finalists, key=lambda pair: finalists[pair][0])
    return Box(best, finalists[best][1])


@dataclass(frozen=True)
class _Bins:
    """The `edges` at which one marker may be cut, from −∞ to ∞, and the bin of each cell."""

    edges: np.ndarray
    cells: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, wanted: np.ndarray, quantiles: np.ndarray) -> "_Bins":
        levels = np.concatenate([[-np.inf], np.unique(values).astype(float), [np.inf]])
        at = np.searchsorted(levels, np.quantile(values[wanted], quantiles, method="nearest"))
        # Midway to the next value on either side, so that no cell lies on an edge.
        below = levels[at - 1] + levels[at]
        above = levels[at] + levels[at + 1]
        # The zeros of a gene are one level, which both its sides may bound.
        is_zero = levels[at] == 0
        sums = [below[(quantiles <= 0.5) | is_zero], above[(quantiles >= 0.5) | is_zero]]
        edges = np.unique(np.concatenate([[-np.inf, np.inf], *sums])) / 2
        return cls(edges, np.searchsorted(edges, values) - 1)


def _best_spans(
    across: _Bins, up: _Bins, wanted: np.ndarray, weights: np.ndarray
) -> tuple[float, tuple[tuple[float, float], tuple[float, float]]]:
    """Give the best box's merit and spans. Running sums count the cells of every box at once."""
    shape = (len(across.edges), len(up.edges))
    squares = (across.cells + 1) * shape[1] + up.cells + 1
    lefts, rights = np.triu_indices(shape[0], 1)
    bottoms, tops = np.triu_indices(shape[1], 1)

    def in_boxes(amounts: np.ndarray) -> np.ndarray:
        sums = np.bincount(squares, amounts, shape[0] * shape[1]).reshape(shape).cumsum(0).cumsum(1)
        strips = (sums[rights] - sums[lefts]).astype(np.float32)
        return strips[:, tops] - strips[:, bottoms]

    xs = across.edges[np.column_stack([lefts, rights])]
    ys = up.edges[np.column_stack([bottoms, tops])]
    merits = merit(in_boxes(weights * wanted), in_boxes(weights), float(weights @ wanted))
    merits -= _COST_OF_A_SIDE * np.isfinite(xs).sum(axis=1)[:, None]
    merits -= _COST_OF_A_SIDE * np.isfinite(ys).sum(axis=1)
    x, y = np.unravel_index(merits.argmax(), merits.shape)
    (left, right), (bottom, top) = xs[x].tolist(), ys[y].tolist()
    return float(merits[x, y]), ((left, right), (bottom, top))
