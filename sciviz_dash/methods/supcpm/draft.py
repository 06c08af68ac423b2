"""Quick frames for a drag on many cells: carry a finished picture along with its landmarks."""

import numpy as np

from ..parallel import by_rows

_ROWS = 1 << 15


def carry(
    Z: np.ndarray, codes: np.ndarray, before: np.ndarray, after: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Move each class of Z by the affine map that best takes its landmarks from before to after.

    `codes` are the classes of the rows of Z, and `own` those of the landmarks.
    """
    maps = np.stack([_affine(before[own == c], after[own == c]) for c in range(own.max() + 1)])
    by_axis = np.ascontiguousarray(maps.transpose(1, 0, 2), np.float32)

    def move(rows: slice) -> np.ndarray:
        moved = by_axis[-1].take(codes[rows], axis=0)
        for axis, images in enumerate(by_axis[:-1]):
            moved += Z[rows, axis, None] * images.take(codes[rows], axis=0)
        return moved

    return by_rows(move, len(Z), _ROWS)


def _affine(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The (s + 1, s) least-squares map. With few landmarks it tends to a plain rescaling."""
    a = before - before.mean(axis=0)
    b = after - after.mean(axis=0)
    spread = float((a**2).sum()) + 1e-12
    ridge = spread / len(a) ** 2 * np.eye(a.shape[1])
    rescaling = np.sqrt(((b**2).sum() + 1e-12) / spread)
    linear = np.linalg.solve(a.T @ a + ridge, a.T @ b + ridge * rescaling)
    return np.vstack([linear, after.mean(axis=0) - before.mean(axis=0) @ linear])
