"""Seeded subsets of cells that stand for all of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..metrics.classes import uniform_subset as uniform_subset

_CLASS_FLOOR = 20


def stratified_subset(y: np.ndarray, size: int, seed: int = 0) -> np.ndarray:
    """Sorted indices of `size` cells, in proportion to the classes coded in y.

    Each class first gets up to 20 cells, or fewer if that would take over half of the subset.
    Every class gets one, so the subset outgrows `size` if the classes outnumber it.
    """
    return _subset(y, size, seed, _quotas)


def capped_subset(y: np.ndarray, size: int, seed: int = 0) -> np.ndarray:
    """Sorted indices of about `size` cells: small classes whole, and as many of each other."""
    return _subset(y, size, seed, _capped_quotas)


def _subset(
    y: np.ndarray, size: int, seed: int, quotas: Callable[[np.ndarray, int], np.ndarray]
) -> np.ndarray:
    y = np.asarray(y)
    if size >= len(y):
        return np.arange(len(y))
    codes = y.astype(np.int64) - y.min()
    # The narrowest type lets NumPy use a radix sort.
    by_class = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
    counts = np.bincount(codes)
    counts = counts[counts > 0]
    rng = np.random.default_rng(seed)
    members = np.split(by_class, np.cumsum(counts)[:-1])
    picks = zip(members, quotas(counts, size), strict=True)
    return np.sort(np.concatenate([rng.choice(cells, q, replace=False) for cells, q in picks]))


def _capped_quotas(counts: np.ndarray, size: int) -> np.ndarray:
    rising = np.sort(counts)
    # The cap if the classes below each were taken whole. The right one is the highest.
    caps = (size - np.cumsum(rising) + rising) // np.arange(len(rising), 0, -1)
    return np.minimum(counts, max(caps.max(), _CLASS_FLOOR))


def _quotas(counts: np.ndarray, size: int) -> np.ndarray:
    floors = np.minimum(counts, np.clip(size // (2 * len(counts)), 1, _CLASS_FLOOR))
    spare = np.cumsum(counts - floors)
    # Rounding the running total keeps the sum exact.
    shared = spare * max(size - floors.sum(), 0) // max(spare[-1], 1)
    return floors + np.diff(shared, prepend=0)


@dataclass(frozen=True)
class Landmarks:
    """The `rows` of the chosen cells, and how many cells each stands for."""

    rows: np.ndarray
    weights: np.ndarray


def choose_landmarks(codes: np.ndarray, size: int, seed: int) -> Landmarks:
    rows = stratified_subset(codes, size, seed)
    own = codes[rows]
    return Landmarks(rows, np.bincount(codes)[own] / np.bincount(own)[own])
