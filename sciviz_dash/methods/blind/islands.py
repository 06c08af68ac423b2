"""Blind placing: each class gets an island, and a cell goes to those that its features point to.

An island is the class's own part of the picture without labels, shrunk and moved to where supCPM
puts the class. A cell has a place on every island, and lies at the mean of those places, weighted
by its chance of each class. So a doubtful cell lies between islands, and noise stays one cloud.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ..parallel import by_rows
from ..settings import LABEL_WEIGHT

# At the usual w, the centres of two islands are kept this many times their summed radii apart,
_ROOM = 2.0
# and all islands' squared radii add up to this share of the variance of their centres.
_FILLED = 0.25
# Centres go this share of the way back to their places without labels. That wins back the
# distances which making room loses.
_RETURN = 0.4
# Islands that are only uncrowded may be larger, and closer.
_CROWDED = 0.8
_TOUCHING = 1.0
_PUSHES = 50
_ROWS = 1 << 15


@dataclass(frozen=True)
class Islands:
    """Class c puts a cell whose place without labels is u at scales[c] · u + shifts[c]."""

    scales: np.ndarray
    shifts: np.ndarray

    def place(self, unlabelled: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Place cells, from their places without labels and their chances of each class."""
        maps = np.column_stack([self.scales, self.shifts]).astype(np.float32)

        def place_rows(rows: slice) -> np.ndarray:
            mean_map = chances[rows] @ maps
            return mean_map[:, :1] * unlabelled[rows] + mean_map[:, 1:]

        return by_rows(place_rows, len(chances), _ROWS)


@dataclass(frozen=True)
class Discs:
    """Each class's centre in a picture, and its cells' root mean square distance from there."""

    centres: np.ndarray
    radii: np.ndarray

    @classmethod
    def of(cls, Y: np.ndarray, codes: np.ndarray) -> "Discs":
        counts = np.bincount(codes)
        centres = np.column_stack([np.bincount(codes, axis) for axis in Y.T]) / counts[:, None]
        squares = np.bincount(codes, ((Y - centres[codes]) ** 2).sum(axis=1))
        # One cell of average spread is added to each class, so that even a lone cell has a disc.
        return cls(centres, np.sqrt((squares + squares.sum() / len(Y)) / counts + 1e-12))

    def variance(self, shares: np.ndarray) -> float:
        """The variance of the whole picture, if the classes hold these shares of its cells."""
        return _variance(self.centres, shares) + float(shares @ self.radii**2)


def lay_out(unlabelled: Discs, labelled: Discs, shares: np.ndarray, w: float) -> Islands:
    """Make the islands from the classes in two pictures: without labels, and supCPM's at w.

    `shares` is the part of all cells that goes to each island.
    """
    # Each change grows with w, so that at 0 the picture is supCPM's own.
    strength = min(w / LABEL_WEIGHT.default, 1.0)
    growth = np.sqrt(labelled.variance(shares) / unlabelled.variance(shares))
    back = _RETURN * strength
    centres = (1 - back) * labelled.centres + back * growth * unlabelled.centres

    # Left as they are, two classes would be distant specks, and forty would overlap.
    filled = _FILLED * (1 - w) / (1 - LABEL_WEIGHT.default)
    wanted = filled * _variance(centres, shares) / (labelled.radii**2).sum()
    radii = labelled.radii * wanted ** (strength / 2)
    centres = _given_room(centres, _ROOM * strength * radii, shares)
    scales = radii / unlabelled.radii
    return Islands(scales, centres - scales[:, None] * unlabelled.centres)


def uncrowd(discs: Discs, shares: np.ndarray) -> Islands:
    """Make islands of a picture's own classes, which shrink and move only as far as they must."""
    wanted = _CROWDED * _variance(discs.centres, shares) / (discs.radii**2).sum()
    scale = min(np.sqrt(wanted), 1.0)
    centres = _given_room(discs.centres, _TOUCHING * scale * discs.radii, shares)
    return Islands(np.full(len(shares), scale), centres - scale * discs.centres)


def _variance(centres: np.ndarray, shares: np.ndarray) -> float:
    return float((shares @ (centres - shares @ centres) ** 2).sum()) + 1e-12


def _given_room(centres: np.ndarray, reaches: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Push apart any two centres that are closer than their summed reaches. Small classes yield."""
    needed = reaches[:, None] + reaches
    np.fill_diagonal(needed, 0)
    yielding = 0.8 * shares / (shares[:, None] + shares)
    for _ in range(_PUSHES):
        gaps = cdist(centres, centres) + 1e-9
        pushes = yielding * np.maximum(needed / gaps - 1, 0)
        centres = centres + pushes.sum(axis=1, keepdims=True) * centres - pushes @ centres
    return centres
