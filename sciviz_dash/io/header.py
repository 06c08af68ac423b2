"""Find where a table starts among its first rows: past any title, at its header if it has one."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sciviz_dash.io import numbers
from sciviz_dash.io.annotations import is_annotation_name
from sciviz_dash.io.orientation import is_feature_heading

Row = list[str]


@dataclass(frozen=True)
class Header:
    titles: int  # rows above the table
    names: Row | None  # None if the first row is already data
    width: int


def find_header(rows: list[Row]) -> Header:
    """Find where a table starts, and its column names if it has any. No row may be empty."""
    last = [row for row in rows if not row[0].startswith("#")][-20:] or rows
    # Later rows break ties: they are the data.
    width = Counter(len(row) for row in reversed(last)).most_common(1)[0][0]
    used = max(_span(row) for row in last if len(row) == width)
    start = 0
    while start < len(rows) - 1 and _is_title(rows[start : start + 3], used):
        start += 1
    first = [field.strip() for field in rows[start]]
    if len(first) == width - 1 and _span(first) < used:
        return Header(start, ["", *first], width)  # R leaves out the row names' heading
    names = (first + [""] * width)[: max(width, _span(first))]
    body = [row for row in rows[start + 1 :] if len(row) == width]
    is_header = len(names) > width or not body or _is_header(names, body)
    return Header(start, names if is_header else None, len(names))


def _span(row: Row) -> int:
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


def _values(row: Row) -> np.ndarray:
    return numbers.parse(pa.array([field.replace(",", ".") for field in row], pa.string()))[0]


def _has_numbers(row: Row) -> bool:
    return not np.isnan(_values(row[:200])).all()


def _is_known(name: str) -> bool:
    """Whether this is a usual heading. With a number, as in "cluster 1", it may be a value."""
    usual = is_annotation_name(name) or is_feature_heading(name)
    return usual and not any(map(str.isdigit, name))


def _has_headings(row: Row) -> bool:
    return _is_known(row[0]) or any(_is_known(field) for field in row[1:200] if field.strip())


def _is_title(rows: list[Row], width: int) -> bool:
    row, below = rows[:2]
    span = _span(row)
    if span < width - 1 or (row[0].startswith("#") and span != width):
        return True
    # A row about as wide as the table is its header, unless the real one follows.
    if _has_numbers(below):
        return False
    names = [field.strip() for field in below[:width]]
    if len(set(names)) < len(names):
        return False  # classes or units
    if span == width > 1 and "" in row[1:span] and _is_known(below[0]):
        return True  # names of groups of columns, with gaps between
    prose = " " in "".join(row)
    if _has_headings(row) or (width > 2 and not prose):
        return False
    narrow = width <= 4 and (span != width or width == 1 or " " in row[0])
    return _has_headings(below) or (narrow and len(rows) > 2 and _has_numbers(rows[2]))


def _is_header(first: Row, body: list[Row]) -> bool:
    first = first[:200]
    body = [row[:200] for row in body]
    top = _values(first)
    below = _values([field for row in body for field in row]).reshape(len(body), -1)
    numeric = (~np.isnan(below)).mean(axis=0) > 0.5
    used = [any(row[i].strip() for row in body) for i in range(len(first))]
    labels = [name for i, name in enumerate(first) if used[i] and all(name != r[i] for r in body)]
    if any(map(_is_known, labels)) or np.isnan(top[numeric]).sum() > numeric.sum() / 2:
        return True
    if not numeric.any():
        return len(labels) == sum(used) and not _same_pattern(first[0], body[0][0])
    # Numbers can be names too: positions, or gene ids that look nothing like the values.
    ids = top[numeric & ~np.isnan(top)]
    values = below[:, numeric]
    if len(np.unique(ids)) < max(2, len(ids)) or (ids != ids.round()).any():
        return False
    values = values[np.isfinite(values)]
    counting = ids[0] in (0, 1) and (np.diff(ids) == 1).all() and len(ids) > 2
    fractional = (values != values.round()).mean() > 0.5 and len(ids) > 2
    return bool(counting or fractional or np.median(ids) > 3 * values.max())


def _same_pattern(one: str, other: str) -> bool:
    """Whether two ids differ only in their digits or bases."""
    mask = str.maketrans("", "", "0123456789ACGT")
    return one.translate(mask) == other.translate(mask)
