"""Text files: their encoding, and what separates their fields."""

import codecs
import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from sciviz_dash.io import limits
from sciviz_dash.io.errors import ReadError

LONGEST_LINE = 1 << 27
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# In order of trust: commas and spaces also occur inside fields.
_DELIMITERS = "\t;,| "


def text_opener(path: Path) -> Callable[[], TextIO]:
    """A way to open the file as UTF-16, UTF-8 or, failing those, as Windows saves it.

    Statistical detectors are worse at this: they take a UTF-8 "TCRβ" for Windows text.
    """
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 20) + file.readline(1 << 20), b"")
        telling = next((block for block in blocks if not block.isascii()), b"")
    if telling.startswith(UTF16_MARKS):
        encoding = "utf-16"
    else:
        encoding = "cp1252" if "\ufffd" in telling.decode(errors="replace")[:-1] else "utf-8-sig"
    return lambda: path.open(encoding=encoding, errors="replace")


def checked_lines(file: TextIO, name: str) -> Iterator[str]:
    """The lines, each known to fit in memory once split. Counting its delimiters costs none."""
    while line := file.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise ReadError(f"{name} is not a data table: it has a line that never ends.")
        if len(line) > 10_000:
            marks = max(map(line.count, _DELIMITERS.strip(" ")))
            gaps = sum(1 for _ in re.finditer(" +", line)) if marks < line.count(" ") / 10 else 0
            limits.check_columns(name, max(marks, gaps) + 1)
        yield line


def normalised(text: str) -> str:
    """One spelling for accents and for spaces, so that names that look alike are alike."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that splits the most lines alike.

    csv.Sniffer cannot do this: it is misled by R's short header, by titles and by decimal commas.
    """
    rows = [line for line in lines if not line.startswith("#")] or lines
    return max(_DELIMITERS, key=lambda delimiter: _agreement(rows, delimiter))


def find_ragged_delimiter(lines: list[str]) -> str:
    """Find the delimiter of a table whose rows differ in length, as lists of genes do."""
    rows = [line for line in lines if line.strip() and not line.startswith("#")]

    def merit(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in split_all(rows, delimiter) if len(row) > 1)
        return widths.total(), max(widths.values(), default=0)

    best = max(_DELIMITERS.strip(" "), key=merit)
    if merit(best)[0]:
        return best
    # Names hold spaces, so those part the fields only if they part every row.
    return " " if rows and min(map(len, split_all(rows, " "))) > 1 else best


def split_all(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    """Split lines into fields, of which a quoted one may run over several lines."""
    return list(csv.reader(map(normalised, lines), delimiter=delimiter, skipinitialspace=True))


def split(line: str, delimiter: str) -> list[str]:
    line = line.strip() if delimiter == " " else line.rstrip("\n")
    return next(csv.reader([normalised(line)], delimiter=delimiter, skipinitialspace=True), [])


def _agreement(lines: list[str], delimiter: str) -> int:
    widths = [len(split(line, delimiter)) if delimiter in line else 1 for line in lines]
    width = Counter(reversed(widths)).most_common(1)[0][0]
    # One column of names such as "T cell" is not two columns.
    words = delimiter == " " and width < 4 and min(widths) == 1 and '" ' not in lines[-1]
    # Nor is one column of numbers with decimal commas, under its single heading.
    decimals = widths[0] == 1 and all(re.fullmatch(r"-?\d+(,\d+)?\s*", row) for row in lines[1:])
    if width == 1 or words or decimals:
        return 0
    return sum(count > 1 and abs(count - width) <= 1 for count in widths[-20:] + widths[:1])
