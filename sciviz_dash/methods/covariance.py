"""Sums of outer products of cells about their centres, for dense or sparse data."""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.typing import DTypeLike
from scipy import sparse

from .algebra import gram
from .checks import dense
from .parallel import by_rows

# A stored value costs about as much as this share of a dense row saves.
_DENSEST_SPARSE = 0.15
_COLUMNS_AT_ONCE = 64
_ROUNDING = 1e-11


def scatter(
    X: np.ndarray | sparse.csr_array,
    centres: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    precision: DTypeLike = np.float64,
    progress: Callable[[float], None] = lambda done: None,
) -> np.ndarray:
    """Σ w·(x − c)(x − c)ᵀ over the rows x of X, where x's code picks c among the `centres`.

    `precision` is that of the products, if they have to be dense.
    """
    n, p = X.shape
    if not isinstance(X, np.ndarray) and X.nnz < _DENSEST_SPARSE * n * p:
        return _sparse_scatter(X, centres, codes, weights, progress)
    centres = centres.astype(precision)
    roots = np.sqrt(weights).astype(precision)

    def deviations(rows: slice) -> np.ndarray:
        progress(rows.start / n)
        block = centres.take(codes[rows], axis=0)
        np.subtract(dense(X[rows]), block, out=block)
        block *= roots[rows, None]
        return block

    return gram(deviations, n, p)


def _sparse_scatter(
    X: sparse.csr_array,
    centres: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    progress: Callable[[float], None],
) -> np.ndarray:
    """XᵀWX from the stored values alone, and then the terms that hold the centres."""
    n, p = X.shape
    by_column = X.tocsc()
    by_row = by_column.tocsr()  # a copy whose indices are in order
    columns = (by_column.indptr, by_column.indices, by_column.data)
    cells = (by_row.indptr, by_row.indices, by_row.data)

    def block(part: slice) -> np.ndarray:
        return _upper_products(*columns, *cells, weights, part.start, part.stop)

    half = by_rows(block, p, _COLUMNS_AT_ONCE, progress)
    squares = half.diagonal().copy()
    np.fill_diagonal(half, squares / 2)
    members = sparse.csr_array((weights, (codes, np.arange(n))), shape=(len(centres), n))
    sums = (members @ by_row).toarray()
    half -= centres.T @ (sums - members.sum(axis=1)[:, None] / 2 * centres)
    total = half + half.T
    # Of a feature that never leaves its centre, the subtraction leaves only rounding.
    still = total.diagonal() < _ROUNDING * squares
    total[still] = 0
    total[:, still] = 0
    return total


@njit(nogil=True, cache=True)
def _upper_products(
    column_starts: np.ndarray,
    column_cells: np.ndarray,
    column_values: np.ndarray,
    cell_starts: np.ndarray,
    cell_columns: np.ndarray,
    cell_values: np.ndarray,
    weights: np.ndarray,
    first: int,
    last: int,
) -> np.ndarray:
    """Rows `first` to `last` of XᵀWX, from the diagonal on. Each fits in the cache."""
    products = np.zeros((last - first, len(column_starts) - 1))
    for column in range(first, last):
        row = products[column - first]
        for entry in range(column_starts[column], column_starts[column + 1]):
            cell = column_cells[entry]
            weighted = weights[cell] * column_values[entry]
            for other in range(cell_starts[cell + 1] - 1, cell_starts[cell] - 1, -1):
                at = np.uint64(other)  # which spares the check for a negative index
                if cell_columns[at] < column:
                    break
                row[np.uint64(cell_columns[at])] += weighted * cell_values[at]
    return products
