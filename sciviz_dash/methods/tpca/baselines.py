"""The methods that topological PCA grew from. β and γ are relative, as they are there."""

import numpy as np

from ..checks import Matrix
from ..run import Run
from .estimator import DEFAULT_BETA, DEFAULT_GAMMA, RegularisedPCA


class SPCA(RegularisedPCA):
    """Sparse PCA: ‖X − QUᵀ‖² + β‖Q‖₂,₁."""

    axis_prefix = "sPC"
    robust = False

    def __init__(self, n_components: int = 2, *, beta: float = 0.3, random_state: int = 0) -> None:
        self.n_components = n_components
        self.beta = beta
        self.random_state = random_state

    def _fit(self, X: Matrix, labels: None, run: Run) -> np.ndarray:
        return self._solve(X, run, "gaussian", None, 0.0)


class GLSPCA(RegularisedPCA):
    """Graph Laplacian sparse PCA: sparse PCA + γ·tr(QᵀLQ), on one Gaussian-weighted graph."""

    axis_prefix = "gLSPC"
    robust = False

    def __init__(
        self,
        n_components: int = 2,
        *,
        beta: float = DEFAULT_BETA,
        gamma: float = DEFAULT_GAMMA,
        random_state: int = 0,
    ) -> None:
        self.n_components = n_components
        self.beta = beta
        self.gamma = gamma
        self.random_state = random_state

    def _fit(self, X: Matrix, labels: None, run: Run) -> np.ndarray:
        return self._solve(X, run, "gaussian", None, self.gamma)


class RGLSPCA(GLSPCA):
    """Robust gLSPCA, whose loss is ‖X − QUᵀ‖₂,₁."""

    axis_prefix = "RgLSPC"
    robust = True
