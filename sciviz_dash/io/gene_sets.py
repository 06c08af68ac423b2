"""Named lists of genes: a table with one column per set, or a GMT file."""

from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PathLike, PlainFile, opened_one
from sciviz_dash.io.text import checked_lines, split, text_opener


def read_gene_sets(path: PathLike) -> dict[str, list[str]]:
    """Each set's genes, in the file's order and without repeats."""
    with opened_one(path, Reading()) as source:
        rows = [[field.strip() for field in row] for row in _rows(source)]
    rows = [row for row in rows if any(row) and not row[0].startswith("#")]
    if _is_gmt(source.name, rows):
        lists = [(row[0], row[2:]) for row in rows]
    else:
        lists = _columns(rows, source.name)
    sets: dict[str, list[str]] = {}
    for name, genes in lists:
        if genes := [gene for gene in (*sets.get(name, ()), *genes) if gene not in ("", "NA")]:
            sets[name] = list(dict.fromkeys(genes))
    if not sets:
        raise ReadError(
            f"{source.name} holds no gene sets. Give each set a column, with its name at the top."
        )
    return sets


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


def _is_gmt(name: str, rows: list[list[str]]) -> bool:
    """A GMT's second field is a description: a link, a sentence or a placeholder."""
    described = all(
        len(row) > 2 and (row[1].lower() in ("", "na") or " " in row[1] or "://" in row[1])
        for row in rows
    )
    return ".gmt" in name.lower() or (described and any(row[1] for row in rows[1:] or rows))


def _columns(rows: list[list[str]], name: str) -> list[tuple[str, list[str]]]:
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
