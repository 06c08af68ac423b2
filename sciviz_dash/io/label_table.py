"""A separate table of labels, joined to cells that are already loaded."""

import re
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData

from sciviz_dash.io.annotations import is_class_name, is_id_name, label_rank, plain
from sciviz_dash.io.cell_ids import counts_rows, locate, require_yes_to_position
from sciviz_dash.io.errors import ReadError, counted, explained, listed
from sciviz_dash.io.grid import Grid, text
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PathLike, PlainFile, opened_one
from sciviz_dash.io.tables import open_grid
from sciviz_dash.io.tidy import as_classes, unique


def read_label_table(
    path: PathLike, adata: AnnData, *, join: str | None = None
) -> tuple[pd.DataFrame, str]:
    """The table's columns for each of `adata`'s cells, and a note that counts what matched.

    Rows are joined by whichever column matches the cell ids. If none does, `join="position"`
    allows a table with one row per cell to be joined in order.
    """
    reading = Reading({"join": join})
    with opened_one(path, reading) as source:
        return joined_table(source, adata, reading)


def add_label_table(source: PlainFile, adata: AnnData, reading: Reading) -> None:
    """Put a table that came with the data into `.obs`, beside the data's own columns."""
    with explained(source.name, "a table"):
        table, note = joined_table(source, adata, Reading({"join": reading.asked.get("join")}))
    for column in table:
        known = column in adata.obs and adata.obs[column].astype(str).equals(
            table[column].astype(str)
        )
        if known and reading.follows("companion tables"):
            continue
        names = (column if number == 1 else f"{column} {number}" for number in count(1))
        adata.obs[next(name for name in names if name not in adata.obs)] = table[column]
    reading.note(f"Read {source.name} as a label table. {note}")


def joined_table(source: PlainFile, adata: AnnData, reading: Reading) -> tuple[pd.DataFrame, str]:
    grid = open_grid(source, reading, labels=True)
    columns = grid.whole().columns
    if len(columns) == 1:
        columns = [_without_padding(columns[0], adata.n_obs)]
    fields = [pd.Index(text(column).to_pandas()) for column in columns]
    ids, cells, how = _join(grid, fields, adata, reading)
    wanted = [i for i in range(len(fields)) if i not in ids and (fields[i] != "").any()]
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
    """Drop the blanks that only pad a lone column of labels.

    In a single column, a blank is a missing label only if the cells need that row.
    """
    if len(column) - column.null_count == n_cells:
        return column.drop_null()
    return column if len(column[n_cells:].drop_null()) else column[:n_cells]


def _join(
    grid: Grid, fields: list[pd.Index], adata: AnnData, reading: Reading
) -> tuple[list[int], np.ndarray, str]:
    """The columns of ids or row numbers, each row's cell (or -1), and how they were joined."""
    names = grid.columns
    n_rows = len(fields[0])
    enough = min(n_rows, adata.n_obs) / 2
    like_ids = [i for i, name in enumerate(names) if _could_be_ids(name, fields[i], i)]
    matches = {
        i: locate(column, _cell_ids(adata, names[i]))
        for i, column in enumerate(fields)
        if i in like_ids or (len(fields) > 1 and column.nunique() >= enough)
    }
    candidates = [i for i in matches if i in like_ids or _names_cells(matches[i], enough)]
    counters = [i for i in candidates if _only_counts(names[i], fields[i], matches[i], adata)]

    def merit(i: int) -> tuple[bool, bool, int, bool]:
        # Numbered cells also match any column that counts the rows, so that is the last resort.
        of_cells = i in like_ids and bool(re.match("cell|barcode|event|spot", plain(names[i])))
        n_matched = int((matches[i] >= 0).sum())
        return n_matched >= enough, of_cells or not counts_rows(fields[i]), n_matched, of_cells

    if ids := [i for i in candidates if i not in counters]:
        best = max(ids, key=merit)
        if (matches[best] < 0).all():
            raise ReadError(
                f"None of the cell ids in {grid.name} match the data. The table has "
                f"{listed(fields[best][:2])}, while the data has {listed(adata.obs_names[:2])}."
            )
        row_numbers = [i for i in like_ids if counts_rows(fields[i]) and (matches[i] >= 0).any()]
        how = f"by cell id, in “{names[best]}”" if names[best] else "by cell id"
        return [best, *row_numbers], matches[best], how
    if n_rows != adata.n_obs:
        raise ReadError(
            f"{grid.name} has no cell ids, and its {counted(n_rows, 'row')} cannot be matched by "
            f"position to {counted(adata.n_obs, 'cell')}. Add a header and a column of cell ids."
        )
    require_yes_to_position(grid.name, reading)
    cells = _places(fields[counters[0]]) if counters else np.arange(n_rows)
    return counters[:1], cells, "by position, as there are no cell ids"


def _cell_ids(adata: AnnData, heading: str) -> pd.Index:
    """Give the ids that a column with this heading should be matched to.

    Where the cells are merely numbered, their real ids may be an annotation of that name.
    """
    if heading in adata.obs and counts_rows(adata.obs_names) and adata.obs[heading].is_unique:
        return pd.Index(adata.obs[heading].astype(str))
    return adata.obs_names


def _names_cells(matches: np.ndarray, enough: float) -> bool:
    """Whether a column's matches are of enough different cells for it to hold their ids.

    Class numbers and counts also match numbered cells, but the same few again and again.
    """
    matched = matches[matches >= 0]
    return len(np.unique(matched)) >= max(enough, 0.9 * len(matched))


def _only_counts(name: str, column: pd.Index, matches: np.ndarray, adata: AnnData) -> bool:
    """Whether a column only numbers the rows.

    Row numbers are not ids: counting from 1, they would half match cells counted from 0.
    """
    numbered_cells = counts_rows(adata.obs_names)
    if not name and numbered_cells and counts_rows(column):
        return column[0] != adata.obs_names[0]
    if (matches >= 0).all() or (name and len(column) != adata.n_obs):
        return False
    shuffled = numbered_cells and len(column) == adata.n_obs
    return counts_rows(column[np.argsort(_places(column))] if shuffled else column)


def _places(numbers: pd.Index) -> np.ndarray:
    """Where each of these whole numbers comes in counting order."""
    return np.argsort(np.lexsort((numbers, numbers.str.len())))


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
