"""One minus the confusion of the classes in all discriminants, for many subsets at once.

Adding or dropping a feature changes every pair's squared Mahalanobis distance by one square.
"""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist

from ..confusion import confusion, odds
from ..parallel import row_ranges
from .moments import Moments
from .search import Subset
from .updates import RankOneUpdates

MOST_PAIRS = 2000
_VALUES_AT_ONCE = 1 << 16
_VARIANCE_FLOOR = 0.05


def steadied(moments: Moments) -> Moments:
    """The moments with a covariance that a search among many features cannot exploit.

    Correlations are shrunk as far as features outnumber cells, because a search finds the ones that
    are luck. The floor stops a feature that is nearly always zero from looking free of noise.
    """
    n_features = len(moments.features)
    shrunk = moments.shrunk(n_features / (n_features + moments.degrees_of_freedom))
    return shrunk.with_ridge(_VARIANCE_FLOOR * np.median(np.diag(moments.within)))


class ConfusionScorer:
    """Scores the confusion of all the classes, or with `stakes` that of some with all others.

    `stakes` is classes × classes. A row has what each other class's odds count for against that
    class, and is zero if that class does not matter.
    """

    patience = 1500

    def __init__(self, moments: Moments, seed: int, stakes: np.ndarray | None = None) -> None:
        self.n_features = len(moments.features)
        self._updates = RankOneUpdates(moments.within, moments.means.T)
        n_classes = len(moments.priors)
        stakes = np.ones((n_classes, n_classes)) if stakes is None else stakes
        first, second = np.triu_indices(n_classes, 1)
        self._pairs = np.flatnonzero(stakes[first, second] + stakes[second, first])
        self._first, self._second = first[self._pairs], second[self._pairs]
        n_pairs = len(self._pairs)
        # Which two classes each pair is of: a product with this adds up each class's odds.
        classes = np.column_stack([self._first, self._second])
        starts = np.arange(0, 2 * n_pairs + 1, 2)
        entries = (stakes[classes, classes[:, ::-1]].ravel(), classes.ravel(), starts)
        members = sparse.csr_array(entries, shape=(n_pairs, n_classes))
        self._members = members[:, np.flatnonzero(stakes.any(axis=1))]
        self._tie_order = np.random.default_rng(seed).permutation(n_pairs)

    def best_pair(self) -> tuple[Subset, float]:
        """The best feature and its best partner: all pairs of features would be too many."""
        features = np.arange(self.n_features)
        scores = self.with_each((), features)
        first = int(scores.argmax())
        if self.n_features > 1:
            features = np.delete(features, first)
            scores = self.with_each((first,), features)
        return (first, int(features[scores.argmax()])), scores.max()

    def with_each(self, chosen: Subset, others: np.ndarray) -> np.ndarray:
        return self._scores(*self._updates.adding(chosen, others), 1.0)

    def without_each(self, chosen: Subset) -> np.ndarray:
        return self._scores(*self._updates.dropping(chosen), -1.0)

    def _scores(self, whitened: np.ndarray, changes: np.ndarray, sign: float) -> np.ndarray:
        """Score the panel that each row of `changes` would make.

        With many classes, the most confused pairs pick the winner, and only it gets a score.
        """
        squared_gaps = pdist(whitened.T, "sqeuclidean")[self._pairs]
        every_pair = np.arange(len(squared_gaps))
        if len(every_pair) <= MOST_PAIRS:
            return self._moving(every_pair, squared_gaps, changes, sign)
        nearest = np.argpartition(squared_gaps[self._tie_order], MOST_PAIRS)[:MOST_PAIRS]
        winner = self._moving(self._tie_order[nearest], squared_gaps, changes, sign).argmax()
        scores = np.full(len(changes), -np.inf)
        scores[winner] = self._moving(every_pair, squared_gaps, changes[[winner]], sign)[0]
        return scores

    def _moving(
        self, pairs: np.ndarray, squared_gaps: np.ndarray, changes: np.ndarray, sign: float
    ) -> np.ndarray:
        """The score after each row of `changes`, if only these pairs of classes move."""
        unmoved = odds(squared_gaps)
        unmoved[pairs] = 0
        unmoved_sums = unmoved @ self._members
        members = self._members[pairs]
        scores = np.empty(len(changes))
        for rows in row_ranges(len(changes), max(1, _VALUES_AT_ONCE // len(pairs))):
            steps = changes[rows, self._first[pairs]] - changes[rows, self._second[pairs]]
            moved = odds(squared_gaps[pairs] + sign * steps**2)
            scores[rows] = 1 - confusion(unmoved_sums + moved @ members)
        return scores
