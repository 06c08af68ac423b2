"""The matrices that a file holds, and the kinds of feature within one."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.dataset import passes
from sciviz_dash.dataset.passes import is_sparse
from sciviz_dash.errors import UserError
from sciviz_dash.io import conventions, cytometry, modalities
from sciviz_dash.io.annotations import plain
from sciviz_dash.lazy import lazy
from sciviz_dash.methods.on_disk.matrix import OnDisk

Matrix = Any  # a dense array, CSR, or a sparse matrix `OnDisk`
JOINED = "rna+protein"

_MODALITY_OF_TYPE = {"Gene Expression": "rna", "Antibody Capture": "protein", "Peaks": "peaks"}
_PEAK_NAME = re.compile(r"^(chr)?\w{1,5}[:_-]\d{3,}[_-]\d{3,}$")
_FIRST_AXIS = re.compile(
    rf"(?P<name>pca?|(\w+_)?({conventions.PICTURES})\w*?)(?P<gap>_?)(?P<axis>[1x])(?P<end>(_\w+)?)"
)
_NEXT_AXIS = {"1": "2", "x": "y"}
_KINDS = {"umap": "UMAP", "tsne": "t-SNE", "t-sne": "t-SNE"}


@dataclass(frozen=True)
class Block:
    """Cells × features of one modality, with the features' names and ids."""

    values: Matrix
    names: pd.Index
    ids: pd.Index

    def columns(self, keep: np.ndarray) -> "Block":
        if keep.all():
            return self
        columns = np.flatnonzero(keep)
        if is_sparse(self.values):
            return Block(
                passes.some_columns(self.values, columns), self.names[keep], self.ids[keep]
            )
        return Block(self.values[:, columns], self.names[keep], self.ids[keep])

    def rows(self, keep: np.ndarray) -> "Block":
        if keep.all():
            return self
        return Block(self.values[np.flatnonzero(keep)], self.names, self.ids)

    @lazy
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        return column_moments(self.values)


def matrix_choices(adata: AnnData) -> dict[str, str]:
    """Each matrix's key and its name on screen."""
    choices = {"X": "Main matrix"}
    if adata.raw is not None:
        choices["raw"] = "Raw (.raw)"
    choices |= {f"layers/{name}": f"Layer {name}" for name in adata.layers if name is not None}
    return choices | {f"obsm/{name}": f"Space {name}" for name in stored_spaces(adata)}


def stored_spaces(adata: AnnData) -> list[str]:
    """The names of the numeric arrays in `.obsm` that could be drawn."""
    return [name for name, space in adata.obsm.items() if _is_space(space)]


def stored_pictures(adata: AnnData) -> dict[str, list[str]]:
    """Embeddings in the file: a space in `.obsm`, or columns such as UMAP_1 and UMAP_2."""
    pictures: dict[str, list[str]] = {name: [] for name in stored_spaces(adata)}
    numeric = {plain(column): column for column in adata.obs.select_dtypes("number")}
    for key, column in numeric.items():
        first = _FIRST_AXIS.fullmatch(key)
        second = first and f"{first['name']}{first['gap']}{_NEXT_AXIS[first['axis']]}{first['end']}"
        if first and second in numeric:
            pictures.setdefault(str(column)[: len(first["name"])], [column, numeric[second]])
    return pictures


def own_picture(adata: AnnData) -> tuple[str, str] | None:
    """Find the file's UMAP, or else its t-SNE. Gives its name in the file, and that of its kind."""
    names = stored_pictures(adata)
    matches = (
        (name, kind) for key, kind in _KINDS.items() for name in names if key in name.lower()
    )
    return next(matches, None)


def stored_picture(adata: AnnData, name: str) -> np.ndarray:
    columns = stored_pictures(adata).get(name)
    if columns is None:
        raise UserError(f"The file has no picture “{name}”.")
    return dense(adata.obs[columns] if columns else adata.obsm[name])


def modality_sizes(adata: AnnData, matrix: str) -> dict[str, int]:
    """The number of features of each modality, such as "rna" and "protein"; the default first."""
    sizes = pd.Series(_modalities(_var(adata, matrix))).value_counts().to_dict()
    if (key := _protein_key(adata)) and not matrix.startswith("obsm/"):
        sizes.setdefault("protein", adata.obsm[key].shape[1])
    first = [name for name in modalities.MEASURED if name in sizes]
    return {name: sizes[name] for name in (*first, *sorted(sizes))}


def modality_choices(adata: AnnData, matrix: str) -> list[str]:
    return list(modality_sizes(adata, matrix))


