"""Named lists of genes: a GMT file, a table with one column per set, or JSON."""

import json
import re

from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PathLike, PlainFile, opened_one
from sciviz_dash.io.tables import read_rows
from sciviz_dash.io.text import checked_lines, normalised, text_opener

Lists = list[tuple[str, list[str]]]


def read_gene_sets(path: PathLike) -> dict[str, list[str]]:
    """Each set's genes, in the file's order and without repeats."""
    with opened_one(path, Reading()) as source:
        if is_gmt(source.name):
            lists = read_gmt(source)
        elif source.name.lower().endswith(".json"):
            lists = _from_json(source)
        else:
            rows = read_rows(source, Reading())
            lists = _as_gmt(rows) or _as_columns(rows, source.name)
    return _gathered(lists, source.name)


def is_gmt(file_name: str) -> bool:
    return ".gmt" in file_name.lower()


def read_gmt(source: PlainFile) -> Lists:
    """Read a line for each set: its name, a description, and its genes.

    Tabs part the fields whatever commas, bars or quotes they hold, unless the file has none.
    """
    lines = []
    if source.kind == "text":
        with text_opener(source.path)() as file:
            lines = [normalised(line) for line in checked_lines(file, source.name)]
    if lines and lines[0].lstrip().lower().startswith(("<!doctype", "<html")):
        raise ReadError(
            f"{source.name} is a web page, not a GMT file. The site may have wanted you to log in "
            "first: download it again."
        )
    if any("\t" in line for line in lines):
        rows = [[_unquoted(field) for field in line.split("\t")] for line in lines]
    else:
        rows = read_rows(source, Reading())
    # Enrichr writes a weight after each gene.
    lists = [
        (name, [re.sub(r",[\d.]+$", "", gene) for gene in fields[1:]])
        for name, *fields in rows
        if name and not name.startswith("#") and any(fields[1:])
    ]
    if not lists:
        raise ReadError(
            f"{source.name} holds no gene sets. Each line of a GMT file has a set's name, a "
            "description and its genes, with tabs between them."
        )
    return lists


def _unquoted(field: str) -> str:
    """Take off the spaces, and the quotes that R or a spreadsheet has put around a field."""
    quoted = re.fullmatch(r'"(.*)"', field.strip())
    return quoted[1].replace('""', '"') if quoted else field.strip()


def _from_json(source: PlainFile) -> Lists:
    """Read an object with a list of genes under each set's name."""
    try:
        with text_opener(source.path)() as file:
            sets = json.load(file)
    except json.JSONDecodeError as error:
        raise ReadError(f"{source.name} is not JSON: {error}.") from None
    if not (isinstance(sets, dict) and all(isinstance(own, list) for own in sets.values())):
        raise ReadError(f"{source.name} must have a list of genes under each set's name.")
    return [(name, [str(gene) for gene in genes]) for name, genes in sets.items()]


def _gathered(lists: Lists, file_name: str) -> dict[str, list[str]]:
    """Lists of one name joined, without blanks or repeats."""
    sets: dict[str, dict[str, None]] = {}
    for name, genes in lists:
        for gene in genes:
            if gene not in ("", "NA"):
                sets.setdefault(name, {})[gene] = None
    if not sets:
        raise ReadError(
            f"{file_name} holds no gene sets. Give each set a column, with its name at the top."
        )
    return {name: list(genes) for name, genes in sets.items()}


def _as_gmt(rows: list[list[str]]) -> Lists:
    """Read the rows as those of a GMT by another name, or give none if they are not one.

    A GMT's second field is a link, a sentence or a placeholder.
    """
    described = all(
        len(row) > 2 and (row[1].lower() in ("", "na") or " " in row[1] or "://" in row[1])
        for row in rows
    )
    if described and any(row[1] for row in rows[1:] or rows):
        return [(row[0], row[2:]) for row in rows]
    return []


def _as_columns(rows: list[list[str]], name: str) -> Lists:
    filled = [sum(map(bool, row)) for row in rows]
    # Titles have a single field where the header has several.
    header, *body = rows[next((i for i, n in enumerate(filled) if n > 1), 0) :] or [[]]
    if body and all(len(row) == len(header) + 1 for row in body):
        header = ["", *header]  # R leaves out the row names' heading
    if any(any(row[len(header) :]) for row in body):
        raise ReadError(f"{name} has rows that are longer than its header of set names.")
    columns = [(title, [row[i] for row in body if i < len(row)]) for i, title in enumerate(header)]
    return [
        (title or f"set {i + 1}", genes)
        for i, (title, genes) in enumerate(columns)
        if title or not all(gene.isdigit() for gene in genes)  # row numbers
    ]
