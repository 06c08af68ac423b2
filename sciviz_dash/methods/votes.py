"""Classifying cells by their neighbours, in the same way for every held-out test."""

import numpy as np
from scipy import sparse

from .neighbours import nearest


def neighbour_votes(
    known: np.ndarray, y: np.ndarray, queries: np.ndarray | None, n_classes: int
) -> np.ndarray:
    """Each query's share of votes by class, weighted so that rare classes have an equal say.

    Without queries, each known cell is judged by the others.
    """
    k = int(min(np.clip(np.sqrt(len(y)) / 2, 3, 15), len(y) - 1))
    voters = y[nearest(known, max(k, 1), queries)[0]]
    # Nearer neighbours count for more, which also settles ties.
    weights = np.linspace(2, 1, voters.shape[1]) / np.bincount(y)[voters]
    starts = np.arange(0, voters.size + 1, voters.shape[1])
    shares = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    shape = (len(voters), n_classes)
    return sparse.csr_array((shares.ravel(), voters.ravel(), starts), shape=shape).toarray()
