"""Principal components of dense or sparse data."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import UserError
from .algebra import column_means, gram, project, signed, top_eigenpairs, transposed_product
from .base import LinearEmbedder
from .checks import ALL_ALIKE, Matrix, as_matrix, dense
from .covariance import scatter
from .landmarks import uniform_subset
from .run import Run

_WIDEST_GRAM = 4000
_GRAM_PRODUCTS = 1.2e11  # n·p² beyond which the covariance comes from a subset of cells
_SPARE_AXES = 14
_REFINEMENTS = 2
_AXES_OF_GENES = 100
_LARGEST_PANEL = 200


@dataclass(frozen=True)
class PrincipalComponents:
    """A fitted PCA, with the largest component first.

    The shapes are: `scores` (n, k), `components` (k, p), `mean` (p,) and `variances` (k,).
    `further` (m, p) are the next components, up to 100 in all, or all those of a small panel.
    """

    scores: np.ndarray
    components: np.ndarray
    mean: np.ndarray
    variances: np.ndarray
    further: np.ndarray
    notes: tuple[str, ...] = ()

    def transform(self, X: Matrix) -> np.ndarray:
        scores = project(as_matrix(X, keep_sparse=True), self.mean, self.components.T)
        return scores.astype(np.float32, copy=False)

    def further_scores(self, X: Matrix) -> np.ndarray:
        """Give the cells' scores on the `further` components."""
        if not len(self.further):
            return np.zeros((X.shape[0], 0), np.float32)
        return replace(self, components=self.further).transform(X)


def principal_components(
    X: Matrix, k: int, run: Run | None = None, *, centred: bool = True
) -> PrincipalComponents:
    """The first k principal components, or as many as the data have. Uncentred, it is an SVD."""
    run = run or Run()
    return run.stage(
        ("principal components" if centred else "singular vectors", k),
        lambda: _decompose(as_matrix(X, keep_sparse=True), k, run, centred),
    )


def _decompose(X: Matrix, k: int, run: Run, centred: bool) -> PrincipalComponents:
    n, p = X.shape
    mean = column_means(X) if centred else np.zeros(p)
    affordable = int(_GRAM_PRODUCTS / p**2) if p <= _WIDEST_GRAM else _WIDEST_GRAM
    run.progress(0, "Finding principal components")
    notes: tuple[str, ...] = ()
    n_wanted = max(k, p if p <= _LARGEST_PANEL else _AXES_OF_GENES)
    if n <= affordable:
        first = _leading_axes(X, mean, n_wanted)
        axes = first[:, :k]
    else:
        subset = X[uniform_subset(n, affordable)]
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
    return PrincipalComponents(scores, axes.T, mean, variances, further.T, notes)


def _centred_transpose_times(X: Matrix, mean: np.ndarray, V: np.ndarray) -> np.ndarray:
    return transposed_product(X, V) - np.outer(mean, V.sum(axis=0, dtype=np.float64))


def _leading_axes(X: Matrix, mean: np.ndarray, k: int) -> np.ndarray:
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
