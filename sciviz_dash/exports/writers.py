"""Writing tables and AnnData to files that are whole or absent."""

import copy
import warnings
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import anndata
import h5py
import pandas as pd
from anndata import AnnData

from sciviz_dash.dataset.dataset import annotated
from sciviz_dash.exports.in_blocks import write_in_blocks
from sciviz_dash.io import modalities
from sciviz_dash.io.errors import listed
from sciviz_dash.io.tidy import as_classes, with_own_index
from sciviz_dash.methods.on_disk.matrix import OnDisk
from sciviz_dash.session.disk import atomically

_FORMULA = r"^(?=\s*[=+\-@]|[\t\r])(?![+-]?\d+\.?\d*$)"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table as CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""
    import pyarrow
    from pyarrow import compute, csv

    table = table.reset_index(allow_duplicates=True)
    columns = [pyarrow.array(_inert(column), from_pandas=True) for _, column in table.items()]
    names = _inert(table.columns.to_series().astype(str)).tolist()
    texts = [pyarrow.array(names), *(c for c in columns if pyarrow.types.is_string(c.type))]
    plain = all(compute.all(compute.string_is_ascii(text), min_count=0).as_py() for text in texts)
    with atomically(path) as temporary, temporary.open("wb") as target:
        # Without this mark Excel garbles accents; with it, some scripts misread the first name.
        target.write(b"" if plain else "\ufeff".encode())
        csv.write_csv(pyarrow.table(columns, names=names), target)


def write_h5ad(adata: AnnData, path: Path) -> None:
    """Write the features as their file had them. `adata` is changed so, and must be a copy."""
    with atomically(path) as temporary:
        write_in_blocks(as_given(adata), temporary)


def write_snapshot(adata: AnnData, path: Path, tell: Callable[[str], None]) -> None:
    """Write a user's own AnnData without changing it. `tell` of any part that HDF5 cannot hold."""
    whole = adata.to_memory() if adata.isbacked else adata
    uns = {key: value for key, value in whole.uns.items() if _can_be_written(value)}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*names are not unique")
        plain = annotated(whole, _plainly_typed(whole.obs), uns)
        plain.var = _plainly_typed(plain.var)
        write_in_blocks(as_given(plain), path)
    if left_out := [key for key in whole.uns if key not in uns]:
        tell(f"Left out of uns, since an h5ad file cannot hold them: {listed(left_out)}.")


def in_memory(adata: AnnData) -> AnnData:
    """Copy the data, loading any matrix that is on disk."""
    return annotated(adata, adata.obs.copy(), copy.deepcopy(dict(adata.uns)), _own_copy)


def _own_copy(name: str, matrix: Any) -> Any:
    return matrix.to_memory() if isinstance(matrix, OnDisk) else copy.deepcopy(matrix)


def as_given(adata: AnnData) -> AnnData:
    """Put the features' own names back, in place."""
    adata.var = _as_given(adata.var)
    if raw := adata.raw:
        adata.raw = AnnData(raw.X, var=_as_given(raw.var), varm=dict(raw.varm))
    return adata


def _can_be_written(value: object) -> bool:
    with (
        h5py.File(BytesIO(), "w") as trial,
        anndata.settings.override(allow_write_nullable_strings=True),
    ):
        try:
            anndata.io.write_elem(trial, "value", value)
        except Exception:  # anndata's error for an unknown type is not a public name.
            return False
    return True


def _plainly_typed(table: pd.DataFrame) -> pd.DataFrame:
    """Copy a table, with text for columns that mix kinds of value or hold dates."""
    typed = table.infer_objects().rename(columns=str)
    for name, column in typed.items():
        if column.dtype == object or column.dtype.kind in "mM":
            typed[name] = as_classes(column)
    return typed


def _as_given(var: pd.DataFrame) -> pd.DataFrame:
    return with_own_index(var.drop(columns=modalities.COLUMN, errors="ignore"))


def _inert(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.astype("string[python]").str.replace(_FORMULA, "'", regex=True)
