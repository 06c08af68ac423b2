"""How well clustering or classifying a picture recovers the labels (the tPCA paper's scores)."""

import numpy as np
from numpy.typing import ArrayLike

from sciviz_dash.metrics.classes import encode
from sciviz_dash.metrics.kmeans import kmeans


def cluster_agreement(Z: ArrayLike, y: ArrayLike, *, starts: int = 10) -> tuple[float, float]:
    """Compare the labels with k-means on a picture, with one cluster for each class.

    Parameters
    ----------
    Z
        Cells × the picture's axes.
    y
        Each cell's class.
    starts
        How often to start k-means afresh.

    Returns
    -------
    The adjusted Rand index and the normalised mutual information.
    """
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    codes, n_classes = encode(y, at_least=2)
    clusters = kmeans(np.asarray(Z), n_classes, starts=starts)
    return adjusted_rand_score(codes, clusters), normalized_mutual_info_score(codes, clusters)


def macro_scores(y: ArrayLike, predicted: ArrayLike) -> tuple[float, float, float]:
    """Score predicted classes, with an equal weight for each true class.

    Parameters
    ----------
    y
        Each cell's class.
    predicted
        The class that each cell was given.

    Returns
    -------
    The precision, the recall, and F1 as their harmonic mean.
    """
    from sklearn.metrics import precision_recall_fscore_support

    precision, recall, _, _ = precision_recall_fscore_support(
        y, predicted, labels=np.unique(np.asarray(y)), average="macro", zero_division=0
    )
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return float(precision), float(recall), float(f1)
