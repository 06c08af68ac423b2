"""HSS-LDA's search for the markers that tell some classes from all the others.

The others stay apart as classes, since each may need a marker of its own to be excluded. But no
marker is spent on telling them from one another.
"""

import numpy as np

from ..checks import EncodedLabels
from ..run import Run
from .confusion_score import ConfusionScorer, steadied
from .moments import Moments, class_moments
from .search import search


def targeted_panels(
    X: np.ndarray, labels: EncodedLabels, sizes: np.ndarray, targets: np.ndarray, largest: int
) -> list[Moments]:
    """Find the best panel of each size from one marker up, as the moments of its markers.

    `targets` are codes of the labels. `sizes` are those of the whole classes; X may be a part.
    """
    moments = steadied(class_moments(X, labels, 0, Run(), evened=True))
    # A class costs a target as many cells as the root of both their sizes (Bhattacharyya's bound).
    # So a few stray cells, whose means are mostly noise, cannot claim a marker.
    stakes = np.zeros((len(sizes), len(sizes)))
    stakes[targets] = np.sqrt(sizes / sizes[targets, None])
    scorer = ConfusionScorer(moments, 0, stakes)
    curve = search(scorer, min(largest, scorer.n_features), lambda done: None)
    alone = scorer.with_each((), np.arange(scorer.n_features))
    curve.record([int(alone.argmax())], alone.max())
    # Markers are listed in the order in which the search first took them.
    subsets = [curve.subsets[size] for size in sorted(curve.subsets)]
    by_entry = list(dict.fromkeys(feature for subset in subsets for feature in subset))
    return [moments.subset(np.array(sorted(own, key=by_entry.index))) for own in subsets]
