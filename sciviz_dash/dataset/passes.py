"""Passes over a sparse matrix, a block of rows at a time, whether it is in memory or on disk.

They use every core, and make no temporary array of the matrix's size.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sciviz_dash.dataset.tallies import (
    add_to,
    column_totals,
    row_totals,
    scaled_by_row,
    totals_of_rows,
)
from sciviz_dash.methods.algebra import chunk_rows, in_blocks, stacked_blocks
from sciviz_dash.methods.on_disk.copies import Copied
from sciviz_dash.methods.on_disk.folder import remembered
from sciviz_dash.methods.on_disk.matrix import Mapped, Narrowed, NewValues, OnDisk
from sciviz_dash.methods.on_disk.rows import assembled, one_below_another, only_columns

Sparse = Any  # CSR, or `OnDisk`
COUNTS_PER_CELL = 10_000
_CHUNKS_IN_A_BLOCK = 4
_GLANCED_RUNS = 16
_ROWS_IN_A_RUN = 25


def is_sparse(X: object) -> bool:
    return sparse.issparse(X) or isinstance(X, OnDisk)


@dataclass(frozen=True)
class Survey:
    """Each row's total, which is not finite if a value is not, and its numbers of values."""

    totals: np.ndarray
    n_nonzero: np.ndarray
    n_negative: np.ndarray


def survey(X: Sparse) -> Survey:
    totals, n_nonzero, n_negative = _surveyed(X).T
    precision = np.result_type(X.dtype, np.float32)
    return Survey(totals.astype(precision), n_nonzero.astype(int), n_negative.astype(int))


def _surveyed(X: Sparse) -> np.ndarray:
    if isinstance(X, Narrowed) and X.columns is None:
        # The whole file is surveyed when it is opened.
        return _surveyed(X.whole)[slice(None) if X.rows is None else X.rows]
    if isinstance(X, OnDisk):
        return _first_pass(X)[0]
    return stacked_blocks(X, lambda block, _: row_totals(block.data, block.indptr), _block_rows(X))


