"""Text files: their encoding, and what separates their fields."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

import charset_normalizer

# In order of trust: commas and spaces also occur inside fields.
_DELIMITERS = "\t;,| "


def text_opener(path: Path) -> Callable[[], TextIO]:
    """A way to open the file in the encoding that its first accented text suggests."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 20), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
        if sample[:2] not in (b"\xff\xfe", b"\xfe\xff"):
            sample = b"\n".join(re.findall(rb"[\x80-\xff]+.{0,9}", sample + file.readline(9))[:999])
    match = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100
    ).best()
    encoding = match.encoding if match else "latin_1"
    return lambda: path.open(encoding="utf-8-sig" if encoding in ("utf_8", "ascii") else encoding)


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that splits the most lines alike.

    csv.Sniffer cannot do this: it is misled by R's short header, by titles and by decimal commas.
    """
    return max(_DELIMITERS, key=lambda delimiter: _agreement(lines, delimiter))


def split(line: str, delimiter: str) -> list[str]:
    line = line.strip() if delimiter == " " else line.rstrip("\n")
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _agreement(lines: list[str], delimiter: str) -> int:
    widths = [len(split(line, delimiter)) if delimiter in line else 1 for line in lines]
    width = Counter(reversed(widths)).most_common(1)[0][0]
    # One column of names such as "T cell" is not two columns.
    words = delimiter == " " and width < 4 and min(widths) == 1 and '" ' not in lines[-1]
    if width == 1 or words:
        return 0
    return sum(count > 1 and abs(count - width) <= 1 for count in widths[-20:] + widths[:1])
