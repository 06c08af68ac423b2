"""Named lists of genes: a table with one column per set, or a GMT file."""

from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PathLike, PlainFile, opened_one
from sciviz_dash.io.text import checked_lines, split, text_opener

Lists = list[tuple[str, list[str]]]


def read_gene_sets(path: PathLike) -> dict[str, list[str]]:
    """Each set's genes, in the file's order and without repeats."""
    name, rows = filled_rows(path)
    return gathered(as_gmt(name, rows) or as_columns(rows, name), name)


def filled_rows(path: PathLike) -> tuple[str, list[list[str]]]:
    """A table's name, and its rows but for blank ones and comments."""
    with opened_one(path, Reading()) as source:
        rows = [[field.strip() for field in row] for row in _rows(source)]
    return source.name, [row for row in rows if any(row) and not row[0].startswith("#")]


def gathered(lists: Lists, file_name: str) -> dict[str, list[str]]:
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


def _rows(source: PlainFile) -> list[list[str]]:
    if source.kind == "excel":
        from sciviz_dash.io.excel import sheet_as_tsv

        return [split(line, "\t") for line in sheet_as_tsv(source, Reading()).splitlines()]
    if source.kind != "text":
        raise ReadError(f"{source.name} is not a list of genes. Save it as CSV, Excel or GMT.")
    with text_opener(source.path)() as file:
        lines = list(checked_lines(file, source.name))
    # Sets differ in length, so rows need not split alike: the commonest mark is the delimiter.
    delimiter = max("\t;,", key="".join(lines[:100]).count)
    return [split(line, delimiter) for line in lines]


def as_gmt(name: str, rows: list[list[str]]) -> Lists:
    """Nothing, unless it is a GMT, whose second field is a link, a sentence or a placeholder."""
    described = all(
        len(row) > 2 and (row[1].lower() in ("", "na") or " " in row[1] or "://" in row[1])
        for row in rows
    )
    is_gmt = ".gmt" in name.lower() or (described and any(row[1] for row in rows[1:] or rows))
    return [(row[0], row[2:]) for row in rows] if is_gmt else []


def as_columns(rows: list[list[str]], name: str) -> Lists:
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
