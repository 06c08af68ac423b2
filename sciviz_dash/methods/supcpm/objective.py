"""The gradient of (1−w)·KL(P‖Q) + w·T/2, where T = tr(within) / tr(between).

Landmark j carries a mass u_j, the share of all cells that it stands for. P is scaled so that
Σ u_i·u_j·p_ij = 1, and gradients are per unit of mass, so that rare and common classes move alike.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit


@dataclass(frozen=True)
class Forces:
    """Sums over landmarks j for each point i, with k = 1 / (1 + ‖y_i − y_j‖²)."""

    pull: np.ndarray  # Σ u·p·k·(y_i − y_j)
    push: np.ndarray  # Σ u·k²·(y_i − y_j)
    stiffness: np.ndarray  # Σ u·p·k
    closeness: np.ndarray  # Σ u·k

    def normaliser(self, mass: np.ndarray) -> float:
        """Q's denominator, if the points are the landmarks. No landmark pairs with itself."""
        return max(float(mass @ (self.closeness - mass)), 1e-30)

    def kl_gradient(self, normaliser: float) -> np.ndarray:
        return 4 * (self.pull - self.push / normaliser)


def forces(points: np.ndarray, weighted_p: np.ndarray, Y: np.ndarray, mass: np.ndarray) -> Forces:
    """Sum the landmarks' pull and push on each point.

    `weighted_p` holds u_j·p_ij, with a row for each point and a column for each row of Y.
    """
    s = Y.shape[1]
    sums = np.empty((len(points), 8), np.float32)
    rows = _in_three_rows(Y)
    _sum_forces(_in_three_rows(points), weighted_p, rows, rows[2] if s == 3 else None, mass, sums)
    return Forces(sums[:, :s], sums[:, 3 : 3 + s], sums[:, 6], sums[:, 7])


def _in_three_rows(Y: np.ndarray) -> np.ndarray:
    rows = np.zeros((3, len(Y)), np.float32)
    rows[: Y.shape[1]] = Y.T
    return rows


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _sum_forces(
    points: np.ndarray,
    weighted_p: np.ndarray,
    Y: np.ndarray,
    depths: np.ndarray | None,
    mass: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Write each point's forces into its row of `sums`.

    `depths` is Y's third row. Without it, Numba compiles a quicker loop for a flat picture.
    """
    one = np.float32(1)
    for i in range(points.shape[1]):
        pull_x = pull_y = pull_z = push_x = push_y = push_z = stiffness = closeness = np.float32(0)
        for j in range(Y.shape[1]):
            dx = points[0, i] - Y[0, j]
            dy = points[1, i] - Y[1, j]
            dz = np.float32(0) if depths is None else points[2, i] - depths[j]
            k = one / (one + dx * dx + dy * dy + dz * dz)
            attraction = weighted_p[i, j] * k
            weighted_k = mass[j] * k
            repulsion = weighted_k * k
            pull_x += attraction * dx
            pull_y += attraction * dy
            pull_z += attraction * dz
            push_x += repulsion * dx
            push_y += repulsion * dy
            push_z += repulsion * dz
            stiffness += attraction
            closeness += weighted_k
        sums[i, 0] = pull_x
        sums[i, 1] = pull_y
        sums[i, 2] = pull_z
        sums[i, 3] = push_x
        sums[i, 4] = push_y
        sums[i, 5] = push_z
        sums[i, 6] = stiffness
        sums[i, 7] = closeness


class TraceRatio:
    """T at the landmarks' positions Y."""

    def __init__(self, Y: np.ndarray, mass: np.ndarray, codes: np.ndarray) -> None:
        shares = np.bincount(codes, mass)
        sums = np.column_stack([np.bincount(codes, mass * axis) for axis in Y.T])
        means = sums / shares[:, None]
        offsets = means - shares @ means
        self.between = max(float(shares @ (offsets**2).sum(axis=1)), 1e-12)
        within = float(mass @ ((Y - means[codes]) ** 2).sum(axis=1))
        # The gradient of T/2 is a spring to a point just beyond the class's mean.
        self._anchors = (means + within / self.between * offsets).astype(np.float32)

    def half_gradient(self, points: np.ndarray, codes: np.ndarray) -> np.ndarray:
        return (points - self._anchors[codes]) / self.between
