"""From a grid of any format to AnnData: orientation, ids, annotations and values."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData

from sciviz_dash.data.annotations import is_id_name, label_rank, plain
from sciviz_dash.data.readers import limits, roles
from sciviz_dash.data.readers.errors import ReadError, counted, listed
from sciviz_dash.data.readers.grid import Grid, is_numeric, text
from sciviz_dash.data.readers.matrices import Blocks
from sciviz_dash.data.readers.orientation import guess_features_in, is_feature_heading
from sciviz_dash.data.readers.reading import Reading
from sciviz_dash.data.readers.tidy import assemble, unique

_PANEL = 100  # a table no wider than this is a panel of markers unless its names say otherwise
_TOTALS = ("total", "totals", "sum", "grand_total")


def read_table(grid: Grid, reading: Reading) -> AnnData:
    worded, empty = _column_kinds(grid)
    ids = _id_column(grid, worded, empty, reading)
    in_rows = _features_in(grid, ids, worded, reading) == "rows"
    names = _column_names(grid, ids, in_rows, reading)
    side = worded | ({ids} if ids is not None else set())
    rest = [i for i in range(len(names)) if i not in side]
    describing = roles.describing_features if in_rows else roles.describing_cells
    side |= {rest[i] for i in describing([grid.columns[i] for i in rest])}
    side |= {i for i in empty if not grid.columns[i]}
    kept: set[int] = set()
    if not in_rows:
        kept = {i for i, name in enumerate(names) if name in reading.features}
        side = (side | {i for i, name in enumerate(names) if name in reading.annotations}) - kept

    scan = _Scan(grid, reading, names, ids, side, in_rows)
    if late := scan.overlooked() - kept:
        scan = _Scan(grid, reading, names, ids, side | late, in_rows)
    adata = scan.result()
    known = {*adata.var_names, *adata.obs.columns, *names}
    if unknown := [name for name in (*reading.annotations, *reading.features) if name not in known]:
        raise ReadError(f"{grid.name} has no column named {listed(unknown)}.")
    reading.options |= {
        "annotations": list(reading.annotations),
        "features": list(reading.features),
    }
    return adata


def _column_kinds(grid: Grid) -> tuple[set[int], set[int]]:
    """The columns that hold mostly words, and those that hold nothing, going by the first rows."""
    types = grid.sample.schema.types
    readable = [i for i, kind in enumerate(types) if is_numeric(kind) or kind == pa.string()]
    values, words = grid.numbers(grid.sample[: max(30, 100_000 // len(types))], readable)
    n_numbers, n_words = (~np.isnan(values)).sum(axis=0), words.sum(axis=0)
    at = np.array(readable, int)
    worded = set(range(len(types))) - set(at[n_words <= n_numbers].tolist())
    return worded, set(at[n_words + n_numbers == 0].tolist())


def _id_column(grid: Grid, worded: set[int], empty: set[int], reading: Reading) -> int | None:
    """The column that names the rows, if there is one."""
    forced = {*reading.features, *reading.annotations}
    start = next((i for i, name in enumerate(grid.columns) if name or i not in empty), 0)
    found = []
    for i in sorted({start, *worded, *range(min(3, len(grid.columns)))} - empty):
        name = grid.columns[i]
        if name in forced or label_rank(name) not in (None, 5):
            continue
        fields = text(grid.sample.column(i)[:1000])
        distinct = len(fields.unique()) / len(fields)
        unnamed = not name and i == start and (grid.has_header or i in worded)
        if is_feature_heading(name) and (i == start or distinct > 0.5):
            found.append((i not in worded, False, i))
        elif (unnamed or (name and is_id_name(name))) and distinct > 0.3:
            found.append((i not in worded, unnamed, i))
        elif i == start and i in worded and distinct > (0.5 if label_rank(name) is None else 0.95):
            found.append((False, True, i))
    return min(found)[-1] if found else None


def _features_in(grid: Grid, ids: int | None, worded: set[int], reading: Reading) -> str:
    guess: str | None = "columns"
    numeric = [name for i, name in enumerate(grid.columns) if i not in worded and i != ids]
    headings = [grid.columns[i] for i in sorted(worded) if i != ids]
    if ids is None:
        guess = guess_features_in(["", *headings], [], numeric, named_rows=False) or guess
    else:
        row_names = text(grid.sample.column(ids)[:20_000]).to_pylist()
        guess = guess_features_in([grid.columns[ids], *headings], row_names, numeric)
        if guess is None and (len(numeric) <= _PANEL or ids not in worded):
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


@dataclass
class _Scan:
    """One pass over the rows, parting the values from the columns and rows beside them."""

    grid: Grid
    reading: Reading
    names: list[str]
    ids: int | None
    side: set[int]
    in_rows: bool
    side_batches: list[pa.RecordBatch] = field(default_factory=list)
    side_rows: list[tuple[str, pa.Array]] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    n_rows: int = 0

    def __post_init__(self) -> None:
        self.at = [i for i in range(len(self.names)) if i not in self.side]
        if not self.at:
            raise ReadError(
                f"{self.grid.name} has no columns of measurements, only {listed(self.names)}. "
                "If it holds labels, load the data first and add this file as a label table."
            )
        self.n_words, self.n_numbers = np.zeros((2, len(self.at)), int)
        self.blocks = Blocks(self.grid.name)
        for batch in self.grid.batches():
            self._add(batch)
        self.matrix: Any = self.blocks.join(transpose=self.in_rows)

    def overlooked(self) -> set[int]:
        """Annotation columns that the first rows did not give away."""
        found = set(np.flatnonzero(self.n_words > self.n_numbers).tolist())
        if not self.in_rows and isinstance(self.matrix, np.ndarray) and len(self.at) <= _PANEL:
            found |= roles.class_numbers(self.matrix)
        return {self.at[i] for i in found}

    def result(self) -> AnnData:
        order = sorted(self.side)
        table = pa.Table.from_batches(self.side_batches)
        beside = {i: table.column(place) for place, i in enumerate(order)}
        index = text(beside.pop(self.ids)).to_pylist() if self.ids in beside else range(self.n_rows)
        # Columns with neither name nor content come from trailing delimiters.
        named = [
            (self.names[i], column)
            for i, column in beside.items()
            if self.grid.columns[i] or column.null_count < len(column)
        ]
        rows = self._frame(named, index)
        columns = self._frame(self.side_rows, [self.names[i] for i in self.at])
        obs, var = (columns, rows) if self.in_rows else (rows, columns)
        for frame, what in (obs, "cells"), (var, "features"):
            if len(frame.columns):
                self.reading.note(f"Read as annotations of the {what}: {listed(frame.columns)}.")
        if self.strays:
            self.reading.note(
                f"Read {counted(self.n_words.sum(), 'word')} among the numbers as missing: "
                f"{'; '.join(self.strays)}."
            )
        return assemble(self.matrix, obs, var)

    def _frame(self, columns: list[tuple[str, Any]], index: Any) -> pd.DataFrame:
        names = unique(
            pd.Index([name for name, _ in columns], dtype=object), "column name", self.reading
        )
        content = {
            n: self.grid.annotation(c).array for n, (_, c) in zip(names, columns, strict=True)
        }
        return pd.DataFrame(content, index=pd.Index(index))

    def _add(self, batch: pa.RecordBatch) -> None:
        values, words = self.grid.numbers(batch, self.at)
        keep = self._value_rows(batch, values, words)
        if not keep.all():
            batch, values, words = batch.filter(keep), values[keep], words[keep]
        if words.any():
            self.n_words += words.sum(axis=0)
            for row, column in np.argwhere(words)[: 3 - len(self.strays)]:
                word, name = batch.column(self.at[column])[row], self.names[self.at[column]]
                place = f"row {self.n_rows + row + 1:,}"
                self.strays.append(f"{listed([word])} in column {listed([name])}, {place}")
        self.n_numbers += len(values) - np.isnan(values).sum(axis=0)
        self.n_rows += len(values)
        shape = (self.n_rows, len(self.at))
        limits.check_shape(self.grid.name, *(shape[::-1] if self.in_rows else shape))
        self.blocks.add(values)
        self.side_batches.append(batch.select(sorted(self.side)))

    def _value_rows(
        self, batch: pa.RecordBatch, values: np.ndarray, words: np.ndarray
    ) -> np.ndarray:
        """Which rows hold values. With features in rows, the others annotate the cells."""
        keep = np.ones(len(batch), bool)
        last = text(batch.column(self.ids or 0)[-1:])[0].as_py()
        if plain(last) in _TOTALS and last not in self.reading.features:
            keep[-1] = False
            self.reading.note(f"Skipped the row “{last}”, which sums up the others.")
        if not self.in_rows or self.ids is None:
            return keep
        names = text(batch.column(self.ids)).to_pylist()
        found = roles.describing_cells(names)
        if words.any():
            found |= set(
                np.flatnonzero(words.sum(axis=1) > (~np.isnan(values)).sum(axis=1)).tolist()
            )
        found |= {i for i, name in enumerate(names) if name in self.reading.annotations}
        rows = [i for i in sorted(found) if names[i] not in self.reading.features]
        if rows:
            fields = pa.concat_arrays(
                [c.cast(pa.string()) for c in batch.take(rows).select(self.at)]
            )
            for place, row in enumerate(rows):
                self.side_rows.append((names[row] or "annotation", fields[place :: len(rows)]))
            keep[rows] = False
        return keep
