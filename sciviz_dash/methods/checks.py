"""Input checks. Slips that only Python can make are worded as scikit-learn's checks expect."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from sciviz_dash.errors import UserError
from sciviz_dash.methods.on_disk.matrix import OnDisk

Matrix: TypeAlias = np.ndarray | sparse.csr_array | OnDisk

ALL_ALIKE = "All cells have the same values: choose features that vary."
_EXTREME = 1e15  # beyond this, or its inverse, sums of squares do not fit in single precision


class NotNumbers(UserError, TypeError):
    """The input is not numeric. It is a TypeError too, as scikit-learn's conventions ask."""


@dataclass(frozen=True)
class EncodedLabels:
    """Labels as codes 0 … k−1 into `classes`, with the number of cells in each class.

    `groups` codes each cell's donor, with −1 for none, if that is known.
    """

    codes: np.ndarray
    classes: np.ndarray
    counts: np.ndarray
    groups: np.ndarray | None = None


def as_array(X: Any) -> Matrix:
    """Return X as a dense or sparse array whose rows can be picked, with its values unchecked."""
    # NumPy would take an AnnData for a sequence of sequences without end.
    if hasattr(type(X), "obsm"):
        raise NotNumbers(
            "Give a matrix, not the whole AnnData: for example adata.obsm['X_pca'], "
            "or sv.preprocess(adata).spaces.reduced for the features that the dashboard uses."
        )
    if isinstance(X, OnDisk):
        return X
    return sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)


def as_matrix(X: Any, *, keep_sparse: bool) -> Matrix:
    """Return X as finite floats with cells in rows, copying only when it must."""
    if isinstance(X, OnDisk):  # Only the steps make these, and they have checked the values.
        return X if keep_sparse else dense(X)
    try:
        matrix: Any = as_array(X)
        if matrix.dtype not in (np.float32, np.float64) and matrix.dtype.kind != "c":
            matrix = matrix.astype(np.float32 if sparse.issparse(X) else np.float64)
    except NotNumbers:
        raise
    except (TypeError, ValueError) as error:
        raise NotNumbers("The X argument must be free of strings: give only numbers.") from error
    if matrix.dtype.kind == "c":
        raise UserError("Complex data not supported: give real numbers.")
    if matrix.ndim != 2 or matrix.shape[0] == 0:
        raise UserError("Reshape your data to have a row per cell and a column per feature.")
    if (shape := matrix.shape)[1] == 0:
        raise UserError(f"There are 0 feature(s) ({shape=}) while a minimum of 1 is required.")
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    largest = np.abs([values.min(initial=0), values.max(initial=0)]).max()
    if not np.isfinite(largest):
        raise UserError("The data hold missing (NaN) or infinite values: fill or drop those cells.")
    if largest > _EXTREME:
        raise UserError("The values are too large to work with: log-transform or scale the data.")
    return matrix if keep_sparse else dense(matrix)


def dense(X: Matrix) -> np.ndarray:
    return X if isinstance(X, np.ndarray) else X.toarray()


def loaded(X: Any) -> Any:
    """Give X in memory, and as an array if it is sparse."""
    return as_array(X.to_memory() if isinstance(X, OnDisk) else X)


def as_labels(y: Any, n_cells: int, groups: Any = None) -> EncodedLabels:
    if y is None:
        raise UserError("This method needs a label for every cell (y should be a 1d array).")
    y = np.asarray(y)
    if y.shape != (n_cells,):
        raise UserError(f"There are {n_cells:,} cells but {y.size:,} labels: give one per cell.")
    try:
        classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        complete = all(label is not None and label == label for label in classes)
    except TypeError:
        complete = False
    if not complete:
        raise UserError("Some labels are missing or mix text with numbers: label every cell.")
    if len(classes) < 2:
        raise UserError("All cells have the same label: this method needs at least two groups.")
    return EncodedLabels(codes, classes, counts, _as_groups(groups, n_cells))


def _as_groups(groups: Any, n_cells: int) -> np.ndarray | None:
    """Code each cell's group. One that is missing, or a negative number, is no group."""
    if groups is None:
        return None
    groups = np.asarray(groups)
    if groups.shape != (n_cells,):
        raise UserError(
            f"There are {n_cells:,} cells but {groups.size:,} groups: give one per cell."
        )
    codes, names = pd.factorize(groups, sort=True)
    return np.where(groups < 0, -1, codes) if names.dtype.kind == "i" else codes


def require_varied(X: Matrix) -> Matrix:
    """Refuse data in which no cell differs from the first."""
    if isinstance(X, OnDisk):  # The steps leave out the features that do not vary.
        return X
    if X.shape[0] == 1:
        raise UserError("One cell makes no picture (n_samples=1): use more cells.")
    first = dense(X[:1])
    step = 256
    if all((dense(X[i : i + step]) == first).all() for i in range(0, X.shape[0], step)):
        raise UserError(ALL_ALIKE)
    values = X if isinstance(X, np.ndarray) else X.data
    if np.abs(first).max() < 1 / _EXTREME and max(values.max(), -values.min()) < 1 / _EXTREME:
        raise UserError("The values are too small to work with: scale the data.")
    return X


def as_start(picture: Any, n_cells: int, n_axes: int) -> np.ndarray:
    """Give the first axes of a picture that another method is to start from."""
    start = np.array(as_matrix(picture, keep_sparse=False)[:, :n_axes], float)
    if start.shape != (n_cells, n_axes):
        raise UserError(f"The start needs a row per cell and {n_axes} columns.")
    return start
