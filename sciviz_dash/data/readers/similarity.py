"""A cell-by-cell similarity matrix, for use as a precomputed kernel."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.io
from anndata import AnnData
from scipy import sparse

from sciviz_dash.data.readers import limits
from sciviz_dash.data.readers.cell_ids import locate
from sciviz_dash.data.readers.errors import ReadError, counted, listed
from sciviz_dash.data.readers.hdf5 import open_hdf5
from sciviz_dash.data.readers.reading import Reading
from sciviz_dash.data.readers.sources import PathLike, Source, opened_one


def read_similarity(path: PathLike, adata: AnnData) -> np.ndarray:
    """Cells × cells as float32, in `adata`'s order: by id if the file has ids, else by position."""
    if adata.n_obs > limits.MAX_SIMILARITY_CELLS:
        raise ReadError(
            f"A similarity matrix can cover at most {limits.MAX_SIMILARITY_CELLS:,} cells, "
            f"and the data has {adata.n_obs:,}."
        )
    with opened_one(path, Reading()) as source:
        if source.kind in ("mtx", "npy", "mat", "hdf5"):
            matrix = _from_array_file(source, adata.n_obs)
        else:
            matrix = _from_table(source, adata)
        matrix = np.array(matrix.toarray() if sparse.issparse(matrix) else matrix, dtype=np.float32)
    if gaps := int((~np.isfinite(matrix)).sum()):
        raise ReadError(f"{source.name} has {counted(gaps, 'missing or infinite value')}.")
    return matrix


def _from_array_file(source: Source, n: int) -> Any:
    if source.kind == "npy":
        matrix = np.load(source.path, mmap_mode="r", allow_pickle=False)
        _only({"": matrix.shape}, n, source.name)
        return matrix
    if source.kind == "mtx":
        from sciviz_dash.data.readers.matrix_market import read_matrix, read_shape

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
        found = ", ".join(" × ".join(map(str, shape)) for shape in shapes.values() if shape)
        raise ReadError(
            f"A similarity matrix needs a row and a column for each cell, {n} × {n}, "
            f"but {name} holds {found or 'no matrix'}."
        )
    return fitting[0]


def _from_table(source: Source, adata: AnnData) -> np.ndarray:
    from sciviz_dash.data.readers.grid import text
    from sciviz_dash.data.readers.tables import open_grid

    grid = open_grid(source, Reading())
    width = len(grid.columns)
    blocks, first = [], []
    for batch in grid.batches():
        blocks.append(grid.numbers(batch, range(width))[0].astype(np.float32))
        first += text(batch.column(0)).to_pylist()
        if max(len(first), width) > limits.MAX_SIMILARITY_CELLS + 1:
            raise ReadError(
                f"{source.name} has over {limits.MAX_SIMILARITY_CELLS:,} rows or columns."
            )
    matrix = np.vstack(blocks)
    header = grid.columns if grid.has_header else None
    # A header of numbers looks like values; only the shape tells them apart.
    if header and len(matrix) == width - 1 == adata.n_obs - 1 and source.kind != "parquet":
        import pyarrow as pa

        from sciviz_dash.data.readers.numbers import parse

        matrix, header = np.vstack([parse(pa.array(header), grid.decimal)[0], matrix]), None
    rows = columns = None
    if width == len(matrix) + 1:
        matrix, rows, header = matrix[:, 1:], pd.Index(first), header and header[1:]
    if matrix.shape[0] == matrix.shape[1]:
        rows = _order(rows, adata, source.name) if rows is not None else None
        if header and (rows is None or set(header) == set(first)):
            columns = _order(pd.Index(header), adata, source.name)
    if rows is None and columns is None:
        _only({"": matrix.shape}, adata.n_obs, source.name)
        return matrix
    return matrix[
        np.ix_(*(rows if rows is not None else columns,), columns if columns is not None else rows)
    ]  # type: ignore


def _order(ids: pd.Index, adata: AnnData, name: str) -> np.ndarray | None:
    """Where each cell is among the ids, or None if they only count, as "1" or "V1" do."""
    cells = locate(ids, adata)
    order = np.full(adata.n_obs, -1)
    order[cells[cells >= 0]] = np.flatnonzero(cells >= 0)
    if (order >= 0).all():
        return order
    numbers = ids.str.replace(r"^(V|X|Var)", "", regex=True)
    if any(numbers.equals(pd.RangeIndex(i, i + len(ids)).astype(str)) for i in (0, 1)):
        return None
    absent = adata.obs_names[order < 0]
    raise ReadError(
        f"{name} lacks {counted(len(absent), 'cell')} of the data, such as {listed(absent[:2])}. "
        f"Its own ids start with {listed(ids[:2])}."
    )
