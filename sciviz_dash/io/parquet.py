"""Parquet tables."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet

from sciviz_dash.io import limits
from sciviz_dash.io.errors import ReadError, listed
from sciviz_dash.io.grid import Grid
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile

_BATCH_VALUES = 4_000_000


def read_parquet(source: PlainFile, reading: Reading) -> Grid:
    reading.format = "Parquet"
    schema, meta = _layout(source)
    limits.check_columns(source.name, meta.num_columns)
    limits.check_shape(source.name, *sorted((meta.num_rows, meta.num_columns), reverse=True))
    if meta.num_columns <= 1000:  # wider tables may turn out sparse, and are checked as they grow
        limits.check_memory(source.name, 4 * meta.num_rows * meta.num_columns)
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        reading.note(f"Skipped columns that hold lists or records: {listed(nested)}.")
    # pandas stores its index last; as row names it belongs first.
    stored = (schema.pandas_metadata or {}).get("index_columns", [])
    names = schema.names
    order = sorted(range(len(names)), key=lambda i: names[i] not in stored)
    order = [i for i in order if names[i] not in nested]

    def batches() -> Iterator[pa.RecordBatch]:
        with pa.parquet.ParquetFile(source.path) as file:
            for batch in file.iter_batches(max(500, _BATCH_VALUES // len(names))):
                columns = [_plain(column) for column in batch.select(order).columns]
                yield pa.record_batch(columns, names=[names[i] for i in order])

    first = next(batches(), None) if order else None
    if first is None:
        raise ReadError(f"{source.name} is empty.")
    columns = ["" if names[i].startswith("__index_level_") else names[i].strip() for i in order]
    whole = len(first) == meta.num_rows
    return Grid(source.name, columns, first, (lambda: iter([first])) if whole else batches)


def _layout(source: PlainFile) -> tuple[pa.Schema, pa.parquet.FileMetaData]:
    """Read a Parquet file's schema and metadata.

    Even listing the columns is costly, so Arrow is told to stop at more than would fit.
    """
    most = min(limits.MAX_FEATURES, limits.free_memory() // limits.COLUMN_BYTES)
    try:
        with pa.parquet.ParquetFile(source.path, thrift_container_size_limit=max(most, 1)) as file:
            return file.schema_arrow, file.metadata
    except OSError as error:
        if "Exceeded size limit" not in str(error):
            raise
        raise ReadError(
            f"{source.name} is too large: it has more columns than fit in memory. "
            "Export fewer, or save it as h5ad."
        ) from error


def _plain(column: pa.Array) -> pa.Array:
    """Arrow's several kinds of text as the one that grids use."""
    other = (pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.null())
    return column.cast(pa.string()) if column.type in other else column
