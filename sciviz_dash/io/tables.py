"""Open a table of any format: as a grid, or as rows of text if they may differ in length."""

import re
from functools import partial
from io import StringIO

from sciviz_dash.io.delimited import read_delimited
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.grid import Grid, text
from sciviz_dash.io.r_files import read_r
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile
from sciviz_dash.io.text import checked_lines, find_ragged_delimiter, split_all, text_opener


def open_grid(source: PlainFile, reading: Reading, *, labels: bool = False) -> Grid:
    if source.kind == "text":
        return read_delimited(source.name, text_opener(source.path), reading, labels=labels)
    if source.kind == "excel":
        from sciviz_dash.io.excel import sheets_as_tsv

        [sheet_text] = sheets_as_tsv(source, reading).values()
        sheet = partial(StringIO, sheet_text)
        return read_delimited(source.name, sheet, reading, from_sheet=True, labels=labels)
    if source.kind == "parquet":
        from sciviz_dash.io.parquet import read_parquet

        return read_parquet(source, reading)
    if source.kind == "rds" and isinstance(held := read_r(source, reading), Grid):
        return held
    raise ReadError(f"{source.name} is not a table. Save it as CSV, TSV, Excel or Parquet.")


def read_rows(
    source: PlainFile, reading: Reading, *, alike_sheets: bool = False
) -> list[list[str]]:
    """Read a table of lists as trimmed text, without its blank rows and comments.

    With `alike_sheets`, a workbook's sheets of one layout are stacked, and named in a last column.
    """
    if source.kind == "text":
        with text_opener(source.path)() as file:
            lines = list(checked_lines(file, source.name))
        return _filled(split_all(lines, find_ragged_delimiter(lines[:200])))
    if source.kind == "excel":
        from sciviz_dash.io.excel import sheets_as_tsv

        sheets = sheets_as_tsv(source, reading, alike=alike_sheets)
        tables = {name: _filled(split_all(StringIO(tsv), "\t")) for name, tsv in sheets.items()}
        first, *others = tables.values()
        if not others:
            return first
        stacked = [[*row, name] for name, rows in tables.items() for row in rows[1:]]
        return [[*first[0], "Sheet"], *stacked]
    grid = open_grid(source, reading, labels=True)
    columns = [text(column).to_pylist() for column in grid.whole().columns]
    return _filled([grid.columns, *map(list, zip(*columns, strict=True))])


def _filled(rows: list[list[str]]) -> list[list[str]]:
    trimmed = ([field.strip() for field in row] for row in rows)
    return [row for row in trimmed if any(row) and not re.match(r"#(?!$)", row[0])]
