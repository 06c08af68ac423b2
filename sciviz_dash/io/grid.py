"""A table of any format: column names, then batches of rows that can be read more than once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sciviz_dash.io import numbers
from sciviz_dash.io.tidy import as_classes


@dataclass
class Grid:
    name: str
    columns: list[str]  # "" where a column has no name
    first_rows: pa.RecordBatch
    batches: Callable[[], Iterator[pa.RecordBatch]]
    decimal: str = "."
    has_header: bool = True

    def numbers(self, batch: pa.RecordBatch, at: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Rows × chosen columns as floats, and where words stood in place of numbers."""
        columns = batch.select(at).columns
        if not columns:
            return np.empty((len(batch), 0)), np.empty((len(batch), 0), bool)
        if len(types := {column.type for column in columns}) > 1:
            common = pa.float64() if all(map(is_numeric, types)) else pa.string()
            columns = [column.cast(common, safe=False) for column in columns]
        values, words = numbers.parse(pa.concat_arrays(columns), self.decimal)
        return values.reshape(len(at), -1).T, words.reshape(len(at), -1).T

    def whole(self) -> pa.Table:
        return pa.Table.from_batches(self.batches(), self.first_rows.schema)

    def annotation(self, column: pa.Array | pa.ChunkedArray) -> pd.Series:
        """A column for .obs or .var: numbers if all of it is, and otherwise classes."""
        if pa.types.is_dictionary(column.type) or column.type in (
            pa.bool_(),
            pa.float32(),
            pa.float64(),
        ):
            return column.to_pandas()
        fields = text(column)
        distinct = fields.unique()
        values, words = numbers.parse(distinct, self.decimal)
        known = values[~np.isnan(values)]
        whole = bool((known == known.round()).all() and (abs(known) < 2**53).all())
        # Clusters "1.1" and "1.10", or wells "01" and "1", are different names for one number.
        clash = len(np.unique(known)) < len(known) <= 500
        # Among a few class numbers "NA" is one more class; among measurements it is a gap.
        named_gap = np.isnan(values[np.asarray(pc.not_equal(distinct, ""))]).any()
        if words.any() or not len(known) or clash or (named_gap and whole and len(known) <= 50):
            return as_classes(fields.to_pandas())
        series = pd.Series(values[pc.index_in(fields, distinct).to_numpy()])
        return series.astype("Int64" if series.hasnans else "int64") if whole else series


def text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as trimmed strings, empty where it is missing."""
    trimmed = pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")
    return trimmed.combine_chunks() if isinstance(trimmed, pa.ChunkedArray) else trimmed


def is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
