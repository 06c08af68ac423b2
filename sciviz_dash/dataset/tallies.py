"""The compiled loops that total or scale one block of sparse rows."""

import numpy as np
from numba import njit


@njit(nogil=True, cache=True, fastmath={"reassoc"})
def row_totals(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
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
def column_totals(columns: np.ndarray, values: np.ndarray, p: int) -> np.ndarray:
    totals = np.zeros((p, 3))
    _add_by_column(totals, columns, values)
    return totals


@njit(nogil=True, cache=True)
def _add_by_column(totals: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    """Add to each column's sum, its sum of squares, and its number of values above zero."""
    for entry in range(np.uint64(len(values))):
        column = np.uint64(columns[entry])
        value = np.float64(values[entry])
        totals[column, 0] += value
        totals[column, 1] += value * value
        totals[column, 2] += value > 0


@njit(nogil=True, cache=True)
def totals_of_rows(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    scratch: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Sum some rows in `scratch`, which is left at zero. Give the filled columns and totals."""
    n_entries = 0
    for row in rows:
        n_entries += starts[row + 1] - starts[row]
        own = slice(starts[row], starts[row + 1])
        _add_by_column(scratch, columns[own], values[own])

    filled = np.empty(min(n_entries, len(scratch)), np.int32)
    totals = np.empty((len(filled), 3))
    n_filled = 0
    if n_entries >= len(scratch):
        n_filled = _move(scratch, np.arange(len(scratch)), filled, totals, n_filled)
    else:
        # A group of a few cells is spared a look at every column.
        for row in rows:
            n_filled = _move(
                scratch, columns[starts[row] : starts[row + 1]], filled, totals, n_filled
            )
    return filled[:n_filled].copy(), totals[:n_filled].copy()


@njit(nogil=True, cache=True)
def _move(
    scratch: np.ndarray, columns: np.ndarray, filled: np.ndarray, totals: np.ndarray, n_filled: int
) -> int:
    """Move those of these columns that hold anything out of `scratch`, and give the new count."""
    for column in columns:
        if scratch[column, 1] != 0:
            filled[n_filled] = column
            for term in range(3):
                totals[n_filled, term] = scratch[column, term]
                scratch[column, term] = 0
            n_filled += 1
    return n_filled


@njit(nogil=True, cache=True)
def add_to(totals: np.ndarray, columns: np.ndarray, more: np.ndarray) -> None:
    for at in range(len(columns)):
        for term in range(3):
            totals[columns[at], term] += more[at, term]


@njit(nogil=True, cache=True)
def scaled_by_row(values: np.ndarray, starts: np.ndarray, factors: np.ndarray) -> np.ndarray:
    scaled = np.empty(len(values), np.float32)
    for row in range(len(factors)):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            scaled[entry] = factors[row] * values[entry]
    return scaled
