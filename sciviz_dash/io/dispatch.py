"""`read`: hand each sample to the reader for its content, and merge the results."""

import os
from collections.abc import Sequence

from anndata import AnnData

from sciviz_dash.io.annotations import guess_label
from sciviz_dash.io.errors import NoMeasurements, ReadError, explained, listed
from sciviz_dash.io.fcs import read_fcs
from sciviz_dash.io.h5ad import read_h5ad
from sciviz_dash.io.hdf5 import open_hdf5
from sciviz_dash.io.label_table import add_label_table
from sciviz_dash.io.loom import read_loom
from sciviz_dash.io.merge import merge
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.samples import TABLES, SampleFiles, find_samples
from sciviz_dash.io.sources import PathLike, opened
from sciviz_dash.io.table import read_table
from sciviz_dash.io.tables import open_grid
from sciviz_dash.io.tenx_h5 import read_tenx_h5
from sciviz_dash.io.tenx_mtx import read_tenx_mtx
from sciviz_dash.io.tidy import tidy

_IN_HDF5 = {"h5ad": read_h5ad, "tenx_h5": read_tenx_h5, "loom": read_loom}
_DESCRIPTIONS = {
    "h5ad": "an h5ad file",
    "tenx_h5": "a 10x HDF5 file",
    "loom": "a loom file",
    "mtx": "a 10x matrix",
    "fcs": "an FCS file",
    "excel": "an Excel workbook",
    "parquet": "a Parquet table",
}
_FROM_R = """\
{name} is an R file, which only R can open. For a Seurat object, run these two lines in R, \
then load data.h5ad:
x <- Seurat::as.SingleCellExperiment(readRDS("{name}"))
zellkonverter::writeH5AD(x, "data.h5ad")
For a SingleCellExperiment, the first line is just x <- readRDS("{name}")."""


def read(
    path_or_paths: PathLike | Sequence[PathLike],
    *,
    features_in: str | None = None,
    genome: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    annotations: Sequence[str] = (),
    features: Sequence[str] = (),
    join: str | None = None,
) -> AnnData:
    """Read a file, a folder or several of them: cells in rows, values as stored.

    Parameters
    ----------
    path_or_paths
        Several samples are merged, and named in ``obs["sample"]``. A label table among them is
        joined to their cells.
    features_in
        "rows" or "columns", for a table. By default the names on each decide.
    genome, sheet
        Which to read, of a 10x file or a workbook that has several.
    decimal
        The decimal mark of a text table, "." or ",".
    annotations, features
        Table columns that go to ``.obs``, or to ``X``, whatever they look like.
    join
        "position" allows a label table that has no matching cell ids to be joined in order.

    Returns
    -------
    AnnData whose ``uns["sciviz"]`` has the "format", "notes" on all that was guessed or skipped,
    the "options" used and the "choices" for each.

    Raises
    ------
    ReadError
        With a message for the user and, if an option would settle it, its ``choices``.
    """
    paths = [path_or_paths] if isinstance(path_or_paths, str | os.PathLike) else path_or_paths
    asked = {"features_in": features_in, "genome": genome, "sheet": sheet, "decimal": decimal}
    reading = Reading({**asked, "join": join}, annotations, features)
    with opened(paths, reading) as sources:
        samples = find_samples(sources, reading)
        readings = {name: Reading(asked, annotations, features) for name in samples}
        parts = _read_data(samples, readings)
        reading.include({name: readings[name] for name in parts})
        if len(parts) == 1:
            (adata,) = parts.values()
        else:
            with explained(listed(parts), "one data set"):
                adata = tidy(merge(parts, reading), listed(parts), reading)
        for name, sample in samples.items():
            if name not in parts:
                add_label_table(sample.source, adata, reading)
    adata.uns["sciviz"] = reading.record()
    return adata


def _read_data(samples: dict[str, SampleFiles], readings: dict[str, Reading]) -> dict[str, AnnData]:
    """Every sample, but for those that turn out to be label tables."""
    parts = {}
    refusals = []
    for name, sample in samples.items():
        try:
            parts[name] = _read_sample(sample, readings[name])
        except NoMeasurements as refusal:
            refusals.append(refusal)
    if not parts:
        raise refusals[0]
    widest = max(parts.values(), key=lambda part: part.n_vars)
    return {
        name: part
        for name, part in parts.items()
        if samples[name].kind not in TABLES or not _only_labels(part, widest)
    }


def _only_labels(table: AnnData, data: AnnData) -> bool:
    """In a label table, numbers under a heading such as "No." pass for a few features."""
    few = 2 * table.n_vars <= data.n_vars and not table.var_names.isin(data.var_names).any()
    return few and guess_label(table.obs) is not None


def _read_sample(sample: SampleFiles, reading: Reading) -> AnnData:
    source = sample.source
    with explained(source.name, _DESCRIPTIONS.get(sample.kind, "a table")):
        if sample.trio:
            adata = read_tenx_mtx(sample.trio, reading)
        elif sample.kind in _IN_HDF5:
            with open_hdf5(source) as file:
                adata = _IN_HDF5[sample.kind](source, file, reading)
        elif sample.kind == "fcs":
            adata = read_fcs(source, reading)
        elif sample.kind in TABLES:
            adata = read_table(open_grid(source, reading), reading)
        elif sample.kind == "rds":
            raise ReadError(_FROM_R.format(name=source.name))
        else:
            raise ReadError(
                f"{source.name} is not in a format that can be read. These are: h5ad, 10x "
                "(.h5 or matrix folder), loom, FCS, CSV, TSV, Excel and Parquet."
            )
        adata.uns.pop("sciviz", None)  # from an earlier export
        return tidy(adata, source.name, reading)
