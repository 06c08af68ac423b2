"""Open a table of any format as a grid."""

from functools import partial
from io import StringIO

from sciviz_dash.io.delimited import read_delimited
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.grid import Grid
from sciviz_dash.io.r_files import read_r
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile
from sciviz_dash.io.text import text_opener


def open_grid(source: PlainFile, reading: Reading, *, labels: bool = False) -> Grid:
    if source.kind == "text":
        return read_delimited(source.name, text_opener(source.path), reading, labels=labels)
    if source.kind == "excel":
        from sciviz_dash.io.excel import sheet_as_tsv

        sheet = partial(StringIO, sheet_as_tsv(source, reading))
        return read_delimited(source.name, sheet, reading, from_sheet=True, labels=labels)
    if source.kind == "parquet":
        from sciviz_dash.io.parquet import read_parquet

        return read_parquet(source, reading)
    if source.kind == "rds" and isinstance(held := read_r(source, reading), Grid):
        return held
    raise ReadError(f"{source.name} is not a table. Save it as CSV, TSV, Excel or Parquet.")
