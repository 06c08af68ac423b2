"""The fixed settings at which supCPM is solved, and how a setting between them blends them.

The descent stops short of a minimum, and there are many minima, so two settings a hair apart can
end far apart if each is solved for itself. A blend of fixed solutions cannot jump.
"""

from bisect import bisect_right
from typing import NamedTuple


class ObjectiveWeights(NamedTuple):
    w: float
    d: float
    C: float

    @property
    def without_labels(self) -> "ObjectiveWeights":
        """The same d, with neither of the terms that see labels."""
        return ObjectiveWeights(0.0, self.d, 1.0)


# Each row holds its slider's ends and default, and is finer where pictures change faster.
GRID = {
    "w": (0.0, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95),
    "d": (1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0),
    "C": (1.0, 1.15, 1.3, 1.6, 2.0, 2.5, 3.0),
}


def corners(weights: ObjectiveWeights) -> dict[ObjectiveWeights, float]:
    """Grid points and their shares, whose weighted mean is `weights`.

    The walk from the box's lowest corner to its highest raises the most advanced value first. It
    meets four of the eight corners, so only those have to be solved.
    """
    lows = {}
    rises = []
    for name, value in weights._asdict().items():
        low, high = _around(value, GRID[name])
        lows[name] = low
        if value > low:
            rises.append(((value - low) / (high - low), name, high))
    corner = ObjectiveWeights(**lows)
    shares = {}
    remaining = 1.0
    for advance, name, high in sorted(rises, reverse=True):
        if advance < remaining:
            shares[corner] = remaining - advance
        corner = corner._replace(**{name: high})
        remaining = advance
    shares[corner] = remaining
    return shares


def _around(value: float, stops: tuple[float, ...]) -> tuple[float, float]:
    """The stops on either side. A value beyond the slider's ends is solved as it is."""
    if not stops[0] <= value < stops[-1]:
        return value, value
    above = bisect_right(stops, value)
    return stops[above - 1], stops[above]
