"""The supCPM paper's yardstick: where the class means lie, and how spread each class is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist, pdist, squareform

from sciviz_dash.errors import UserError
from sciviz_dash.metrics.classes import as_codes, class_means, class_variances

_STEPS = 200
_MOST_RANDOM_STARTS = 20
# Means nearer than this share of the longest distance count as one place.
_SAME_PLACE = 1e-5


@dataclass(frozen=True)
class ClassMap:
    """The classes' means laid out in a plane, with how true their distances are.

    `error` and `worst` are the typical (RMS) and largest relative error of a drawn distance.
    """

    classes: np.ndarray
    positions: np.ndarray
    variances: np.ndarray
    error: float
    worst: float


def class_map(X: np.ndarray, y: ArrayLike, picture: np.ndarray) -> ClassMap:
    """Lay the classes' means out in a plane, with the least relative error in their distances.

    Parameters
    ----------
    X
        Cells × features.
    y
        Each cell's class.
    picture
        Cells × axes. The map is turned to face it.

    Returns
    -------
    The `positions` and `variances` of the `classes`, and the typical and `worst` `error`.
    """
    y = as_codes(y)
    known = y >= 0
    classes, codes = np.unique(y[known], return_inverse=True)
    if len(classes) < 2:
        raise UserError("The distance map needs at least two groups of cells.")
    means = class_means(X[known], codes)
    variances = class_variances(X[known], codes)
    distances = pdist(means)
    if not distances.any():
        return ClassMap(classes, np.zeros((len(classes), 2)), variances, 0, 0)
    positions = _least_relative_stress(distances, _starts(means))
    drawn = class_means(picture[known, :2], codes)
    turn, _ = orthogonal_procrustes(positions, _two_columns(drawn - drawn.mean(axis=0)))
    errors = _relative_errors(positions, distances)
    typical = float(np.sqrt(np.mean(errors**2)))
    return ClassMap(classes, positions @ turn, variances, typical, float(errors.max()))


def _starts(means: np.ndarray) -> list[np.ndarray]:
    """Classical MDS, and random layouts in case that is a dead end: fewer as they grow dear."""
    axes, lengths, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    n_random = min(_MOST_RANDOM_STARTS, 100_000 // len(means) ** 2)
    scattered = np.random.default_rng(0).normal(size=(n_random, len(means), 2))
    return [_two_columns(axes * lengths), *scattered]


def _least_relative_stress(distances: np.ndarray, starts: list[np.ndarray]) -> np.ndarray:
    """SMACOF with each pair weighted by 1 / distance², which scikit-learn's does not offer."""
    targets = np.maximum(distances, _SAME_PLACE * distances.max())
    weights = squareform(1 / targets**2)
    pulls = squareform(1 / targets)
    # The constant makes the Laplacian invertible, and leaves centred layouts as they are.
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + weights.mean())
    layouts = []
    for positions in starts:
        for _ in range(_STEPS):
            drawn = cdist(positions, positions)
            ratios = np.divide(pulls, drawn, out=np.zeros_like(drawn), where=drawn > 0)
            positions = inverse @ (ratios.sum(axis=1)[:, None] * positions - ratios @ positions)
        layouts.append(positions)
    return min(layouts, key=lambda layout: np.square(_relative_errors(layout, distances)).sum())


def _relative_errors(positions: np.ndarray, distances: np.ndarray) -> np.ndarray:
    apart = distances > _SAME_PLACE * distances.max()
    return np.abs(pdist(positions)[apart] / distances[apart] - 1)


def _two_columns(points: np.ndarray) -> np.ndarray:
    return np.pad(points, ((0, 0), (0, 1)))[:, :2]
