"""Per-class summaries that the scores share."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from sciviz_dash.errors import UserError


class Undefined(UserError):
    """The score has no meaning for these data; the message says why."""


def encode(y: ArrayLike, at_least: int = 1) -> tuple[np.ndarray, int]:
    """Labels as codes 0 … k−1, and k."""
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    if len(classes) < at_least:
        raise Undefined(f"needs at least {at_least} groups")
    return codes, len(classes)


def as_codes(y: ArrayLike) -> np.ndarray:
    """Labels as integers, with −1 for a missing one. Integers are taken to be such codes."""
    values = np.asarray(y)
    return values if values.dtype.kind == "i" else pd.Categorical(y).codes.astype(int)


def class_means(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The mean row of each class, for codes with no gaps."""
    cells = np.arange(len(codes))
    averaging = sparse.csr_array((1 / np.bincount(codes)[codes], (codes, cells)))
    return averaging @ X


def class_variances(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The trace of each class's covariance."""
    squares = np.square(X - class_means(X, codes)[codes]).sum(axis=1)
    return np.bincount(codes, squares) / np.maximum(np.bincount(codes) - 1, 1)


def uniform_subset(n: int, size: int, seed: int = 0) -> np.ndarray:
    """Sorted indices of `size` of n cells, or of all."""
    if size >= n:
        return np.arange(n)
    return np.sort(np.random.default_rng(seed).choice(n, size, replace=False))
