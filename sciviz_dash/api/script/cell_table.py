"""The table beside a script, which lists the cells that were chosen by hand."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from sciviz_dash.api.arguments import Destination
from sciviz_dash.errors import UserError

_HEADINGS = ["group", "cell"]
# A spreadsheet would run such text as a formula, or hide its apostrophe.
_NEEDS_MARK = tuple("=+-@'")


def as_csv(groups: Mapping[str, Sequence[str]]) -> str:
    text = io.StringIO()
    rows = ([_marked(group), _marked(cell)] for group, cells in groups.items() for cell in cells)
    csv.writer(text).writerows([_HEADINGS, *rows])
    return text.getvalue()


def read_cells(path: Destination) -> dict[str, list[str]]:
    """Read the table of cells that goes with an exported script.

    Parameters
    ----------
    path
        A CSV file with the columns `group` and `cell`.

    Returns
    -------
    The ids of each group's cells, by its name.
    """
    if not Path(path).is_file():
        raise UserError(f"There is no file {path}. It was exported together with this script.")
    with Path(path).open(encoding="utf-8-sig", newline="") as text:
        rows = [row for row in csv.reader(text) if row]
    if rows[:1] != [_HEADINGS] or any(len(row) != len(_HEADINGS) for row in rows):
        raise UserError(f"{path} must have just the columns “group” and “cell”.")
    groups: dict[str, list[str]] = {}
    for group, cell in rows[1:]:
        groups.setdefault(group.removeprefix("'"), []).append(cell.removeprefix("'"))
    return groups


def _marked(text: str) -> str:
    return f"'{text}" if text.startswith(_NEEDS_MARK) or text[:1].isspace() else text
