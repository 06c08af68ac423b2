"""Discriminants, and the residual principal components that follow them."""

from dataclasses import dataclass

import numpy as np

from ..algebra import project, signed, top_eigenpairs
from ..base import LinearEmbedder
from ..checks import Matrix
from ..confusion import MOST_STARTS, clearest_axes
from ..extras import Extra, Loadings
from .moments import Moments


@dataclass(frozen=True)
class Axes:
    """Directions in the space of `moments`, of unit variance within classes.

    The first few are discriminants, with a `share` of the between-class variance each.
    """

    moments: Moments
    vectors: np.ndarray
    shares: np.ndarray


def discriminants(moments: Moments) -> Axes:
    """Solve B·a = λ·W·a, for B = MᵀΠM, through the k × k matrix Π^½·M·W⁻¹·Mᵀ·Π^½."""
    weighted = moments.means.T * np.sqrt(moments.priors)
    solved = np.linalg.solve(moments.within, weighted)
    values, vectors = top_eigenpairs(weighted.T @ solved, min(len(solved), len(moments.priors) - 1))
    real = values > max(1e-13 * values[0], 1e-20)
    values = values[real]
    return Axes(moments, solved @ vectors[:, real] / np.sqrt(values), values / values.sum())


def clearest(
    moments: Moments,
    s: int,
    seed: int,
    layout: np.ndarray | None = None,
    most_starts: int = MOST_STARTS,
) -> Axes:
    """Up to s axes, of which the first two are the discriminants' plane of least confusion."""
    vectors = discriminants(moments).vectors
    vectors = vectors @ clearest_axes(moments.means @ vectors, s, seed, layout, most_starts)
    return filled(Axes(moments, vectors, between_shares(moments, vectors)), s)


def between_shares(moments: Moments, vectors: np.ndarray) -> np.ndarray:
    """Each axis's share of the variance between classes that all the discriminants hold."""
    whitened = np.linalg.solve(moments.within, moments.means.T).T
    total = moments.priors @ (moments.means * whitened).sum(axis=1)
    return moments.priors @ (moments.means @ vectors) ** 2 / total


def filled(axes: Axes, s: int) -> Axes:
    """Up to s axes: the discriminants, then the principal components of what they leave."""
    moments = axes.moments
    A = axes.vectors[:, :s]
    if A.shape[1] < min(s, len(A)):
        total = moments.total_times(np.eye(len(A)))
        explained = total @ A
        regression = np.linalg.lstsq(A.T @ explained, explained.T)[0]
        # Principal components belong to the data's own units.
        left = (total - explained @ regression) * np.outer(moments.scale, moments.scale)
        values, V = top_eigenpairs(left, s - A.shape[1])
        V = signed(V) * moments.scale[:, None]
        V = V[:, values > 1e-7 * (V**2).sum(axis=0)]
        A = np.hstack([A, unit_within(V - A @ (regression @ V), moments)])
    # Later classes go right and up, which holds steady as the features change.
    order = np.sqrt(np.arange(len(moments.priors)))
    trend = (moments.priors * order) @ moments.means @ A
    return Axes(moments, np.where(trend < -1e-9, -A, A), axes.shares[:s])


def unit_within(A: np.ndarray, moments: Moments) -> np.ndarray:
    return A / np.sqrt((A * (moments.within @ A)).sum(axis=0))


class DiscriminantEmbedder(LinearEmbedder):
    """Base of the LDA family.

    `explained_variance_ratio_` is each axis's share of the variance between classes, which is zero
    for a residual PC.
    """

    uses_labels = True
    axis_prefix = "LD"

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Tell which features the axes use.

        Parameters
        ----------
        indices
            Whether to give column numbers in place of a mask.

        Returns
        -------
        A mask of the features, or the numbers of those in use.
        """
        return np.flatnonzero(self._support) if indices else self._support.copy()

    def _extra(self, kind: type[Extra]) -> Extra:
        return Loadings(self.loadings_, self.explained_variance_ratio_)

    def _adopt(self, axes: Axes, X: Matrix, columns: np.ndarray | None = None) -> np.ndarray:
        """Keep the axes and return the picture. X may hold only the `columns` that matter."""
        moments = axes.moments
        n_found = len(axes.shares)
        n_axes = axes.vectors.shape[1]
        loadings = moments.loadings(axes.vectors)
        self.mean_ = moments.centre
        self.loadings_ = self._padded(loadings)
        self._support = np.isin(np.arange(len(loadings)), moments.features)
        self.explained_variance_ratio_ = self._padded(axes.shares[None])[0]
        self.axis_names_[n_found:n_axes] = [f"Residual PC{i + 1}" for i in range(n_axes - n_found)]
        self.notes_ += moments.notes
        held = slice(None) if columns is None else columns
        return project(X, self.mean_[held], loadings[held])
