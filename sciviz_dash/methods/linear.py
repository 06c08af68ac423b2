"""Principal components of dense or sparse data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from ..errors import UserError
from .algebra import (
    column_means,
    gram,
    multiplied,
    project,
    signed,
    top_eigenpairs,
    transposed_product,
)
from .base import LinearEmbedder
from .checks import ALL_ALIKE, Matrix, as_matrix, dense, loaded
from .covariance import scatter
from .landmarks import uniform_subset
from .on_disk.folder import remembered
from .rare_cells import worst_explained
from .run import Run

_WIDEST_GRAM = 4000
_GRAM_PRODUCTS = 1.2e11  # n·p² beyond which the covariance comes from a subset of cells
_SPARE_AXES = 14
_REFINEMENTS = 2
_MOST_CELLS_REFINED = 250_000
_UNUSUAL_CELLS = 1000
_UNUSUAL_WEIGHT = 3
_AXES_OF_GENES = 100
_LARGEST_PANEL = 200


@dataclass(frozen=True)
class PrincipalComponents:
    """A fitted PCA, with the largest component first.

    The shapes are: `scores` (n, k), `components` (k, p), `mean` (p,) and `variances` (k,).
    `further` (m, p) are the next components, up to 100 in all, or all those of a small panel.
    `known_scores` are the `scores`, followed by the further ones if the fit came by those too.
    `prominent` (k,) marks those that stand clear of the faintest. In a fit on a sample, a rare
    type's component does, and so comes before the noise however small it is.
    """

    known_scores: np.ndarray
    components: np.ndarray
    mean: np.ndarray
    variances: np.ndarray
    prominent: np.ndarray
    further: np.ndarray
    notes: tuple[str, ...] = ()

    @property
    def scores(self) -> np.ndarray:
        return self.known_scores[:, : len(self.components)]

    def transform(self, X: Matrix) -> np.ndarray:
        return _scores(as_matrix(X, keep_sparse=True), self.mean, self.components.T)

    def further_scores(self, X: Matrix) -> np.ndarray:
        """Give the cells' scores on the `further` components."""
        if not len(self.further):
            return np.zeros((X.shape[0], 0), np.float32)
        return _scores(as_matrix(X, keep_sparse=True), self.mean, self.further.T)


def principal_components(
    X: Matrix, k: int, run: Run | None = None, *, centred: bool = True
) -> PrincipalComponents:
    """The first k principal components, or as many as the data have. Uncentred, it is an SVD."""
    run = run or Run()
    return run.stage(
        ("principal components" if centred else "singular vectors", k),
        lambda: _decompose(as_matrix(X, keep_sparse=True), k, centred, run=run),
    )


def is_fitted_on_a_sample(n_cells: int, n_features: int) -> bool:
    return n_cells > max(_affordable_cells(n_features), _MOST_CELLS_REFINED)


def _affordable_cells(n_features: int) -> int:
    """Give the most cells whose exact covariance is quick to find."""
    return int(_GRAM_PRODUCTS / n_features**2) if n_features <= _WIDEST_GRAM else _WIDEST_GRAM


