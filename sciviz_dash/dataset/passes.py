"""Passes over a sparse matrix, a block of rows at a time, whether it is in memory or on disk.

They use every core, and make no temporary array of the matrix's size.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from sciviz_dash.methods.algebra import chunk_rows, in_blocks, stacked_blocks
from sciviz_dash.methods.on_disk.copies import Copied
from sciviz_dash.methods.on_disk.folder import remembered
from sciviz_dash.methods.on_disk.matrix import Mapped, Narrowed, NewValues, OnDisk
from sciviz_dash.methods.on_disk.rows import assembled, one_below_another, only_columns

Sparse = Any  # CSR, or `OnDisk`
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
    return _survey_all(X)


@remembered
def _survey_all(X: Sparse) -> np.ndarray:
    def measure(block: Sparse, rows: slice) -> np.ndarray:
        return _row_totals(block.data, block.indptr)

    return stacked_blocks(X, measure, _block_rows(X), "Measuring the cells")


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
    n, p = X.shape

    def tally(block: Sparse, rows: slice) -> np.ndarray:
        return _column_totals(block.indices, through(block.data).astype(np.float32, copy=False), p)

    totals = sum(in_blocks(X, tally, _block_rows(X), "Measuring the genes"), np.zeros((p, 3)))
    sums, squares, positives = totals.T
    mean = sums / n
    spread = squares - sums * mean
    spread[spread < 1e-13 * squares] = 0  # what rounding leaves of a constant
    return mean, spread / max(n - 1, 1), positives.astype(int)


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
            _add_to(totals[group], columns, own)
    return totals


def _tallies(block: Any, belongs: sparse.csc_matrix) -> Iterator[tuple[int, Any, np.ndarray]]:
    """Yield each group that has rows in a block, with the columns that those fill, and totals."""
    scratch = np.zeros((block.shape[1], 4))
    for group in np.flatnonzero(np.diff(belongs.indptr)).tolist():
        rows = belongs.indices[belongs.indptr[group] : belongs.indptr[group + 1]]
        if isinstance(block, np.ndarray):
            own = block[rows].astype(float)
            totals = np.column_stack([term.sum(axis=0) for term in (own, own**2, own > 0)])
            yield group, np.arange(len(totals), dtype=np.int32), totals
        else:
            yield group, *_totals_of_rows(block.data, block.indices, block.indptr, rows, scratch)


def _block_rows(X: Any) -> int:
    return _CHUNKS_IN_A_BLOCK * chunk_rows(X)


@njit(nogil=True, cache=True, fastmath={"reassoc"})
def _row_totals(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    totals = np.empty((len(starts) - 1, 3))
    for row in range(len(totals)):
        total = 0.0
        n_nonzero = 0
        n_negative = 0
        # Unsigned indices spare the check for a negative one.
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += np.float64(values[entry])
            n_nonzero += values[entry] != 0
            n_negative += values[entry] < 0
        totals[row, 0] = total
        totals[row, 1] = n_nonzero
        totals[row, 2] = n_negative
    return totals


@njit(nogil=True, cache=True)
def _column_totals(columns: np.ndarray, values: np.ndarray, p: int) -> np.ndarray:
    totals = np.zeros((p, 3))
    for entry in range(np.uint64(len(values))):
        column = np.uint64(columns[entry])
        value = np.float64(values[entry])
        totals[column, 0] += value
        totals[column, 1] += value * value
        totals[column, 2] += value > 0
    return totals


@njit(nogil=True, cache=True)
def _totals_of_rows(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    scratch: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Sum some rows in `scratch`, which is left at zero. Give the columns filled, and their totals.

    Listing those as they come spares a group of a few cells a look at every column.
    """
    filled = np.empty(len(scratch) + 1, np.int32)
    n_filled = np.uint64(0)
    for row in rows:
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column = np.uint64(columns[entry])
            value = np.float64(values[entry])
            filled[n_filled] = column
            n_filled += np.uint64(scratch[column, 3] == 0)
            scratch[column, 0] += value
            scratch[column, 1] += value * value
            scratch[column, 2] += value > 0
            scratch[column, 3] = 1
    totals = np.empty((np.int64(n_filled), 3))
    for at in range(len(totals)):
        for term in range(3):
            totals[at, term] = scratch[filled[at], term]
        for term in range(4):
            scratch[filled[at], term] = 0
    return filled[: len(totals)].copy(), totals


@njit(nogil=True, cache=True)
def _add_to(totals: np.ndarray, columns: np.ndarray, more: np.ndarray) -> None:
    for at in range(len(columns)):
        for term in range(3):
            totals[columns[at], term] += more[at, term]
