"""Input checks whose messages a biologist can act on."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class Labels:
    """Labels as codes 0 … k−1 into `classes`, with the number of cells in each class."""

    codes: np.ndarray
    classes: np.ndarray
    counts: np.ndarray


def as_matrix(X: Any, *, keep_sparse: bool) -> Matrix:
    """Return X as finite floats with cells in rows, copying only when it must."""
    try:
        matrix = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
        if matrix.dtype not in (np.float32, np.float64):
            matrix = matrix.astype(np.float32 if sparse.issparse(X) else np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError("Features must be numbers: leave out the columns of text.") from error
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ValueError("The data must be a table with a row per cell and a column per feature.")
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    if not np.isfinite([values.min(initial=0), values.max(initial=0)]).all():
        raise ValueError(
            "The data hold missing (NaN) or infinite values: fill them in or drop those cells."
        )
    return matrix if keep_sparse else dense(matrix)


def dense(X: Matrix) -> np.ndarray:
    return X if isinstance(X, np.ndarray) else X.toarray()


def as_labels(y: Any, n_cells: int) -> Labels:
    if y is None:
        raise ValueError("This method needs a label for every cell: choose a label column.")
    y = np.asarray(y)
    if y.shape != (n_cells,):
        raise ValueError(f"There are {n_cells:,} cells but {y.size:,} labels: give one per cell.")
    try:
        classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        complete = all(label is not None and label == label for label in classes)
    except TypeError:
        complete = False
    if not complete:
        raise ValueError("Some labels are missing or mix text with numbers: label every cell.")
    if len(classes) < 2:
        raise ValueError("All cells have the same label: this method needs at least two classes.")
    return Labels(codes, classes, counts)


def require_varied(X: Matrix) -> Matrix:
    """Refuse data in which every cell is a copy of the first."""
    first, step = dense(X[:1]), 256
    if all((dense(X[i : i + step]) == first).all() for i in range(0, X.shape[0], step)):
        raise ValueError("All cells have the same values: choose features that vary.")
    return X


def require_number(
    name: str, value: Any, low: float, high: float = np.inf, *, whole: bool = False
) -> None:
    if not (
        isinstance(value, Integral if whole else Real) and low <= float(value) <= high
    ) or np.isinf(float(value)):
        span = f"from {low:g} to {high:g}" if np.isfinite(high) else f"of at least {low:g}"
        kind = "a whole number" if whole else "a number"
        raise ValueError(f"{name} must be {kind} {span}, not {value!r}.")


def require_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")
