"""The methods that topological PCA grew from. β and γ are relative, as they are there."""

import numpy as np

from .. import settings
from ..base import setting, with_settings
from ..checks import Matrix
from ..run import Run
from .estimator import RegularisedPCA


@with_settings
class SPCA(RegularisedPCA):
    """Sparse PCA: ‖X − QUᵀ‖² + β‖Q‖₂,₁."""

    axis_prefix = "sPC"
    robust = False

    beta: float = setting(settings.SPCA_BETA)

    def _fit(self, X: Matrix, labels: None, run: Run) -> np.ndarray:
        return self._solve(X, run, "gaussian", None, 0.0)


@with_settings
class GLSPCA(RegularisedPCA):
    """Graph Laplacian sparse PCA: sparse PCA + γ·tr(QᵀLQ), on one Gaussian-weighted graph."""

    axis_prefix = "gLSPC"
    robust = False

    gamma: float = setting(settings.GAMMA)

    def _fit(self, X: Matrix, labels: None, run: Run) -> np.ndarray:
        return self._solve(X, run, "gaussian", None, self.gamma)


class RGLSPCA(GLSPCA):
    """Robust gLSPCA, whose loss is ‖X − QUᵀ‖₂,₁."""

    axis_prefix = "RgLSPC"
    robust = True
