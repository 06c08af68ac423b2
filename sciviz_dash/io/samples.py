"""Which of the files given are samples, and what each sample is called."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from sciviz_dash.io import conventions, copies
from sciviz_dash.io.errors import ReadError, listed
from sciviz_dash.io.formats import DATA_EXTENSIONS, FORMATS, UNREAD, kind_of, refusal
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sample_files import TABLES, SampleFiles
from sciviz_dash.io.sources import PlainFile, shared_depth
from sciviz_dash.io.tenx_h5 import choose_genome
from sciviz_dash.io.tenx_mtx import describes_cells, find_trio, is_list
from sciviz_dash.io.tidy import unique

_PAPERWORK = re.compile(conventions.PAPERWORK, re.IGNORECASE)
_REPORT = re.compile("|".join(conventions.REPORTS), re.IGNORECASE)
_DATA_NAME = re.compile(rf".*\.({DATA_EXTENSIONS})(\.(gz|bz2|xz))?", re.IGNORECASE)


@dataclass(frozen=True)
class SortedFiles:
    """The files that were given, sorted by their use.

    `tables` lay beside the data in a folder, and may describe it.
    """

    samples: list[SampleFiles]
    tables: list[SampleFiles]
    skipped: list[SampleFiles]


def find_samples(sources: list[PlainFile], reading: Reading) -> SortedFiles:
    """Sort the files into samples, tables and the rest, with each set of cells once.

    Tables that the user named are all tried; others only if they fit.
    """
    every = [SampleFiles(source, kind_of(source)) for source in sources]
    tables = [s for s in every if s.kind in TABLES and not _is_paperwork(s, reading)]
    by_folders = reading.follows("pipeline folders")
    data = [s for s in every if _holds_data(s, reading)]
    of_tables = not data
    if of_tables:
        data = tables or [s for s in every if s.kind in TABLES and _DATA_NAME.fullmatch(s.path)]
    data = copies.one_of_each(data) if by_folders else copies.one_of_cell_rangers(data)
    data = [_with_lists(sample, sources) for sample in _one_genome(data, reading)]
    matrices = [matrix for sample in data for matrix in (sample, *sample.layers)]
    used = {matrix.source for matrix in matrices}
    used |= {source for matrix in matrices if matrix.trio for source in matrix.trio.lists}
    rest = [s for s in every if s.source not in used]

    any_matrix = any(s.kind == "mtx" for s in every)
    if not reading.follows("companion tables"):
        tables = []
        named = [s for s in rest if s.source.named and not (any_matrix and s.kind in TABLES)]
    else:
        tables = [s for s in tables if s in rest and not (any_matrix and _is_spare_list(s.source))]
        tables = [] if of_tables else tables
        named = [s for s in rest if s.source.named and (s in tables or not data or _is_damaged(s))]
    order = {source: place for place, source in enumerate(sources)}
    samples = sorted([*data, *named], key=lambda sample: order[sample.source])
    if not samples:
        if unread := [s for s in every if s.kind in UNREAD]:
            raise refusal(unread[0])
        others = f", only {listed(s.source.name for s in every)}" if every else ""
        raise ReadError(f"There are no data files in what was given{others}.")
    rest = [s for s in rest if s not in named]
    skipped = [s for s in rest if s not in tables]
    return SortedFiles(samples, [s for s in rest if s in tables], skipped)


def _with_lists(sample: SampleFiles, sources: list[PlainFile]) -> SampleFiles:
    if sample.kind != "mtx":
        return sample
    layers = tuple(_with_lists(layer, sources) for layer in sample.layers)
    return replace(sample, trio=find_trio(sample.source, sources), layers=layers)


def _is_spare_list(source: PlainFile) -> bool:
    """Whether this is the list of a matrix that is not read.

    With more columns, a list of cells may hold labels.
    """
    return is_list(source) and not describes_cells(source)


def _is_damaged(sample: SampleFiles) -> bool:
    return sample.kind not in FORMATS and bool(_DATA_NAME.fullmatch(sample.path))


def _is_paperwork(sample: SampleFiles, reading: Reading) -> bool:
    report = reading.follows("pipeline folders") and _REPORT.fullmatch(sample.path)
    return bool(report or _PAPERWORK.fullmatch(sample.source.name))


def _holds_data(sample: SampleFiles, reading: Reading) -> bool:
    """Tell whether a file can only be data. A table may also describe other files."""
    if sample.kind not in FORMATS or sample.kind in TABLES:
        return False
    convention = FORMATS[sample.kind].convention
    return convention is None or reading.follows(convention)


def _one_genome(samples: list[SampleFiles], reading: Reading) -> list[SampleFiles]:
    """Keep the chosen genome's matrices, where Cell Ranger 2 has a folder for each genome."""
    genomes = {
        s: s.source.folder[-1]
        for s in samples
        if s.kind == "mtx" and "gene_bc_matrices" in "".join(s.source.folder[-2:-1])
    }
    if len(set(genomes.values())) < 2:
        return samples
    genome = choose_genome(sorted(set(genomes.values())), samples[0].source.folder[0], reading)
    return [sample for sample in samples if genomes.get(sample, genome) == genome]


def sample_names(samples: list[SampleFiles], reading: Reading) -> list[str]:
    """The innermost name that tells the samples apart."""
    places = [sample.telling_place(reading) for sample in samples]
    for depth in range(1, max(map(len, places)) + 1):
        names = [place[-min(depth, len(place))] for place in places]
        if len(set(names)) == len(names):
            return names
    folders = [place[:-1] for place in places]
    shared = shared_depth(folders) if reading.follows("pipeline folders") else 0
    names = ["/".join(place[shared:]) for place in places]
    return list(unique(pd.Index(names), "sample name", reading))
