"""Match the cell ids of a second file to the loaded cells, however each program spelled them."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from anndata import AnnData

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
]


def locate(ids: pd.Index, adata: AnnData) -> np.ndarray:
    """Each id's position among the cells, or -1, by the plainest spelling that finds the most."""
    best = np.full(len(ids), -1)
    for spell in _SPELLINGS:
        cells = spell(adata.obs_names)
        if cells.is_unique:
            found = cells.get_indexer(spell(ids))
            best = max(best, found, key=lambda positions: (positions >= 0).sum())
        if (best >= 0).sum() >= min(len(ids), adata.n_obs):
            break
    return best


def counts_rows(ids: pd.Index) -> bool:
    """Whether the ids only number the rows, as pandas, R ("V1") and MATLAB ("Var1") do."""
    if not re.fullmatch(r"(V|X|Var)?[01]", ids[0]):
        return False
    start = int(ids[0][-1])
    return ids.equals(ids[0][:-1] + pd.RangeIndex(start, start + len(ids)).astype(str))
