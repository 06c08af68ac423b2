"""A matrix that stays in its HDF5 file or zarr store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from anndata.abc import CSRDataset
from scipy import sparse

from sciviz_dash.errors import FileGone
from sciviz_dash.io import limits
from sciviz_dash.io.errors import ReadError, explained
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile
from sciviz_dash.methods.on_disk import matrix
from sciviz_dash.methods.on_disk.copies import BothWays, Copied, Transposed
from sciviz_dash.methods.on_disk.folder import Stamp, folder_for
from sciviz_dash.methods.on_disk.matrix import OnDisk
from sciviz_dash.methods.on_disk.rows import assembled, only_columns

# AnnData holds only the kinds of matrix that it knows.
CSRDataset.register(OnDisk)

# Reading so many unwanted values costs about as much as starting another read.
_VALUES_WORTH_SKIPPING = 1 << 14


@dataclass(frozen=True)
class Home:
    """The file that holds some matrices, as it was when it was opened."""

    name: str
    stamp: Stamp
    folder: Path

    @classmethod
    def of(cls, source: PlainFile, reading: Reading) -> "Home | None":
        """Give None if the matrices are to be loaded. A file from an archive does not last."""
        computed = reading.computed
        if computed is None or source.path != source.origin:
            return None
        stamp = Stamp.of(source.path)
        return cls(source.name, stamp, folder_for(stamp, computed.folder, computed.content))

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """Open the file for one read. Holding it open would stop its owner from moving it."""
        if not self.stamp.holds:
            raise FileGone(f"{self.name} has been moved or changed since it was opened.")
        with explained(self.name, "a matrix"), open_root(Path(self.stamp.path)) as root:
            yield root


@contextmanager
def open_root(path: Path) -> Iterator[Any]:
    """Open a zarr store or an HDF5 file, whose groups and arrays are used alike."""
    if path.is_dir():
        import zarr

        yield zarr.open_group(path, mode="r")
        return
    # With a cache, HDF5 would copy every chunk once more.
    with h5py.File(path, "r", rdcc_nbytes=0) as file:
        yield file


def is_array(element: Any) -> bool:
    return hasattr(element, "shape")


def n_values_in(element: Any) -> int:
    """Count the values that a dense or sparse matrix stores."""
    return int(np.prod((element if is_array(element) else element["data"]).shape, dtype=float))


def left_on_disk(home: Home, element: Any, shape: tuple[int, int], *, by_cell: bool) -> OnDisk:
    """Make a matrix of cells × features from a dense array, or from a sparse matrix's group."""
    limits.check_shape(home.name, shape[0], 0)
    stored = InFile(home, element, shape if by_cell else shape[::-1])
    if not by_cell:
        return BothWays(Copied(Transposed(stored)), stored)
    by_row = stored if stored.is_quick else Copied(stored)
    return BothWays(by_row, Transposed(by_row))


class InFile(OnDisk):
    """A matrix by its stored rows. It `is_quick` if its values need no unpacking."""

    def __init__(self, home: Home, element: Any, shape: tuple[int, int]) -> None:
        self.home = home
        self.element_name = element.name
        self.shape = shape
        self.is_dense = is_array(element)
        values = element if self.is_dense else element["data"]
        if values.dtype.kind not in "biuf":
            raise ReadError(f"{home.name} holds values that are not real numbers.")
        is_usable = values.dtype not in (bool, np.float16) and values.dtype.isnative
        self.dtype = values.dtype if is_usable else np.result_type(values.dtype, np.float32)
        is_unpacked = (
            isinstance(values, h5py.Dataset) and not values.id.get_create_plist().get_nfilters()
        )
        self.is_quick = is_unpacked and not self.is_dense
        # Whatever is read of a packed chunk, all of it is unpacked.
        self.skippable = _VALUES_WORTH_SKIPPING if is_unpacked else int(np.prod(values.chunks))
        self.starts = np.arange(shape[0] + 1) * shape[1] if self.is_dense else self._starts(element)
        self.values_per_row = self.starts[-1] / max(shape[0], 1)
        marks = np.arange(0, self.starts[-1], matrix.VALUES_IN_A_BLOCK)
        self.edges = np.unique(np.r_[0, np.searchsorted(self.starts, marks), shape[0]])
        self.identity = (home.folder.name, self.element_name)

    @property
    def folder(self) -> Path:
        return self.home.folder

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_matrix:
        gaps = self.starts[rows[1:]] - self.starts[rows[:-1] + 1]
        breaks = np.flatnonzero(gaps > self.skippable) + 1
        firsts = rows[np.r_[0, breaks]]
        stops = rows[np.r_[breaks - 1, -1]] + 1
        with self.home.opened() as root:
            read_runs = self._dense_runs if self.is_dense else self._sparse_runs
            block = read_runs(root[self.element_name], firsts, stops)
        if block.shape[0] > len(rows):
            block = block[np.searchsorted(_rows_of(firsts, stops), rows)]
        return only_columns(block, columns)

    def _dense_runs(self, array: Any, firsts: np.ndarray, stops: np.ndarray) -> sparse.csr_matrix:
        return sparse.csr_matrix(_runs(array, firsts, stops).astype(self.dtype, copy=False))

    def _sparse_runs(self, group: Any, firsts: np.ndarray, stops: np.ndarray) -> sparse.csr_matrix:
        values, columns = (
            _runs(group[name], self.starts[firsts], self.starts[stops])
            for name in ("data", "indices")
        )
        # A column out of range would make later arithmetic read and write outside its arrays.
        if columns.min(initial=0) < 0 or columns.max(initial=0) >= self.shape[1]:
            raise self._damaged()
        rows = _rows_of(firsts, stops)
        starts = np.r_[0, np.cumsum(self.starts[rows + 1] - self.starts[rows])]
        return assembled(values.astype(self.dtype, copy=False), columns, starts, self.shape[1])

    def _starts(self, group: Any) -> np.ndarray:
        """Read where each row starts among the stored values."""
        if group["indptr"].shape != (self.shape[0] + 1,):
            raise self._damaged()
        starts = group["indptr"][...].astype(np.int64)
        n_stored = min(group["data"].shape[0], group["indices"].shape[0])
        if starts[0] != 0 or starts[-1] > n_stored or (np.diff(starts) < 0).any():
            raise self._damaged()
        return starts

    def _damaged(self) -> ReadError:
        return ReadError(
            f"{self.home.name} is damaged: its matrix does not fit its own shape. "
            "Copy, download or export it again."
        )


def _runs(array: Any, firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    runs = [array[first:stop] for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True)]
    return runs[0] if len(runs) == 1 else np.concatenate(runs)


def _rows_of(firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    lengths = stops - firsts
    return np.arange(lengths.sum()) + np.repeat(firsts - np.cumsum(lengths) + lengths, lengths)
