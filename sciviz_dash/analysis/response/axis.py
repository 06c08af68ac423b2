"""HSS-LDA's axis between two conditions in one class, with each donor placed by the others'."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sciviz_dash.analysis.response.levels import Levels
from sciviz_dash.methods.parameters import CONFUSION

MOST_FEATURES = 8
MOST_FOLDS = 10
MOST_CELLS_FITTED = 200


@dataclass(frozen=True)
class Samples:
    """A class's samples, each with its side (0 or 1), its donor's code, and its row of the design.

    The condition is the design's last column. `cells` has the sample of each of the class's cells.
    """

    sides: np.ndarray
    donors: np.ndarray
    design: np.ndarray
    paired: bool
    cells: np.ndarray

    def folds(self) -> list[np.ndarray]:
        """Give masks of the samples to hide together. Each has donors of both conditions.

        A fit that lacked a donor of one side only would lean to the other, even on noise.
        """
        n_folds = min(np.bincount(self.sides).min(), MOST_FOLDS)
        deal = self.donors % n_folds
        if not self.paired:
            # In the order of their batches, so that those that stay still share some.
            in_order = np.lexsort(self.design.T)
            for side in (0, 1):
                own = in_order[self.sides[in_order] == side]
                deal[own] = np.arange(len(own)) % n_folds
        return [deal == number for number in range(n_folds)]


@dataclass(frozen=True)
class Axis:
    """Where cells lie between the conditions, and the features that put them there.

    `places` are in standard deviations within a condition, higher in the second. Each is from a fit
    that saw no cell of that donor. `weights` are those of the fit to all donors, by column, and per
    standard deviation of the feature. `steadiness` is the share of folds that chose each too.
    """

    places: np.ndarray
    weights: pd.Series
    steadiness: pd.Series


def held_out_axis(
    samples: Samples, levels: Levels, values_of: Callable[[np.ndarray], np.ndarray]
) -> Axis:
    """Fit the axis without each fold's donors, and then with all.

    `values_of` gives the class's cells in some columns.
    """
    folds = samples.folds()
    seen = [*(~hidden for hidden in folds), np.ones(len(samples.sides), dtype=bool)]
    shortlists = [levels.shortlist(samples.design, own) for own in seen]
    columns = np.unique(np.concatenate(shortlists))
    values = values_of(columns)
    means = pd.DataFrame(values).groupby(samples.cells).mean().to_numpy()
    fitted = _few_of_each_sample(samples.cells)

    places = np.zeros(len(values), dtype=np.float32)
    weights = []
    for own, shortlist in zip(seen, shortlists, strict=True):
        at = np.searchsorted(columns, shortlist)
        baselines = _baselines(samples, means[:, at], own)
        known = fitted[own[samples.cells[fitted]]]
        hidden = np.flatnonzero(~own[samples.cells])
        X, unseen = (
            values[np.ix_(cells, at)] - baselines[samples.cells[cells]] for cells in (known, hidden)
        )
        direction = _direction(X, samples.sides[samples.cells[known]])
        places[hidden] = unseen @ direction
        weights.append(pd.Series(direction * X.std(axis=0), shortlist)[direction != 0])
    *of_folds, final = weights
    final = final.sort_values(key=abs, ascending=False)
    chosen = [final.index.isin(own.index) for own in of_folds]
    return Axis(places, final, pd.Series(np.mean(chosen, axis=0), final.index))


def _few_of_each_sample(cells: np.ndarray) -> np.ndarray:
    """Choose the cells to fit on, so that no one donor's outnumber the others' by far."""
    shuffled = np.random.default_rng(0).permutation(len(cells))
    turns = pd.Series(shuffled).groupby(cells[shuffled]).cumcount().to_numpy()
    return np.sort(shuffled[turns < MOST_CELLS_FITTED])


def _baselines(samples: Samples, means: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Give each sample's expected means halfway between the conditions.

    The effects of batches and the like are learnt from the `seen` samples. A paired donor's own
    level is midway between their two samples, which needs no knowledge of which is which.
    """
    effects = np.linalg.pinv(samples.design[seen]) @ means[seen]
    baselines = samples.design[:, :-1] @ effects[:-1] + effects[-1] / 2
    if samples.paired:
        baselines += pd.DataFrame(means - baselines).groupby(samples.donors).transform("mean")
    return np.asarray(baselines)


def _direction(X: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Give HSS-LDA's discriminant, pointing to the second side. It is zero if nothing varies."""
    from sciviz_dash.methods.hsslda import HSSLDA

    if not X.std(axis=0).any():
        return np.zeros(X.shape[1])
    model = HSSLDA(n_components=1, metric=CONFUSION, max_features=MOST_FEATURES).fit(X, sides)
    direction = model.loadings_[:, 0]
    gap = X[sides == 1].mean(axis=0) - X[sides == 0].mean(axis=0)
    return direction * np.sign(gap @ direction)