@remembered
def _scores(X: Matrix, mean: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return project(X, mean, axes).astype(np.float32, copy=False)


@remembered
def _decompose(X: Matrix, k: int, centred: bool, *, run: Run) -> PrincipalComponents:
    n, p = X.shape
    mean = column_means(X) if centred else np.zeros(p)
    affordable = _affordable_cells(p)
    run.progress(0, "Finding principal components")
    notes: tuple[str, ...] = ()
    n_wanted = max(k, p if p <= _LARGEST_PANEL else _AXES_OF_GENES)
    if is_fitted_on_a_sample(n, p):
        return _from_a_sample(X, mean, k, n_wanted, affordable, run)
    if n <= affordable:
        first = _leading_axes(loaded(X), mean, n_wanted)
        axes = first[:, :k]
    else:
        subset = loaded(X[uniform_subset(n, affordable)])
        first = _leading_axes(subset, mean, max(n_wanted, k + _SPARE_AXES))
        axes = first[:, : k + _SPARE_AXES]
        for step in range(_REFINEMENTS):
            run.progress((step + 1) / (_REFINEMENTS + 2), "Refining principal components")
            scores = project(X, mean, axes)
            axes = np.linalg.qr(_centred_transpose_times(X, mean, scores))[0]
        scores = project(X, mean, axes)
        axes = axes @ top_eigenpairs(transposed_product(scores, scores), k)[1]
        notes = (f"Principal components start from {affordable:,} cells, then are refined on all.",)
    axes = signed(axes)
    scores = project(X, mean, axes).astype(np.float32, copy=False)
    variances = np.einsum("ij,ij->j", scores, scores, dtype=np.float64) / (n - 1)
    further = first[:, k:n_wanted]
    # Refining has turned the first axes a little towards these.
    further = further - axes @ (axes.T @ further)
    prominent = _above_the_noise(variances)
    return PrincipalComponents(scores, axes.T, mean, variances, prominent, further.T, notes)


def _above_the_noise(variances: np.ndarray) -> np.ndarray:
    return variances > 1.5 * variances.min()


def _from_a_sample(
    X: Matrix, mean: np.ndarray, k: int, n_wanted: int, size: int, run: Run
) -> PrincipalComponents:
    """Fit on `size` random cells, and again with the cells that those explain worst.

    Among so many cells, a type of a hundred has less variance than noise, so even an exact fit
    gives it no component. Among the few that are fitted, its cells have enough.
    """
    n = X.shape[0]
    usual = uniform_subset(n, size)
    sample = loaded(X[usual])
    # Rough axes are enough to tell which cells are unusual.
    axes = _leading_axes(sample[::3], mean, k)
    run.progress(0.3, "Looking for unusual cells")
    unusual = worst_explained(X, mean, axes, sample, min(_UNUSUAL_CELLS, size // 10))
    run.progress(0.6, "Finding principal components")
    sample = loaded(X[np.r_[usual, np.repeat(unusual, _UNUSUAL_WEIGHT)]])
    axes, further = np.hsplit(_leading_axes(sample, mean, n_wanted), [k])
    scores = project(X, mean, np.hstack([axes, further])).astype(np.float32, copy=False)
    # The sample chooses the space, but all the cells choose and rank the axes within it.
    leading = scores[:, :k]
    variances, turn = top_eigenpairs(transposed_product(leading, leading) / (n - 1), k)
    turn = axes.T @ signed(axes @ turn)
    prominent = _above_the_noise(project(sample, mean, axes @ turn).var(axis=0, dtype=float))
    order = np.argsort(~prominent, kind="stable")
    turn = turn[:, order]
    note = (
        f"Principal components are fitted on {len(np.union1d(usual, unusual)):,} cells, the most "
        f"unusual included, and all {n:,} are placed by them."
    )
    scores = multiplied(scores, block_diag(turn, np.eye(further.shape[1])))
    return PrincipalComponents(
        scores, (axes @ turn).T, mean, variances[order], prominent[order], further.T, (note,)
    )


def _centred_transpose_times(X: Matrix, mean: np.ndarray, V: np.ndarray) -> np.ndarray:
    return transposed_product(X, V) - np.outer(mean, V.sum(axis=0, dtype=np.float64))


def _leading_axes(X: Any, mean: np.ndarray, k: int) -> np.ndarray:
    """Exact axes (p, ≤ k), from the Gram matrix of the shorter side of X."""
    n, p = X.shape
    # Single precision halves the time on genes; a few markers may differ hugely in scale.
    precision = np.dtype(X.dtype if min(n, p) > 256 else np.float64)
    if p <= n:
        G = scatter(X, mean[None], np.zeros(n, int), np.ones(n), precision)
    else:
        centre = mean.astype(precision)
        G = gram(lambda columns: (dense(X[:, columns]) - centre[columns]).T, p, n)
    values, vectors = top_eigenpairs(G.astype(precision), min(k, n - 1))
    rounding = max(10 * np.finfo(precision).eps, 1e-12)
    vectors = vectors[:, values > rounding * values[0]].astype(np.float64)
    if vectors.size == 0:
        raise UserError(ALL_ALIKE)
    if p <= n:
        return vectors
    axes = _centred_transpose_times(X, mean, vectors)
    return axes / np.linalg.norm(axes, axis=0)


class PCA(LinearEmbedder):
    """Principal component analysis, the baseline. `explained_variance_` has a value per axis."""

    axis_prefix = "PC"

    def _fit(self, X: Matrix, labels: None, run: Run) -> np.ndarray:
        pcs = principal_components(X, self.n_components, run)
        self.mean_ = pcs.mean
        self.loadings_ = self._padded(pcs.components.T)
        self.explained_variance_ = self._padded(pcs.variances[None])[0]
        self.notes_ += pcs.notes
        return pcs.scores
