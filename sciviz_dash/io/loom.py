"""Loom files: a dense features × cells matrix with attributes on both axes."""

import html
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.io import hdf5, limits
from sciviz_dash.io.errors import listed
from sciviz_dash.io.matrices import Blocks
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile
from sciviz_dash.io.tidy import SYMBOL_COLUMNS, assemble, first_named

_CELL_IDS = ("cellid", "cell_id", "obs_names", "cell_names", "cellname", "barcode")
_GENE_IDS = ("gene_ids", "accession", "gene_id", "ensembl_id", "ensembl_ids")
_GENE_NAMES = ("gene", "var_names", "genes", *SYMBOL_COLUMNS, *_GENE_IDS)
_BLOCK_VALUES = 4_000_000
# Compression cannot do better than this, so a matrix that claims more was never written.
_MAX_RATIO = 1100


def read_loom(source: PlainFile, file: h5py.File, reading: Reading) -> AnnData:
    reading.format = "Loom"
    n_features, n_cells = file["matrix"].shape
    limits.check_shape(source.name, n_cells, n_features)
    hdf5.check_fits(source.name, file["col_attrs"], file["row_attrs"])
    matrix = _matrix(file["matrix"], source)
    layers = {key: _matrix(layer, source) for key, layer in file.get("layers", {}).items()}
    obs, obsm = _attributes(file["col_attrs"], n_cells, _CELL_IDS)
    var, varm = _attributes(file["row_attrs"], n_features, _GENE_NAMES)
    if ids := first_named(var, _GENE_IDS):
        var = var.rename(columns={ids: "gene_ids"})
    if graphs := [*file.get("col_graphs", ()), *file.get("row_graphs", ())]:
        reading.note(f"Skipped the stored graphs {listed(graphs)}.")
    return assemble(matrix, obs, var, layers=layers, obsm=obsm, varm=varm)


def _matrix(dataset: h5py.Dataset, source: PlainFile) -> Any:
    n_features, n_cells = dataset.shape
    if dataset.nbytes > _MAX_RATIO * source.path.stat().st_size:
        limits.check_memory(source.name, dataset.nbytes)
    # Whole chunks at a time, so that none is decompressed twice.
    chunk = dataset.chunks[0] if dataset.chunks else 1
    step = chunk * max(1, _BLOCK_VALUES // (chunk * max(1, n_cells)))
    limits.check_memory(source.name, 2 * min(step, n_features) * n_cells * dataset.dtype.itemsize)
    blocks = Blocks(source.name)
    for start in range(0, max(1, n_features), step):
        blocks.add(dataset[start : start + step])
    return blocks.join(transpose=True)


def _attributes(
    group: h5py.Group, length: int, ids: tuple[str, ...]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """An axis's single attributes as a table, and those of several columns apart."""
    frame = pd.DataFrame(index=range(length))
    spaces = {}
    for key, dataset in group.items():
        values = hdf5.values(dataset)
        if values.dtype.names:
            spaces[key] = np.column_stack([values[name] for name in values.dtype.names])
        elif values.size != length:
            spaces[key] = values
        elif values.dtype == object:
            # Loom 2 writes accents as XML character references.
            frame[key] = [html.unescape(text) if "&#" in text else text for text in values.ravel()]
        else:
            frame[key] = values.ravel()
    if index := first_named(frame, ids):
        frame = frame.set_index(index).rename_axis(None)
    return frame, spaces
