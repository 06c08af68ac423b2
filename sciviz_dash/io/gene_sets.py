"""Named lists of genes: a table with one column per set, or a GMT file."""

from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PathLike, opened_one
from sciviz_dash.io.tables import read_rows

Lists = list[tuple[str, list[str]]]


def read_gene_sets(path: PathLike) -> dict[str, list[str]]:
    """Each set's genes, in the file's order and without repeats."""
    with opened_one(path, Reading()) as source:
        rows = read_rows(source, Reading())
    name = source.name
    return _gathered(_as_gmt(name, rows) or _as_columns(rows, name), name)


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


def _as_gmt(name: str, rows: list[list[str]]) -> Lists:
    """Read the rows as a GMT's lists, or give none if they are not one.

    A GMT's second field is a link, a sentence or a placeholder.
    """
    described = all(
        len(row) > 2 and (row[1].lower() in ("", "na") or " " in row[1] or "://" in row[1])
        for row in rows
    )
    is_gmt = ".gmt" in name.lower() or (described and any(row[1] for row in rows[1:] or rows))
    return [(row[0], row[2:]) for row in rows] if is_gmt else []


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
