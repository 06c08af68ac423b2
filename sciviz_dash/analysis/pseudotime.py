"""Smooth curves along angular pseudotime."""

import numpy as np
import pandas as pd

from sciviz_dash.dataset.matrices import Matrix
from sciviz_dash.errors import UserError
from sciviz_dash.methods.algebra import class_sums

_STEP = 3  # degrees between the points of a curve
_MOST_TURNS = 20


def smooth(angle: np.ndarray, values: Matrix) -> pd.DataFrame:
    """Each column of `values` as a curve, indexed by pseudotime. It is NaN far from every cell.

    Each point comes from a line fitted to the cells around it, with Gaussian weights. One turn
    joins up at its ends. Several turns, which are divisions, do not.
    """
    start = 360 * (angle.min() // 360)
    turns = max(int(np.ceil((angle.max() - start) / 360)), 1)
    if turns > _MOST_TURNS:
        raise UserError(
            f"The cells span over {_MOST_TURNS} divisions. Choose a column that counts divisions."
        )
    points = start + np.arange(_STEP / 2, 360 * turns, _STEP)
    # Cells are pooled by step first, so that the fit costs the same for any number of them.
    steps = np.minimum((angle - start) // _STEP, len(points) - 1).astype(np.intp)
    counts = np.bincount(steps, minlength=len(points))
    sums = class_sums(values, steps, len(points))

    offsets = points - points[:, None]
    if turns == 1:
        offsets = (offsets + 180) % 360 - 180
    # The usual rate for a kernel's width: 18° at 1,000 cells a turn, and 4° at a million.
    width = 70 * (len(angle) / turns) ** -0.2
    curves = _line_weights(offsets / width, counts) @ sums
    return pd.DataFrame(curves, index=pd.Index(points, name="Pseudotime"))


def _line_weights(offsets: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How much a cell in each step (column) adds to the local line at each point (row)."""
    kernel = np.exp(-0.5 * offsets**2)
    nearby = (kernel @ counts)[:, None]
    nearby[nearby < 0.5] = np.nan
    middle = ((kernel * offsets) @ counts)[:, None] / nearby
    centred = offsets - middle
    # The 1 levels a line that only a few cells support.
    spread = ((kernel * centred**2) @ counts)[:, None] + 1
    return kernel * (1 / nearby - middle * centred / spread)
