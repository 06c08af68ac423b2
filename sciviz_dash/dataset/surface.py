"""Which features are proteins of the cell surface, on which living cells can be sorted."""

import re
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

# A few CD molecules lie within the cell.
_CD_NUMBER = re.compile(r"CD(?!68$|79A$|107[AB]$|208$|247$)\d+[A-Z]{0,2}")


def on_surface(names: pd.Index, *, of_genes: bool) -> np.ndarray:
    """Mark the listed genes, or else the antibodies whose names hold a surface protein's."""
    if of_genes:
        return np.asarray(names.str.upper().isin(_listed()))
    return np.array([any(map(_is_antibody_to_surface, _words(name))) for name in names], dtype=bool)


def _words(name: str) -> list[str]:
    """Split a channel's name, such as "PD-1 BV421-A", both with and without its dashes."""
    name = name.upper()
    return [*re.split(r"[\W_]+", name), *re.split(r"[\W_]+", re.sub(r"[-./]", "", name))]


def _is_antibody_to_surface(word: str) -> bool:
    return word in _listed() or bool(_CD_NUMBER.fullmatch(word))


@cache
def _listed() -> frozenset[str]:
    lines = files(__package__).joinpath("surface_genes.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines for word in line.partition("#")[0].upper().split())
