"""AnnData's own files, of every version."""

import warnings
from typing import Any

import anndata
import h5py
import pandas as pd
from anndata import AnnData

from sciviz_dash.io import hdf5, limits
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile


def read_h5ad(source: PlainFile, file: h5py.File, reading: Reading) -> AnnData:
    reading.format = "h5ad"
    check_size(source.name, file)
    with warnings.catch_warnings():
        # Old layouts and repeated names: the first is harmless, and the second gets a note.
        warnings.simplefilter("ignore")
        adata = anndata.read_h5ad(source.path)
        return adata if adata.X is not None else _with_stand_in(adata, source.name, reading)


def check_size(name: str, file: h5py.File) -> None:
    if "X" in file:
        attrs = file["X"].attrs
        shape = attrs.get("shape", attrs.get("h5sparse_shape", getattr(file["X"], "shape", None)))
        if shape is not None and len(shape) == 2:
            limits.check_shape(name, *shape)
    hdf5.check_fits(name, file)


def _with_stand_in(adata: AnnData, name: str, reading: Reading) -> AnnData:
    """Fill a missing X from a layer, .raw or the widest space in obsm."""
    if adata.layers and adata.n_vars:
        key = next(
            (key for key in adata.layers if "count" in key.lower()), next(iter(adata.layers))
        )
        adata.X = adata.layers[key]
        reading.note(f"The file has no X, so its layer “{key}” is used.")
        return adata
    matrix: Any
    spaces = {
        key: space.select_dtypes("number") if isinstance(space, pd.DataFrame) else space
        for key, space in adata.obsm.items()
        if len(space.shape) == 2
    }
    if adata.raw is not None and adata.raw.X is not None:
        matrix = adata.raw.X
        var = adata.raw.var
        used = ".raw"
    elif spaces:
        key = max(spaces, key=lambda key: spaces[key].shape[1])
        matrix = spaces[key]
        used = f"obsm space “{key}”"
        numbered = [f"{key.removeprefix('X_')}_{i + 1}" for i in range(matrix.shape[1])]
        var = pd.DataFrame(index=pd.Index(getattr(matrix, "columns", numbered)).astype(str))
        matrix = matrix.to_numpy() if isinstance(matrix, pd.DataFrame) else matrix
    else:
        raise ReadError(f"{name} holds no values: it has no X, layers, .raw or obsm.")
    reading.note(f"The file has no X, so its {used} is used.")
    return AnnData(matrix, adata.obs, var, adata.uns, obsm=dict(adata.obsm), obsp=dict(adata.obsp))
