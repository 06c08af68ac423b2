"""Sparse discriminant analysis by optimal scoring (Clemmensen et al. 2011)."""

import warnings

import numpy as np

from ...errors import UserError
from .. import settings
from ..base import setting, with_settings
from ..checks import EncodedLabels, Matrix
from ..run import Run
from .axes import Axes, DiscriminantEmbedder, discriminants, filled, unit_within
from .moments import Moments, class_moments

_RIDGE = 1e-3
_ROUNDS = 10


@with_settings
class SparseLDA(DiscriminantEmbedder):
    """LDA with an elastic-net penalty that leaves each discriminant at most `n_features`."""

    n_features: int = setting(settings.FEATURES_PER_AXIS)

    def _fit(self, X: Matrix, labels: EncodedLabels, run: Run) -> np.ndarray:
        moments = class_moments(X, labels, self._seed, run)
        axes = run.stage(
            ("sparse LDA", self.n_components, self.n_features, self._seed),
            lambda: _sparse_axes(moments, self.n_components, self.n_features, run),
        )
        return self._adopt(axes, X)


def _sparse_axes(moments: Moments, s: int, n_features: int, run: Run) -> Axes:
    """Alternate between class scores θ and their elastic-net regression β on the features."""
    priors = moments.priors
    means = moments.means
    n = moments.degrees_of_freedom + len(priors)
    total = moments.within * (moments.degrees_of_freedom / n) + (means.T * priors) @ means
    total[np.diag_indices_from(total)] += _RIDGE
    # Starting from the principal axes of the class means needs no random numbers.
    starts = np.linalg.svd(means * np.sqrt(priors)[:, None], full_matrices=False)[0].T
    scores = np.ones((len(priors), 1))
    betas: list[np.ndarray] = []
    for start in starts[: min(s, len(priors) - 1)]:
        run.progress(0.2 + 0.8 * len(betas) / s, "Choosing features")
        theta = start / np.sqrt(priors)
        beta = np.zeros(len(total))
        for _ in range(_ROUNDS):
            theta = theta - scores @ (scores.T @ (priors * theta))
            if (length := np.sqrt(priors @ theta**2)) < 1e-9:
                break
            used = theta / length
            previous = beta
            beta = _lasso(total, means.T @ (priors * used), n_features)
            theta = means @ beta
            if np.allclose(beta, previous, atol=1e-4):
                break
        if beta.any():
            scores = np.column_stack([scores, used])
            betas.append(beta)
    if not betas:
        raise UserError("The groups have the same mean in every feature.")
    B = np.column_stack(betas)
    chosen = np.flatnonzero(B.any(axis=1))
    moments = moments.subset(chosen)
    B = B[chosen]
    B = unit_within(B, moments)
    between = priors @ (moments.means @ B) ** 2
    order = np.argsort(-between)
    every = priors @ (moments.means @ discriminants(moments).vectors) ** 2
    return filled(Axes(moments, B[:, order], between[order] / max(every.sum(), between.sum())), s)


def _lasso(total: np.ndarray, target: np.ndarray, n_features: int) -> np.ndarray:
    """The last point of the lasso path with at most `n_features` coefficients."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import lars_path_gram

    # The path stops early at a copy of a chosen feature, which is what is wanted.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        path = lars_path_gram(target, total, n_samples=1, max_iter=2 * n_features, method="lasso")
    small_enough = np.count_nonzero(path[2], axis=0) <= n_features
    return path[2][:, np.flatnonzero(small_enough)[-1]]
