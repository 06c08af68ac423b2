"""Similarity kernels between cells."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import squareform

from .algebra import squared_distances
from .settings import DEGREE, WIDTH


@dataclass(frozen=True)
class Kernel:
    """Similarity to fixed `anchors`: a·b, (a·b/scale + 1)^degree or exp(−‖a − b‖²/scale)."""

    name: str
    anchors: np.ndarray
    origin: np.ndarray
    scale: float
    degree: int

    def __call__(self, X: np.ndarray) -> np.ndarray:
        X = (X - self.origin).astype(self.anchors.dtype, copy=False)
        if self.name == "linear":
            return X @ self.anchors.T
        if self.name == "poly":
            return (X @ self.anchors.T / self.scale + 1) ** self.degree
        K = squared_distances(X, self.anchors)
        K *= -1 / self.scale
        # Denormal numbers would slow every later product a hundredfold.
        return np.exp(np.maximum(K, -40, out=K), out=K)


def fit_kernel(
    name: str, anchors: np.ndarray, width: float, degree: int = DEGREE.default
) -> Kernel:
    """Scale a kernel to the data: by the median squared distance, or the mean squared norm."""
    WIDTH.require(width)
    DEGREE.require(degree)
    if name != "rbf":
        # Only distances can be centred, and a large offset needs double precision.
        anchors = anchors.astype(np.float64)
        scale = (anchors**2).sum(axis=1).mean()
        return Kernel(name, anchors, np.zeros(anchors.shape[1]), float(scale), degree)
    origin = anchors.mean(axis=0)
    anchors = anchors - origin
    squares = squareform(squared_distances(anchors, anchors), checks=False)
    # Where most cells are copies of one, the median is only rounding.
    scale = max(np.median(squares), 1e-3 * squares.mean()) or 1.0
    return Kernel(name, anchors, origin, float(width * scale), degree)
