"""Writing tables and AnnData to files that are whole or absent."""

from pathlib import Path

import pandas as pd
from anndata import AnnData

from sciviz_dash.io import modalities
from sciviz_dash.io.tidy import with_own_index
from sciviz_dash.session.disk import atomically

_FORMULA = r"^(?=\s*[=+\-@]|[\t\r])(?![+-]?\d+\.?\d*$)"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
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
    """With the features as their file had them. `adata` is changed so, and must be a copy."""
    import anndata

    adata.var = _as_given(adata.var)
    if raw := adata.raw:
        adata.raw = AnnData(raw.X, var=_as_given(raw.var), varm=dict(raw.varm))
    with (
        atomically(path) as temporary,
        anndata.settings.override(allow_write_nullable_strings=True),
    ):
        adata.write_h5ad(temporary, convert_strings_to_categoricals=False)


def _as_given(var: pd.DataFrame) -> pd.DataFrame:
    return with_own_index(var.drop(columns=modalities.COLUMN, errors="ignore"))


def _inert(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.astype("string[python]").str.replace(_FORMULA, "'", regex=True)
