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
    for entry in range(np.uint64(len(values))):
        column = np.uint64(columns[entry])
        value = np.float64(values[entry])
        totals[column, 0] += value
        totals[column, 1] += value * value
        totals[column, 2] += value > 0
    return totals


@njit(nogil=True, cache=True)
def totals_of_rows(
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
