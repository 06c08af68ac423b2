"""Carrying a batch correction from the reduced space to the features themselves.

The corrected space says which cells are alike: those of one of its regions. From those, each
feature gets one factor or shift for each batch, whatever types of cell the batch holds.

Adding each cell's own correction to its features would mix the batches as well. But it writes the
cell's place among all the features into each one, so a few markers would seem to tell more than
they can. Here a corrected value depends only on the measured value and the batch.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sciviz_dash.dataset import passes
from sciviz_dash.dataset.matrices import Matrix
from sciviz_dash.methods.algebra import class_sums, in_blocks, stacked_blocks

_ROUNDS = 10
_ROWS = 4096
# An effect is shrunk as if this many more cells had the feature, and showed none.
_PRIOR_CELLS = 2


@dataclass(frozen=True)
class _Batches:
    """The `counts` of each batch's cells in each region, and the `sums` of its features."""

    counts: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, X: Matrix, batches: np.ndarray, regions: np.ndarray, n_regions: int) -> Self:
        n_batches = batches.max() + 1
        counts = np.bincount(batches * n_regions + regions, minlength=n_batches * n_regions)
        return cls(counts.reshape(n_batches, n_regions), class_sums(X, batches, n_batches))


@dataclass(frozen=True)
class Levels:
    """The `means` that each feature is to have in each region, in every batch.

    A batch multiplies a gene's counts, so features with no negative value are `scaled`. The others
    are shifted. Either way a zero stays zero. `prior` is the sum of a few typical values.
    """

    means: np.ndarray
    scaled: np.ndarray
    prior: np.ndarray

    @classmethod
    def of(cls, X: Matrix, batches: np.ndarray, regions: np.ndarray, n_regions: int) -> Self:
        """Fit regions and batches in turn, since neither need be spread evenly over the other."""
        totals = class_sums(X, regions, n_regions)
        seen = _Batches.of(X, batches, regions, n_regions)
        n_negative, n_positive = sum(in_blocks(X, _signs, _ROWS), np.zeros(1))
        scaled = n_negative == 0
        typical = totals.sum(axis=0) / np.maximum(n_positive, 1)
        prior = np.maximum(_PRIOR_CELLS * typical, 1e-12)
        ratios = np.ones_like(seen.sums)
        shifts = np.zeros_like(seen.sums)
        for _ in range(_ROUNDS):
            sizes = np.maximum(seen.counts.T @ ratios, 1e-12)
            fit = cls((totals - seen.counts.T @ shifts) / sizes, scaled, prior)
            ratios, shifts = fit._effects(seen)
        # The batches meet at their harmonic mean. At a higher level, the few stray counts of a
        # batch that all but lacks a gene would be blown up into outliers.
        weights = np.abs(seen.counts @ fit.means) + prior
        return cls(fit.means * weights.sum(axis=0) / (weights / ratios).sum(axis=0), scaled, prior)

    def levelled(self, X: Matrix, batches: np.ndarray, regions: np.ndarray) -> Matrix:
        """Take each batch's effect out of its cells, which may be those of a second file."""
        seen = _Batches.of(X, batches, regions, len(self.means))
        ratios, shifts = (effect.astype(np.float32) for effect in self._effects(seen))
        if passes.is_sparse(X):
            return passes.mapped(X, _levelled_values, batches, ratios, shifts)

        def of_block(block: np.ndarray, rows: slice) -> np.ndarray:
            return _without_effects(block, ratios[batches[rows]], shifts[batches[rows]])

        return stacked_blocks(X, of_block, _ROWS)

    def _effects(self, seen: _Batches) -> tuple[np.ndarray, np.ndarray]:
        """What each batch multiplies each feature by, and what it adds."""
        expected = seen.counts @ self.means
        ratios = np.ones_like(expected)
        np.divide(seen.sums + self.prior, expected + self.prior, out=ratios, where=self.scaled)
        sizes = seen.counts.sum(axis=1, keepdims=True) + _PRIOR_CELLS
        return ratios, np.where(self.scaled, 0, (seen.sums - expected) / sizes)


def _signs(block: Matrix, rows: slice) -> np.ndarray:
    """Count each column's negative values, and its positive ones."""
    return np.array([np.ravel(marked.sum(axis=0)) for marked in (block < 0, block > 0)])


def _levelled_values(
    block: Matrix, rows: Any, columns: Any, batches: np.ndarray, ratios: Any, shifts: Any
) -> np.ndarray:
    at = (np.repeat(batches[rows], np.diff(block.indptr)), block.indices)
    return _without_effects(block.data, ratios[:, columns][at], shifts[:, columns][at])


def _without_effects(values: np.ndarray, ratios: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    return np.where(values == 0, values, values / ratios - shifts)
