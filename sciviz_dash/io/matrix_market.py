"""Matrix Market files, whose header is checked before SciPy allocates what it claims."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import scipy.io

from sciviz_dash.io import limits
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.sources import PlainFile

_ENTRY_BYTES = 28  # as coordinates, and then again compressed


def read_shape(source: PlainFile) -> tuple[int, int]:
    rows, columns, entries, *_ = _through(scipy.io.mminfo, source)
    limits.check_shape(source.name, max(rows, columns), min(rows, columns))
    limits.check_memory(source.name, _ENTRY_BYTES * entries)
    if entries > source.path.stat().st_size:
        raise ReadError(f"{source.name} is truncated: it holds fewer values than it announces.")
    return rows, columns


def read_matrix(source: PlainFile) -> Any:
    return _through(scipy.io.mmread, source)


def _through(reader: Callable[[Any], Any], source: PlainFile) -> Any:
    """Call one of SciPy's readers on a stream of the file.

    SciPy cannot open a non-ASCII path on Windows, and can abort on a file that it may seek.
    """
    with source.path.open("rb") as file:
        return reader(SimpleNamespace(read=file.read))
