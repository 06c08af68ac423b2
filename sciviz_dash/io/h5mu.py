"""MuData files: an AnnData for each modality, and annotations that they share."""

import warnings

import h5py
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem

from sciviz_dash.io import hdf5
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.modalities import modality_of, side_by_side
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile

_SLOTS = ("X", "obs", "var", "layers", "obsm", "obsp", "uns")


def read_h5mu(source: PlainFile, file: h5py.File, reading: Reading) -> AnnData:
    reading.format = "h5mu"
    hdf5.check_fits(source.name, file)
    names = [name for name, group in file["mod"].items() if "X" in group]
    if not names:
        raise ReadError(f"{source.name} holds no values: none of its modalities has an X.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # as for h5ad
        parts = {
            name: AnnData(**{s: read_elem(group[s]) for s in _SLOTS if s in group})
            for name in sorted(names, key=lambda name: modality_of(name) != "rna")
            for group in [file["mod"][name]]
        }
        shared = read_elem(file["obs"])
        spaces = read_elem(file["obsm"]) if "obsm" in file else {}
    adata = side_by_side(parts, reading)
    # MuData repeats each modality's columns as "rna:leiden".
    repeated = [f"{next(iter(parts))}:{column}" for column in adata.obs]
    rows = _rows(shared.index, adata.obs_names)
    if rows is not None:
        for column in shared.columns.difference(repeated, sort=False):
            adata.obs[column] = shared[column].array[rows]
        for key, space in spaces.items():
            if key not in names:  # Those are masks of the cells that a modality has.
                adata.obsm[key] = (
                    space.iloc[rows] if isinstance(space, pd.DataFrame) else space[rows]
                )
    return adata


def _rows(all_cells: pd.Index, wanted: pd.Index) -> slice | list[int] | None:
    if all_cells.equals(wanted):
        return slice(None)
    has_all = all_cells.is_unique and wanted.isin(all_cells).all()
    return all_cells.get_indexer(wanted).tolist() if has_all else None
