"""Cell Ranger's HDF5 matrices: version 2, with a group per genome, and version 3 onwards."""

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io import hdf5, limits
from sciviz_dash.io.in_file import Home, left_on_disk
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.roles import PANEL
from sciviz_dash.io.sources import PlainFile
from sciviz_dash.io.tidy import assemble

_V2 = {"gene_names": "name", "genes": "gene_ids"}
_V3 = {"name": "name", "id": "gene_ids", "feature_type": "feature_types", "genome": "genome"}


def matrix_groups(file: h5py.File) -> list[str]:
    parts = {"barcodes", "data", "indices", "indptr", "shape"}
    return [key for key, item in file.items() if isinstance(item, h5py.Group) and parts <= {*item}]


def choose_genome(genomes: list[str], name: str, reading: Reading) -> str:
    """Pick one genome, asking if there are several: Cell Ranger 2 keeps their cells apart."""
    if len(genomes) == 1:
        return genomes[0]
    genome = reading.choose("genome", genomes, None, f"{name} holds several genomes.")
    reading.note(f"Of {len(genomes)} genomes, only “{genome}” is read.")
    return genome


def read_tenx_h5(source: PlainFile, file: h5py.File, reading: Reading) -> AnnData:
    reading.format = "10x HDF5"
    group = file[choose_genome(matrix_groups(file), source.name, reading)]
    n_features, n_cells = map(int, group["shape"][()])
    limits.check_shape(source.name, n_cells, n_features)
    # Stored as features × cells by column, which is cells × features by row.
    if n_features > PANEL and (home := Home.of(source, reading)):
        matrix = left_on_disk(home, group, (n_cells, n_features), by_cell=True)
    else:
        hdf5.check_fits(source.name, group)
        matrix = _loaded(group, (n_cells, n_features))

    table, columns = (group["features"], _V3) if "features" in group else (group, _V2)
    var = pd.DataFrame({to: hdf5.values(table[key]) for key, to in columns.items() if key in table})
    var = var.set_index("name").rename_axis(None)
    genomes = sorted(set(var.get("genome", ())) - {""})
    if len(genomes) > 1 and (genome := reading.choose("genome", ["all", *genomes], "all")) != "all":
        keep = var["genome"].isin([genome, ""]).to_numpy()  # antibodies have no genome
        matrix = matrix[:, keep]
        var = var[keep]
        reading.note(f"Skipped {(~keep).sum():,} genes of genomes other than “{genome}”.")
    return assemble(matrix, pd.DataFrame(index=hdf5.values(group["barcodes"])), var)


def _loaded(group: h5py.Group, shape: tuple[int, int]) -> sparse.csr_matrix:
    index_type = np.int32 if group["data"].size < 2**31 else np.int64
    parts = (
        group["data"][()],
        *(group[key].astype(index_type)[()] for key in ("indices", "indptr")),
    )
    matrix = sparse.csr_matrix(parts, shape=shape)
    matrix.check_format(full_check=True)
    return matrix
