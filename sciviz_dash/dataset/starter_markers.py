"""The starter list: a few textbook markers of common human and mouse cell types.

It is model-labelled. A language model wrote it from memory, and no expert has checked it.
"""

from importlib.resources import files

import pandas as pd


def starter_markers(species: str) -> dict[str, list[str]]:
    """Give each type's markers in "human" or "mouse", with the one that defines it first."""
    table = _table()
    return (table["markers"] + " " + table[f"{species} only"]).str.split().to_dict()


def broader_types() -> dict[str, str]:
    """Give the type that each is a kind of, as a CD8 T cell is of a T cell; or else nothing."""
    return _table()["kind of"].to_dict()


def species_by_case(genes: pd.Index) -> str:
    """Say "human" if most symbols are in capitals, and else "mouse"."""
    return "human" if genes.str.isupper().mean() > 0.5 else "mouse"


def _table() -> pd.DataFrame:
    with files(__package__).joinpath("starter_markers.tsv").open(encoding="utf-8") as lines:
        return pd.read_csv(lines, sep="\t", comment="#", index_col="type").fillna("")
