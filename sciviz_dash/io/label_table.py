"""A separate table of labels, joined to cells that are already loaded."""

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData

from sciviz_dash.io.annotations import is_class_name, is_id_name, label_rank
from sciviz_dash.io.cell_ids import counts_rows, locate
from sciviz_dash.io.errors import ReadError, counted, listed
from sciviz_dash.io.grid import Grid, text
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PathLike, opened_one
from sciviz_dash.io.tables import open_grid
from sciviz_dash.io.tidy import as_classes, unique


def read_label_table(path: PathLike, adata: AnnData) -> tuple[pd.DataFrame, str]:
    """The table's columns for each of `adata`'s cells, and a note that counts what matched.

    Rows are joined by cell id; by position only if the table has no ids and one row per cell.
    """
    reading = Reading()
    with opened_one(path, reading) as source:
        grid = open_grid(source, reading, labels=True)
        columns = grid.whole().columns
        if len(columns) == 1:
            columns = [_without_padding(columns[0], adata.n_obs)]
        fields = [pd.Index(text(column).to_pandas()) for column in columns]
    ids, cells, how = _join(grid, fields, adata)
    wanted = [i for i in range(len(fields)) if i != ids and (fields[i] != "").any()]
    if not wanted:
        raise ReadError(f"{grid.name} has cell ids, but no column of labels beside them.")
    unnamed = "label" if len(wanted) == 1 else "column {}"
    names = pd.Index([grid.columns[i] or unnamed.format(i + 1) for i in wanted])
    table = pd.concat([grid.annotation(columns[i].filter(cells >= 0)) for i in wanted], axis=1)
    table.columns = unique(names, "column name", reading)
    table = _one_row_per_cell(table.set_axis(cells[cells >= 0]), adata, grid.name)

    note = f"Matched {len(table):,} of {counted(adata.n_obs, 'cell')} {how}."
    if unused := int((cells < 0).sum()):
        note += f" {counted(unused, 'row')} of {grid.name} matched no cell."
    return _for_every_cell(table, adata), " ".join([note, *reading.notes])


def _without_padding(column: pa.ChunkedArray, n_cells: int) -> pa.ChunkedArray:
    """In a single column, a blank is a missing label only if the cells need that row."""
    if len(column) - column.null_count == n_cells:
        return column.drop_null()
    return column if len(column[n_cells:].drop_null()) else column[:n_cells]


def _join(grid: Grid, fields: list[pd.Index], adata: AnnData) -> tuple[int | None, np.ndarray, str]:
    """The column of ids or row numbers, each row's cell (or -1), and how they were joined."""
    n_rows = len(fields[0])
    candidates = [i for i, name in enumerate(grid.columns) if _could_be_ids(name, fields[i], i)]
    matches = {i: locate(fields[i], adata) for i in candidates}
    # Row numbers are not ids: counting from 1, they would half match cells counted from 0.
    counters = [
        i
        for i in candidates
        if counts_rows(fields[i])
        and (matches[i] < 0).any()
        and (n_rows == adata.n_obs or not grid.columns[i])
    ]
    if ids := [i for i in candidates if i not in counters]:
        best = max(ids, key=lambda i: (matches[i] >= 0).sum())
        if (matches[best] < 0).all():
            raise ReadError(
                f"None of the cell ids in {grid.name} match the data. The table has "
                f"{listed(fields[best][:2])}, while the data has {listed(adata.obs_names[:2])}."
            )
        return best, matches[best], "by cell id"
    if n_rows != adata.n_obs:
        raise ReadError(
            f"{grid.name} has no cell ids, and its {counted(n_rows, 'row')} cannot be matched by "
            f"position to {counted(adata.n_obs, 'cell')}. Add a header and a column of cell ids."
        )
    return next(iter(counters), None), np.arange(n_rows), "by position, as there are no cell ids"


def _could_be_ids(name: str, fields: pd.Index, place: int) -> bool:
    distinct = (fields[fields != ""].nunique()) / len(fields)
    if name and is_id_name(name):
        return distinct > 0.3
    if fields[:100].str.fullmatch(r"[-+\d.,e]*").all() and (name or place):
        return False
    return distinct > (0.5 if label_rank(name) is None else 0.95) and not is_class_name(name)


def _one_row_per_cell(table: pd.DataFrame, adata: AnnData, name: str) -> pd.DataFrame:
    if not table.index.is_unique:
        table = table[~pd.util.hash_pandas_object(table).duplicated().to_numpy()]
    if not table.index.is_unique:
        repeated = adata.obs_names[table.index[table.index.duplicated()].unique()]
        raise ReadError(f"{name} has duplicate cell ids with different labels: {listed(repeated)}.")
    return table


def _for_every_cell(table: pd.DataFrame, adata: AnnData) -> pd.DataFrame:
    if len(table) < adata.n_obs:  # so that class 1 does not become 1.0
        table = table.astype(dict.fromkeys(table.select_dtypes("integer"), "Int64"))
    table = table.reindex(range(adata.n_obs)).set_axis(adata.obs_names)
    for key in table.select_dtypes("object"):
        table[key] = as_classes(table[key])
    return table
