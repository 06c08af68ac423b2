"""The markers of cell types, from a table whose columns have their roles."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from sciviz_dash.io import conventions
from sciviz_dash.io.annotations import plain
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.marker_columns import AreFeatures, Role, genes_in, numbers_of, signs_of
from sciviz_dash.io.marker_table import MarkerTable, read_marker_table
from sciviz_dash.io.roles import PANEL
from sciviz_dash.io.sources import PathLike, stem
from sciviz_dash.ordering import by_name

# As the choice of a tissue or species.
EVERY = ""
FILTERS: tuple[Role, ...] = ("species", "tissue")

_MOST_FROM_A_TEST = 30
_LEVEL = 0.05


@dataclass(frozen=True)
class MarkerLists:
    """Each cell type's markers, by its name.

    A marker that a type lacks ends in "-". `note` says what was left out, if anything was.
    """

    genes: dict[str, list[str]]
    note: str = ""


def read_marker_lists(path: PathLike, are_features: AreFeatures) -> MarkerLists:
    """Read every list in a file. `are_features` says which words the open data has."""
    return marker_lists(read_marker_table(path, are_features), are_features, {})


def marker_lists(
    table: MarkerTable, are_features: AreFeatures, only: Mapping[Role, str]
) -> MarkerLists:
    """Gather each type's markers, from the rows of `only` one species or tissue."""
    body = table.body.copy()
    for at in table.having("types"):
        # A type may be written only on the first of its rows.
        body[at] = body[at].where(body[at] != "").ffill().fillna("")
    for role, value in only.items():
        for at in table.having(role) if value != EVERY else ():
            stated = _stated_in(body[at], role)
            body = body[body[at].map({f: not own or value in own for f, own in stated.items()}) > 0]
    types = body[table.having("types")[0]] if table.having("types") else None
    body = body.assign(type=stem(table.name) if types is None else types)
    body, note = _best_of_a_test(table, body[body["type"] != ""])

    entries = [
        (name, field, 1)
        for at in table.having("own list")
        for name, field in zip([table.headings[at]] * len(body), body[at], strict=True)
    ]
    if _are_rankings(entries):
        entries = list(pd.DataFrame(entries).groupby(0).head(_MOST_FROM_A_TEST).itertuples(False))
        note = f"Each list ranks all genes, so its first {_MOST_FROM_A_TEST} are used."
    entries += _entries_by_row(table, body)
    return MarkerLists(_gathered(entries, are_features, table.name), note)


def filter_values(table: MarkerTable, role: Role) -> list[str]:
    """List the species or tissues that a table has markers for."""
    stated = [own for at in table.having(role) for own in _stated_in(table.body[at], role).values()]
    return by_name({value for own in stated for value in own}, str.lower)


def species_of(genes: pd.Index) -> str:
    """Tell human genes from the mouse's by how they are written. Others give nothing."""
    for species, pattern in conventions.GENES_OF_SPECIES.items():
        if genes.str.fullmatch(pattern).mean() > 0.5 and len(genes) > PANEL:
            return species
    return ""


def _stated_in(fields: pd.Series, role: Role) -> dict[str, list[str]]:
    """Give the values that each distinct field states. One that states none holds for all."""
    stated = {}
    for field in fields.unique():
        stated[field] = [] if field in ("", *conventions.NOT_GIVEN) else [field]
        if role == "species":
            words = set(plain(field).split("_"))
            named = [name for name, own in conventions.SPECIES.items() if words & set(own)]
            stated[field] = [] if words & {"both", "all"} else named or stated[field]
    return stated


def _best_of_a_test(table: MarkerTable, body: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Keep each type's best raised genes: a test may list every gene, in any order."""
    places = {role: at for role in ("score", "p", "effect") for at in table.having(role)}
    if not places or body.empty:
        return body, ""
    merits = pd.DataFrame({role: numbers_of(body[at]) for role, at in places.items()}, body.index)
    raised = pd.Series(True, body.index)
    for role, at in places.items():
        if role == "p":
            raised &= merits[role] < _LEVEL
            merits[role] *= -1
        else:
            raised &= merits[role] > _unchanged(table.headings[at], merits[role])
    order = merits[raised].sort_values(list(places), ascending=False, kind="stable").index
    best = body.loc[order].groupby("type", sort=False).head(_MOST_FROM_A_TEST)
    first_rows = {name: at for at, name in enumerate(body["type"].unique())}
    best = best.sort_values("type", key=lambda names: names.map(first_rows), kind="stable")
    by = table.headings[next(iter(places.values()))]
    note = f"Each type's best raised genes by “{by}” are used, up to {_MOST_FROM_A_TEST}."
    return best, note if len(best) < len(body) else ""


def _unchanged(heading: str, values: pd.Series) -> float:
    """Give the value of a statistic for a gene that does not differ."""
    if re.search("auc", plain(heading)):
        return 0.5
    is_ratio = re.search("fc|fold", plain(heading)) and not re.search(
        "l(og|n|2|fc)", plain(heading)
    )
    return 1 if is_ratio and values.min() >= 0 else 0


def _are_rankings(entries: list[tuple[str, str, int]]) -> bool:
    """Tell whether lists hold the same genes in different orders."""
    names = {name for name, _, _ in entries}
    fields = [field for _, field, _ in entries if field]
    is_long = len(fields) > 2 * _MOST_FROM_A_TEST * len(names)
    return len(names) > 1 and is_long and len(set(fields)) < 1.2 * len(fields) / len(names)


def _entries_by_row(table: MarkerTable, body: pd.DataFrame) -> list[tuple[str, str, int]]:
    """List a type, a field of genes and their sign for each field that holds markers."""
    marked = [([table.headings[at]] * len(body), body[at]) for at in table.having("own marks")]
    if not marked:
        stated = [body[at].replace("", "+") for at in table.having("signs")]
        marked = [(list(body["type"]), stated[0] if stated else pd.Series("+", body.index))]
    return [
        (name, field, -1 if table.roles[at] == "negative" else int(sign))
        for at in table.having("markers", "negative")
        for names, marks in marked
        for name, field, sign in zip(names, body[at], signs_of(marks).fillna(0), strict=True)
        if sign
    ]


def _gathered(
    entries: list[tuple[str, str, int]], are_features: AreFeatures, file_name: str
) -> dict[str, list[str]]:
    split = genes_in((field for _, field, _ in entries), are_features)
    lists: dict[str, dict[str, None]] = {}
    for name, field, sign in entries:
        for gene in split[field]:
            if gene not in conventions.NOT_GIVEN:
                signed = gene if sign > 0 else gene.rstrip("-−–") + "-"
                lists.setdefault(" ".join(name.split()), {})[signed] = None
    if not lists:
        raise ReadError(f"No column of {file_name} lists the markers of cell types.")
    return {name: list(genes) for name, genes in lists.items()}
