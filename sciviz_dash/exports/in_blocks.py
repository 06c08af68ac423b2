"""Writing an AnnData whose matrices may be on disk, without ever holding one of those whole."""

from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
from anndata import AnnData
from scipy import sparse

from sciviz_dash.dataset.dataset import annotated
from sciviz_dash.methods.on_disk.matrix import OnDisk

_VALUES_IN_A_CHUNK = 1 << 18


def write_in_blocks(adata: AnnData, path: Path) -> None:
    """Write an h5ad file: first with empty matrices for those on disk, and then their blocks."""
    on_disk: dict[str, OnDisk] = {}

    def emptied(name: str, matrix: Any) -> Any:
        if not isinstance(matrix, OnDisk):
            return matrix
        on_disk[name] = matrix
        return sparse.csr_matrix(matrix.shape, dtype=matrix.dtype)

    outline = annotated(adata, adata.obs, dict(adata.uns), emptied)
    with anndata.settings.override(allow_write_nullable_strings=True):
        outline.write_h5ad(path, convert_strings_to_categoricals=False)
    with h5py.File(path, "r+") as file:
        for name, matrix in on_disk.items():
            del file[name]
            _append_blocks(file, name, matrix)


def _append_blocks(file: h5py.File, name: str, matrix: OnDisk) -> None:
    options = {"chunks": (_VALUES_IN_A_CHUNK,), "indptr_dtype": np.int64}
    no_rows = sparse.csr_matrix((0, matrix.shape[1]), dtype=matrix.dtype)
    anndata.io.write_elem(file, name, no_rows, dataset_kwargs=options)
    written = anndata.io.sparse_dataset(file[name])
    for block in matrix.blocks(lambda block, rows: block, "Writing the counts"):
        written.append(block)
