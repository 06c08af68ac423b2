"""Which way a picture faces, where its method leaves that to chance."""

import numpy as np
from scipy.stats import rankdata

from sciviz_dash.methods.algebra import rotation
from sciviz_dash.methods.landmarks import uniform_subset
from sciviz_dash.methods.linear import principal_components

_MOST_CELLS = 20_000


def common_turn(coordinates: np.ndarray, space: np.ndarray) -> np.ndarray:
    """Give the matrix that turns or mirrors a picture to face the first PCs of its cells' space.

    Pictures that all face those also face one another, and none has to wait for another.
    """
    rows = uniform_subset(len(space), _MOST_CELLS)
    scores = principal_components(space[rows], coordinates.shape[1]).scores
    # By rank, so that a few far cells cannot decide it.
    reference = np.zeros((len(rows), coordinates.shape[1]))
    reference[:, : scores.shape[1]] = rankdata(scores, axis=0) - (len(rows) + 1) / 2
    return rotation(coordinates[rows].T @ reference).astype(np.float32)