def block(adata: AnnData, matrix: str, modality: str) -> Block:
    """One modality of one matrix. Of RNA and protein joined, this is the RNA."""
    var = _var(adata, matrix)
    modality = "rna" if modality == JOINED else modality
    wanted = _modalities(var) == modality
    if not wanted.any():
        if modality == "protein" and (key := _protein_key(adata)):
            return block(adata, f"obsm/{key}", "rna")
        raise UserError(f"The file has no {modality} features.")
    group, _, name = matrix.partition("/")
    holder = adata.raw if group == "raw" else adata
    values = getattr(adata, group)[name] if name else holder.X
    values = as_sparse(values) if is_sparse(values) else np.asarray(values)
    ids = pd.Index(var["gene_ids"].astype(str)) if "gene_ids" in var else var.index
    return Block(values, var.index, ids).columns(wanted)


def detectors(adata: AnnData, matrix: str, features: Block) -> list[str]:
    """A cytometer's own name for each feature of a block, or else the feature's."""
    return cytometry.detectors(_var(adata, matrix).reindex(features.names))


def dense(values: Matrix) -> np.ndarray:
    return np.asarray(values.toarray() if is_sparse(values) else values, dtype=np.float32)


def as_sparse(values: Matrix) -> Matrix:
    return values if isinstance(values, OnDisk) else sparse.csr_matrix(values)


def stored_values(values: Matrix) -> np.ndarray:
    """Give the numbers that a matrix in memory really holds, without copying them."""
    return values.data if sparse.issparse(values) else values


def unlogged(values: Matrix) -> Matrix:
    """Values on a scale of log(1 + x), back on that of x. A sparse matrix stays sparse."""
    if is_sparse(values):
        return passes.mapped(values, passes.each_value, unlogged)
    return np.expm1(np.minimum(values, 30))


def total_counts(values: Matrix) -> np.ndarray:
    if is_sparse(values):
        return passes.survey(values).totals
    return values @ np.ones(values.shape[1], dtype=np.float32)


def genes_detected(values: Matrix) -> np.ndarray:
    return passes.survey(values).n_nonzero if is_sparse(values) else (values != 0).sum(axis=1)


def has_negative(values: Matrix) -> bool:
    if is_sparse(values):
        return bool(passes.survey(values).n_negative.any())
    return bool(np.min(values, initial=0) < 0)


def column_moments(values: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and sample variance."""
    if is_sparse(values):
        return passes.column_statistics(values)[:2]
    n = len(values)
    return values.mean(axis=0, dtype=float), values.var(axis=0, dtype=float) * n / max(n - 1, 1)


def column_detections(values: Matrix) -> np.ndarray:
    """In how many cells each feature is above zero."""
    if is_sparse(values):
        return passes.column_statistics(values)[2]
    return (values > 0).sum(axis=0)


def _is_space(space: Any) -> bool:
    dtypes = space.dtypes if isinstance(space, pd.DataFrame) else [getattr(space, "dtype", object)]
    numeric = all(map(pd.api.types.is_numeric_dtype, dtypes))
    return numeric and len(space.shape) == 2 and space.shape[1] >= 2


def _protein_key(adata: AnnData) -> str | None:
    named = (key for key in stored_spaces(adata) if re.match("protein|adt", key, re.IGNORECASE))
    return next(named, None)


def _var(adata: AnnData, matrix: str) -> pd.DataFrame:
    if matrix not in matrix_choices(adata):
        raise UserError(f"The file has no matrix “{matrix}”.")
    if matrix == "raw":
        names = adata.raw.var_names.astype(str)
        from anndata.utils import make_index_unique

        return adata.raw.var.set_axis(make_index_unique(names))
    if not matrix.startswith("obsm/"):
        return adata.var
    key = matrix.removeprefix("obsm/")
    space = adata.obsm[key]
    names = [f"{key} {axis + 1}" for axis in range(space.shape[1])]
    listed = adata.uns.get("protein_names", ()) if key == _protein_key(adata) else ()
    if isinstance(space, pd.DataFrame):
        names = list(map(str, space.columns))
    elif len(listed) == len(names):
        names = list(map(str, listed))
    return pd.DataFrame(index=names)


def _modalities(var: pd.DataFrame) -> np.ndarray:
    if modalities.COLUMN in var:
        return var[modalities.COLUMN].astype(str).to_numpy()
    # Data that was read with basic conventions, or made in Python.
    if "feature_types" in var:
        types = var["feature_types"].astype(str)
        return types.map(_MODALITY_OF_TYPE).fillna(types).to_numpy()
    peaks = all(_PEAK_NAME.match(name) for name in var.index[:50])
    return np.full(len(var), "peaks" if peaks else "rna")
