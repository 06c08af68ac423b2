"""Excel and OpenDocument workbooks. A sheet is written out as text, and read as any other."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from sciviz_dash.io import limits
from sciviz_dash.io.errors import ReadError, counted, listed
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile

_CELL_BYTES = 100  # in the parser, then as a Python object, then as text
_MOST_COLUMNS = 16_384


def sheets_as_tsv(source: PlainFile, reading: Reading, *, alike: bool = False) -> dict[str, str]:
    """Write out the chosen sheet. With `alike` and no choice, also those with its first row."""
    reading.format = "Excel"
    may_be_merged = _inspect(source) if zipfile.is_zipfile(source.path) else True
    try:
        with source.path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
    except PasswordError as error:
        raise ReadError(f"{source.name} is protected by a password. Save it without.") from error
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    loaded = {
        sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=may_be_merged)
        for sheet in sheets
    }
    sizes = {name: sheet.height * sheet.width for name, sheet in loaded.items() if sheet.height}
    if not sizes:
        raise ReadError(f"{source.name} is empty.")
    visible = {sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible}
    largest = max(sizes, key=lambda name: (name in visible, sizes[name]))
    names = [reading.choose("sheet", list(sizes), largest)]
    if alike and not reading.asked.get("sheet"):
        headings = {name: loaded[name].to_python(nrows=1) for name in sizes}
        names = [name for name in sizes if headings[name] == headings[largest]]
    if len(sizes) > len(names):
        verb = "is" if len(names) == 1 else "are"
        reading.note(f"Of {len(sizes)} sheets, only {listed(names)} {verb} read.")
    fill = may_be_merged and reading.follows("merged cells")
    return {name: _as_tsv(loaded[name], source, reading, fill_merged=fill) for name in names}


def _as_tsv(sheet: CalamineSheet, source: PlainFile, reading: Reading, *, fill_merged: bool) -> str:
    # Only xlsx can be sized beforehand: an ods file may repeat one cell over a whole sheet.
    limits.check_memory(source.name, _CELL_BYTES * sheet.height * sheet.width)
    if (sheet.end or (0, 0))[1] + 1 >= _MOST_COLUMNS:
        cut = f"reaches column {_MOST_COLUMNS:,}, where spreadsheets cut a table off"
        if _is_ods(source):  # The file may hold more, which the parser would drop unseen.
            raise ReadError(f"{source.name} {cut}. Use the original table, as CSV.")
        reading.note(f"The sheet {cut}, so columns may be missing.")
    rows = sheet.to_python()
    if fill_merged:
        _fill_merged(rows, sheet)
    if dates := sum(isinstance(f, datetime.date) for f in (*rows[0], *(row[0] for row in rows))):
        reading.note(
            f"Found {counted(dates, 'date')} among the names. "
            "Excel turns genes such as SEPT2 and MARCH1 into dates."
        )
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_fields, rows))
    return text.getvalue()


def _is_ods(source: PlainFile) -> bool:
    with source.path.open("rb") as file:
        return b"opendocument" in file.read(100)


def _fields(row: Sequence[object]) -> list[object]:
    """Make whole numbers integers: Excel has only floats, but gene 7157 is not gene 7157.0."""
    return [int(f) if type(f) is float and f.is_integer() else f for f in row]


def _fill_merged(rows: list[list[Any]], sheet: CalamineSheet) -> None:
    """Repeat a merged cell down its rows. Across columns it is a title, and stays single."""
    first_row, first_column = sheet.start or (0, 0)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        spanned = rows[top - first_row : bottom - first_row + 1] if top >= first_row else []
        if left == right and 0 <= (column := left - first_column) < sheet.width:
            for row in spanned[1:]:
                row[column] = spanned[0][column]


def _inspect(source: PlainFile) -> bool:
    """Check that the sheets fit in memory, and tell whether any has merged cells.

    The parser allocates each sheet's whole rectangle, even for one cell in a far corner.
    """
    has_merged = False
    with zipfile.ZipFile(source.path) as archive:
        limits.check_memory(source.name, 2 * sum(item.file_size for item in archive.infolist()))
        cells = 0
        for item in archive.namelist():
            if "worksheets/" in item:
                xml = archive.read(item)
                has_merged |= b"mergeCell" in xml or item.endswith(".bin")
                letters = set(re.findall(rb" r=[\"']([A-Z]+)\d", xml))
                rows = set(re.findall(rb" r=[\"'][A-Z]*(\d+)[\"'][^>/]*>", xml))
                cells += max(map(_column, letters), default=0) * max(map(int, rows), default=0)
    limits.check_memory(source.name, _CELL_BYTES * cells)
    return has_merged


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
