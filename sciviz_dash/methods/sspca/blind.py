"""The labels' end of ssPCA with blind placing.

The plane of least confusion says where each class lies. Each cell is then put there by a linear map
of its kernel components that was fitted without it. Classes that the plane still piles on one
another are given room, and cells follow by their chances of each class.
"""

from dataclasses import dataclass

import numpy as np

from ..algebra import product
from ..blind.islands import Discs, Islands, uncrowd
from ..blind.learnt import Learnt
from ..checks import EncodedLabels
from ..parallel import by_rows

_ROWS = 1 << 14


@dataclass(frozen=True)
class BlindEnd:
    """The fitted cells' `places`, and the map and islands that give those of new cells."""

    places: np.ndarray
    axes: np.ndarray
    islands: Islands

    def place(self, components: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Place new cells, from their centred kernel components and their chances."""
        return self.islands.place(product(components, self.axes), chances)


def blind_end(
    components: np.ndarray,
    label_axes: np.ndarray,
    ridge: np.ndarray,
    labels: EncodedLabels,
    learnt: Learnt,
) -> BlindEnd:
    """Place the cells much as `label_axes` would, but with no cell moved by its own label."""
    recognition = learnt.classifier.recognition
    rows = recognition.rows
    parts = recognition.parts
    codes = labels.codes[rows]
    known = components[rows].astype(float)
    seen = known @ label_axes
    of_all, without_part = _refitted(known, label_axes, ridge, codes, parts[rows])
    stacked = np.hstack(without_part)

    def place_rows(block: slice) -> np.ndarray:
        by_part = (components[block] @ stacked.astype(components.dtype)).reshape(
            block.stop - block.start, len(without_part), -1
        )
        return by_part[np.arange(len(by_part)), parts[block]]

    plane = by_rows(place_rows, len(components), _ROWS)
    islands = uncrowd(Discs.of(plane[rows], codes), learnt.shares)
    # The blend of λ needs both of its ends to be centred, and equally wide.
    drawn = islands.place(plane, learnt.chances)
    stretch = float(np.sqrt(seen.var(axis=0).sum() / max(drawn[rows].var(axis=0).sum(), 1e-30)))
    centre = drawn.mean(axis=0, dtype=float)
    islands = Islands(stretch * islands.scales, stretch * (islands.shifts - centre))
    return BlindEnd(stretch * (drawn - centre.astype(drawn.dtype)), of_all, islands)


def _refitted(
    X: np.ndarray, axes: np.ndarray, ridge: np.ndarray, codes: np.ndarray, parts: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Fit maps that take cells to their class's centre: on all cells, and without each part."""
    seen = X @ axes
    centres = Discs.of(seen, codes).centres
    weights = 1 / np.sqrt(np.bincount(codes))[codes]
    weights *= len(X) / weights.sum()
    X = X - weights @ X / len(X)
    targets = centres[codes] - weights @ centres[codes] / len(X)

    def sums(own: np.ndarray) -> np.ndarray:
        return (X[own].T * weights[own]) @ np.hstack([X[own], targets[own]])

    def solved(summed: np.ndarray) -> np.ndarray:
        squares, crosses = np.hsplit(summed, [len(summed)])
        return np.linalg.solve(squares + np.diag(ridge * len(X)), crosses)

    of_parts = [sums(parts == part) for part in range(parts.max() + 1)]
    total = np.sum(of_parts, axis=0)
    of_all = solved(total)
    # Few classes span fewer directions than the picture has. The others hold no label, and stay.
    spanned = np.linalg.pinv(targets.T @ targets, rcond=1e-6, hermitian=True) @ (
        targets.T @ targets
    )
    kept = axes @ (np.eye(len(spanned)) - spanned)
    # Regression flattens the direction that it predicts worst, so the plane's shape is put back.
    reshaping = np.linalg.pinv(_spread(X @ (of_all + kept)), hermitian=True) @ _spread(seen)
    without_part = [(solved(total - own) + kept) @ reshaping for own in of_parts]
    return (of_all + kept) @ reshaping, without_part


def _spread(points: np.ndarray) -> np.ndarray:
    """The symmetric square root of the points' covariance."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(points.T)))
    return axes * np.sqrt(np.maximum(variances, 0)) @ axes.T
