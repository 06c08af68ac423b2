"""Which samples are from one donor, where their names could be read in more than one way.

Each doubt is settled the harmless way: so that it adds no replicate, and makes no pair.
"""

import re
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from sciviz_dash.dataset.design import Design
from sciviz_dash.io.annotations import plain

# What R, vireo, Seurat's HTODemux and Cell Ranger write for a cell that is no one sample's.
_NO_VALUE = re.compile(r"#?n_?a|nan|null|doublets?|multiplets?|unassigned|ambiguous")
# These may name a real condition, but never a donor.
_NOBODY = re.compile(r"negative|unknown|none|blank|undetermined")
_LANE = re.compile(r"[ ._-]+(L0\d\d|lane[ ._-]?\d+|tech\w*?rep\w*?[ ._-]?\d+)(?![a-z\d])", re.I)
_NUMBERED = re.compile(r"(\D*)(\d+)")
_PEOPLE = re.compile(r"donor|patient|subject|participant|individual|person|(^|_)ind($|_)")
# One donor seldom has two of these.
_INBORN = re.compile(r"genotype|strain|sex|gender|disease|diagnosis")
_GENOTYPE = re.compile(r"wt|wild_?type|c?ko|knock_?out|het|mut(ant)?|tg|transgenic")


@dataclass(frozen=True)
class Assumption:
    """How the donors were read, with the donor that each sample would have if that is wrong."""

    kind: Literal["lanes", "numbers restart"]
    words: str
    otherwise: tuple[tuple[str, str], ...]


def without_placeholders(values: pd.Series, *, of_donors: bool = False) -> pd.Series:
    """The values, with NaN for words such as "NA" and "doublet"."""
    patterns = (_NO_VALUE, _NOBODY) if of_donors else (_NO_VALUE,)
    placeholders = [
        value
        for value in values.dropna().unique()
        if any(pattern.fullmatch(plain(value)) for pattern in patterns)
    ]
    return values.mask(values.isin(placeholders))


def read_donors(
    names: pd.Series, conditions: pd.Series, design: Design, *, declared: bool = False
) -> tuple[pd.Series, Assumption | None]:
    """Each sample's donor, from its value in the column of donors or else of samples.

    `declared` is whether the user has said that the column names the donors.
    """
    donors = without_placeholders(names, of_donors=True)
    if design.donor is None:
        libraries = donors.map(lambda name: _LANE.sub("", name), na_action="ignore")
        if libraries.nunique() < donors.nunique():
            words = "Samples whose names differ only in the lane are taken as one donor."
            return libraries, Assumption("lanes", words, tuple(donors.dropna().items()))
    column = str(design.donor or design.sample)
    of_people = declared or bool(_PEOPLE.search(plain(column)))
    if _restart(donors, conditions) and not _are_pairs(donors, conditions, design, of_people):
        words = (
            f"“{column}” starts again from 1 in each condition, so these count as different "
            "donors, not as pairs."
        )
        paired = donors.dropna().map(lambda name: f"Donor {name}" if name.isdecimal() else name)
        separate = (conditions + " " + donors).fillna(donors)
        return separate, Assumption("numbers restart", words, tuple(paired.items()))
    return donors, None


def _restart(donors: pd.Series, conditions: pd.Series) -> bool:
    """Whether two conditions or more have donors numbered 1, 2, 3… under the same names."""
    names_used: list[str] = []
    for _, own in donors.dropna().groupby(conditions):
        matches = [_NUMBERED.fullmatch(name) for name in own.unique()]
        numbered = {int(match[2]): match[0] for match in matches if match}
        # A sample or two may have been lost.
        if len(numbered) < len(matches) or max(numbered) > len(numbered) + 2:
            return False
        names_used += numbered.values()
    return len(set(names_used)) < len(names_used)


def _are_pairs(donors: pd.Series, conditions: pd.Series, design: Design, of_people: bool) -> bool:
    """Whether donors of one name in two conditions are one donor.

    People who are numbered alike in two conditions are the same, unless born with them.
    """
    inborn = bool(_INBORN.search(plain(str(design.condition)))) or any(
        _GENOTYPE.fullmatch(plain(name)) for name in conditions.dropna().unique()
    )
    return of_people and not (inborn and donors.dropna().str.isdecimal().all())
