"""The supCPM paper's yardstick: where the class means lie, and how spread each class is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sciviz_dash.metrics.classes import as_codes, class_means, class_variances


@dataclass(frozen=True)
class ClassMap:
    classes: np.ndarray
    positions: np.ndarray
    variances: np.ndarray


def class_map(X: np.ndarray, y: ArrayLike, picture: np.ndarray) -> ClassMap:
    """Classical MDS of the class means, turned to face the same way as the picture."""
    y = as_codes(y)
    known = y >= 0
    classes, codes = np.unique(y[known], return_inverse=True)
    if len(classes) < 2:
        raise ValueError("The class map needs at least two classes.")
    means, drawn = class_means(X[known], codes), class_means(picture[known, :2], codes)
    axes, lengths, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    positions = np.pad(axes * lengths, ((0, 0), (0, 1)))[:, :2]
    left, _, right = np.linalg.svd(positions.T @ (drawn - drawn.mean(axis=0)))
    return ClassMap(classes, positions @ left @ right, class_variances(X[known], codes))
