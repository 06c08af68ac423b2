"""Reshaping a polygon that was drawn by hand, through a few of its many corners."""

from collections.abc import Sequence

import numpy as np

_MOST_HANDLES = 8
# Of the box around the polygon. A corner that cuts off less is only a tremor of the hand.
_LEAST_AREA = 0.01


def main_corners(corners: np.ndarray) -> list[int]:
    """List the places of the corners that give a polygon its shape.

    As in Visvalingam and Whyatt's method, the corner that makes the smallest triangle with its
    neighbours is left out, again and again. The answer does not depend on the axes' units.
    """
    least = _LEAST_AREA * np.prod(np.ptp(corners, axis=0))
    places = np.arange(len(corners))
    while len(places) > 3:
        back = corners[np.roll(places, 1)] - corners[places]
        ahead = corners[np.roll(places, -1)] - corners[places]
        areas = np.abs(back[:, 0] * ahead[:, 1] - back[:, 1] * ahead[:, 0]) / 2
        if len(places) <= _MOST_HANDLES and areas.min() > least:
            break
        places = np.delete(places, areas.argmin())
    return places.tolist()


def pulled(
    corners: np.ndarray, handles: Sequence[int], handle: int, by: Sequence[float]
) -> np.ndarray:
    """Move one of the handles. The corners towards the next handles follow, less and less."""
    steps = np.diff(corners, axis=0, append=corners[:1]) / np.maximum(np.ptp(corners, axis=0), 1e-9)
    lengths = np.hypot(*steps.T)
    along = np.cumsum(lengths) - lengths
    is_pulled = np.arange(len(handles)) == handle
    shares = np.interp(along, along[list(handles)], is_pulled, period=lengths.sum() or 1)
    return corners + np.outer(shares, by)
