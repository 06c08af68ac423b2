"""Class means and one pooled covariance: all that the LDA of any subset of features needs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...errors import UserError
from ..algebra import class_sums
from ..checks import ALL_ALIKE, EncodedLabels, Matrix, loaded
from ..covariance import scatter
from ..landmarks import choose_landmarks
from ..run import Run

_MAX_FEATURES = 5000
_GRAM_PRODUCTS = 8e10  # n·p² beyond which the covariance comes from a subset of cells
_FEWEST_CELLS = 20_000
_RIDGE = 1e-9


@dataclass(frozen=True)
class Moments:
    """Moments of the usable `features`, each divided by its standard deviation, `scale`.

    `means` (k, p) are centred on the grand mean, and `within` (p, p) is pooled over n − k.
    `centre` is the grand mean of every column of X, in its own units.
    """

    features: np.ndarray
    scale: np.ndarray
    means: np.ndarray
    within: np.ndarray
    priors: np.ndarray
    centre: np.ndarray
    degrees_of_freedom: int
    notes: tuple[str, ...]

    def subset(self, chosen: np.ndarray) -> Self:
        return replace(
            self,
            features=self.features[chosen],
            scale=self.scale[chosen],
            means=self.means[:, chosen],
            within=self.within[np.ix_(chosen, chosen)],
        )

    def shrunk(self, weight: float) -> Self:
        """With the correlations within classes moved this share of the way to zero."""
        within = (1 - weight) * self.within
        np.fill_diagonal(within, np.diag(self.within))
        return replace(self, within=within)

    def with_ridge(self, ridge: float | np.ndarray) -> Self:
        """With this added to each feature's variance within classes."""
        within = self.within.copy()
        within[np.diag_indices_from(within)] += ridge
        return replace(self, within=within)

    def total_times(self, axes: np.ndarray) -> np.ndarray:
        """The total covariance times `axes`."""
        n = self.degrees_of_freedom + len(self.priors)
        between = (self.means.T * self.priors) @ (self.means @ axes)
        return self.within @ axes * (self.degrees_of_freedom / n) + between

    def loadings(self, axes: np.ndarray) -> np.ndarray:
        """Axes in the data's own units, with a row for every column of X."""
        loadings = np.zeros((len(self.centre), axes.shape[1]))
        loadings[self.features] = axes / self.scale[:, None]
        return loadings


def class_moments(
    X: Matrix,
    labels: EncodedLabels,
    seed: int,
    run: Run,
    *,
    evened: bool = False,
    kept: tuple[int, ...] = (),
) -> Moments:
    """Measure the classes' means and their pooled covariance.

    `evened` weighs each class by the root of its size, so that no one class sets the covariance.
    The `kept` columns are used even where there are too many features to use all.
    """
    kept = kept if X.shape[1] > _MAX_FEATURES else ()
    return run.stage(
        ("class moments", seed, evened, kept), lambda: _measure(X, labels, seed, run, evened, kept)
    )


def _measure(
    X: Matrix, labels: EncodedLabels, seed: int, run: Run, evened: bool, kept: tuple[int, ...]
) -> Moments:
    n, p = X.shape
    k = len(labels.classes)
    notes = []
    if n == k:
        raise UserError("Every label has only one cell: choose labels that group the cells.")
    priors = labels.counts / n
    means = class_sums(X, labels.codes, k) / labels.counts[:, None]
    centre = priors @ means
    between = priors @ (means - centre) ** 2

    size = max(_FEWEST_CELLS, int(_GRAM_PRODUCTS / min(p, _MAX_FEATURES) ** 2))
    landmarks = choose_landmarks(labels.codes, size, seed)
    cells = loaded(X if size >= n else X[landmarks.rows])
    codes = labels.codes[landmarks.rows]
    if size < n:
        notes.append(f"Variation within groups is estimated from {size:,} cells.")

    features = np.arange(p)
    if p > _MAX_FEATURES:
        squares = landmarks.weights @ (cells * cells) / n - centre**2
        separation = between / np.maximum(squares, 1e-12)
        separation[list(kept)] = np.inf
        features = np.sort(np.argsort(-separation)[:_MAX_FEATURES])
        cells = cells[:, features]
        notes.append(f"Only the {_MAX_FEATURES:,} features that differ most by group are used.")
    own_means = means[:, features]
    weights = landmarks.weights * _evening(labels.counts)[codes] if evened else landmarks.weights

    def progress(done: float) -> None:
        run.progress(0.2 * done, "Measuring the groups")

    within = scatter(cells, own_means, codes, weights, progress=progress) / (n - k)
    scale = np.sqrt(np.diag(within) + between[features])
    varies = scale > 1e-12 * np.abs(centre[features])
    if not varies.any():
        raise UserError(ALL_ALIKE)
    features = features[varies]
    scale = scale[varies]
    within = within[np.ix_(varies, varies)] / np.outer(scale, scale)
    within[np.diag_indices_from(within)] += _RIDGE  # copies of a feature stay solvable
    means = (means - centre)[:, features] / scale
    return Moments(features, scale, means, within, priors, centre, n - k, tuple(notes))


def _evening(counts: np.ndarray) -> np.ndarray:
    """A weight for the cells of each class, which leaves the degrees of freedom as they are."""
    freedom = counts - 1
    weights = 1 / np.sqrt(np.maximum(freedom, 1))
    return weights * freedom.sum() / (weights @ freedom)
