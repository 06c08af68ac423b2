"""One pass over a table's rows, parting the values from the columns and rows beside them."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData

from sciviz_dash.io import limits, roles
from sciviz_dash.io.annotations import plain
from sciviz_dash.io.errors import NoMeasurements, ReadError, counted, listed
from sciviz_dash.io.grid import Grid, text
from sciviz_dash.io.matrices import Blocks
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.tidy import assemble, unique

_TOTALS = ("total", "totals", "sum", "grand_total")


@dataclass
class Scan:
    """One pass over a table, which parts its values from its annotations.

    `ids` is the column of row names, and `side` every column that holds no values.
    """

    grid: Grid
    reading: Reading
    names: list[str]
    ids: int | None
    side: set[int]
    in_rows: bool
    side_batches: list[pa.RecordBatch] = field(default_factory=list)
    side_rows: list[tuple[str, pa.Array]] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    garbled: list[tuple[str, int]] = field(default_factory=list)  # near-numbers, by column
    n_rows: int = 0

    def __post_init__(self) -> None:
        self.at = [i for i in range(len(self.names)) if i not in self.side]
        if not self.at:
            raise NoMeasurements(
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
        annotations = set(np.flatnonzero(self.n_words > self.n_numbers).tolist())
        if not self.in_rows and isinstance(self.matrix, np.ndarray) and len(self.at) <= roles.PANEL:
            annotations |= roles.class_numbers(self.matrix)
        return {self.at[i] for i in annotations}

    def result(self) -> AnnData:
        garbled = [
            (w, self.names[i])
            for w, i in self.garbled
            if self.names[i] not in self.reading.features
        ]
        if len(garbled) > 2:
            raise ReadError(
                f"{self.grid.name} has values that are not plain numbers, such as "
                f"{listed(word for word, _ in garbled[:3])}, first in column “{garbled[0][1]}”. "
                "Save them as plain numbers, or leave them empty if they are missing."
            )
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
            batch = batch.filter(keep)
            values = values[keep]
            words = words[keep]
        if words.any():
            self.n_words += words.sum(axis=0)
            for column in np.flatnonzero(words.any(axis=0))[: roles.PANEL]:
                fields = batch.column(self.at[column])
                first_words = fields.filter(words[:, column])[:10].to_pylist()
                self.garbled += [
                    (word, self.at[column]) for word in first_words if re.match(r"\W*\d", word)
                ]
            for row, column in np.argwhere(words)[: 3 - len(self.strays)]:
                word = batch.column(self.at[column])[row]
                name = self.names[self.at[column]]
                place = f"row {self.n_rows + row + 1:,}"
                self.strays.append(f"{listed([word])} in column {listed([name])}, {place}")
        self.n_numbers += len(values) - np.isnan(values).sum(axis=0)
        self.n_rows += len(values)
        shape = (self.n_rows, len(self.at))
        limits.check_shape(self.grid.name, *(shape[::-1] if self.in_rows else shape))
        self.blocks.add(values)
        self.side_batches.append(batch.select(sorted(self.side)))

    def _is_second_header(
        self, batch: pa.RecordBatch, values: np.ndarray, words: np.ndarray
    ) -> bool:
        if len(batch) < 2 or not np.isnan(values).all():
            return False
        if words.any():
            return len(words) > 1 and not self.in_rows
        return self.ids is not None and not text(batch.column(self.ids)[:1])[0].as_py()

    def _value_rows(
        self, batch: pa.RecordBatch, values: np.ndarray, words: np.ndarray
    ) -> np.ndarray:
        """Which rows hold values. With features in rows, the others annotate the cells."""
        keep = np.ones(len(batch), bool)
        last = text(batch.column(self.ids or 0)[-1:])[0].as_py()
        if plain(last) in _TOTALS and last not in self.reading.features:
            keep[-1] = False
            self.reading.note(f"Skipped the row “{last}”, which sums up the others.")
        if self.n_rows == 0 and self._is_second_header(batch, values[0], words[0]):
            keep[0] = False
            self.reading.note("Skipped the row below the header: it has units or types, no values.")
        if not self.in_rows or self.ids is None:
            return keep
        names = text(batch.column(self.ids)).to_pylist()
        describing = roles.describing_cells(names, self.reading)
        if words.any():
            describing |= set(
                np.flatnonzero(words.sum(axis=1) > (~np.isnan(values)).sum(axis=1)).tolist()
            )
        describing |= {i for i, name in enumerate(names) if name in self.reading.annotations}
        rows = [i for i in sorted(describing) if names[i] not in self.reading.features]
        if rows:
            fields = pa.concat_arrays(
                [c.cast(pa.string()) for c in batch.take(rows).select(self.at)]
            )
            for place, row in enumerate(rows):
                self.side_rows.append((names[row] or "annotation", fields[place :: len(rows)]))
            keep[rows] = False
        return keep
