"""The gene sets that a user gave, and their tests in a comparison."""

import re
from statistics import median

import pandas as pd

from sciviz_dash import io
from sciviz_dash.analysis import gene_matching
from sciviz_dash.analysis.gene_matching import MatchedSets
from sciviz_dash.analysis.pathways import Pathways, pathways
from sciviz_dash.dataset.labels import unused_name
from sciviz_dash.errors import UserError
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import as_given, dataset, features
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import File, Input, Source
from sciviz_dash.records import Record

LISTED = "Pasted list"
# How collections name their sets, and words that name a process rather than a type of cell.
_OF_A_PATHWAY = re.compile(
    r"^(HALLMARK|KEGG|REACTOME|WP|BIOCARTA|PID|GO(BP|CC|MF)?)[_:%]|GO:\d|R-[A-Z]{3}-\d"
    r"|pathway|signal|response|process|metabolism|synthesis|regulation|targets",
    re.IGNORECASE,
)
_LONGER_THAN_MARKERS = 30


class GeneSets(Record):
    """The sets to test: those in some `files`, and one of `genes` that were pasted."""

    files: tuple[File, ...] = ()
    genes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.files or self.genes)

    @property
    def title(self) -> str:
        """Where the sets are from, within a sentence."""
        names = [file.name for file in self.files]
        return " and ".join([*names, *(["the pasted list"] if self.genes else [])])


@query("data", after=dataset)
def sets_in(solver: Solving, _: Source, file: File) -> dict[str, list[str]]:
    """Read each set's genes from a file."""
    return io.read_gene_sets(as_given(solver, file))


@query("data", after=dataset)
def are_pathways(solver: Solving, source: Source, file: File, by_size_too: bool) -> bool:
    """Tell whether a file's sets seem to be pathways, and not the markers of cell types."""
    sets = solver.need(sets_in(source, file))
    n_named_so = sum(bool(_OF_A_PATHWAY.search(name)) for name in sets)
    are_long = median(map(len, sets.values())) >= _LONGER_THAN_MARKERS
    return n_named_so >= len(sets) / 4 or (by_size_too and are_long)


@query("data", after=dataset)
def matched_sets(solver: Solving, source: Source, given: GeneSets) -> MatchedSets:
    """Find the sets' genes in the data, or say why too few are there."""
    if not given:
        raise UserError("There are no gene sets to test yet. Give a GMT file or a list of genes.")
    sets: dict[str, list[str]] = {}
    lists = [solver.need(sets_in(source, file)) for file in given.files]
    for own in [*lists, {LISTED: list(given.genes)} if given.genes else {}]:
        sets |= {
            unused_name(name, list(sets)) if name in sets else name: genes
            for name, genes in own.items()
        }
    adata = solver.need(dataset(source)).adata
    # The counts may be those of `.raw`, which often has more genes.
    genes = adata.var if adata.raw is None else pd.concat([adata.var, adata.raw.var])
    matched = gene_matching.matched(sets, genes[~genes.index.duplicated()])
    gene_matching.require_enough(matched, given.title)
    return matched


@query("slow", after=features)
def tests(solver: Solving, data: Input, question: studies.Question, given: GeneSets) -> Pathways:
    """Test every set in every class."""
    sets = solver.need(matched_sets(data.source, given))
    return pathways(solver.need(studies.changes(data, question)), sets, solver.run)
