"""Every format of data file: how it is recognised, and which function reads it.

To add one, write its reader in a file of its own and give it an entry in `FORMATS`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import h5py
from anndata import AnnData

from sciviz_dash.io import conventions
from sciviz_dash.io.errors import ReadError, explained, listed
from sciviz_dash.io.fcs import read_fcs
from sciviz_dash.io.grid import Grid
from sciviz_dash.io.h5ad import read_h5ad, read_zarr
from sciviz_dash.io.h5mu import read_h5mu
from sciviz_dash.io.hdf5 import open_hdf5
from sciviz_dash.io.layers import add_layer
from sciviz_dash.io.loom import read_loom
from sciviz_dash.io.r_files import read_r
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.releases import Convention
from sciviz_dash.io.sample_files import SampleFiles
from sciviz_dash.io.sources import PlainFile
from sciviz_dash.io.table import read_table
from sciviz_dash.io.tables import open_grid
from sciviz_dash.io.tenx_h5 import matrix_groups, read_tenx_h5
from sciviz_dash.io.tenx_mtx import read_tenx_mtx

# A grid is read as any table is. A dictionary holds several samples, by their names.
Contents: TypeAlias = AnnData | Grid | dict[str, AnnData]
Reader = Callable[[SampleFiles, Reading], Contents]


@dataclass
class Glance:
    """What can be seen of a file without reading it."""

    source: PlainFile

    def starts_with(self, signature: bytes) -> bool:
        with self.source.path.open("rb") as file:
            return file.read(len(signature)) == signature

    def has(self, *names: str) -> bool:
        """Tell whether this is an HDF5 file with all these names at its top."""
        return set(names) <= self._hdf5[0]

    @property
    def has_10x_matrix(self) -> bool:
        return self._hdf5[1]

    @cached_property
    def _hdf5(self) -> tuple[set[str], bool]:
        source = self.source
        if source.kind != "hdf5" or re.search(conventions.NOT_MATRICES, source.name):
            return set(), False
        with explained(source.name, "an HDF5 file"), open_hdf5(source) as file:
            return set(file), bool(matrix_groups(file))


@dataclass(frozen=True)
class Format:
    """One kind of file.

    `description` follows "could not be read as". Without `recognises`, the file's first bytes have
    given it this kind already. A file with one of the `extensions` that is of no format is damaged.
    Work from before the `convention` takes it only where the user named it.
    """

    description: str
    read: Reader
    extensions: str = ""
    recognises: Callable[[Glance], bool] | None = None
    convention: Convention | None = None


@dataclass(frozen=True)
class Unread:
    """A format that is known but not read, with the way to make a file that is."""

    description: str
    remedy: str
    recognises: Callable[[Glance], bool]


def _whole_file(read: Callable[[PlainFile, Reading], Contents]) -> Reader:
    return lambda sample, reading: read(sample.source, reading)


def _in_hdf5(read: Callable[[PlainFile, h5py.File, Reading], AnnData]) -> Reader:
    def read_opened(sample: SampleFiles, reading: Reading) -> AnnData:
        with open_hdf5(sample.source) as file:
            return read(sample.source, file, reading)

    return read_opened


def _matrix_with_layers(sample: SampleFiles, reading: Reading) -> AnnData:
    assert sample.trio
    adata = read_tenx_mtx(sample.trio, reading)
    for layer in sample.layers:
        assert layer.trio
        add_layer(adata, layer.layer, read_tenx_mtx(layer.trio, Reading()), reading)
    if sample.layers:
        reading.note(f"Read {sample.source.name}, with the layers {listed(adata.layers)}.")
    return adata


def _is_in_zarr_store(glance: Glance) -> bool:
    source = glance.source
    in_named_folder = any(".zarr" in folder.lower() for folder in source.folder)
    is_chunk = re.fullmatch(r"[\d.]+", source.name) and {"X", "obs", "var"} & set(source.folder)
    return bool(in_named_folder or is_chunk) and source.kind != "parquet"


# Of equally good copies of a sample, the one whose format comes first is read: it holds the most.
FORMATS = {
    "h5mu": Format(
        "a MuData file",
        _in_hdf5(read_h5mu),
        "h5mu",
        lambda glance: glance.has("obs", "var", "mod"),
        "pipeline folders",
    ),
    "h5ad": Format(
        "an h5ad file", _in_hdf5(read_h5ad), "h5ad", lambda glance: glance.has("obs", "var")
    ),
    "zarr": Format("a zarr store", _whole_file(read_zarr)),
    "rds": Format("an R file", _whole_file(read_r), "rds|rda|rdata", None, "pipeline folders"),
    "tenx_h5": Format(
        "a 10x HDF5 file", _in_hdf5(read_tenx_h5), "", lambda glance: glance.has_10x_matrix
    ),
    "loom": Format(
        "a loom file",
        _in_hdf5(read_loom),
        "loom",
        lambda glance: glance.has("matrix", "row_attrs", "col_attrs"),
    ),
    "mtx": Format("a 10x matrix", _matrix_with_layers, "mtx"),
    "fcs": Format("an FCS file", _whole_file(read_fcs), "fcs|lmd"),
    "parquet": Format("a Parquet table", _whole_file(open_grid), "parquet"),
    "text": Format("a table", _whole_file(open_grid), "csv|tsv"),
    "excel": Format("an Excel workbook", _whole_file(open_grid), "xlsx?|xlsb|ods"),
}

UNREAD = {
    "zarr in pieces": Unread(
        "a zarr store that was uploaded or zipped",
        "Launch with the store's folder, or put that in the library. Or else in Python, run "
        'anndata.read_zarr(folder).write_h5ad("data.h5ad")',
        _is_in_zarr_store,
    ),
    "qs": Unread(
        "an R object in the qs format",
        'In R, load it with qs::qread or qs2::qs_read, run saveRDS(x, "data.rds")',
        lambda glance: glance.starts_with(b"\x0b\x0e\x0a"),
    ),
    "h5seurat": Unread(
        "an h5Seurat file",
        'In R, run saveRDS(SeuratDisk::LoadH5Seurat(file), "data.rds")',
        lambda glance: glance.has("assays", "cell.names"),
    ),
}

# The extensions of data files, as a pattern.
DATA_EXTENSIONS = "|".join(filter(None, (entry.extensions for entry in FORMATS.values())))


def kind_of(source: PlainFile) -> str:
    """Give the key of a file's format, or else what its first bytes say."""
    if source.kind == "zarr":
        return source.kind
    glance = Glance(source)
    entries: dict[str, Format | Unread] = {**FORMATS, **UNREAD}
    for key, entry in entries.items():
        if entry.recognises and entry.recognises(glance):
            return key
    return source.kind


def read_contents(sample: SampleFiles, reading: Reading) -> dict[str, AnnData]:
    """Read the samples in a file, by their names within it. A lone sample has none."""
    if sample.kind not in FORMATS:
        raise refusal(sample)
    contents = FORMATS[sample.kind].read(sample, reading)
    if isinstance(contents, Grid):
        contents = read_table(contents, reading)
    return contents if isinstance(contents, dict) else {"": contents}


def refusal(sample: SampleFiles) -> ReadError:
    """Say that a file is in no format that is read, and what to do about it."""
    if known := UNREAD.get(sample.kind):
        stores = [folder for folder in sample.source.folder if ".zarr" in folder.lower()]
        name = stores[0] if stores else sample.source.name
        return ReadError(
            f"{name} is {known.description}, which cannot be read here. "
            f"{known.remedy}, and open that file."
        )
    *others, last = (entry.description for entry in FORMATS.values())
    return ReadError(
        f"{sample.source.name} is not in a format that can be read. "
        f"Give {', '.join(others)} or {last}."
    )