@remembered
def _first_pass(X: OnDisk) -> tuple[np.ndarray, np.ndarray]:
    """Total each row, and each column of the `normalised` rows, which spares a second reading."""
    p = X.shape[1]

    def measure(block: Sparse, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        of_rows = row_totals(block.data, block.indptr)
        scaled = scaled_by_row(block.data, block.indptr, _depth_factors(of_rows[:, 0]))
        return of_rows, column_totals(block.indices, scaled, p)

    of_blocks = []
    of_columns = np.zeros((p, 3))
    for of_rows, own in X.blocks(measure, "Measuring the cells"):
        of_blocks.append(of_rows)
        of_columns += own
    return np.concatenate(of_blocks), of_columns


def glance(X: Any) -> Any:
    """Give a matrix that is in memory, or a few runs of rows from all over one that is not."""
    return _some_runs(X) if isinstance(X, OnDisk) else X


@remembered
def _some_runs(X: OnDisk) -> sparse.csr_matrix:
    firsts = np.linspace(0, max(len(X) - _ROWS_IN_A_RUN, 0), _GLANCED_RUNS).astype(int)
    rows = np.unique(firsts[:, None] + np.arange(min(_ROWS_IN_A_RUN, len(X))))
    return Narrowed(X, rows, None).to_memory()


def mapped(X: Sparse, function: NewValues, *arguments: object, in_place: bool = False) -> Sparse:
    """Give X with `function(block, rows, columns, *arguments)` for its stored values, in float32.

    On disk, that is worked out whenever values are read, and only for those. In memory it is worked
    out now, and may be written `in_place`.
    """
    if isinstance(X, OnDisk):
        return Mapped(X, function, *arguments)
    values = X.data if in_place else np.empty(len(X.data), np.float32)

    def fill(block: Sparse, rows: slice) -> None:
        held = slice(X.indptr[rows.start], X.indptr[rows.stop])
        values[held] = function(block, rows, slice(None), *arguments)

    for _ in in_blocks(X, fill, chunk_rows(X)):
        pass
    return assembled(values, X.indices, X.indptr, X.shape[1])


def normalised(X: Sparse) -> Sparse:
    """Scale each row to a total of `COUNTS_PER_CELL`, in float32."""
    return mapped(X, _scaled_rows, _depth_factors(_surveyed(X)[:, 0]))


def _depth_factors(totals: np.ndarray) -> np.ndarray:
    return (COUNTS_PER_CELL / np.maximum(totals, 1e-9)).astype(np.float32)


def _scaled_rows(block: Sparse, rows: Any, columns: Any, factors: np.ndarray) -> np.ndarray:
    return scaled_by_row(block.data, block.indptr, factors[rows])


def each_value(block: Sparse, rows: Any, columns: Any, function: Callable[[Any], Any]) -> Any:
    """Apply a function that keeps a zero at zero. This is for `mapped`."""
    return function(block.data)


def some_columns(X: Sparse, columns: np.ndarray) -> Sparse:
    """Keep some distinct columns."""
    if isinstance(X, OnDisk):
        return Narrowed(X, None, columns)
    blocks = in_blocks(X, lambda block, rows: only_columns(block, columns), _block_rows(X))
    return one_below_another([*blocks], len(columns), X.dtype)


def at_hand(X: Any) -> Any:
    """Make a matrix that will be read many times quick to read, by a compact copy if on disk."""
    if not isinstance(X, OnDisk):
        return X
    copy = Copied(X)
    copy.values_per_row = float(survey(copy).n_nonzero.mean())
    return copy


def build_index(X: Any) -> None:
    """Make single columns quick to read. In memory they are already."""
    if isinstance(X, OnDisk):
        X.build_index()


@remembered
def column_statistics(
    X: Sparse, through: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean, sample variance and number of positive values.

    Stored values go `through` a function first, which must leave zero as it is.
    """
    n = X.shape[0]
    sums, squares, positives = _summed_by_column(X, through).T
    mean = sums / n
    spread = squares - sums * mean
    spread[spread < 1e-13 * squares] = 0  # what rounding leaves of a constant
    return mean, spread / max(n - 1, 1), positives.astype(int)


def _summed_by_column(X: Sparse, through: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    if isinstance(X, Mapped) and X.function is _scaled_rows and through is np.asarray:
        return _first_pass(X.sources[0])[1]
    p = X.shape[1]

    def tally(block: Sparse, rows: slice) -> np.ndarray:
        return column_totals(block.indices, through(block.data).astype(np.float32, copy=False), p)

    return sum(in_blocks(X, tally, _block_rows(X), "Measuring the genes"), np.zeros((p, 3)))


def group_totals(X: Any, groups: Sequence[np.ndarray], dtype: Any = float) -> np.ndarray:
    """Sum each group of rows, in one pass however many groups there are. They may overlap.

    The result is groups × columns × 3: the sum, the sum of squares, and the values above zero.
    """
    members = np.concatenate([np.zeros(0, int), *groups])
    starts = np.cumsum([0, *map(len, groups)])
    return _summed_by_group(X, members.astype(np.int32), starts, np.dtype(dtype))


@remembered
def _summed_by_group(X: Any, members: np.ndarray, starts: np.ndarray, dtype: Any) -> np.ndarray:
    totals = np.zeros((len(starts) - 1, X.shape[1], 3), dtype)
    if isinstance(X, OnDisk):
        # Rows of no group are then not read.
        rows, members = np.unique(members, return_inverse=True)
        X = Narrowed(X, rows, None)
    shape = (X.shape[0], len(totals))
    belongs = sparse.csc_matrix((np.ones(len(members), bool), members, starts), shape).tocsr()

    def tally(block: Any, rows: slice) -> list[tuple[int, Any, np.ndarray]]:
        return [*_tallies(block, belongs[rows].tocsc())]

    for tallies in in_blocks(X, tally, _block_rows(X), "Summing the cells"):
        for group, columns, own in tallies:
            add_to(totals[group], columns, own)
    return totals


def _tallies(block: Any, belongs: sparse.csc_matrix) -> Iterator[tuple[int, Any, np.ndarray]]:
    """Yield each group that has rows in a block, with the columns that those fill, and totals."""
    scratch = np.zeros((block.shape[1], 3))
    for group in np.flatnonzero(np.diff(belongs.indptr)).tolist():
        rows = belongs.indices[belongs.indptr[group] : belongs.indptr[group + 1]]
        if isinstance(block, np.ndarray):
            own = block[rows].astype(float)
            totals = np.column_stack([term.sum(axis=0) for term in (own, own**2, own > 0)])
            yield group, np.arange(len(totals), dtype=np.int32), totals
        else:
            yield group, *totals_of_rows(block.data, block.indices, block.indptr, rows, scratch)


def _block_rows(X: Any) -> int:
    return _CHUNKS_IN_A_BLOCK * chunk_rows(X)
