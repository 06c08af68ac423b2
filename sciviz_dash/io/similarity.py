"""A cell-by-cell similarity matrix, for use as a precomputed kernel."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.io
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io import limits
from sciviz_dash.io.cell_ids import counts_rows, locate, require_yes_to_position
from sciviz_dash.io.errors import ReadError, counted, listed
from sciviz_dash.io.grid import Grid, text
from sciviz_dash.io.hdf5 import open_hdf5
from sciviz_dash.io.matrix_market import read_matrix, read_shape
from sciviz_dash.io.numbers import parse
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PathLike, PlainFile, opened_one
from sciviz_dash.io.tables import open_grid


def read_similarity(path: PathLike, adata: AnnData, *, join: str | None = None) -> np.ndarray:
    """Cells × cells as float32, in `adata`'s order. Without ids it needs `join="position"`."""
    if adata.n_obs > limits.MAX_SIMILARITY_CELLS:
        raise ReadError(
            f"A similarity matrix can cover at most {limits.MAX_SIMILARITY_CELLS:,} cells, "
            f"and the data has {adata.n_obs:,}."
        )
    reading = Reading({"join": join})
    with opened_one(path, reading) as source:
        if source.kind in ("mtx", "npy", "mat", "hdf5"):
            matrix = _from_array_file(source, adata.n_obs)
            require_yes_to_position(source.name, reading)
        else:
            matrix = _from_table(source, adata, reading)
        matrix = np.array(matrix.toarray() if sparse.issparse(matrix) else matrix, dtype=np.float32)
    if gaps := int((~np.isfinite(matrix)).sum()):
        raise ReadError(f"{source.name} has {counted(gaps, 'missing or infinite value')}.")
    return matrix


def _from_array_file(source: PlainFile, n: int) -> Any:
    if source.kind == "npy":
        matrix = np.load(source.path, mmap_mode="r", allow_pickle=False)
        _only({"": matrix.shape}, n, source.name)
        return matrix
    if source.kind == "mtx":
        _only({"": read_shape(source)}, n, source.name)
        return read_matrix(source)
    with source.path.open("rb") as file:
        if source.kind == "mat" and scipy.io.matlab.matfile_version(file)[0] < 2:
            key = _only({key: shape for key, shape, _ in scipy.io.whosmat(file)}, n, source.name)
            return scipy.io.loadmat(file, variable_names=[key])[key]
    with open_hdf5(source) as store:
        key = _only(
            {key: getattr(item, "shape", ()) for key, item in store.items()}, n, source.name
        )
        return store[key][()].T if source.kind == "mat" else store[key][()]  # MATLAB is by column


def _only(shapes: dict[str, tuple[int, ...]], n: int, name: str) -> str:
    """The one array that is n × n."""
    fitting = [key for key, shape in shapes.items() if tuple(shape) == (n, n)]
    if len(fitting) > 1:
        raise ReadError(f"{name} holds several matrices ({listed(fitting)}). Save just one.")
    if not fitting:
        held = ", ".join(" × ".join(map(str, shape)) for shape in shapes.values() if shape)
        raise ReadError(
            f"A similarity matrix needs a row and a column for each cell, {n} × {n}, "
            f"but {name} holds {held or 'no matrix'}."
        )
    return fitting[0]


def _from_table(source: PlainFile, adata: AnnData, reading: Reading) -> np.ndarray:
    grid = open_grid(source, reading)
    matrix, first_column = _values(grid)
    header = grid.columns if grid.has_header else []
    # A first row of whole numbers can pass for a header; only the shape tells.
    top = parse(pa.array(header, pa.string()), grid.decimal)[0]
    if np.isfinite(top).sum() == len(header) == adata.n_obs == len(matrix) + 1:
        matrix = np.vstack([top, matrix])
        header = []
    row_ids: list[str] = []
    if matrix.shape[1] == len(matrix) + 1:
        matrix = matrix[:, 1:]
        row_ids = first_column
        header = header[1:]
    orders = []
    if matrix.shape[1] == len(matrix):
        # Ids on one side order both.
        sides = [_order(pd.Index(ids), adata, grid.name) for ids in (row_ids, header)]
        orders = [order for order in sides if order is not None]
    if not orders:
        _only({"": matrix.shape}, adata.n_obs, grid.name)
        require_yes_to_position(grid.name, reading)
        return matrix
    return matrix[np.ix_(orders[0], orders[-1])]


def _values(grid: Grid) -> tuple[np.ndarray, list[str]]:
    """Every column as numbers, and the first as text."""
    blocks = []
    first_column = []
    for batch in grid.batches():
        first_column += text(batch.column(0)).to_pylist()
        if max(len(first_column), len(grid.columns) - 1) > limits.MAX_SIMILARITY_CELLS:
            raise ReadError(f"{grid.name} covers over {limits.MAX_SIMILARITY_CELLS:,} cells.")
        blocks.append(grid.numbers(batch, range(len(grid.columns)))[0].astype(np.float32))
    return np.vstack(blocks), first_column


def _order(ids: pd.Index, adata: AnnData, name: str) -> np.ndarray | None:
    """Where each cell is among the ids, or None if there are none or they only count."""
    if not len(ids):
        return None
    cells = locate(ids, adata.obs_names)
    order = np.full(adata.n_obs, -1)
    order[cells[cells >= 0]] = np.flatnonzero(cells >= 0)
    if (order >= 0).all():
        return order
    if counts_rows(ids):
        return None
    absent = adata.obs_names[order < 0]
    raise ReadError(
        f"{name} lacks {counted(len(absent), 'cell')} of the data, such as {listed(absent[:2])}. "
        f"Its own ids start with {listed(ids[:2])}."
    )
