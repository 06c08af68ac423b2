"""Similarity kernels between cells."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import squareform

from ..lazy import lazy
from .parallel import for_rows
from .settings import DEGREE, WIDTH

# So few rows of a kernel stay in the cache from one step to the next.
CHUNK_ROWS = 128


@dataclass(frozen=True)
class Kernel:
    """Similarity to fixed `anchors`: a·b, (a·b/scale + 1)^degree or exp(−‖a − b‖²/scale)."""

    name: str
    anchors: np.ndarray
    origin: np.ndarray
    scale: float
    degree: int

    def __call__(self, X: np.ndarray) -> np.ndarray:
        K = np.empty((len(X), len(self.anchors)), self.anchors.dtype)
        for_rows(lambda rows: self._fill(X[rows], K[rows]), len(X), CHUNK_ROWS)
        return K

    def _fill(self, X: np.ndarray, K: np.ndarray) -> None:
        X = (X - self.origin).astype(K.dtype, copy=False)
        if self.name == "linear":
            K[:] = X @ self.anchors.T
        elif self.name == "poly":
            K[:] = (X @ self.anchors.T / self.scale + 1) ** self.degree
        else:
            np.matmul(_left_factor(X), self._exponents, out=K)
            # Denormal numbers would slow every later product a hundredfold.
            np.exp(np.clip(K, -40, 0, out=K), out=K)

    @lazy
    def _exponents(self) -> np.ndarray:
        return _right_factor(self.anchors) * (-1 / self.scale)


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
    return Kernel(name, anchors, origin, float(width * _typical_square(anchors)), degree)


def _typical_square(points: np.ndarray) -> float:
    """The median squared distance between centred points."""
    n = len(points)
    left = _left_factor(points)
    right = _right_factor(points)
    squares = np.empty(n * (n - 1) // 2, points.dtype)

    def fill(rows: slice) -> None:
        """The pairs of these points with earlier points, and then with each other."""
        first = rows.start * (rows.start - 1) // 2
        shape = (rows.stop - rows.start, rows.start)
        middle = first + shape[0] * shape[1]
        np.matmul(left[rows], right[:, : rows.start], out=squares[first:middle].reshape(shape))
        among = squareform(left[rows] @ right[:, rows], checks=False)
        squares[middle : middle + len(among)] = among

    for_rows(fill, n, CHUNK_ROWS)
    # NumPy's median asks for several ranks at once, which takes eight times as long as one.
    half = len(squares) // 2
    squares.partition(half)
    median = squares[half] if len(squares) % 2 else (squares[half] + squares[:half].max()) / 2
    # Where most cells are copies of one, the median is only rounding.
    mean = 2 * points.var(axis=0, ddof=1, dtype=np.float64).sum()
    return max(median, 1e-3 * mean) or 1.0


def _left_factor(A: np.ndarray) -> np.ndarray:
    """Rows (a, ‖a‖², 1). Times the other factor's columns, they give ‖a − b‖² in one product."""
    return np.column_stack([A, np.einsum("ij,ij->i", A, A), np.ones(len(A), A.dtype)])


def _right_factor(B: np.ndarray) -> np.ndarray:
    """Columns (−2b, 1, ‖b‖²)."""
    return np.vstack([-2 * B.T, np.ones(len(B), B.dtype), np.einsum("ij,ij->i", B, B)])
