"""How a study was laid out: the columns of each cell's sample, donor, condition and batch."""

import re

import numpy as np
import pandas as pd

from sciviz_dash.io.annotations import count_classes, plain
from sciviz_dash.records import Record

# Best first. Merging files puts their names in "sample".
_WORDS = {
    "sample": ("sample", "orig_?ident", "biosample", "specimen", "library", "file"),
    "donor": ("donor", "patient", "subject", "participant", "individual", "mouse", "animal"),
    "condition": ("condition", "treatment", "stim(ulation)?", "disease", "diagnosis", "genotype"),
    "batch": ("batch", "plate", "run", "lane", "pool"),
}
# Whole words only, so that "profile" is no file; and the last, so that "donor_age" is no donor.
_COLUMN = r"(\w+_)?{}s?_?(ids?|names?|no|num|number|code|key|label|\d+)?"


class Design(Record):
    """Names of annotation columns; None where the data has no such column."""

    sample: str | None = None
    donor: str | None = None
    condition: str | None = None
    batch: str | None = None


def recognise(obs: pd.DataFrame) -> Design:
    """Going by the columns' names, among those that divide the cells into groups."""
    return Design(**{role: _column_for(words, obs) for role, words in _WORDS.items()})


def confounder(design: Design, obs: pd.DataFrame, codes: np.ndarray) -> str | None:
    """The sample, donor or batch column of which each class has just one of its own.

    `codes` has each cell's class, or −1.
    """
    for name in design.sample, design.donor, design.batch:
        if name in obs:
            pairs = pd.DataFrame({"class": codes, "group": pd.factorize(obs[name])[0]})
            pairs = pairs[codes >= 0].drop_duplicates()
            if len(pairs) > 1 and pairs["class"].is_unique and pairs["group"].is_unique:
                return name
    return None


def _column_for(words: tuple[str, ...], obs: pd.DataFrame) -> str | None:
    plainest_first = sorted(obs.columns, key=lambda name: len(str(name)))
    for word in words:
        for name in plainest_first:
            if re.fullmatch(_COLUMN.format(word), plain(name)) and _makes_groups(obs[name]):
                return name
    return None


def _makes_groups(column: pd.Series) -> bool:
    fractions = pd.api.types.is_float_dtype(column) and (column % 1 > 0).any()
    return not fractions and count_classes(column, named=True) > 1
