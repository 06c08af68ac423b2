"""Whether a table's features run down its rows or across its columns, from the names on each."""

import re
from collections.abc import Sequence

from sciviz_dash.io.annotations import is_id_name, label_rank, plain
from sciviz_dash.io.tidy import GENE_ID, SYMBOL_COLUMNS

_FEATURE_HEADING = re.compile(
    r"(ensembl_?|entrez_?)?(gene|feature|marker|protein|antibody|transcript|probe|peak|channel)s?"
    r"(_?(ids?|names?|symbols?))?|(ensembl|entrez)(_?id)?|id_ref|accession|tracking_id"
)
_CELL = re.compile(
    r".*[ACGT]{10,}.*|(?i:(cell|barcode|bc|event|sample|patient|donor|spot|well|obs|c|s)"
    r"[ _.-]?\d+.*)|"
    r"(GSM|[SED]R[RXS])\d+.*|(.*[_.-])?[A-P][012]?\d"
)
_FEATURE = re.compile(
    rf"{GENE_ID}|(?i:(.*_)?(gene|feature|feat|marker|protein|peak|pc|g|f|m)[ _.-]?\d+|"
    # Large families, some of which any list of genes or markers includes.
    r"(\w+_)?((cd|il|rp[ls]|znf|zfp|slc|ccl|cxc[lr]|ccr|tmem|fam|col|krt|sox|linc|gm|atp|abc[a-g]|"
    r"s100a|ms4a|igf|cyp|ercc-)\d[\w.-]*|(hla|mt)[-.]\w+|actb|gapdh|malat1|ki-?67|"
    r"chr\w+[:_-]\d+.*))"
)
_SYMBOL = re.compile(r"[A-Za-z][A-Za-z0-9]{1,9}([-.][A-Za-z0-9]{1,5})?")


def is_feature_heading(name: str) -> bool:
    """Whether a column of this name lists genes or markers."""
    key = plain(name)
    return key in SYMBOL_COLUMNS or bool(_FEATURE_HEADING.fullmatch(key))


def guess_features_in(
    headings: Sequence[str],
    row_names: Sequence[str],
    column_names: Sequence[str],
    *,
    named_rows: bool = True,
) -> str | None:
    """Guess where a table has its features: "rows", "columns", or None if nothing tells.

    `headings` name the columns of text, the row names' first; `column_names` those of numbers.
    """
    if not named_rows:
        barcodes = all(re.search("[ACGT]{10}", name) for name in column_names[:20])
        return "rows" if barcodes and column_names else "columns"
    # Each clue is positive when features are in rows.
    clue = _likeness(row_names) - _likeness(column_names)
    clue += 1.5 * is_feature_heading(headings[0])
    clue -= 1.5 * (
        is_id_name(headings[0]) and bool(re.search("cell|barcode|event", plain(headings[0])))
    )
    clue -= 2.5 * any(label_rank(name) is not None for name in headings)
    clue -= _has_labels(column_names)
    clue += 1.5 * _has_labels(row_names)
    if abs(clue) < 0.25:
        return None
    return "rows" if clue > 0 else "columns"


def are_cell_names(names: Sequence[str]) -> bool:
    """Whether nearly all are plainly cells' names, unlike "c1" or "A1", which may be features'."""
    plainly = r"(?i)(cell|barcode|spot)[ _.-]?\d+|(GSM|[SED]R[RXS])\d+.*"
    return sum(bool(re.fullmatch(plainly, name)) for name in names) > max(2, 0.9 * len(names))


def are_gene_symbols(names: Sequence[str]) -> bool:
    """Whether the names look like gene symbols.

    Those are short words of many families, often numbered: Pax6, SOX2, Actb. Cells have few
    patterns.
    """
    names = [name.strip("'") for name in names[:500]]
    symbols = [name for name in names if _SYMBOL.fullmatch(name) and not _CELL.fullmatch(name)]
    families = {re.split(r"[\d-]", name)[0] for name in symbols}
    numbered = sum(any(map(str.isdigit, name)) for name in symbols)
    varied = len(families) >= max(5, len(names) / 10)
    return varied and len(symbols) > 0.8 * len(names) and numbered > 0.2 * len(names)


def _has_labels(names: Sequence[str]) -> bool:
    """Whether a few names at either end announce classes; "sample_1", "sample_2", … do not."""
    ends = {*names[:5], *names[-5:]}
    return 0 < sum(label_rank(name) is not None for name in ends) <= len(ends) / 2


def _likeness(names: Sequence[str]) -> float:
    """Score names, from -1 if they are like cells' to 1 if they are like features'."""
    names = [name for name in names[:: max(1, len(names) // 500)] if name]
    if not names:
        return 0
    cells = sum(bool(_CELL.fullmatch(name)) for name in names) / len(names)
    features = sum(bool(_FEATURE.fullmatch(name)) for name in names) / len(names)
    if cells > 0.6:
        return -1
    if features > 0.03:
        return min(1, 0.5 + features)
    # Cells are numbered after a few patterns, while each gene has a name of its own.
    patterns = len({re.sub(r"\d+", "0", name) for name in names}) / len(names)
    return 0 if len(names) < 5 else 0.6 * (patterns - 0.5)
