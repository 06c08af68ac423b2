"""Open a table of any format as a grid."""

from sciviz_dash.data.readers.errors import ReadError
from sciviz_dash.data.readers.grid import Grid
from sciviz_dash.data.readers.reading import Reading
from sciviz_dash.data.readers.sources import Source


def open_grid(source: Source, reading: Reading) -> Grid:
    if source.kind == "parquet":
        from sciviz_dash.data.readers.parquet import read_parquet

        return read_parquet(source, reading)
    from sciviz_dash.data.readers.delimited import read_delimited

    if source.kind == "text":
        return read_delimited(source, reading)
    raise ReadError(f"{source.name} is not a table. Save it as CSV, TSV, Excel or Parquet.")
