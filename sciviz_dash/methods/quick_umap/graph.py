"""UMAP's graph: how strongly each cell is linked to each of its nearest neighbours."""

import numpy as np
from scipy import sparse

from ..parallel import by_rows

_HALVINGS = 16
# The natural logs of the narrowest and the widest reach, as shares of a cell's mean distance.
_LOG_REACHES = (np.log(1e-3), np.log(1e2))
_ROWS = 4096


def link_strengths(distances: np.ndarray) -> np.ndarray:
    """Weigh each row of rising distances, from 1 for the nearest.

    Each cell has a reach of its own, at which its links sum to log₂ of its neighbourhood's size.
    """
    return by_rows(lambda rows: _strengths(distances[rows]), len(distances), _ROWS)


def fuzzy_graph(neighbours: np.ndarray, distances: np.ndarray) -> sparse.csr_array:
    """Link two cells as strongly as it is likely that either links to the other."""
    n, k = neighbours.shape
    starts = np.arange(0, n * k + 1, k, dtype=np.int32)
    links = (link_strengths(distances).ravel(), neighbours.ravel(), starts)
    directed = sparse.csr_array(links, shape=(n, n), copy=True)
    directed.sort_indices()
    reverse = directed.T.tocsr()
    return directed + reverse - directed.multiply(reverse)


def _strengths(distances: np.ndarray) -> np.ndarray:
    scale = np.maximum(distances.mean(axis=1, keepdims=True), 1e-30)
    gaps = (distances - distances[:, :1]) / scale
    # The cell itself counts towards the size of its neighbourhood.
    wanted = np.log2(distances.shape[1] + 1)
    low, high = (np.full_like(scale, end) for end in _LOG_REACHES)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        # Denormal numbers would slow every later sum.
        strengths = np.exp(np.maximum(-gaps / np.exp(middle), -40))
        too_wide = strengths.sum(axis=1, keepdims=True) > wanted
        low = np.where(too_wide, low, middle)
        high = np.where(too_wide, middle, high)
    return strengths
