"""Established methods to compare against, from their own libraries, which load on first use."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.sparse.linalg import ArpackError

from ..errors import UserError
from . import settings
from .algebra import class_sums, project, signed
from .base import Embedder, LinearEmbedder, setting, with_settings
from .checks import EncodedLabels, Matrix, as_start, loaded
from .extras import Extra, Loadings
from .kernels import fit_kernel
from .landmarks import uniform_subset
from .linear import principal_components
from .on_disk.matrix import OnDisk
from .parallel import N_THREADS, by_rows
from .parameters import SIMILARITY
from .run import Run

_KERNEL_LANDMARKS = 3000
_NMF_CELLS = 20_000


@with_settings
class KernelPCA(Embedder):
    """Kernel PCA, with the kernels of `SSPCA`."""

    axis_prefix = "kPC"
    has_ranked_axes = True

    kernel: str = setting(settings.KERNEL)
    width: float = settings.WIDTH.default

    def _fit(self, X: np.ndarray, labels: None, run: Run) -> np.ndarray:
        from sklearn import decomposition

        anchors = X[uniform_subset(len(X), _KERNEL_LANDMARKS, self._seed)]
        if len(anchors) < len(X):
            self.notes_.append(f"The axes come from {len(anchors):,} landmark cells.")
        self._kernel = fit_kernel(self.kernel, anchors, self.width)
        self._model = decomposition.KernelPCA(
            self.n_components, kernel=SIMILARITY, eigen_solver="randomized", random_state=self._seed
        ).fit(self._kernel(anchors).astype(np.float64))
        self._flips = np.ones(self.n_components)
        Z = self._transform(X)
        # Signs follow the principal components, which no setting moves.
        reference = self._padded(principal_components(X, self.n_components, run).scores)
        self._flips = np.where((Z * reference).sum(axis=0) < 0, -1.0, 1.0)
        return Z * self._flips

    def _transform(self, X: np.ndarray) -> np.ndarray:
        Z = by_rows(lambda rows: self._model.transform(self._kernel(X[rows])), len(X), 1024)
        return Z * self._flips


class SupervisedPCA(LinearEmbedder):
    """The top eigenvectors of XᵀHYYᵀHX (Barshan et al. 2011), then PCs of what they leave."""

    uses_labels = True
    axis_prefix = "SPC"

    def _fit(self, X: Matrix, labels: EncodedLabels, run: Run) -> np.ndarray:
        s = self.n_components
        sums = class_sums(X, labels.codes, len(labels.classes))
        self.mean_ = sums.sum(axis=0) / X.shape[0]
        axes = _row_space(sums - np.outer(labels.counts, self.mean_), len(labels.classes) - 1)
        axes = axes[:, :s]
        if (n_supervised := axes.shape[1]) < s:
            pcs = principal_components(X, s + 10, run)
            spread = np.sqrt(pcs.variances)[:, None] * pcs.components
            rank = min(s, len(spread)) - n_supervised
            axes = np.hstack([axes, _row_space(spread - spread @ axes @ axes.T, rank)])
            self.axis_names_[n_supervised:] = [
                f"Residual PC{i + 1}" for i in range(s - n_supervised)
            ]
        self.loadings_ = self._padded(axes)
        return project(X, self.mean_, axes)


def _row_space(M: np.ndarray, rank: int) -> np.ndarray:
    _, values, rows = np.linalg.svd(M, full_matrices=False)
    return signed(rows[values > 1e-7 * values[0]].T)[:, : max(rank, 0)]


class NMF(Embedder):
    """Non-negative matrix factorisation, X ≈ `embedding_` · `loadings_`ᵀ."""

    keeps_sparse = True
    axis_prefix = "Factor "
    extras = (Loadings,)

    def _fit(self, X: Matrix, labels: None, run: Run) -> np.ndarray:
        from sklearn import decomposition

        self._floor = np.minimum(X.min(axis=0), 0) if isinstance(X, np.ndarray) else np.zeros(1)
        if self._floor.any():
            self.notes_.append("Features with negative values were shifted to start at zero.")
        rows = uniform_subset(X.shape[0], _NMF_CELLS, self._seed)
        if len(rows) < X.shape[0]:
            self.notes_.append(f"The factors come from {len(rows):,} cells.")
        s = min(self.n_components, X.shape[1])
        self._model = decomposition.NMF(s, init="nndsvda", random_state=self._seed)
        with _library_call():
            self._model.fit(self._non_negative(loaded(X[rows])))
        self.loadings_ = self._padded(self._model.components_.T)
        return self._transform(X)

    def _transform(self, X: Matrix) -> np.ndarray:
        if isinstance(X, OnDisk):
            return np.vstack([*map(self._transform, X.blocks(lambda block, rows: block))])
        with _library_call():
            return self._model.transform(
                self._non_negative(X).astype(self._model.components_.dtype)
            )

    def _extra(self, kind: type[Extra]) -> Extra:
        return Loadings(self.loadings_)

    def _non_negative(self, X: Any) -> Any:
        if isinstance(X, np.ndarray) or self._floor.any():
            return np.maximum(X - self._floor, 0)
        if X.data.min(initial=0) < 0:
            raise UserError("NMF needs values of zero or more: use data that were not centred.")
        return X


@with_settings
class _NeighbourEmbedder(Embedder):
    """What UMAP and t-SNE share: a start, and a similarity matrix in place of features."""

    metric: str = settings.DISTANCES_FROM.default  # or any other that the library knows
    init: np.ndarray | None = None

    def _prepared(self, X: np.ndarray, *, fitting: bool = False) -> np.ndarray:
        """Give features as they are, and similarities as distances from 0 (most alike) to 1."""
        if fitting and len(X) < self.n_components + 3:
            raise UserError(f"This method needs at least {self.n_components + 3} cells.")
        if not self.takes_similarity:
            return X
        if fitting:
            self._most_alike = X.max()
            self._span = np.ptp(X)
            X = (X + X.T) / 2
            np.fill_diagonal(X, self._most_alike)
        return np.maximum(self._most_alike - X, 0) / self._span

    def _start(self, n: int) -> np.ndarray | None:
        if self.init is None:
            return None
        start = as_start(self.init, n, self.n_components)
        # Neither library can open out a flat axis, or part cells that start at one point.
        noise = np.random.default_rng(self._seed).standard_normal(start.shape)
        return start + 1e-4 * (start.std() or 1) * noise


@with_settings
class UMAP(_NeighbourEmbedder):
    """UMAP, from umap-learn. `metric` may be "cosine"; with "precomputed", X is a similarity."""

    axis_prefix = "UMAP"

    n_neighbors: int = setting(settings.NEIGHBOURS)
    min_dist: float = setting(settings.MIN_DIST)

    def _fit(self, X: np.ndarray, labels: EncodedLabels | None, run: Run) -> np.ndarray:
        start = self._start(len(X))
        X = self._prepared(X, fitting=True)
        run.progress(0, "Running UMAP")
        with _library_call():
            import umap

            self._model = umap.UMAP(**self.get_params())  # our settings have umap-learn's names
            self._model.set_params(
                n_neighbors=_at_most(self, self.n_neighbors, len(X) - 1, "the neighbour count"),
                init="spectral" if start is None else start,
                random_state=self._seed,
            )
            Z = self._model.fit_transform(X, None if labels is None else labels.codes)
        if labels and np.isnan(Z).any():
            raise UserError("Some cells have no neighbour in their group: lower the label weight.")
        return Z

    def _transform(self, X: np.ndarray) -> np.ndarray:
        if self.metric == "cosine":
            # A cell of zeros has no direction, and the library's index finds it no neighbours.
            X = np.where(X.any(axis=1, keepdims=True), X, 1)
        with _library_call():
            return self._model.transform(self._prepared(X))


@with_settings
class SupervisedUMAP(UMAP):
    """UMAP whose graph also heeds the labels, by `target_weight` from 0 to 1."""

    uses_labels = True

    target_weight: float = setting(settings.TARGET_WEIGHT)


@with_settings
class TSNE(_NeighbourEmbedder):
    """t-SNE, from openTSNE. With metric="precomputed", X is a cell-by-cell similarity."""

    axis_prefix = "t-SNE"
    most_components = 3

    perplexity: float = setting(settings.PERPLEXITY)

    def _fit(self, X: np.ndarray, labels: None, run: Run) -> np.ndarray:
        import openTSNE

        start = self._start(len(X))
        X = self._prepared(X, fitting=True)
        initialization: Any = "pca" if X.shape[1] >= self.n_components else "random"
        if start is not None:
            initialization = openTSNE.initialization.rescale(start)
        elif self.takes_similarity:
            initialization = "spectral"
        run.progress(0, "Running t-SNE")
        with _library_call():
            self._model = openTSNE.TSNE(
                self.n_components,
                perplexity=_at_most(self, self.perplexity, (len(X) - 1) // 3, "the perplexity"),
                metric=self.metric,
                initialization=initialization,
                negative_gradient_method="bh" if self.n_components == 3 else "auto",
                n_jobs=N_THREADS,
                random_state=self._seed,
            ).fit(X)
        Z = np.array(self._model)
        # openTSNE moves the middle of its picture to the origin before it places new cells.
        self._middle = (Z.max(axis=0) + Z.min(axis=0)) / 2
        return Z

    def _transform(self, X: np.ndarray) -> np.ndarray:
        perplexity = min(5, self.perplexity, (len(self.embedding_) - 1) // 3)
        with _library_call():
            placed = self._model.transform(self._prepared(X), perplexity=perplexity)
        return np.array(placed) + self._middle


@with_settings
class PHATE(Embedder):
    """PHATE, from the optional `phate` package."""

    axis_prefix = "PHATE"

    knn: int = setting(settings.REACH)
    decay: float = setting(settings.DECAY)

    def _fit(self, X: np.ndarray, labels: None, run: Run) -> np.ndarray:
        if find_spec("phate") is None:
            raise UserError("PHATE is not installed: run `pip install phate`.")
        if len(X) < 3:
            raise UserError("This method needs at least 3 cells.")
        run.progress(0, "Running PHATE")
        with _library_call():
            import phate

            self._model = phate.PHATE(
                self.n_components,
                knn=_at_most(self, self.knn, len(X) - 2, "the neighbour count"),
                decay=self.decay,
                random_state=self._seed,
                verbose=0,
            )
            Z = self._model.fit_transform(X)
        if len(X) > self._model.n_landmark:
            self.notes_.append(f"Diffusion runs through {self._model.n_landmark:,} landmarks.")
        return Z

    def _transform(self, X: np.ndarray) -> np.ndarray:
        with _library_call():
            return self._model.transform(X)


@contextmanager
def _library_call() -> Iterator[None]:
    """Silence a library's warnings, and put its refusals in our words.

    The libraries warn about their own tuning, and refuse odd data in their own terms.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UserError:
        raise
    except (ValueError, ArithmeticError, ArpackError) as error:
        advice = "try other settings, more cells or another method"
        raise UserError(f"This method could not lay out these cells: {advice}.") from error


def _at_most(model: Embedder, value: float, limit: float, name: str) -> Any:
    if value > limit:
        model.notes_.append(f"With so few cells, {name} was lowered to {limit:g}.")
    return min(value, limit)
