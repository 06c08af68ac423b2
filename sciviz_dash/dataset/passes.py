"""Passes over a large sparse matrix, on every core and with no temporary array of its size."""

from collections.abc import Callable

import numpy as np
from numba import njit
from scipy import sparse

from sciviz_dash.methods.algebra import chunk_rows, row_view
from sciviz_dash.methods.parallel import by_rows, for_rows, in_chunks, summed

_VALUES_AT_ONCE = 1 << 22


def row_sums(X: sparse.csr_matrix) -> np.ndarray:
    ones = np.ones(X.shape[1], dtype=np.float32)
    return by_rows(lambda rows: row_view(X, rows) @ ones, X.shape[0], chunk_rows(X))


def scaled_rows(X: sparse.csr_matrix, factors: np.ndarray) -> np.ndarray:
    """The stored values in single precision, each times its row's factor."""
    scaled = np.empty(len(X.data), np.float32)
    factors = factors.astype(np.float32)

    def fill(rows: slice) -> None:
        starts = X.indptr[rows.start : rows.stop + 1]
        held = slice(starts[0], starts[-1])
        np.multiply(np.repeat(factors[rows], np.diff(starts)), X.data[held], out=scaled[held])

    for_rows(fill, X.shape[0], chunk_rows(X))
    return scaled


def some_columns(X: sparse.csr_matrix, columns: np.ndarray) -> sparse.csr_matrix:
    parts = in_chunks(lambda rows: row_view(X, rows)[:, columns], X.shape[0], 4 * chunk_rows(X))
    return sparse.csr_matrix(sparse.vstack(list(parts), format="csr"))


def column_statistics(
    X: sparse.csr_matrix, through: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean, sample variance and number of positive values.

    Stored values go `through` a function first, which must leave zero as it is.
    """
    n, p = X.shape

    def tally(held: slice) -> np.ndarray:
        values = through(X.data[held]).astype(np.float32, copy=False)
        return column_totals(X.indices[held], values, np.array([0]), np.array([len(values)]), p)

    # A matrix with no stored value still has to give its zeros.
    sums, squares, positives = summed(tally, max(X.nnz, 1), _VALUES_AT_ONCE).T
    mean = sums / n
    spread = squares - sums * mean
    spread[spread < 1e-13 * squares] = 0  # what rounding leaves of a constant
    return mean, spread / max(n - 1, 1), positives.astype(int)


@njit(nogil=True, cache=True)
def column_totals(
    columns: np.ndarray, values: np.ndarray, starts: np.ndarray, stops: np.ndarray, p: int
) -> np.ndarray:
    """A row a column: the sum, the sum of squares, and how many values are above zero.

    Only the stored values from each of `starts` to its stop count, so rows need not be copied.
    """
    totals = np.zeros((p, 3))
    for run in range(len(starts)):
        # Unsigned indices spare the check for a negative one.
        for entry in range(np.uint64(starts[run]), np.uint64(stops[run])):
            column = np.uint64(columns[entry])
            value = np.float64(values[entry])
            totals[column, 0] += value
            totals[column, 1] += value * value
            totals[column, 2] += value > 0
    return totals
