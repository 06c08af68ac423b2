"""The confusion label term: λ blends the axes of most variance with those of least confusion."""

from dataclasses import dataclass

import numpy as np

from ..algebra import (
    orthonormal,
    product,
    rotation,
    top_eigenpairs,
    transposed_product,
)
from ..checks import EncodedLabels
from ..confusion import MOST_STARTS
from ..hsslda.axes import clearest
from ..hsslda.moments import class_moments
from ..landmarks import uniform_subset
from ..run import Run
from .centred import CentredKernel
from .subspace import Basis

_COMPONENTS = 60
_FEW_LANDMARKS = 1000
_SPARE_AXES = 2
_SPARE_VECTORS = 12
_FEWEST_ITERATIONS = 2
_MOST_ITERATIONS = 4
_TOLERANCE = 1e-3


def component_basis(K: np.ndarray, weights: np.ndarray, s: int, seed: int) -> Basis:
    """The leading eigenvectors of KHK, which see no labels.

    Those for the labels' end count each landmark once. Weighted by the cells that they stand for,
    a rare class would be too faint to get a component, and could not be told from its neighbours.
    """
    if len(K) <= _FEW_LANDMARKS:
        K = K.astype(np.float64)  # the last components are faint, and here precision is cheap
    components, converged = _eigenvectors(K, np.ones(len(K)), max(_COMPONENTS, s), s, seed)
    if (weights == 1).all():
        return Basis(components, converged)
    weighted, converged = _eigenvectors(K, weights, s + _SPARE_AXES, s, seed)
    n_weighted = weighted.shape[1]
    both = np.hstack([weighted, components])
    return Basis(both, converged, slice(0, n_weighted), slice(n_weighted, None))


def _eigenvectors(
    K: np.ndarray, weights: np.ndarray, size: int, s: int, seed: int
) -> tuple[np.ndarray, bool]:
    """Coefficients on the columns of K for the first `size` eigenvectors of KHK.

    Also whether the first s converged, which they may not if the spectrum is flat.
    """
    A = CentredKernel(K, weights)
    # Rows of A are its products with unit vectors, so a start from them has had one pass for free.
    images = A.rows(uniform_subset(A.size, size + _SPARE_VECTORS, seed)).T
    for done in range(1, _MOST_ITERATIONS + 1):
        basis = orthonormal(images)
        images = A.normal_times(basis)
        squares, turn = top_eigenpairs(basis.T @ images, basis.shape[1])
        real = squares > A.rounding**2 * squares[0]
        squares = squares[real]
        images = images @ turn[:, real]
        residuals = images[:, :s] - basis @ turn[:, real][:, :s] * squares[:s]
        allowed = _TOLERANCE * np.sqrt(squares[0] * squares[:s])
        converged = bool((np.linalg.norm(residuals, axis=0) <= allowed).all())
        if converged and done >= _FEWEST_ITERATIONS:
            break
    # The images are two passes ahead of the basis, and AᵀA is close to F·Fᵀ (Nyström).
    F = images / np.sqrt(squares)
    values, turn = top_eigenpairs(F.T @ F, size)
    return F @ (turn / np.sqrt(values)) * np.sqrt(weights)[:, None], converged


@dataclass(frozen=True)
class Blend:
    """Axes at any λ, on a straight line. `layout` has each class's place at the labels' end.

    `ridge` is the variance that was added to each of the components for the labels' end.
    """

    variance_axes: np.ndarray
    label_axes: np.ndarray
    layout: np.ndarray
    ridge: np.ndarray

    def at(self, lam: float) -> np.ndarray:
        return (1 - lam) * self.variance_axes + lam * self.label_axes


def blend(
    cells: np.ndarray,
    basis: Basis,
    variance_axes: np.ndarray,
    labels: EncodedLabels,
    seed: int,
    layout: np.ndarray | None,
    most_starts: int = MOST_STARTS,
) -> Blend:
    """From `variance_axes` to the clearest axes of the kernel components in `cells`.

    Those are scaled and turned to match the first, so that no λ makes the two cancel. With another
    blend's `layout`, they are arranged and turned like that instead.
    """
    s = variance_axes.shape[1]
    moments = class_moments(cells[:, basis.for_labels], labels, seed, Run(), evened=True)
    # One cell's worth of variance is added in every direction of the kernel's feature space, so
    # that a faint component counts only if many cells back it. In that space a component's
    # variance is proportional to its standard deviation here, `scale`.
    ridge = np.diag(moments.within) @ moments.scale / len(cells)
    ridged = moments.with_ridge(ridge / moments.scale)
    vectors = clearest(ridged, s, seed, layout, most_starts).vectors
    vectors = np.pad(vectors, ((0, 0), (0, s - vectors.shape[1])))

    start = product(cells[:, basis.for_variance], variance_axes)
    end = product(cells[:, basis.for_labels], moments.loadings(vectors))
    if layout is None or layout.shape[1] != s:
        vectors = vectors @ rotation(transposed_product(end, start))
    else:
        vectors = vectors @ rotation((moments.means @ vectors).T @ layout)
    stretch = np.sqrt(start.var(axis=0, dtype=float).sum() / end.var(axis=0, dtype=float).sum())
    ends = np.zeros((2, cells.shape[1], s))
    ends[0, basis.for_variance] = variance_axes
    ends[1, basis.for_labels] = stretch * moments.loadings(vectors)
    added = np.ones(len(moments.centre))  # any, for a component that is constant
    added[moments.features] = ridge * moments.scale
    return Blend(ends[0], ends[1], moments.means @ vectors, added)
