"""Linear discriminant analysis on all features."""

from dataclasses import replace

import numpy as np

from ..checks import EncodedLabels, Matrix
from ..run import Run
from .axes import DiscriminantEmbedder, discriminants, filled
from .moments import Moments, class_moments


class LDA(DiscriminantEmbedder):
    """Fisher's discriminants. With under two cells a feature, the covariance is shrunk."""

    def _fit(self, X: Matrix, labels: EncodedLabels, run: Run) -> np.ndarray:
        moments = class_moments(X, labels, self._seed, run)
        axes = run.stage(
            ("LDA", self.n_components, self._seed),
            lambda: filled(discriminants(_shrunk(moments)), self.n_components),
        )
        return self._adopt(axes, X)


def _shrunk(moments: Moments) -> Moments:
    """Oracle approximating shrinkage of the correlations, where the cells are too few."""
    W = moments.within
    n = moments.degrees_of_freedom
    p = len(moments.features)
    if n >= 2 * p:
        return moments
    variances = np.diag(W)
    square = np.mean(W**2 / np.outer(variances, variances))
    weight = min((square + 1) / max((n + 1) * (square - 1 / p), 1e-300), 1.0)
    note = f"Cells are few for so many features, so their covariance is shrunk by {weight:.0%}."
    return replace(moments.shrunk(weight), notes=(*moments.notes, note))
