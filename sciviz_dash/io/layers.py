"""A second matrix of the same cells, such as unspliced counts, as a layer."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io.errors import ReadError, counted
from sciviz_dash.io.reading import Reading


def add_layer(adata: AnnData, name: str, other: AnnData, reading: Reading) -> None:
    """Add another matrix of the same cells to `adata` as a layer.

    kallisto leaves a cell out of a matrix in which it has no counts, so those get zeros.
    """
    if not other.var_names.equals(adata.var_names):
        raise ReadError(f"The {name} matrix has other features than the matrices beside it.")
    if other.obs_names.equals(adata.obs_names):
        adata.layers[name] = other.X
        return
    rows = pd.Index(other.obs_names).get_indexer(adata.obs_names)
    zeros = sparse.csr_matrix((1, other.n_vars), dtype=np.float32)
    adata.layers[name] = sparse.vstack([other.X, zeros], format="csr")[rows]
    if extra := other.n_obs - (rows >= 0).sum():
        reading.note(f"Skipped {counted(extra, 'barcode')} that only the {name} matrix has.")
