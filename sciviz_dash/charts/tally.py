"""Count the points in many boxes at once, in a time that does not grow with the points."""

import numpy as np

_SQUARES_A_SIDE = 160


def around(middles: np.ndarray, half: np.ndarray | float) -> np.ndarray:
    """Make boxes around points. A box is its left, bottom, right and top, along the last axis."""
    return np.concatenate([middles - half, middles + half], axis=-1)


class Tally:
    """A summed-area table of points in a plot of some `size`, in pixels.

    A box counts every square of the grid that it touches. Tallies for one size share their grid,
    so that their counts can be subtracted.
    """

    def __init__(self, points: np.ndarray, size: np.ndarray) -> None:
        self.total = len(points)
        self._side = max(size.max() / _SQUARES_A_SIDE, 2)
        across, up = (points.T // self._side).astype(int) if len(points) else np.zeros((2, 1), int)
        # Only the squares from the first point to the last are held, after a row of zeros.
        left, bottom = across.min(), up.min()
        width, height = across.max() - left + 2, up.max() - bottom + 2
        squares = ((across - left + 1) * height + up - bottom + 1)[: len(points)]
        counts = np.bincount(squares, minlength=width * height).reshape(width, height)
        self._sums = counts.cumsum(axis=0).cumsum(axis=1)
        self._offsets = np.array([left, bottom, left - 1, bottom - 1])
        self._ends = np.array([width, height, width, height]) - 1

    def within(self, boxes: np.ndarray) -> np.ndarray:
        """Count the points in each box."""
        edges = np.floor(boxes / self._side).astype(int) - self._offsets
        edges = np.minimum(np.maximum(edges, 0), self._ends)
        left, bottom, right, top = (edges[..., side] for side in range(4))
        sums = self._sums
        return sums[right, top] - sums[left, top] - sums[right, bottom] + sums[left, bottom]
