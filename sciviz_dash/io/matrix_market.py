"""Matrix Market files, whose header is checked before SciPy allocates what it claims."""

from typing import Any

import scipy.io

from sciviz_dash.io import limits
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.sources import PlainFile

_ENTRY_BYTES = 28  # as coordinates, and then again compressed


def read_shape(source: PlainFile) -> tuple[int, int]:
    # Always by path: given an open file, SciPy can abort the whole process.
    rows, columns, entries, *_ = scipy.io.mminfo(source.path)
    limits.check_shape(source.name, max(rows, columns), min(rows, columns))
    limits.check_memory(source.name, _ENTRY_BYTES * entries)
    if entries > source.path.stat().st_size:
        raise ReadError(f"{source.name} is truncated: it holds fewer values than it announces.")
    return rows, columns


def read_matrix(source: PlainFile) -> Any:
    return scipy.io.mmread(source.path)
