"""From a grid of any format to AnnData: orientation, ids, annotations and values."""

from functools import partial

import numpy as np
import pyarrow as pa
from anndata import AnnData

from sciviz_dash.io import conventions, roles
from sciviz_dash.io.annotations import is_class_name, is_id_name, label_rank, plain
from sciviz_dash.io.errors import ReadError, counted, listed
from sciviz_dash.io.grid import Grid, is_numeric, text
from sciviz_dash.io.long_table import long_columns, read_long_table
from sciviz_dash.io.orientation import (
    are_cell_names,
    are_gene_symbols,
    guess_features_in,
    is_feature_heading,
)
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.scan import Scan
from sciviz_dash.io.tidy import assemble


def read_table(grid: Grid, reading: Reading) -> AnnData:
    may_be_long = reading.follows("table layouts") and not reading.asked.get("features_in")
    if may_be_long and (long := long_columns(grid)):
        return read_long_table(grid, long, reading)
    worded, empty = _column_kinds(grid)
    ids = _id_column(grid, worded, empty, reading)
    in_rows = _features_in(grid, ids, worded, reading) == "rows"
    names = _column_names(grid, ids, in_rows, reading)
    side = worded | ({ids} if ids is not None else set())
    rest = [i for i in range(len(names)) if i not in side]
    describing_cells = partial(roles.describing_cells, reading=reading)
    describing = roles.describing_features if in_rows else describing_cells
    side |= {rest[i] for i in describing([grid.columns[i] for i in rest])}
    # Without a name, an empty column is a stray delimiter, and the first one numbers the rows.
    side |= {i for i in empty if not grid.columns[i]}
    if grid.has_header and is_id_name(grid.columns[0]):
        side.add(0)
    kept: set[int] = set()
    if not in_rows:
        kept = {i for i, name in enumerate(names) if name in reading.features}
        side = (side | {i for i, name in enumerate(names) if name in reading.annotations}) - kept

    scan = Scan(grid, reading, names, ids, side, in_rows)
    if late := scan.overlooked() - kept:
        scan = Scan(grid, reading, names, ids, side | late, in_rows)
    adata = scan.result()
    if reading.follows("table layouts"):
        adata = _only_cells(_unquoted(adata), reading)
    known = {*adata.var_names, *adata.obs.columns, *adata.obs_names, *names}
    if unknown := [name for name in (*reading.annotations, *reading.features) if name not in known]:
        raise ReadError(f"{grid.name} has no column named {listed(unknown)}.")
    reading.options |= {
        "annotations": list(reading.annotations),
        "features": list(reading.features),
    }
    return adata


def _unquoted(adata: AnnData) -> AnnData:
    """Take off the single quotes that MATLAB puts round every name."""
    for axis in "obs_names", "var_names":
        names = getattr(adata, axis)
        if names[0].startswith("'") and names.str.fullmatch("'.+'").all():
            setattr(adata, axis, names.str[1:-1])
    return adata


def _only_cells(adata: AnnData, reading: Reading) -> AnnData:
    """Drop rows of statistics, and those in which imaging programs put all that is no cell."""
    columns = {plain(name): column for name, column in adata.obs.items()}
    cases = (str.lower, str.title, str.upper)
    others = adata.obs_names.isin([case(name) for name in conventions.NOT_CELLS for case in cases])
    if "fov" in columns:  # CosMx numbers the cells of each field from 1
        numbers = columns["cell_id"].astype(str) if "cell_id" in columns else adata.obs_names
        if (numbers == "1").sum() == (numbers == "0").sum() == columns["fov"].nunique() > 1:
            others |= np.asarray(numbers == "0")
    if not others.any() or others.all():
        return adata
    names = listed(adata.obs_names[others].unique())
    reading.note(f"Skipped {counted(others.sum(), 'row')} of something other than a cell: {names}.")
    return assemble(adata.X[~others], adata.obs[~others].copy(), adata.var)


def _column_kinds(grid: Grid) -> tuple[set[int], set[int]]:
    """The columns that hold mostly words, and those that hold nothing, going by the first rows."""
    types = grid.first_rows.schema.types
    readable = [i for i, kind in enumerate(types) if is_numeric(kind) or kind == pa.string()]
    values, words = grid.numbers(grid.first_rows[: max(30, 100_000 // len(types))], readable)
    n_numbers = (~np.isnan(values)).sum(axis=0)
    n_words = words.sum(axis=0)
    at = np.array(readable, int)
    worded = set(range(len(types))) - set(at[n_words <= n_numbers].tolist())
    return worded, set(at[n_words + n_numbers == 0].tolist())


def _id_column(grid: Grid, worded: set[int], empty: set[int], reading: Reading) -> int | None:
    """The column that names the rows, if there is one."""
    forced = {*reading.features, *reading.annotations}
    start = next((i for i, name in enumerate(grid.columns) if name or i not in empty), 0)
    candidates = []
    for i in sorted({start, *worded, *range(min(3, len(grid.columns)))} - empty):
        name = grid.columns[i]
        if name in forced or is_class_name(name):
            continue
        fields = text(grid.first_rows.column(i)[:1000])
        distinct = len(fields.unique()) / len(fields)
        unnamed = not name and i == start and (grid.has_header or i in worded)
        if is_feature_heading(name) and (i == start or distinct > 0.5):
            candidates.append((i not in worded, False, i))
        elif (unnamed or (name and is_id_name(name))) and distinct > 0.3:
            candidates.append((i not in worded, unnamed, i))
        elif i == start and i in worded and distinct > (0.5 if label_rank(name) is None else 0.95):
            candidates.append((False, True, i))
    return min(candidates)[-1] if candidates else None


def _features_in(grid: Grid, ids: int | None, worded: set[int], reading: Reading) -> str:
    guess: str | None = "columns"
    numeric = [name for i, name in enumerate(grid.columns) if i not in worded and i != ids]
    headings = [grid.columns[i] for i in sorted(worded) if i != ids]
    if ids is None:
        guess = guess_features_in(["", *headings], [], numeric, named_rows=False) or guess
        if reading.follows("table layouts") and are_cell_names(numeric):
            guess = "rows"
    else:
        row_names = text(grid.first_rows.column(ids)[:20_000]).to_pylist()
        guess = guess_features_in([grid.columns[ids], *headings], row_names, numeric)
        undecided = guess is None or not grid.has_header
        by_symbols = reading.follows("table layouts") and not headings
        if undecided and by_symbols and are_gene_symbols(row_names):
            guess = "rows"
        if guess is None and (len(numeric) <= roles.PANEL or ids not in worded):
            guess = "columns"
    question = f"The names in {grid.name} do not show whether its genes are in rows or in columns."
    chosen = reading.choose("features_in", ["columns", "rows"], guess, question)
    if not reading.asked.get("features_in"):
        each = "row is a feature and each column a cell" if chosen == "rows" else "row is a cell"
        reading.note(f"Guessed that each {each}.")
    return chosen


def _column_names(grid: Grid, ids: int | None, in_rows: bool, reading: Reading) -> list[str]:
    if not grid.has_header:
        reading.note("The table has no header, so its columns are numbered.")
    noun = "cell" if in_rows else "column"
    return [name or ("" if i == ids else f"{noun} {i + 1}") for i, name in enumerate(grid.columns)]
