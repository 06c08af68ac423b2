"""The ssPCA estimator."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ...errors import UserError
from .. import settings
from ..algebra import class_sums, column_means, product, signed, transposed_product
from ..base import Embedder, setting, with_settings
from ..blind.learnt import Learnt, learn
from ..checks import EncodedLabels
from ..confusion import MOST_STARTS
from ..kernels import CHUNK_ROWS, Kernel, fit_kernel
from ..landmarks import Landmarks, choose_landmarks
from ..linear import principal_components
from ..parallel import by_rows
from ..parameters import BLIND, CONFUSION, Range
from ..run import Run
from .blend import Blend, blend, component_basis
from .blind import BlindEnd, blind_end
from .subspace import AlignedSolutions, Basis, Problem, kernel_basis

# Blind placing gives crowded classes room, so it needs less of a search for the clearest plane.
_BLIND_STARTS = 3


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
    for_labels: slice
    solutions: AlignedSolutions | Blend
    notes: list[str]


@dataclass(frozen=True)
class _Ends:
    """The blind pictures at λ = 0 and 1. Once they are made, the reduction's cells can go."""

    reduction: _Reduction
    learnt: Learnt
    start: np.ndarray
    end: BlindEnd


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
        term, that holds from this many cells on, and blind placing uses half as many.
    placing
        With the confusion term, "blind" places each cell by a map that never saw its label, and
        gives room to classes that the plane leaves on top of one another.
    n_leading
        The kernel uses only the first this many columns of X. Blind placing learns from all.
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
    placing: str = setting(settings.PLACING)
    n_leading: int | None = None

    def _fit(self, X: np.ndarray, labels: EncodedLabels, run: Run) -> np.ndarray:
        Range(10, whole=True).require("The number of landmarks", self.n_landmarks)
        leading = X if self.takes_similarity else self._leading(X, self.n_leading, run)
        self._blind: _Ends | None = None
        if self._is_blind:
            return self._fit_blind(X, leading, labels, run)
        reduction = self._reduction(leading, labels, self.width, run)
        self.notes_ += reduction.notes
        W = reduction.solutions.at(self.lam)
        self._features = _Features(reduction.features.kernel, reduction.features.basis @ W)
        self._centre = reduction.mean @ W
        return product(reduction.cells, W)

    def _fit_blind(
        self, X: np.ndarray, leading: np.ndarray, labels: EncodedLabels, run: Run
    ) -> np.ndarray:
        self._blind = ends = self._ends(X, leading, labels, self.width, run)
        self._features = ends.reduction.features
        self._centre = ends.reduction.mean
        self.notes_ += [*ends.reduction.notes, *ends.learnt.classifier.recognition.notes]
        return (1 - self.lam) * ends.start + self.lam * ends.end.places

    def _ends(
        self, X: np.ndarray, leading: np.ndarray, labels: EncodedLabels, width: float, run: Run
    ) -> _Ends:
        def compute() -> _Ends:
            layout = None
            if self._follows_the_usual_layout(width):
                usual = self._ends(X, leading, labels, settings.WIDTH.default, run)
                layout = cast(Blend, usual.reduction.solutions).layout
            reduction = self._reduce(leading, labels, width, layout, run)
            solutions = cast(Blend, reduction.solutions)
            own = reduction.for_labels
            components = reduction.cells[:, own]
            if self.takes_similarity:  # which has no features to learn from
                learnt = learn(components, components.shape[1], labels, self._seed, run)
            else:
                learnt = learn(X, leading.shape[1], labels, self._seed, run)
            end = blind_end(components, solutions.label_axes[own], solutions.ridge, labels, learnt)
            start = product(reduction.cells, solutions.variance_axes)
            return _Ends(replace(reduction, cells=np.empty(0)), learnt, start, end)

        return run.stage(("ssPCA's ends", labels.groups is None, *self._key(width)), compute)

    def _transform(self, X: np.ndarray) -> np.ndarray:
        leading = X if self.takes_similarity else X[:, : self.n_leading]
        cells = self._features(leading) - self._centre
        if (ends := self._blind) is None:
            return cells
        own = cells[:, ends.reduction.for_labels]
        chances = ends.learnt.chances_of(own if self.takes_similarity else X)
        start = cells @ cast(Blend, ends.reduction.solutions).variance_axes
        return (1 - self.lam) * start + self.lam * ends.end.place(own, chances)

    @property
    def _is_blind(self) -> bool:
        return self.placing == BLIND and self.label_term == CONFUSION

    @property
    def _n_columns(self) -> int:
        """How many landmarks the kernel gets. Blind placing has other means to fine detail."""
        return self.n_landmarks // 2 if self._is_blind else self.n_landmarks

    def _key(self, width: float) -> tuple[object, ...]:
        """All that a reduction depends on."""
        kernel = (self.kernel, width, self.degree, self._n_columns, self.n_leading)
        return (self.n_components, self.label_term, self._is_blind, *kernel, self._seed)

    def _follows_the_usual_layout(self, width: float) -> bool:
        """Every width keeps the default's arrangement of the classes, or the slider would jump."""
        is_usual = width == settings.WIDTH.default
        return self.label_term == CONFUSION and self.kernel == "rbf" and not is_usual

    def _reduction(
        self, X: np.ndarray, labels: EncodedLabels, width: float, run: Run
    ) -> _Reduction:
        layout = None
        if self._follows_the_usual_layout(width):
            usual = self._reduction(X, labels, settings.WIDTH.default, run)
            layout = cast(Blend, usual.solutions).layout
        return run.stage(
            ("ssPCA subspace", *self._key(width)),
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
        most = self._n_columns if self.label_term == CONFUSION else 2 * self._n_columns
        exact = given or len(X) <= most
        size = len(X) if exact else self._n_columns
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
            return _Reduction(
                features, mean, cells, basis.for_labels, AlignedSolutions(problem, anchor), notes
            )
        variance_axes = problem.facing(0, anchor)
        n_starts = _BLIND_STARTS if self._is_blind else MOST_STARTS
        solutions = blend(cells, basis, variance_axes, labels, self._seed, layout, n_starts)
        return _Reduction(features, mean, cells, basis.for_labels, solutions, notes)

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
