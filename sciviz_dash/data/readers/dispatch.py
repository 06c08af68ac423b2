"""`read`: hand each file to the reader for its content, and merge the samples."""

from collections.abc import Sequence
from pathlib import Path

from anndata import AnnData

from sciviz_dash.data.readers.errors import explained
from sciviz_dash.data.readers.h5ad import read_h5ad
from sciviz_dash.data.readers.hdf5 import open_hdf5
from sciviz_dash.data.readers.reading import Reading
from sciviz_dash.data.readers.sources import PathLike, opened
from sciviz_dash.data.readers.table import read_table
from sciviz_dash.data.readers.tables import open_grid
from sciviz_dash.data.readers.tidy import tidy


def read(
    path_or_paths: PathLike | Sequence[PathLike],
    *,
    features_in: str | None = None,
    genome: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    annotations: Sequence[str] = (),
    features: Sequence[str] = (),
) -> AnnData:
    paths = [path_or_paths] if isinstance(path_or_paths, str | Path) else path_or_paths
    asked = {"features_in": features_in, "genome": genome, "sheet": sheet, "decimal": decimal}
    reading = Reading(asked, annotations, features)
    with opened(paths, reading) as (source,), explained(source.name, "data"):  # type: ignore
        if source.kind == "hdf5":
            with open_hdf5(source) as file:
                adata = read_h5ad(source, file, reading)
        else:
            adata = read_table(open_grid(source, reading), reading)
        adata = tidy(adata, source.name, reading)
    adata.uns["sciviz"] = reading.record()
    return adata
