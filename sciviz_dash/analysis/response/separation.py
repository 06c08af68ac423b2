"""How far apart the conditions lie along an axis, with every donor counting alike."""

import warnings
from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd
from scipy import stats

from sciviz_dash.analysis.differences import SIGNIFICANT
from sciviz_dash.analysis.response.axis import Samples

_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Separation:
    """What the held-out cells show.

    `by_donor` is the chance that a cell of the second condition lies beyond one of the first (the
    area under the ROC curve): within that donor if they are paired, and else between that donor
    and the other side's. `score` is that chance over all donors; it is 0.5 without a response.
    `responding` is the least share of the second condition's cells that must have moved.

    `p_value` is of a one-sided t-test on the donors. It passes too often to stand alone, as folds
    share their training donors. `p_alone` allows for that, but few donors cannot make it small: it
    is never under `least_p`, the chance that donors fall into just these two sides.
    """

    by_donor: np.ndarray
    score: float
    responding: float
    p_value: float
    p_alone: float
    least_p: float

    @property
    def n_donors(self) -> int:
        return len(self.by_donor)

    @property
    def n_agreeing(self) -> int:
        return int(np.count_nonzero(self.by_donor > 0.5))

    @property
    def is_shown(self) -> bool:
        """Whether the axis carries over to donors that it has not seen."""
        nearly_all = self.n_agreeing >= _NEARLY_ALL * self.n_donors
        return self.score > 0.5 and (nearly_all or self.p_value < SIGNIFICANT)


def separation(samples: Samples, places: np.ndarray) -> Separation:
    """Measure the separation of the cells' held-out places."""
    n_samples = len(samples.sides)
    of_samples = [np.sort(own) for _, own in pd.Series(places).groupby(samples.cells)]
    # For each pair of samples to compare: the score, and the share beyond the first's median.
    scores = np.full((n_samples, n_samples), np.nan)
    beyond = scores.copy()
    for first in np.flatnonzero(samples.sides == 0):
        comparable = samples.sides == 1
        if samples.paired:
            comparable &= samples.donors == samples.donors[first]
        for second in np.flatnonzero(comparable):
            ranks = _ranks(of_samples[second], of_samples[first])
            scores[first, second] = ranks.mean()
            beyond[first, second] = (np.sign(ranks - 0.5).mean() + 1) / 2
    firsts = np.nanmean(scores[samples.sides == 0], axis=1)
    seconds = np.nanmean(scores[:, samples.sides == 1], axis=0)
    # Half the cells that do not respond lie under that median, so twice their number bounds them.
    responding = float(np.clip(2 * np.nanmean(beyond) - 1, 0, 1))
    by_donor = firsts if samples.paired else np.concatenate([firsts, seconds])
    t, freedom = _t_value(samples, places, by_donor)
    sizes = np.bincount(samples.sides).tolist()
    least_p = 2 / (2 ** sizes[0] if samples.paired else comb(sum(sizes), sizes[0]))
    return Separation(
        by_donor,
        score=float(np.nanmean(scores)),
        responding=responding,
        p_value=float(stats.t.sf(t, freedom)),
        # Each pair of donors counts twice, as each is placed by the other. That doubles a variance.
        p_alone=max(float(stats.t.sf(t / np.sqrt(2), freedom)), least_p),
        least_p=least_p,
    )


def _t_value(samples: Samples, places: np.ndarray, by_donor: np.ndarray) -> tuple[float, float]:
    """Test the paired donors' scores, or else the mean ranks of the two sides' donors.

    This gives t and its degrees of freedom.
    """
    # SciPy warns where all donors are separated perfectly, and so alike.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        if samples.paired:
            test = stats.ttest_1samp(by_donor, 0.5)
        else:
            ranks = pd.Series(stats.rankdata(places)).groupby(samples.cells).mean().to_numpy()
            first, second = (ranks[samples.sides == side] for side in (0, 1))
            test = stats.ttest_ind(second, first)
    return float(np.nan_to_num(test.statistic)), float(test.df)


def _ranks(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Give the share of the sorted `others` that lie under each place. A tie counts as half."""
    under = np.searchsorted(others, places, "left") + np.searchsorted(others, places, "right")
    return under / (2 * len(others))
