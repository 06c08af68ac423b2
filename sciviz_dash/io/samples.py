"""Which of the files given are samples, and what each sample is called."""

import re
from dataclasses import dataclass

import pandas as pd

from sciviz_dash.io import conventions
from sciviz_dash.io.errors import ReadError, explained, listed
from sciviz_dash.io.hdf5 import open_hdf5
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile, shared_depth, stem
from sciviz_dash.io.tenx_h5 import choose_genome, matrix_groups
from sciviz_dash.io.tenx_mtx import Trio, find_trio, prefix
from sciviz_dash.io.tidy import unique

TABLES = ("text", "excel", "parquet")
SINGLE_CELL = ("h5ad", "tenx_h5", "loom", "mtx", "fcs")

_PAPERWORK = re.compile(conventions.PAPERWORK, re.IGNORECASE)
_REPORT = re.compile("|".join(conventions.REPORTS), re.IGNORECASE)
# Names that Cell Ranger gives to every sample, and so say nothing about any.
_STANDARD = re.compile(
    r"_?(sample_)?(filtered|raw)_(feature|gene)_bc(_matri(x|ces))?(_h5)?|^(outs|count)$"
)


@dataclass(frozen=True)
class SampleFiles:
    source: PlainFile
    kind: str
    trio: Trio | None = None

    @property
    def place(self) -> tuple[str, ...]:
        """Its folders and its own name."""
        own = prefix(self.source) if self.trio else self.source.stem
        return tuple(filter(None, (*map(stem, self.source.folder), own)))

    @property
    def telling_place(self) -> list[str]:
        """The same, without the names that a pipeline gives to every sample."""
        return [short for part in self.place if (short := _STANDARD.sub("", part))] or ["sample"]

    @property
    def path(self) -> str:
        """As it is shown to the user."""
        return "/".join((*self.source.folder[1:], self.source.name))


@dataclass(frozen=True)
class Found:
    """`tables` lay beside the data in a folder, and may describe it."""

    samples: list[SampleFiles]
    tables: list[SampleFiles]
    skipped: list[SampleFiles]


def find_samples(sources: list[PlainFile], reading: Reading) -> Found:
    """Of a folder or archive, only the data is read. Files that the user named are all tried."""
    trios = {source: find_trio(source, sources) for source in sources if source.kind == "mtx"}
    lists = {source for trio in trios.values() for source in (trio.barcodes, trio.features)}
    every = [SampleFiles(s, _kind(s), trios.get(s)) for s in sources if s not in lists]
    tables = [s for s in every if s.kind in TABLES and not _is_paperwork(s, reading)]
    # Samples may each bring a copy of one list of features.
    tables = [s for s in tables if s.source.name not in {source.name for source in lists}]
    data = [s for s in every if s.kind in SINGLE_CELL] or tables
    data = _one_genome(_without_copies(data), reading)
    if reading.basic:
        wanted = [s for s in every if s.source.named and not (trios and s.kind in TABLES)]
        tables = []
    else:
        wanted = [s for s in every if s.source.named and (s in tables or not data)]
    samples = [s for s in every if s in data or s in wanted]
    samples = samples or [s for s in every if s.kind == "rds"]
    if not samples:
        found = f", only {listed(s.source.name for s in every)}" if every else ""
        raise ReadError(f"There are no data files in what was given{found}.")
    tables = [s for s in tables if s not in samples]
    return Found(samples, tables, [s for s in every if s not in samples and s not in tables])


def _is_paperwork(sample: SampleFiles, reading: Reading) -> bool:
    report = not reading.basic and _REPORT.fullmatch(sample.path)
    return bool(report or _PAPERWORK.fullmatch(sample.source.name))


def _kind(source: PlainFile) -> str:
    """HDF5 is a container for several formats."""
    if source.kind != "hdf5":
        return source.kind
    with explained(source.name, "an HDF5 file"), open_hdf5(source) as file:
        if {"matrix", "row_attrs", "col_attrs"} <= {*file}:
            return "loom"
        if {"obs", "var"} <= {*file} and "mod" not in file:
            return "h5ad"
        return "tenx_h5" if matrix_groups(file) else "hdf5"


def _without_copies(samples: list[SampleFiles]) -> list[SampleFiles]:
    """Cell Ranger writes each sample four times: raw and filtered, as HDF5 and as a folder."""
    copies: dict[object, list[SampleFiles]] = {}
    for sample in samples:
        path = "/".join(sample.place)
        match = re.search(r"(filtered|raw)_(feature|gene)_bc", path)
        # Files named one by one are all wanted, even under equal names.
        key = path[: match.start()] if match and sample.source.folder else sample
        copies.setdefault(key, []).append(sample)

    def rank(sample: SampleFiles) -> tuple[bool, bool]:
        return bool(
            re.search(r"raw_(feature|gene)_bc", "/".join(sample.place))
        ), sample.kind == "mtx"

    return [s for group in copies.values() for s in group if rank(s) == min(map(rank, group))]


def _one_genome(samples: list[SampleFiles], reading: Reading) -> list[SampleFiles]:
    """Version 2 has a folder for each genome."""
    genomes = {
        s: s.source.folder[-1]
        for s in samples
        if s.trio and "gene_bc_matrices" in "".join(s.source.folder[-2:-1])
    }
    if len(set(genomes.values())) < 2:
        return samples
    genome = choose_genome(sorted(set(genomes.values())), samples[0].source.folder[0], reading)
    return [sample for sample in samples if genomes.get(sample, genome) == genome]


def sample_names(samples: list[SampleFiles], reading: Reading) -> list[str]:
    """The innermost name that tells the samples apart."""
    places = [sample.telling_place for sample in samples]
    for depth in range(1, max(map(len, places)) + 1):
        names = [place[-min(depth, len(place))] for place in places]
        if len(set(names)) == len(names):
            return names
    shared = 0 if reading.basic else shared_depth([place[:-1] for place in places])
    names = ["/".join(place[shared:]) for place in places]
    return list(unique(pd.Index(names), "sample name", reading))
