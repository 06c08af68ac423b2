"""Moving stored labels, gates and masks by cell id, when a file is now read with other cells.

Work holds them by position, and names its cells' ids by a digest. The ids are stored beside it.
"""

from typing import Any

import numpy as np
import pandas as pd

from sciviz_dash.dataset.dataset import Dataset
from sciviz_dash.dataset.gates import Gate
from sciviz_dash.dataset.labels import UNLABELLED
from sciviz_dash.io.cell_ids import counts_rows, locate
from sciviz_dash.io.errors import counted
from sciviz_dash.records import Record, pack, unpack
from sciviz_dash.session.state import State

# What a new cell gets in each field. It is outside every other mask.
_FOR_NEW_CELLS = {"packed": UNLABELLED, "labels": UNLABELLED, "confidence": -1, "unseen": 1}


def realigned(state: State, earlier_ids: pd.Index, data_set: Dataset) -> tuple[State, str] | None:
    """Give the same work on the cells as they are now, and a sentence on what differs.

    The answer is None if the ids cannot show which cell is which.
    """
    ids = data_set.adata.obs_names
    # Numbers that have closed up over a missing row would give its label to the next cell.
    if counts_rows(ids) and counts_rows(earlier_ids):
        return None
    earlier_rows = locate(ids, earlier_ids)
    n_kept = len(np.unique(earlier_rows[earlier_rows >= 0]))
    if 2 * n_kept < min(len(ids), len(earlier_ids)):
        return None
    words = "Your labels, gates and figure were matched to its cells by id."
    if n_gone := len(earlier_ids) - n_kept:
        words += f" No longer read: {counted(n_gone, 'cell')}."
    if n_new := int(np.count_nonzero(earlier_rows < 0)):
        words += f" New, and without a label or gate of yours: {counted(n_new, 'cell')}."
    return _Move(earlier_rows, len(earlier_ids), data_set.cell_ids).of(state), words


class _Move:
    """Reorders every per-cell array in a record, however deep. Those are all of its bytes."""

    def __init__(self, earlier_rows: np.ndarray, n_earlier: int, cell_ids: str) -> None:
        self.earlier_rows = earlier_rows
        self.n_earlier = n_earlier
        self.cell_ids = cell_ids

    def of(self, value: Any, field: str = "") -> Any:
        """Give the moved copy of a value, which is in the field of this name."""
        if field == "cell_ids":
            return self.cell_ids
        if isinstance(value, bytes) and len(unpack(value)) == self.n_earlier:
            moved = unpack(value)[self.earlier_rows]
            return pack(np.where(self.earlier_rows < 0, _FOR_NEW_CELLS.get(field, 0), moved))
        if isinstance(value, tuple):
            return tuple(map(self.of, value))
        if isinstance(value, Gate) and value.unseen is None:
            value = value.but(unseen=pack(~value.seen))
        if isinstance(value, Record):
            fields = {name: self.of(part, name) for name, part in vars(value).items()}
            return value if fields == vars(value) else value.but(**fields)
        return value
