"""10x matrix folders: a Matrix Market file, with a list of barcodes and a list of features."""

import filecmp
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io.cell_ids import counts_rows
from sciviz_dash.io.errors import ReadError, explained, listed
from sciviz_dash.io.matrices import narrow
from sciviz_dash.io.matrix_market import read_matrix, read_shape
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile
from sciviz_dash.io.text import checked_lines, text_opener
from sciviz_dash.io.tidy import assemble

_ROLES = {
    "barcodes": "barcodes?|cells|cell_?(names|ids|metadata)",
    "features": "features?|genes?|peaks",
}
_ANY_ROLE = re.compile("|".join(["matrix|counts?", *_ROLES.values()]), re.IGNORECASE)
# As alevin and R scripts name the lists.
_SIDE = re.compile(r"(row|col)(s|_?names)$", re.IGNORECASE)


@dataclass(frozen=True)
class Trio:
    matrix: PlainFile
    barcodes: PlainFile
    features: PlainFile
    symbols: PlainFile | None = None  # kallisto lists them apart from the ids

    @property
    def lists(self) -> list[PlainFile]:
        return [source for source in (self.barcodes, self.features, self.symbols) if source]


def is_list(source: PlainFile) -> bool:
    """Whether a file is named as a matrix's list is, and not as a table about its cells."""
    return bool(_role(source, by_content=False)) and "meta" not in source.stem.lower()


def describes_cells(source: PlainFile) -> bool:
    return _role(source, by_content=False) == "barcodes" and _read_list(source).shape[1] > 1


def prefix(source: PlainFile) -> str:
    """What GEO puts before the standard name: "GSM1_liver" for GSM1_liver_matrix.mtx.gz."""
    words = list(_ANY_ROLE.finditer(source.stem))
    start, end = words[-1].span() if words else (0, 0)
    return (source.stem[:start] + source.stem[end:]).strip("_.- ")


def find_trio(matrix: PlainFile, sources: list[PlainFile]) -> Trio:
    """The two lists that belong to a matrix."""
    with explained(matrix.name, "a Matrix Market file"):
        shape = read_shape(matrix)
    texts = [source for source in sources if source.kind == "text"]
    symbols = {(text.folder, text.stem): text for text in texts if text.stem.endswith(".names")}
    texts = [text for text in texts if text not in symbols.values()]
    lists = {}
    for role, length in zip(("features", "barcodes"), shape, strict=True):
        candidates = [text for text in texts if _role(text, by_content=len(texts) == 2) == role]
        if not candidates:
            sides = [text for text in texts if _SIDE.search(text.stem)]
            candidates = [text for text in sides if _role(text, by_content=True) == role]
        if not candidates:
            raise ReadError(
                f"{matrix.name} needs its {role} file ({role}.tsv). Give the matrix, barcodes and "
                "features (or genes) files together, or their folder as a zip or tar."
            )
        lists[role] = _closest(matrix, length, candidates)
    genes = lists["features"]
    return Trio(matrix, **lists, symbols=symbols.get((genes.folder, f"{genes.stem}.names")))


def read_tenx_mtx(trio: Trio, reading: Reading) -> AnnData:
    reading.format = "10x matrix"
    shape = read_shape(trio.matrix)
    cells = _read_list(trio.barcodes)
    genes = _read_list(trio.features)
    if (
        trio.symbols
        and genes.shape[1] == 1
        and len(names := _read_list(trio.symbols)) == len(genes)
    ):
        genes[1] = names[0]
    if reading.follows("pipeline folders") and _is_bed(genes):
        peaks = genes[0] + ":" + genes[1] + "-" + genes[2]
        genes = pd.DataFrame({0: peaks, 1: peaks, 2: "Peaks"})
    # Cell Ranger puts features in rows and writes no headers; other programs do otherwise.
    fits = [
        (in_rows, len(genes) - n_genes, len(cells) - n_cells)
        for in_rows, (n_genes, n_cells) in ((True, shape), (False, shape[::-1]))
        if {len(genes) - n_genes, len(cells) - n_cells} <= {0, 1}
    ]
    if not fits:
        raise ReadError(
            f"{trio.matrix.name} is {shape[0]:,} × {shape[1]:,}, but {trio.features.name} lists "
            f"{len(genes):,} features and {trio.barcodes.name} {len(cells):,} cells. "
            "They belong to different samples, or one is truncated."
        )
    in_rows, *headers = min(fits, key=lambda fit: sum(fit[1:]))
    for frame, source, header in zip(
        (genes, cells), (trio.features, trio.barcodes), headers, strict=True
    ):
        if header:
            reading.note(f"Took {listed(frame.iloc[0])} in {source.name} for a header.")
    if not in_rows:
        reading.note("The matrix has its cells in rows.")
    matrix = sparse.coo_matrix(read_matrix(trio.matrix))
    matrix.data = narrow(matrix.data)
    matrix = (matrix.T if in_rows else matrix).tocsr()
    return assemble(matrix, _obs(cells, headers[1]), _var(genes, headers[0]))


