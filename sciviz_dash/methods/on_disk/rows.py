"""Taking apart and putting together sparse rows in memory, without SciPy's checks and copies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse


def assembled(
    values: np.ndarray, columns: np.ndarray, starts: np.ndarray, width: int
) -> sparse.csr_matrix:
    """Make a matrix of these arrays. Handed slices, the constructor would copy them."""
    matrix = sparse.csr_matrix((len(starts) - 1, width), dtype=values.dtype)
    index_type = np.int32 if len(values) < 2**31 else np.int64
    matrix.data = values
    matrix.indices = columns.astype(index_type, copy=False)
    matrix.indptr = starts.astype(index_type, copy=False)
    return matrix


def one_below_another(blocks: Sequence[Any], width: int, dtype: np.dtype) -> sparse.csr_matrix:
    if len(blocks) <= 1:
        return blocks[0] if blocks else sparse.csr_matrix((0, width), dtype=dtype)
    lengths = np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)])
    values = np.concatenate([block.data for block in blocks])
    columns = np.concatenate([block.indices for block in blocks])
    return assembled(values, columns, np.cumsum(lengths), width)


def only_columns(block: Any, columns: np.ndarray | None) -> sparse.csr_matrix:
    """Keep these columns, none of which may repeat. None keeps them all."""
    if columns is None:
        return block
    places = np.full(block.shape[1], -1, np.int32)
    places[columns] = np.arange(len(columns))
    return assembled(*_renumbered(block.data, block.indices, block.indptr, places), len(columns))


@njit(nogil=True, cache=True)
def _renumbered(
    values: np.ndarray, columns: np.ndarray, starts: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Move each value to its column's place, and drop those whose place is −1."""
    kept_values = np.empty(len(values), values.dtype)
    kept_columns = np.empty(len(values), np.int32)
    kept_starts = np.zeros(len(starts), np.int64)
    # Unsigned indices spare the check for a negative one.
    n_kept = np.uint64(0)
    for row in range(len(starts) - 1):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = places[np.uint64(columns[entry])]
            # Writing every value, to be overwritten if unwanted, is quicker than deciding first.
            kept_values[n_kept] = values[entry]
            kept_columns[n_kept] = place
            n_kept += np.uint64(place >= 0)
        kept_starts[row + 1] = n_kept
    return kept_values[:n_kept].copy(), kept_columns[:n_kept].copy(), kept_starts
