"""Match the cell ids of a second file to the loaded cells, however each program spelled them."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.reading import Reading

_SPELLINGS: list[Callable[[pd.Index], pd.Index]] = [
    lambda ids: ids,
    # R turns "AAAC-1" into "AAAC.1" and "10A" into "X10A".
    lambda ids: (
        ids.str.lower()
        .str.replace(r"[\W_]+", "-", regex=True)
        .str.replace(r"^x(?=\d)", "", regex=True)
    ),
    # Some programs drop the "-1" that Cell Ranger puts after each barcode.
    lambda ids: ids.str.replace(r"(?<=[ACGT]{8})[-._]1$", "", regex=True),
    # Seurat puts a sample's name before each barcode, where merging here puts it after.
    lambda ids: ids.str.replace(r"^(.+)[_:-]([ACGT]{8,}(-\d+)?)$", r"\2_\1", regex=True),
    # Cell 7 may be written "007", or "7.0" in a column of floats.
    lambda ids: ids.str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True),
]


def locate(ids: pd.Index, cell_ids: pd.Index) -> np.ndarray:
    """Each id's position among the cells, or -1, by the plainest spelling that finds the most."""
    best = np.full(len(ids), -1)
    for spell in _SPELLINGS:
        cells = spell(cell_ids)
        if cells.is_unique:
            located = cells.get_indexer(spell(ids))
            best = max(best, located, key=lambda positions: (positions >= 0).sum())
        if (best >= 0).sum() >= min(len(ids), len(cell_ids)):
            break
    return best


def require_yes_to_position(name: str, reading: Reading) -> None:
    """Refuse to join two files by position, unless the user has asked for it.

    Nothing can show that two files are in the same order, so the user has to say so.
    """
    if not reading.asked.get("join"):
        raise ReadError(
            f"{name} has no ids that match the cells. If it has the cells in the same order as "
            "the data, join it by position: --read join=position on the command line, or "
            'join="position" in Python.',
            {"join": ["position"]},
        )
    reading.choose("join", ["position"], None)


def counts_rows(ids: pd.Index) -> bool:
    """Whether the ids only number the rows, as pandas, R ("V1") and MATLAB ("Var1") do."""
    if not re.fullmatch(r"(V|X|Var)?[01]", ids[0]):
        return False
    start = int(ids[0][-1])
    return ids.equals(ids[0][:-1] + pd.RangeIndex(start, start + len(ids)).astype(str))
