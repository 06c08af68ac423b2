"""A block of sparse rows as a compact Arrow file, of which any rows can be read alone."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from .folder import writing

_NARROW_TYPES = (np.uint8, np.uint16)


def write_piece(path: Path, block: Any) -> None:
    """Write a block, in the narrowest types that change no value."""
    starts = pa.array(block.indptr.astype(np.int32, copy=False))
    columns = block.indices.astype(np.min_scalar_type(block.shape[1]))
    lists = [pa.ListArray.from_arrays(starts, own) for own in (columns, _narrowed(block.data))]
    batch = pa.record_batch(lists, names=["columns", "values"])
    with writing(path) as partial, pa.ipc.new_file(str(partial), batch.schema) as file:
        file.write_batch(batch)


def read_piece(
    path: Path, rows: np.ndarray, dtype: np.dtype
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Read some rising rows: their values, those values' columns, and where each row starts."""
    with pa.memory_map(str(path)) as file:
        batch = pa.ipc.open_file(file).get_batch(0)
        are_adjacent = rows[-1] - rows[0] + 1 == len(rows)
        wanted = batch.slice(rows[0], len(rows)) if are_adjacent else batch.take(rows)
        columns, values = wanted.columns
        starts = columns.offsets.to_numpy()
        return (
            values.flatten().to_numpy().astype(dtype),
            columns.flatten().to_numpy().astype(np.int32),
            starts - starts[0],
        )


def _narrowed(values: np.ndarray) -> np.ndarray:
    highest = values.max(initial=0)
    for narrow_type in _NARROW_TYPES:
        if values.min(initial=0) >= 0 and highest <= np.iinfo(narrow_type).max:
            narrow = values.astype(narrow_type)
            return narrow if np.array_equal(narrow, values) else values
    return values
