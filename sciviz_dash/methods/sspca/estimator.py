"""The ssPCA estimator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from ...errors import UserError
from .. import settings
from ..algebra import class_sums, column_means, product, signed, transposed_product
from ..base import Embedder, setting, with_settings
from ..checks import EncodedLabels
from ..kernels import CHUNK_ROWS, Kernel, fit_kernel
from ..landmarks import Landmarks, choose_landmarks
from ..linear import principal_components
from ..parallel import by_rows
from ..parameters import CONFUSION, Range
from ..run import Run
from .blend import Blend, blend, component_basis
from .subspace import AlignedSolutions, Basis, Problem, kernel_basis


@dataclass(frozen=True)
class _Features:
    """The map from cells to K·basis, where a kernel of None means that X is already K."""

    kernel: Kernel | None
    basis: np.ndarray

    def __call__(
        self, X: np.ndarray, progress: Callable[[float], None] | None = None
    ) -> np.ndarray:
        if (kernel := self.kernel) is None:
            return product(X, self.basis)
        basis = self.basis.astype(kernel.anchors.dtype)
        return by_rows(lambda rows: kernel(X[rows]) @ basis, len(X), CHUNK_ROWS, progress)


@dataclass(frozen=True)
class _Reduction:
    """All that does not depend on λ. `cells` holds the fitted cells' centred features."""

    features: _Features
    mean: np.ndarray
    cells: np.ndarray
    solutions: AlignedSolutions | Blend
    notes: list[str]


@with_settings
class SSPCA(Embedder):
    """Semisupervised PCA: Z = HKW, with W the top eigenvectors of (1−λ)·KHK + λ·KHYYᵀHK.

    K is the kernel matrix, H centres and Y is one-hot. Z is turned so that it moves smoothly in λ.

    Parameters
    ----------
    lam
        The label weight λ, from 0 (variance alone) to 1 (labels alone).
    label_term
        "published" is the term above. "confusion" goes beyond the paper: λ then blends the picture
        at λ = 0 with the kernel's plane in which the classes are least confused.
    kernel
        "rbf", "linear", "poly" or "precomputed". With the last, X is an n × n similarity, and
        `transform` takes the similarity of each new cell to each fitted one.
    width
        Multiplies the RBF's σ², the median squared distance.
    degree
        The polynomial kernel's degree.
    n_landmarks
        With more than twice this many cells, K has a column for only this many. For the confusion
        term, that holds from this many cells on.
    n_components
        The number of axes.
    random_state
        The seed of every random choice.

    Attributes
    ----------
    embedding_ : (n, n_components) array
        Coordinates of the fitted cells.
    notes_ : list of str
        A plain sentence for each approximation made.
    """

    uses_labels = True
    axis_prefix = "ssPC"

    lam: float = setting(settings.LAM)
    label_term: str = setting(settings.LABEL_TERM)
    kernel: str = setting(settings.KERNEL_OR_SIMILARITY)
    width: float = settings.WIDTH.default
    degree: int = settings.DEGREE.default
    n_landmarks: int = 2000

    def _fit(self, X: np.ndarray, labels: EncodedLabels, run: Run) -> np.ndarray:
        Range(10, whole=True).require("The number of landmarks", self.n_landmarks)
        reduction = self._reduction(X, labels, self.width, run)
        W = reduction.solutions.at(self.lam)
        self._features = _Features(reduction.features.kernel, reduction.features.basis @ W)
        self._centre = reduction.mean @ W
        self.notes_ += reduction.notes
        return product(reduction.cells, W)

    def _transform(self, X: np.ndarray) -> np.ndarray:
        return self._features(X) - self._centre

    def _reduction(
        self, X: np.ndarray, labels: EncodedLabels, width: float, run: Run
    ) -> _Reduction:
        # Every width keeps the default's arrangement of the classes, or the slider would jump.
        usual = settings.WIDTH.default
        layout = None
        if self.label_term == CONFUSION and self.kernel == "rbf" and width != usual:
            layout = cast(Blend, self._reduction(X, labels, usual, run).solutions).layout
        key = (self.label_term, self.kernel, width, self.degree, self.n_landmarks, self._seed)
        return run.stage(
            ("ssPCA subspace", self.n_components, *key),
            lambda: self._reduce(X, labels, width, layout, run),
        )

    def _reduce(
        self,
        X: np.ndarray,
        labels: EncodedLabels,
        width: float,
        layout: np.ndarray | None,
        run: Run,
    ) -> _Reduction:
        given = self.takes_similarity
        notes = []
        # The confusion term needs far more of the kernel's components, which makes a column dear.
        most = self.n_landmarks if self.label_term == CONFUSION else 2 * self.n_landmarks
        exact = given or len(X) <= most
        size = len(X) if exact else self.n_landmarks
        marks = choose_landmarks(labels.codes, size, self._seed)
        kernel = None if given else fit_kernel(self.kernel, X[marks.rows], width, self.degree)
        K = X if kernel is None else kernel(X[marks.rows])

        basis = self._basis(K, marks, labels, run)
        if not basis.converged:
            notes.append("The kernel has little structure, so its leading axes are approximate.")
        features = _Features(kernel, basis.vectors)
        if exact:
            cells = product(K, basis.vectors)
        else:
            cells = features(X, lambda done: run.progress((1 + done) / 2, "Placing cells"))
            notes.append(f"The kernel compares every cell with {len(K):,} landmark cells.")
        mean = column_means(cells)
        cells -= mean.astype(cells.dtype)

        spanning = cells[:, basis.for_variance]
        sums = class_sums(spanning, labels.codes, len(labels.classes))
        sums -= np.outer(labels.counts / len(X), sums.sum(axis=0))
        problem = Problem(transposed_product(spanning, spanning), sums.T @ sums)
        anchor = self._anchor(problem, spanning[marks.rows], None if given else X[marks.rows])
        if self.label_term != CONFUSION:
            return _Reduction(features, mean, cells, AlignedSolutions(problem, anchor), notes)
        solutions = blend(cells, basis, problem.facing(0, anchor), labels, self._seed, layout)
        return _Reduction(features, mean, cells, solutions, notes)

    def _basis(self, K: np.ndarray, marks: Landmarks, labels: EncodedLabels, run: Run) -> Basis:
        """What spans the axes at all λ."""

        def progress(done: float) -> None:
            run.progress(done / 2, "Decomposing the kernel")

        s = self.n_components
        if self.label_term == CONFUSION:
            progress(0)
            return component_basis(K, marks.weights, s, self._seed)
        return kernel_basis(K, marks.weights, labels.codes[marks.rows], s, self._seed, progress)

    def _anchor(self, problem: Problem, cells: np.ndarray, X: np.ndarray | None) -> np.ndarray:
        """Face the principal components of X, so that a change of kernel flips nothing."""
        variances, W = problem.eigenpairs(0, self.n_components)
        W = W[:, variances > 1e-11 * variances[0]]
        if W.size == 0:
            raise UserError("This kernel sees all cells as alike: try a smaller width.")
        reference = signed(cells @ W)
        if X is not None and np.ptp(X, axis=0).any():
            scores = principal_components(X, W.shape[1]).scores
            reference[:, : scores.shape[1]] = scores
        return cells.T @ (reference / np.linalg.norm(reference, axis=0))
