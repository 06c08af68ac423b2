"""One AnnData, saved in each way that an atlas may come."""

import warnings

import h5py
import numpy as np
from scipy import sparse


def _h5ad(convert, **options):
    def write(adata, folder):
        adata = adata.copy()
        adata.X = convert(adata.X)
        adata.write_h5ad(folder / "atlas.h5ad", **options)
        return folder / "atlas.h5ad"

    return write


def _zarr(convert):
    def write(adata, folder):
        adata = adata.copy()
        adata.X = convert(adata.X)
        with warnings.catch_warnings(action="ignore"):  # of defaults that are to change
            adata.write_zarr(folder / "atlas.zarr")
        return folder / "atlas.zarr"

    return write


def write_tenx(adata, path):
    X = sparse.csr_matrix(adata.X)
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix")
        group.create_dataset("data", data=X.data.astype(np.int32), compression="gzip")
        group.create_dataset("indices", data=X.indices.astype(np.int64), compression="gzip")
        group["indptr"] = X.indptr.astype(np.int64)
        group["shape"] = X.shape[::-1]
        group["barcodes"] = adata.obs_names.to_numpy("S")
        group["features/name"] = group["features/id"] = adata.var_names.to_numpy("S")
    return path


def as_dense(X):
    return X.toarray() if sparse.issparse(X) else X


LAYOUTS = {
    "by cell": _h5ad(sparse.csr_matrix),
    "by cell, compressed": _h5ad(sparse.csr_matrix, compression="gzip"),
    "by gene": _h5ad(sparse.csc_matrix),
    "by gene, compressed": _h5ad(sparse.csc_matrix, compression="gzip"),
    "dense": _h5ad(as_dense),
    "zarr by cell": _zarr(sparse.csr_matrix),
    "zarr by gene": _zarr(sparse.csc_matrix),
    "10x": lambda adata, folder: write_tenx(adata, folder / "atlas.h5"),
}
