"""Several matrices as one: samples below one another, or kinds of feature side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from .matrix import OnDisk, even_edges
from .rows import one_below_another, only_columns


class _Held(OnDisk):
    """A matrix in memory, as a part of one that is on disk."""

    def __init__(self, values: Any) -> None:
        self.values = sparse.csr_matrix(values)
        self.shape = self.values.shape
        self.dtype = self.values.dtype
        self.values_per_row = self.values.nnz / self.shape[0]
        self.edges = even_edges(self.shape[0], self.values_per_row)
        self.identity = (self.values.data, self.values.indices, self.values.indptr)

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_matrix:
        return only_columns(self.values if len(rows) == len(self) else self.values[rows], columns)

    @property
    def is_indexed(self) -> bool:
        return True


class Stacked(OnDisk):
    """Matrices of the same columns, one below another."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self.sources = as_on_disk(parts)
        self.starts = np.cumsum([0, *map(len, self.sources)])
        self.shape = (int(self.starts[-1]), self.sources[0].shape[1])
        self.dtype = np.result_type(*(part.dtype for part in self.sources))
        edges = [start + part.edges for start, part in zip(self.starts, self.sources, strict=False)]
        self.edges = np.unique(np.concatenate(edges))
        self.values_per_row = sum(len(own) * own.values_per_row for own in self.sources) / len(self)
        self.identity = "stacked"

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_matrix:
        blocks = [
            self.sources[number].read(own, columns).astype(self.dtype, copy=False)
            for number, own in divided(rows, self.starts)
        ]
        width = self.shape[1] if columns is None else len(columns)
        return one_below_another(blocks, width, self.dtype)


class SideBySide(OnDisk):
    """Matrices of the same rows, with the first one's blocks."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self.sources = as_on_disk(parts)
        self.starts = np.cumsum([0, *(part.shape[1] for part in self.sources)])
        self.shape = (len(self.sources[0]), int(self.starts[-1]))
        self.dtype = np.result_type(*(part.dtype for part in self.sources))
        self.edges = self.sources[0].edges
        self.values_per_row = sum(part.values_per_row for part in self.sources)
        self.identity = "side by side"

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_matrix:
        if columns is None:
            return sparse.hstack([part.read(rows, None) for part in self.sources], format="csr")
        rising = np.sort(columns)
        parts = [self.sources[at].read(rows, own) for at, own in divided(rising, self.starts)]
        return only_columns(sparse.hstack(parts, format="csr"), np.searchsorted(rising, columns))


def divided(rising: np.ndarray, starts: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the number of each part that has any of these places, and those places within it."""
    cuts = np.searchsorted(rising, starts)
    for number in np.flatnonzero(np.diff(cuts)).tolist():
        yield number, rising[cuts[number] : cuts[number + 1]] - starts[number]


def as_on_disk(parts: Sequence[Any]) -> tuple[OnDisk, ...]:
    return tuple(part if isinstance(part, OnDisk) else _Held(part) for part in parts)
