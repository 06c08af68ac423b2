"""What a matrix on disk can do, and its two views: some of its rows and columns, or new values."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import joblib
import numpy as np
from scipy import sparse

from ...errors import UserError
from ...lazy import lazy
from ...memory import free_memory
from ..cluster import in_order_on_cluster
from ..parallel import in_chunks
from . import surroundings
from .rows import assembled, one_below_another

T = TypeVar("T")
# Given a block, its rows, its columns and any further arguments, the block's new stored values.
NewValues = Callable[..., np.ndarray]

VALUES_IN_A_BLOCK = 1 << 21
# Indexing gives a matrix in memory if it has no more values than this, and otherwise a view.
MOST_VALUES_LOADED = 1 << 24
_BYTES_TO_LOAD_A_VALUE = 16
_BLOCKS_IN_A_TASK = 8


class OnDisk(ABC):
    """A sparse matrix that is read when it is used. It is indexed as one in memory is.

    `edges` are the rows at which its blocks start, and then the number of rows. `values_per_row`
    may be too high. `identity` is all that decides its values, but for the `sources` that it is
    made from. What is computed from it is kept in `folder`.
    """

    ndim = 2
    shape: tuple[int, int]
    dtype: np.dtype
    edges: np.ndarray
    values_per_row: float
    identity: object
    sources: tuple["OnDisk", ...] = ()

    @abstractmethod
    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_matrix:
        """Read some rising rows, in distinct columns or else in all."""

    @property
    def folder(self) -> Path | None:
        return next((source.folder for source in self.sources if source.folder), None)

    @lazy
    def key(self) -> str:
        """A name that only matrices with the same values have."""
        return str(joblib.hash((self.identity, [source.key for source in self.sources])))

    def prepare(self) -> None:
        """Do whatever must come before the first block is read."""
        for source in self.sources:
            source.prepare()

    @property
    def is_indexed(self) -> bool:
        """Whether a column can be read without passing over the others."""
        return bool(self.sources) and all(source.is_indexed for source in self.sources)

    def build_index(self) -> None:
        """Make it quick to read a column. If this is stopped, the next call goes on from there."""
        for source in self.sources:
            source.build_index()

    def blocks(
        self, work: Callable[[sparse.csr_matrix, slice], T], doing: str = "Reading the counts"
    ) -> Generator[T, None, None]:
        """Yield `work(block, rows)` for each block, in order."""
        self.prepare()
        spans = [slice(start, stop) for start, stop in pairwise(self.edges.tolist())]
        return each_of(partial(_on_block, self, work), spans, doing)

    def to_memory(self) -> sparse.csr_matrix:
        needed = _BYTES_TO_LOAD_A_VALUE * self.shape[0] * self.values_per_row
        if needed > free_memory():
            raise UserError(
                f"This needs {self.shape[0]:,} cells in memory at once, which would take about "
                f"{needed / 1e9:,.0f} GB. Choose fewer cells."
            )
        self.prepare()
        blocks = [self.read(np.arange(len(self)), None)] if self._is_one_read else [*self._all()]
        return one_below_another(blocks, self.shape[1], self.dtype)

    def toarray(self) -> np.ndarray:
        return self.to_memory().toarray()

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        """Give some rows and columns: in memory if they are few, and otherwise as a view."""
        wanted = index if isinstance(index, tuple) else (index, slice(None))
        rows, columns = (
            np.arange(size)[own].ravel() for size, own in zip(self.shape, wanted, strict=True)
        )
        if not (_rises(rows) and len(np.unique(columns)) == len(columns)):
            rows, row_places = np.unique(rows, return_inverse=True)
            columns, column_places = np.unique(columns, return_inverse=True)
            return Narrowed(self, rows, columns).to_memory()[row_places][:, column_places]
        view = Narrowed(self, rows, columns)
        return view.to_memory() if len(view) * view.values_per_row <= MOST_VALUES_LOADED else view

    @property
    def _is_one_read(self) -> bool:
        return False

    def _all(self) -> Generator[sparse.csr_matrix, None, None]:
        return self.blocks(_itself)


class Narrowed(OnDisk):
    """Some rising `rows` of a matrix, in some distinct `columns`. None stands for all."""

    def __init__(self, whole: OnDisk, rows: np.ndarray | None, columns: np.ndarray | None) -> None:
        n_rows, n_columns = whole.shape
        self.whole = whole
        self.rows = None if rows is None or len(rows) == n_rows else rows
        has_all = columns is None or np.array_equal(columns, np.arange(n_columns))
        self.columns = None if has_all else columns
        self.shape = (
            n_rows if self.rows is None else len(self.rows),
            n_columns if self.columns is None else len(self.columns),
        )
        self.dtype = whole.dtype
        self.edges = whole.edges if rows is None else np.unique(np.searchsorted(rows, whole.edges))
        self.values_per_row = min(whole.values_per_row, self.shape[1])
        self.identity = (self.rows, self.columns)
        self.sources = (whole,)

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_matrix:
        if self.columns is not None:
            columns = self.columns if columns is None else self.columns[columns]
        return self.whole.read(rows if self.rows is None else self.rows[rows], columns)

    @property
    def _is_one_read(self) -> bool:
        return self.shape[1] < min(self.whole.values_per_row, len(self)) and self.is_indexed


class Mapped(OnDisk):
    """A matrix whose stored values are `function(block, rows, columns, *arguments)`.

    A new value may depend on the old one, its row and its column, but on no other value. So the
    function is given only the columns that are read.
    """

    def __init__(self, source: OnDisk, function: NewValues, *arguments: object) -> None:
        self.function = function
        self.arguments = arguments
        self.shape = source.shape
        self.dtype = np.dtype(np.float32)
        self.edges = source.edges
        self.values_per_row = source.values_per_row
        self.identity = (function.__module__, function.__qualname__, arguments)
        self.sources = (source,)

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_matrix:
        block = self.sources[0].read(rows, columns)
        own_columns = slice(None) if columns is None else columns
        values = self.function(block, rows, own_columns, *self.arguments)
        values = values.astype(self.dtype, copy=False)
        return assembled(values, block.indices, block.indptr, block.shape[1])


def each_of(work: Callable[[Any], T], items: list[Any], doing: str) -> Generator[T, None, None]:
    """Yield `work(item)` for each item in order: from threads, or from a cluster's workers."""
    around = surroundings.current()
    if around.scheduler and len(items) > _BLOCKS_IN_A_TASK:
        results = in_order_on_cluster(
            work, items, around.scheduler, _BLOCKS_IN_A_TASK, lambda n: _report(n, items, doing)
        )
    else:
        results = in_chunks(lambda one: work(items[one.start]), len(items), 1)
    with closing(results):
        for n_done, result in enumerate(results):
            _report(n_done, items, doing)
            yield result


def even_edges(n_rows: int, values_per_row: float) -> np.ndarray:
    """Divide rows that are about equally full into blocks."""
    size = max(1, int(VALUES_IN_A_BLOCK / max(values_per_row, 1)))
    return np.r_[np.arange(0, n_rows, size), n_rows]


def _report(n_done: int, items: list[Any], doing: str) -> None:
    surroundings.current().progress(n_done / len(items), doing)


def _on_block(matrix: OnDisk, work: Callable[[sparse.csr_matrix, slice], T], rows: slice) -> T:
    return work(matrix.read(np.arange(rows.start, rows.stop), None), rows)


def _itself(block: sparse.csr_matrix, rows: slice) -> sparse.csr_matrix:
    return block


def _rises(rows: np.ndarray) -> bool:
    return bool(np.all(rows[1:] > rows[:-1]))
