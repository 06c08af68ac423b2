"""Linear algebra that the methods share. Nothing here densifies a sparse matrix whole."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, TypeVar

import numpy as np
from numba import njit
from scipy import linalg, sparse

from .checks import Matrix
from .on_disk.matrix import OnDisk
from .parallel import for_rows, in_chunks, summed

T = TypeVar("T")
_ROWS = 8192
_WIDE = 32
_CHUNK_VALUES = 1 << 20
_BLOCK_VALUES = 1 << 22


def chunk_rows(X: Matrix) -> int:
    """How many rows of X are worth handing to a thread."""
    n_values = X.values_per_row * len(X) if isinstance(X, OnDisk) else X.size
    return int(np.clip(_CHUNK_VALUES * X.shape[0] // max(n_values, 1), 128, _ROWS))


def in_blocks(
    X: Matrix, work: Callable[[Any, slice], T], size: int, doing: str = "Reading the counts"
) -> Generator[T, None, None]:
    """Yield `work(block, rows)` for each block of X's rows, in order. This is every pass over X.

    In memory a block has `size` rows. A matrix on disk has its own, and tells what it is `doing`.
    """
    if isinstance(X, OnDisk):
        return X.blocks(work, doing)
    return in_chunks(lambda rows: work(row_view(X, rows), rows), X.shape[0], size)


def stacked_blocks(
    X: Matrix,
    work: Callable[[Any, slice], np.ndarray],
    size: int,
    doing: str = "Reading the counts",
) -> np.ndarray:
    """Stack the arrays that `work` makes of each block, with a row for each of its rows."""
    stacked = np.empty(0)
    n_done = 0
    with closing(in_blocks(X, work, size, doing)) as results:
        for result in results:
            if n_done == 0:
                stacked = np.empty((X.shape[0], *result.shape[1:]), result.dtype)
            stacked[n_done : n_done + len(result)] = result
            n_done += len(result)
    return stacked


def product(X: Matrix, V: np.ndarray) -> np.ndarray:
    """X·V in the precision of X. BLAS and SciPy each use one thread, so share out the rows."""
    V = np.ascontiguousarray(V, np.result_type(X.dtype, np.float32))
    if X.shape[0] <= (size := chunk_rows(X)) and not isinstance(X, OnDisk):
        return _times(X, V)
    return stacked_blocks(X, lambda block, rows: _times(block, V), size)


def _times(block: Any, V: np.ndarray) -> np.ndarray:
    is_wide = V.ndim == 2 and V.shape[1] >= _WIDE and V.dtype == np.float32
    if isinstance(block, np.ndarray) or not is_wide:
        return block @ V
    return _sparse_times(block.data, block.indices, block.indptr, V)


@njit(nogil=True, cache=True, fastmath={"contract"})
def _sparse_times(
    values: np.ndarray, columns: np.ndarray, starts: np.ndarray, V: np.ndarray
) -> np.ndarray:
    """Multiply as SciPy does, but with wide instructions and four stored values at a time."""
    result = np.zeros((len(starts) - 1, V.shape[1]), V.dtype)
    for row in range(len(result)):
        sums = result[row]
        at = starts[row]
        while at + 4 <= starts[row + 1]:
            a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
            A, B, C, D = V[columns[at]], V[columns[at + 1]], V[columns[at + 2]], V[columns[at + 3]]
            for j in range(len(sums)):
                sums[j] += a * A[j] + b * B[j] + c * C[j] + d * D[j]
            at += 4
        for entry in range(at, starts[row + 1]):
            for j in range(len(sums)):
                sums[j] += values[entry] * V[columns[entry], j]
    return result


def transposed_product(X: Matrix, V: np.ndarray) -> np.ndarray:
    """Xᵀ·V, summed over blocks of rows in double precision."""
    V = V.astype(np.result_type(X.dtype, np.float32), copy=False)
    # Each block's result is as tall as X is wide, so blocks are few.
    return sum(in_blocks(X, lambda block, rows: block.T @ V[rows], _ROWS), np.zeros(1))


def row_view(X: np.ndarray | sparse.csr_array, rows: slice) -> Any:
    """X[rows] for reading, without the scan and the copy that SciPy's slicing makes."""
    if isinstance(X, np.ndarray):
        return X[rows]
    starts = X.indptr[rows.start : rows.stop + 1]
    held = slice(starts[0], starts[-1])
    # Handed these slices, the constructor would copy them.
    view = sparse.csr_array((len(starts) - 1, X.shape[1]), dtype=X.dtype)
    view.data = X.data[held]
    view.indices = X.indices[held]
    view.indptr = starts - starts[0]
    return view


