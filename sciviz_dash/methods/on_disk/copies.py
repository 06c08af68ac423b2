"""Working copies of a matrix that is slow to read: by row, or with rows and columns exchanged.

Each piece is written whole or not at all, so a copy that was interrupted goes on where it stopped.
"""

from collections import deque
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import sparse

from . import matrix
from .folder import one_at_a_time
from .joining import divided
from .matrix import OnDisk, each_of, even_edges
from .pieces import read_piece, write_piece
from .rows import assembled, one_below_another, only_columns

# Reading a column opens a piece for each band, so bands are few. Each must fit in memory twice.
_BLOCKS_IN_A_BAND = 4


class _InPieces(OnDisk):
    """A matrix that is kept as `n_pieces` files."""

    n_pieces: int

    def piece(self, number: int) -> Path:
        assert self.folder
        return self.folder / self.key / f"{number}.arrow"

    def missing(self) -> list[int]:
        written = {path.name for path in self.piece(0).parent.glob("*.arrow")}
        return [number for number in range(self.n_pieces) if f"{number}.arrow" not in written]


class Copied(_InPieces):
    """A matrix whose blocks are kept once they have been read whole."""

    def __init__(self, source: OnDisk) -> None:
        self.shape = source.shape
        self.dtype = source.dtype
        self.edges = source.edges
        self.values_per_row = source.values_per_row
        self.identity = ("copied", source.edges)
        self.sources = (source,)
        self.n_pieces = len(self.edges) - 1

    def prepare(self) -> None:
        if self.missing():
            super().prepare()

    @property
    def is_indexed(self) -> bool:
        return False

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_matrix:
        blocks = [self._from_piece(number, own) for number, own in divided(rows, self.edges)]
        return only_columns(one_below_another(blocks, self.shape[1], self.dtype), columns)

    def _from_piece(self, number: int, rows: np.ndarray) -> sparse.csr_matrix:
        path = self.piece(number)
        if path.exists():
            return assembled(*read_piece(path, rows, self.dtype), self.shape[1])
        start, stop = self.edges[number : number + 2]
        if 2 * len(rows) < stop - start:
            return self.sources[0].read(start + rows, None)
        block = self.sources[0].read(np.arange(start, stop), None)
        write_piece(path, block)
        return block if len(rows) == stop - start else block[rows]


class Transposed(_InPieces):
    """A matrix with its rows and columns exchanged. Each piece is a band of the source's rows."""

    def __init__(self, source: OnDisk) -> None:
        self.shape = source.shape[::-1]
        self.dtype = source.dtype
        self.values_per_row = source.values_per_row * len(source) / len(self)
        self.edges = even_edges(len(self), self.values_per_row)
        self.bands = np.unique(np.r_[source.edges[::_BLOCKS_IN_A_BAND], len(source)])
        self.identity = ("transposed", self.bands)
        self.sources = (source,)
        self.n_pieces = len(self.bands) - 1

    def prepare(self) -> None:
        if not self.missing():
            return
        super().prepare()
        with one_at_a_time(self.piece(0).parent):
            deque(each_of(self._write_band, self.missing(), "Sorting the counts"), maxlen=0)

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_matrix:
        values = []
        places = []
        lengths = []
        for number, (first, _) in enumerate(pairwise(self.bands.tolist())):
            own_values, own_places, starts = read_piece(self.piece(number), rows, self.dtype)
            values.append(own_values)
            places.append(own_places + first)
            lengths.append(np.diff(starts))
        own_rows = np.tile(np.arange(len(rows), dtype=np.int32), self.n_pieces)
        at = (np.repeat(own_rows, np.concatenate(lengths)), np.concatenate(places))
        block = sparse.csr_matrix((np.concatenate(values), at), (len(rows), self.shape[1]))
        return only_columns(block, columns)

    def _write_band(self, number: int) -> None:
        band = self.sources[0].read(np.arange(*self.bands[number : number + 2]), None)
        write_piece(self.piece(number), band.T.tocsr())


class BothWays(OnDisk):
    """A matrix that is read `by_row` in passes, and `by_column` for a few columns of many rows."""

    def __init__(self, by_row: OnDisk, by_column: OnDisk) -> None:
        self.by_column = by_column
        self.shape = by_row.shape
        self.dtype = by_row.dtype
        self.edges = by_row.edges
        self.values_per_row = by_row.values_per_row
        self.identity = "both ways"
        self.sources = (by_row,)

    @property
    def is_indexed(self) -> bool:
        return not (isinstance(self.by_column, Transposed) and self.by_column.missing())

    def build_index(self) -> None:
        self.by_column.prepare()

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_matrix:
        is_tall = len(rows) * self.values_per_row > 2 * matrix.VALUES_IN_A_BLOCK
        if columns is None or not (is_tall and self.is_indexed):
            return self.sources[0].read(rows, columns)
        rising = np.sort(columns)
        turned = self.by_column.read(rising, None if len(rows) == len(self) else rows)
        return turned[np.searchsorted(rising, columns)].T.tocsr()
