"""How much of each gene a class owes to ambient RNA. This never looks at the conditions.

A sample's ambient RNA is taken to be like all of its cells together. As in SoupX (Young and
Behjati 2020), its amount in a class is measured by the abundant genes that the class most lacks.
"""

import numpy as np

_ABUNDANT = 200
_MARKERS = 10
# A class that has more than this of what it lacks most is not lacking it: it makes those genes.
_MOST = 0.15


def ambient_counts(own: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Estimate, on the high side, how many of a class's counts are ambient.

    `own` has the class's summed counts as samples × genes, and `whole` those of all the cells.
    """
    # What the class would have of each gene if all its RNA were ambient.
    soup = whole * (own.sum(axis=1) / np.maximum(whole.sum(axis=1), 1e-12))[:, None]
    abundant = np.argsort(-soup.sum(axis=0), kind="stable")[:_ABUNDANT]
    ratios = own.sum(axis=0)[abundant] / np.maximum(soup.sum(axis=0)[abundant], 1e-12)
    n_markers = _MARKERS * len(abundant) // _ABUNDANT
    markers = abundant[np.argsort(ratios, kind="stable")[:n_markers]]
    amounts = own[:, markers].sum(axis=1) / np.maximum(soup[:, markers].sum(axis=1), 1e-12)
    return np.minimum(amounts, _MOST)[:, None] * soup