def _is_bed(frame: pd.DataFrame) -> bool:
    """Whether the first columns are a chromosome, a start and an end."""
    return frame.shape[1] >= 3 and bool((frame[1] + frame[2]).str.isdigit().all())


def _role(source: PlainFile, *, by_content: bool) -> str | None:
    words = [word[0] for word in _ANY_ROLE.finditer(source.stem)]
    for word in words[-1:]:
        for role, pattern in _ROLES.items():
            if re.fullmatch(pattern, word, re.IGNORECASE):
                return role
    if not by_content:
        return None
    with text_opener(source.path)() as file:
        return "barcodes" if re.search("[ACGT]{10}", file.read(200)) else "features"


def _closest(matrix: PlainFile, length: int, candidates: list[PlainFile]) -> PlainFile:
    tests = [
        lambda other: other.folder == matrix.folder,
        lambda other: prefix(other) == prefix(matrix),
        lambda other: other.origin.parent == matrix.origin.parent,
        lambda other: len(_read_list(other)) == length,
        lambda other: not describes_cells(other),
    ]
    for test in tests:
        if len(candidates) > 1:
            candidates = list(filter(test, candidates)) or candidates
    first, *others = candidates
    if not all(filecmp.cmp(first.path, other.path, shallow=False) for other in others):
        raise ReadError(
            f"Several files could belong to {matrix.name}: {listed(c.name for c in candidates)}. "
            "Put each sample in a zip of its own, or start its file names with the sample's name."
        )
    return first


def _read_list(source: PlainFile) -> pd.DataFrame:
    with (
        explained(source.name, "a list of barcodes or features"),
        text_opener(source.path)() as file,
    ):
        lines = enumerate(checked_lines(file, source.name))
        comments, first = next((pair for pair in lines if not pair[1].startswith("# ")), (0, ""))
        file.seek(0)
        delimiter = "," if "," in first and "\t" not in first else "\t"
        return pd.read_csv(
            file, sep=delimiter, header=None, dtype=str, na_filter=False, skiprows=comments
        )


def _named(frame: pd.DataFrame, header: int, usual: tuple[str, ...] = ()) -> pd.DataFrame:
    """A list with names for its columns, and without a column that only numbers its rows."""
    if frame.shape[1] > 1 and len(frame) > header and counts_rows(pd.Index(frame[0][header:])):
        frame = frame.iloc[:, 1:]
    given = zip_longest(frame.iloc[0] if header else usual[: frame.shape[1]], range(frame.shape[1]))
    return frame[header:].set_axis([name or f"column {i + 1}" for name, i in given], axis=1)


def _obs(cells: pd.DataFrame, header: int) -> pd.DataFrame:
    obs = _named(cells, header)
    obs = obs.set_index(obs.columns[0]).rename_axis(None)
    for key in obs:
        with suppress(ValueError):
            obs[key] = pd.to_numeric(obs[key])
    return obs


def _var(genes: pd.DataFrame, header: int) -> pd.DataFrame:
    var = _named(genes, header, ("gene_ids", "symbol", "feature_types"))
    var = var.rename(columns={var.columns[0]: "gene_ids"})
    symbols = var.pop(var.columns[1]) if var.shape[1] > 1 else var["gene_ids"]
    return var.set_axis(pd.Index(symbols.where(symbols != "", var["gene_ids"]).to_numpy()))
