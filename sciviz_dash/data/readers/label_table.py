"""A separate table of labels, joined to cells that are already loaded."""

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.data.annotations import is_id_name, label_rank
from sciviz_dash.data.readers.cell_ids import locate
from sciviz_dash.data.readers.errors import ReadError, counted, listed
from sciviz_dash.data.readers.reading import Reading
from sciviz_dash.data.readers.sources import PathLike, opened_one
from sciviz_dash.data.readers.tidy import as_classes, unique


def read_label_table(path: PathLike, adata: AnnData) -> tuple[pd.DataFrame, str]:
    """The table's columns for each of `adata`'s cells, and a note that counts what matched.

    Rows are joined by cell id; by position only if the table has no ids and one row per cell.
    """
    from sciviz_dash.data.readers.grid import text
    from sciviz_dash.data.readers.tables import open_grid

    reading = Reading({"decimal": None})
    with opened_one(path, reading) as source:
        grid = open_grid(source, reading)
        columns = grid.whole().columns
        fields = [pd.Index(text(column).to_pylist()) for column in columns]
        values = [grid.annotation(column) for column in columns]
    names = [name or f"column {i + 1}" for i, name in enumerate(grid.columns)]
    ids = [i for i in range(len(names)) if _could_be_ids(grid.columns[i], fields[i], i)]
    matches = {i: locate(fields[i], adata) for i in ids}
    best = max(matches, key=lambda i: (matches[i] >= 0).sum(), default=None)
    n_rows = len(fields[0])
    if best is not None and _are_row_numbers(fields[best], grid.columns[best], matches[best]):
        cells = np.full(n_rows, -1)
    else:
        cells = matches[best] if best is not None else np.full(n_rows, -1)

    if (cells >= 0).any():
        how = f"by the ids in “{names[best]}”"  # type: ignore[index]
    elif named := [i for i in ids if not _are_row_numbers(fields[i], grid.columns[i], cells)]:
        raise ReadError(
            f"None of the cell ids in {source.name} match the data. The table has "
            f"{listed(fields[named[0]][:2])}, while the data has {listed(adata.obs_names[:2])}."
        )
    elif n_rows == adata.n_obs:
        cells, how = np.arange(n_rows), "by position, as the table has no cell ids"
    else:
        raise ReadError(
            f"{source.name} has no cell ids, and its {counted(n_rows, 'row')} cannot be matched by "
            f"position to {counted(adata.n_obs, 'cell')}. Add a column of cell ids, and a header."
        )

    wanted = [i for i in range(len(names)) if i != best and (fields[i] != "").any()]
    if not wanted:
        raise ReadError(f"{source.name} has cell ids, but no column of labels beside them.")
    table = pd.concat([values[i] for i in wanted], axis=1)
    table.columns = unique(pd.Index([names[i] for i in wanted]), "column name", reading)
    if not grid.has_header and len(wanted) == 1:
        table.columns = ["label"]
    table = _one_row_per_cell(table, cells, adata, source.name)
    note = f"Matched {len(table):,} of {counted(adata.n_obs, 'cell')} {how}."
    if unused := int((cells < 0).sum()):
        note += f" {counted(unused, 'row')} of {source.name} matched no cell."
    return _for_every_cell(table, adata), " ".join([note, *reading.notes])


def _could_be_ids(name: str, fields: pd.Index, place: int) -> bool:
    distinct = fields.nunique() / len(fields)
    if name and is_id_name(name):
        return distinct > 0.3
    if fields[:100].str.fullmatch(r"[-+\d.,e]*").all() and (name or place):
        return False
    return distinct > (0.5 if label_rank(name) is None else 0.95) and label_rank(name) != 0


def _are_row_numbers(fields: pd.Index, name: str, cells: np.ndarray) -> bool:
    """Whether a column only counts rows, as R and pandas do, and not as the data's ids count."""
    counts = any(fields.equals(pd.RangeIndex(i, i + len(fields)).astype(str)) for i in (0, 1))
    return counts and not name and not (cells >= 0).all()


def _one_row_per_cell(
    table: pd.DataFrame, cells: np.ndarray, adata: AnnData, name: str
) -> pd.DataFrame:
    table = table.set_axis(cells)[cells >= 0]
    if not table.index.is_unique:
        table = table[~table.reset_index(names="\0").duplicated().to_numpy()]
    if not table.index.is_unique:
        repeated = adata.obs_names[table.index[table.index.duplicated()].unique()]
        raise ReadError(
            f"{name} has duplicate cell ids whose labels differ: {listed(repeated, 3)}."
        )
    return table


def _for_every_cell(table: pd.DataFrame, adata: AnnData) -> pd.DataFrame:
    if len(table) < adata.n_obs:
        table = table.astype(dict.fromkeys(table.select_dtypes("integer"), "Int64"))
    table = table.reindex(range(adata.n_obs)).set_axis(adata.obs_names)
    for key in table.select_dtypes(["object", "category"]):
        column = as_classes(table[key])
        table[key] = column.cat.remove_unused_categories() if column.dtype == "category" else column
    return table
