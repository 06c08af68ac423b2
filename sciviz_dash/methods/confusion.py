"""Confusion: the share of cells that a picture can be expected to put in the wrong class.

Two classes whose means are d standard deviations apart are mistaken for each other at odds of
exp(−0.907·d). That is the Gaussian error Φ(−d/2), with the heavier tails of a logistic curve, which
real cells have. A class whose odds add up to r loses r / (1 + r) of its cells.

Every pair counts, but a pair that is already apart gains nothing from moving further. Eigenvectors
do the opposite: they spend the picture on the pairs that are farthest apart.
"""

import numpy as np
from scipy.optimize import minimize

from .algebra import top_eigenpairs

_DECAY = np.pi / np.sqrt(12)  # of a logistic curve of unit variance, halfway between the means
MOST_STARTS = 16
_PAIRS_AT_ONCE = 40_000  # many classes get fewer starts, so that time and memory stay bounded
_SCOUTING_STEPS = 40
_FINAL_STEPS = 200
_TINY = 1e-300


def odds(squared_gaps: np.ndarray) -> np.ndarray:
    """The odds of mistaking one class for another, from the squared distance of their means."""
    return np.exp(-_DECAY * np.sqrt(np.maximum(squared_gaps, 0)))


def confusion(summed_odds: np.ndarray) -> np.ndarray:
    """The mean share of a class that is mistaken, from each class's odds along the last axis."""
    return (summed_odds / (1 + summed_odds)).mean(axis=-1)


def clearest_axes(
    means: np.ndarray,
    n_axes: int,
    seed: int,
    layout: np.ndarray | None = None,
    most_starts: int = MOST_STARTS,
) -> np.ndarray:
    """Orthonormal axes for class `means`, in a space of unit variance within classes.

    The first two span the plane of least confusion, whatever the number of axes. Any others are
    those along which the classes that the plane still confuses differ most.

    Several arrangements of the classes can be almost equally clear. A `layout`, which is each
    class's place in another picture, keeps to that one.
    """
    n_dimensions = means.shape[1]
    n_first = min(n_axes, 2)
    if n_dimensions <= n_first:
        return np.eye(n_dimensions)
    if layout is None or layout.shape[1] < n_first:
        starts = _spread_starts(means, n_first, seed, most_starts)
    else:
        starts = np.linalg.pinv(means) @ layout[None, :, :n_first]
    plane = _clearest_plane(means, starts)
    plane = plane @ top_eigenpairs(np.atleast_2d(np.cov(plane.T @ means.T)), n_first)[1]
    rest = np.linalg.svd(plane)[0][:, n_first:]
    still_confused = odds(_squared_gaps(means @ plane))
    left = means @ rest
    scatter = left.T @ _weighted_differences(still_confused, left)
    return np.hstack([plane, rest @ top_eigenpairs(scatter, n_axes - n_first)[1]])


def _spread_starts(means: np.ndarray, n_axes: int, seed: int, most: int) -> np.ndarray:
    """A stack of planes: that of the first axes, and random ones."""
    n_classes, n_dimensions = means.shape
    n_starts = int(np.clip(_PAIRS_AT_ONCE // n_classes**2, 1, most))
    # Random mixes of the class means do not depend on the signs of the axes that they come in.
    mixes = np.random.default_rng(seed).standard_normal((n_starts, n_classes, n_axes))
    starts = np.linalg.pinv(means) @ mixes
    starts[0] = np.eye(n_dimensions, n_axes)
    return starts


def _clearest_plane(means: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Find the plane in which the classes are least confused.

    There are many local minima, so scout from every start and finish the best.
    """
    scouted = _descend(means, np.linalg.qr(starts)[0], _SCOUTING_STEPS)
    best = log_confusion(means, scouted)[0].argmin()
    return _descend(means, scouted[[best]], _FINAL_STEPS)[0]


def _descend(means: np.ndarray, planes: np.ndarray, n_steps: int) -> np.ndarray:
    """Improve a stack of planes. They are independent, so one L-BFGS run on their sum does all."""

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        values, gradients = log_confusion(means, flat.reshape(planes.shape))
        return values.sum(), gradients.ravel()

    descent = minimize(
        objective, planes.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": n_steps}
    )
    return np.linalg.qr(descent.x.reshape(planes.shape))[0]


def log_confusion(means: np.ndarray, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log confusion in the span of each of a stack of `planes`, and its gradient.

    The log keeps the slope steep where the classes are nearly apart.
    """
    n_classes = len(means)
    bases, triangles = np.linalg.qr(planes)
    places = means @ bases
    squared_gaps = _squared_gaps(places)
    pair_odds = odds(squared_gaps) * (1 - np.eye(n_classes))
    summed_odds = pair_odds.sum(axis=2)
    values = confusion(summed_odds) + _TINY

    # How hard each pair pushes apart: less, in a class that is lost among many others anyway.
    at_stake = (1 + summed_odds) ** -2
    pushes = pair_odds * (at_stake[:, :, None] + at_stake[:, None, :])
    pushes /= np.sqrt(squared_gaps + 1e-12)
    gradients = means.T @ _weighted_differences(pushes, places)
    gradients *= (-_DECAY / n_classes / values)[:, None, None]
    # Only leaving the plane changes anything; then undo the orthonormalising.
    gradients -= bases @ (bases.mT @ gradients)
    return np.log(values), gradients @ np.linalg.inv(triangles).mT


def _squared_gaps(places: np.ndarray) -> np.ndarray:
    """Squared distances between the rows of a table, or of each of a stack of tables."""
    axes = np.moveaxis(places, -1, 0)
    return sum(((axis[..., None] - axis[..., None, :]) ** 2 for axis in axes), np.zeros(1))


def _weighted_differences(weights: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each class a, the sum over b of weights[a, b] · (places[a] − places[b])."""
    return weights.sum(axis=-1, keepdims=True) * places - weights @ places