def project(X: Matrix, mean: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """(X − mean)·axes, without centring X."""
    Z = product(X, axes)
    Z -= (mean @ axes).astype(Z.dtype)
    return Z


def class_sums(X: Matrix, codes: np.ndarray, k: int) -> np.ndarray:
    """The (k, p) sums of each class's rows, in double precision."""

    def of_block(block: Any, rows: slice) -> np.ndarray:
        m = rows.stop - rows.start
        members = sparse.csr_array((np.ones(m), (codes[rows], np.arange(m))), shape=(k, m))
        sums = members @ block
        return sums if isinstance(sums, np.ndarray) else sums.toarray()

    return sum(in_blocks(X, of_block, 2 * _ROWS), np.zeros(1))


def column_means(X: Matrix) -> np.ndarray:
    if isinstance(X, np.ndarray):
        return summed(lambda rows: X[rows].sum(axis=0, dtype=np.float64), len(X), _ROWS) / len(X)
    return transposed_product(X, np.ones(X.shape[0])) / X.shape[0]


def squared_norms(X: Matrix, mean: np.ndarray) -> np.ndarray:
    """‖x − mean‖² of each row."""

    def of_block(part: Any, rows: slice) -> np.ndarray:
        if isinstance(part, np.ndarray):
            return ((part - mean) ** 2).sum(axis=1)
        # `power` would sort the indices in place, under other threads' feet.
        squares = sparse.csr_array((part.data**2, part.indices, part.indptr), shape=part.shape)
        return squares @ np.ones(len(mean)) - 2 * (part @ mean) + mean @ mean

    return stacked_blocks(X, of_block, _ROWS)


def gram(block_of: Callable[[slice], np.ndarray], n: int, p: int) -> np.ndarray:
    """BᵀB of the n × p matrix B whose rows `block_of` makes on demand."""

    def square(rows: slice) -> np.ndarray:
        block = block_of(rows)
        return block.T @ block

    return summed(square, n, max(256, min(_ROWS, _BLOCK_VALUES // p)))


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """‖a − b‖² for every pair of rows. Centre both first, or rounding swamps near pairs."""
    squares = A @ (-2 * B.T)
    squares += np.einsum("ij,ij->i", A, A)[:, None]
    squares += np.einsum("ij,ij->i", B, B)
    return np.maximum(squares, 0, out=squares)


def top_eigenpairs(S: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The k largest eigenvalues of a symmetric matrix, falling, and their vectors as columns."""
    m = len(S)
    if m <= max(256, 8 * k):
        values, vectors = np.linalg.eigh(S)
    else:
        values, vectors = linalg.eigh(S, subset_by_index=(max(m - k, 0), m - 1))
    return values[::-1][:k], vectors[:, ::-1][:, :k]


def orthonormal(V: np.ndarray, *, overwrite: bool = False) -> np.ndarray:
    """An orthonormal basis for the columns of a tall V, less those lost in rounding.

    To `overwrite` V saves an array of its size.
    """
    V = V if overwrite else V.copy()
    for _ in range(2):  # the second pass removes the first one's rounding error
        G = transposed_product(V, V)
        lengths = np.sqrt(np.diag(G))
        lengths[lengths == 0] = 1
        values, vectors = np.linalg.eigh(G / np.outer(lengths, lengths))
        kept = values > 10 * np.finfo(V.dtype).eps * values.max(initial=0)
        V = multiplied(V, vectors[:, kept] / np.sqrt(values[kept]) / lengths[:, None])
    return np.ascontiguousarray(V)


def multiplied(V: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """V·factor, written over V if it has as many columns."""
    if factor.shape[1] < V.shape[1]:
        return product(V, factor)
    factor = factor.astype(V.dtype)
    for_rows(lambda rows: np.copyto(V[rows], V[rows] @ factor), len(V), _ROWS)
    return V


def signed(axes: np.ndarray) -> np.ndarray:
    """Flip each column so that its largest entry is positive."""
    largest = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    return np.where(largest < 0, -axes, axes)


def rotation(cross: np.ndarray) -> np.ndarray:
    """The orthogonal R that brings Z·R closest to a reference, given cross = Zᵀ·reference."""
    left, _, right = np.linalg.svd(cross)
    return left @ right
