"""What holds for the result of every reader: a usable X, unique names and categorical text."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.utils import make_index_unique
from scipy import sparse

from sciviz_dash.io import limits
from sciviz_dash.io.annotations import MAX_CLASSES, plain
from sciviz_dash.io.errors import ReadError, counted, listed
from sciviz_dash.io.reading import Reading
from sciviz_dash.ordering import by_name

SYMBOL_COLUMNS = (
    *("gene_symbols", "gene_symbol", "symbol", "hgnc_symbol", "mgi_symbol", "feature_name"),
    *("gene_name", "gene_names", "gene_short_name", "external_gene_name", "genename"),
)
GENE_ID = r"ENS[A-Z]*[GT]\d{6,}(\.\d+)?|FBgn\d+|WBGene\d+"
# Starts the name of a column that keeps the index of a file's features, and ends with its heading.
_OWN_INDEX = "sciviz_index:"


def assemble(matrix: Any, obs: pd.DataFrame, var: pd.DataFrame, **slots: Any) -> AnnData:
    """An AnnData whose names may still repeat; `tidy` settles them, with a note."""
    obs.index = obs.index.astype(str)
    var.index = var.index.astype(str)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*names are not unique")
        return AnnData(matrix, obs, var, **slots)


def tidy(adata: AnnData, name: str, reading: Reading) -> AnnData:
    if not adata.n_obs or not adata.n_vars:
        raise ReadError(f"{name} is empty: it has no {'features' if adata.n_obs else 'cells'}.")
    limits.check_shape(name, *adata.shape)
    if (matrix := _usable(adata.X, name)) is not adata.X:
        adata.X = matrix
    for key, layer in adata.layers.items():
        if sparse.issparse(layer):
            adata.layers[key] = _usable(layer, name)
    _name_features(adata.var, reading, exportable=reading.format in ("h5ad", "zarr"))
    if (cells := unique(adata.obs_names, "cell id", reading)) is not adata.obs_names:
        adata.obs_names = cells
    adata.var_names = adata.var.index
    if adata.raw is not None:
        _usable(adata.raw.X, name, convert=False)
        _name_features(adata.raw.var, Reading(), exportable=True)
    for key, column in adata.obs.items():
        if pd.api.types.is_string_dtype(column.dtype) or column.dtype == "category":
            adata.obs[key] = as_classes(column)
    return adata


def unique(names: pd.Index, what: str, reading: Reading) -> pd.Index:
    """The names as strings, with "-1", "-2" and so on after those that repeat."""
    if names.dtype != object or names.inferred_type != "string":
        names = pd.Index(names.astype(object).fillna("").astype(str), dtype=object)
    if names.is_unique:
        return names
    repeated = names[names.duplicated()]
    reading.note(
        f"Added a number to {counted(len(repeated), f'duplicate {what}')}: "
        f"{listed(repeated.unique(), 3)}."
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Suffix used")
        return make_index_unique(names)


def as_classes(column: pd.Series) -> pd.Series:
    """Text as a categorical in which only an empty field is missing, unless nearly unique."""
    if column.dtype == "category":
        if isinstance(column.cat.categories.dtype, pd.StringDtype):
            column = column.cat.rename_categories(column.cat.categories.astype(object))
        return column.cat.remove_categories("") if "" in column.cat.categories else column
    text = column.astype(object).astype(str).where(column.notna(), "")
    names = text.unique()
    if len(names) > max(MAX_CLASSES, len(text) / 2):
        return text
    return as_classes(text.astype(pd.CategoricalDtype(by_name(names))))


def set_aside(obs: pd.DataFrame, name: str) -> str:
    """Rename a column, to make way for another of its name. Returns what it is now called."""
    other = f"original_{name}"
    while other in obs:
        other = f"original_{other}"
    obs.columns = pd.Index(other if column == name else column for column in obs)
    return other


def first_named(frame: pd.DataFrame, names: tuple[str, ...]) -> str | None:
    """The column with the earliest of these names, in any spelling."""
    return next((column for name in names for column in frame if plain(column) == name), None)


def _usable(matrix: Any, name: str, *, convert: bool = True) -> Any:
    """A numeric ndarray or CSR matrix, copied only if it is neither."""
    if matrix.dtype.kind not in "biuf":
        raise ReadError(f"{name} holds values that are not real numbers.")
    if sparse.issparse(matrix):
        # Indices out of range would make later arithmetic read and write outside the arrays.
        matrix.check_format(full_check=True)
        if convert and not isinstance(matrix, sparse.csr_matrix):
            limits.check_memory(name, matrix.data.nbytes + matrix.indices.nbytes)
            matrix = sparse.csr_matrix(matrix)
    if convert and (matrix.dtype in (bool, np.float16) or not matrix.dtype.isnative):
        return matrix.astype(np.result_type(matrix.dtype, np.float32))
    return matrix


def _name_features(var: pd.DataFrame, reading: Reading, *, exportable: bool) -> None:
    """Index by unique symbols where a column has them, moving the ids to "gene_ids"."""
    column = first_named(var, (*SYMBOL_COLUMNS, "gene", "name"))
    ids = var.index.astype(str)
    heading = var.index.name
    if column is not None and ids[:1000].str.fullmatch(rf"{GENE_ID}|\d+").mean() > 0.5:
        symbols = var[column].astype(object).fillna("").astype(str).to_numpy()
        if "gene_ids" not in var:
            var["gene_ids"] = ids
        var.index = pd.Index(np.where(np.isin(symbols, ["", "NA", "nan"]), ids, symbols))
        reading.note(f"Features are named by the symbols in “{column}”.")
    var.index = unique(var.index, "feature name", reading)
    if var.index.name in var.columns:
        var.index.name = None
    if exportable and not var.index.equals(ids):
        var[f"{_OWN_INDEX}{heading or ''}"] = ids


def with_own_index(var: pd.DataFrame) -> pd.DataFrame:
    """The features as their file had them, before they were named by unique symbols."""
    own = [key for key in var if str(key).startswith(_OWN_INDEX)]
    if not own:
        return var
    index = pd.Index(var[own[0]].astype(str)).rename(own[0].removeprefix(_OWN_INDEX) or None)
    return var.drop(columns=own).set_axis(index)
