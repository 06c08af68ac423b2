"""What a fitted method can give beside its picture: see `Embedder.extra`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np


class Extra:
    """A result that a fitted method offers beside its picture.

    It holds arrays and numbers only, so that it pickles. A `costly` one takes real work to make.
    """

    costly: ClassVar[bool] = False


@dataclass(frozen=True)
class Loadings(Extra):
    """How much each feature weighs in each axis.

    `weights` is features × components. `shares` of the between-class variance are LDA's.
    """

    weights: np.ndarray
    shares: np.ndarray | None = None


@dataclass(frozen=True)
class Elbow(Extra):
    """The best score and features at each size. `HSSLDA` describes the four sizes.

    Higher scores are better, and `elbow` is the size that `size=0` comes to.
    `chosen` are the features in use, from the one that weighs most in the picture to the least.
    """

    scores: dict[int, float]
    subsets: dict[int, tuple[int, ...]]
    chosen: tuple[int, ...]
    size: int
    elbow: int
    peak: int
    cap: int | None
    score_name: str


@dataclass(frozen=True)
class PanelAccuracy(Extra):
    """The balanced accuracy of held-out cells at several sizes. `notes` tell of any subset."""

    costly = True
    accuracy: dict[int, float]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class RawWeights(Extra):
    """β and γ as they enter the objective, in the data's own units."""

    beta: float
    gamma: float


@dataclass(frozen=True)
class PhaseOne(Extra):
    """supCPM's picture before the label weight acts."""

    costly = True
    coordinates: np.ndarray


@dataclass(frozen=True)
class NeighbourGraph:
    """One scale of a filtration: its (m, 2) `edges` and its number of connected pieces."""

    name: str
    edges: np.ndarray
    n_pieces: int


@dataclass(frozen=True)
class Graphs(Extra):
    costly = True
    scales: tuple[NeighbourGraph, ...]


@dataclass(frozen=True)
class Curve(Extra):
    """A line chart of any method's own, which the app shows as a details tab."""

    title: str
    x_title: str
    y_title: str
    x: np.ndarray
    y: np.ndarray
    caption: str = ""
