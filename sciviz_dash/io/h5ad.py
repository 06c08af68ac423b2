"""AnnData's own files and stores, of every version."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata
import h5py
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem

from sciviz_dash.io import hdf5, limits
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.in_file import Home, is_array, left_on_disk, n_values_in, open_root
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.roles import PANEL
from sciviz_dash.io.sources import PlainFile

_BYTES_A_VALUE = 8
_ANNOTATIONS = ("obs", "var", "uns", "obsm", "varm", "varp")


def read_h5ad(source: PlainFile, file: h5py.File, reading: Reading) -> AnnData:
    reading.format = "h5ad"
    return _read(source, file, reading, anndata.read_h5ad)


def read_zarr(source: PlainFile, reading: Reading) -> AnnData:
    reading.format = "zarr"
    with open_root(source.path) as root:
        if not ("obs" in root and "var" in root):
            raise ReadError(f"{source.name} is a zarr store, but not one that AnnData wrote.")
        return _read(source, root, reading, anndata.read_zarr)


def matrices_in(root: Any) -> list[str]:
    """Name the matrices that could stay on disk. A panel, or a file of an old layout, has none."""
    grouped = [f"{slot}/{key}" for slot in ("layers", "obsp") if slot in root for key in root[slot]]
    names = [name for name in ("X", "raw/X", *grouped) if name in root]
    shapes = {name: _shape_of(root[name]) for name in names}
    if is_array(root["obs"]) or any(len(shape) != 2 for shape in shapes.values()):
        return []
    return [name for name, shape in shapes.items() if shape[1] > PANEL]


def _shape_of(element: Any) -> tuple[int, ...]:
    return tuple(map(int, element.shape if is_array(element) else element.attrs.get("shape", ())))


def _read(
    source: PlainFile, root: Any, reading: Reading, read_whole: Callable[[Path], AnnData]
) -> AnnData:
    home = Home.of(source, reading)
    with warnings.catch_warnings():
        # Old layouts and repeated names: the first is harmless, and the second gets a note.
        warnings.simplefilter("ignore")
        if home and (staying := matrices_in(root)):
            adata = _with_matrices_on_disk(home, root, staying)
        else:
            _check_fits(source.name, root)
            adata = read_whole(source.path)
        return adata if adata.X is not None else _with_stand_in(adata, source.name, reading)


def _with_matrices_on_disk(home: Home, root: Any, staying: list[str]) -> AnnData:
    def element(name: str) -> Any:
        if name not in staying:
            return read_elem(root[name]) if name in root else None
        rows, columns = _shape_of(root[name])
        by_cell = root[name].attrs.get("encoding-type") != "csc_matrix"
        return left_on_disk(home, root[name], (rows, columns), by_cell=by_cell)

    if isinstance(root, h5py.File):
        hdf5.check_fits(home.name, *(root[name] for name in _ANNOTATIONS if name in root))
    slots = {name: element(name) for name in ("X", *_ANNOTATIONS)}
    for slot in ("layers", "obsp"):
        slots[slot] = {key: element(f"{slot}/{key}") for key in root.get(slot, ())}
    if "raw/X" in root:
        slots["raw"] = {key: element(f"raw/{key}") for key in ("X", "var", "varm")}
    return AnnData(**slots)


def _check_fits(name: str, root: Any) -> None:
    if isinstance(root, h5py.File):
        check_size(name, root)
        hdf5.check_fits(name, root)
    else:
        n_values = sum(n_values_in(root[own]) for own in matrices_in(root))
        limits.check_memory(name, _BYTES_A_VALUE * n_values)


def check_size(name: str, file: h5py.File) -> None:
    """Refuse a file with too many cells or features."""
    if "X" in file:
        attrs = file["X"].attrs
        shape = attrs.get("shape", attrs.get("h5sparse_shape", getattr(file["X"], "shape", None)))
        if shape is not None and len(shape) == 2:
            limits.check_shape(name, *shape)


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
