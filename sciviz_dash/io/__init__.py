"""Read single-cell files as they come from instruments and programs, one module per format."""

from sciviz_dash.io.companions import TableRole, add_sample_sheet, table_role
from sciviz_dash.io.dispatch import read
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.gene_sets import read_gene_sets
from sciviz_dash.io.label_table import read_label_table
from sciviz_dash.io.limits import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_FEATURES,
    MAX_SIMILARITY_CELLS,
)
from sciviz_dash.io.reading import Computed
from sciviz_dash.io.similarity import read_similarity
from sciviz_dash.io.sources import Copy, folders_apart, is_zarr_store

__all__ = [
    "MAX_BYTES",
    "MAX_CELLS",
    "MAX_FEATURES",
    "MAX_SIMILARITY_CELLS",
    "Computed",
    "Copy",
    "ReadError",
    "TableRole",
    "add_sample_sheet",
    "folders_apart",
    "is_zarr_store",
    "read",
    "read_gene_sets",
    "read_label_table",
    "read_similarity",
    "table_role",
]
