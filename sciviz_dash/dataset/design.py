"""How a study was laid out: the columns of each cell's sample, donor, condition and batch."""

import re
from typing import Literal, get_args

import numpy as np
import pandas as pd

from sciviz_dash.io.annotations import MAX_CLASSES, count_classes, is_class_name, plain
from sciviz_dash.records import Record

Role = Literal["sample", "donor", "condition", "batch"]
ROLES: tuple[Role, ...] = get_args(Role)

# Best first. Merging files puts their names in "sample".
_WORDS: dict[Role, tuple[str, ...]] = {
    "sample": ("sample", "orig_?ident", "biosample", "specimen", "library", "file"),
    "donor": (
        *("donor", "patient", "subject", "participant", "individual", "ind", "person"),
        *("mouse", "animal"),
    ),
    "condition": ("condition", "treatment", "stim(ulation)?", "disease", "diagnosis", "genotype"),
    "batch": ("batch", "plate", "run", "lane", "pool"),
}
# These may as well describe cells, so they are a condition only if each sample has one value.
_MAYBE_CONDITIONS = ("group", "status", "tissue", "time_?point", "time", "day", "stage", "dose")
# A time or a dose, perhaps with its unit. One donor may have several, and they may be fractions.
_SERIES = re.compile(
    r"(\w+_)?(time_?point|dose|dosage|conc(entration)?|visit|[dh]pi)s?(_\w+)?|"
    r"(time|hour|day|week|month)s?(_(h|hrs?|hours|min|d|days|weeks|post\w*|after\w*))?"
)
_MOST_IN_A_SERIES = 24
# Facts about donors that are seldom the question, and never name them.
TRAITS = re.compile(r"(\w+_)?(sex|gender|age|ethnicity|race|assay|chemistry|platform)(_\w+)?")
# Whole words only, so that "profile" is no file; and the last, so that "donor_age" is no donor.
_COLUMN = r"(\w+_)?{}s?_?(ids?|names?|no|num|number|code|key|label|\d+)?"
_CELLS_FOR_NESTING = 20_000


class Design(Record):
    """Names of annotation columns; None where the data has no such column."""

    sample: str | None = None
    donor: str | None = None
    condition: str | None = None
    batch: str | None = None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for _, name in self if name))


def recognise(obs: pd.DataFrame, *, series: bool = True) -> Design:
    """Guess the design from the columns' names, and then from how the remaining columns nest.

    With `series`, a column of times or doses is the condition if none is named more plainly.
    """
    design = Design(**{role: _named(words, obs) for role, words in _WORDS.items()})
    # What the user typed in the table of samples still counts when their export is opened.
    design = design.but(**{role: edited_name(role) for role in ROLES if edited_name(role) in obs})
    if not design.columns:
        return design
    rows = np.random.default_rng(0).permutation(len(obs))[:_CELLS_FOR_NESTING]
    obs = obs.iloc[rows]
    if not (design.sample or design.donor):
        design = design.but(sample=_sample_within_conditions(design, obs))
    unit = design.sample or design.donor
    if unit is None:
        return design
    of_units = [name for name in _unclaimed(design, obs) if determines(obs[unit], obs[name])]
    if design.condition is None:
        named = _named(_MAYBE_CONDITIONS, obs[of_units]) or (series and _series(design, obs))
        design = design.but(condition=named or _replicated(of_units, obs[unit], obs))
    if design.condition and design.donor is None:
        design = design.but(donor=_donor_across_conditions(of_units, design, obs))
    return design


def role_of_name(name: str) -> Role | None:
    """Say which role a column of this name would have, going by the name alone."""
    for role, words in _WORDS.items():
        if any(re.fullmatch(_COLUMN.format(word), plain(name)) for word in words):
            return role
    return None


def edited_name(role: Role) -> str:
    return f"{role} (edited)"


def unedited_name(name: str) -> str:
    """Give the name of a column or of labels without the suffix that their first edit added."""
    return re.sub(r" \(edited\)( \d+)?$", "", name)


def determines(finer: pd.Series, coarser: pd.Series) -> bool:
    """Whether all the rows of each value of one column share a value of the other."""
    pairs = pd.DataFrame({"finer": pd.factorize(finer)[0], "coarser": pd.factorize(coarser)[0]})
    return bool(pairs.drop_duplicates()["finer"].is_unique)


def _named(words: tuple[str, ...], obs: pd.DataFrame) -> str | None:
    plainest_first = sorted(obs.columns, key=lambda name: len(str(name)))
    for word in words:
        for name in plainest_first:
            if re.fullmatch(_COLUMN.format(word), plain(name)) and _makes_groups(obs[name]):
                return name
    return None


def _makes_groups(column: pd.Series) -> bool:
    fractions = pd.api.types.is_float_dtype(column) and (column % 1 > 0).any()
    return not fractions and count_classes(column, named=True) > 1


def _unclaimed(design: Design, obs: pd.DataFrame) -> list[str]:
    names = [name for name in obs if name not in design.columns]
    names = [name for name in names if not TRAITS.fullmatch(plain(name))]
    return [
        name for name in names if _makes_groups(obs[name]) and obs[name].nunique() < MAX_CLASSES
    ]


def _sample_within_conditions(design: Design, obs: pd.DataFrame) -> str | None:
    """The finest column of text that divides the conditions, or else one of replicates."""
    if design.condition is None:
        return None
    conditions = obs[design.condition]
    nested = [
        name
        for name in _unclaimed(design, obs)
        if not (is_class_name(name) or pd.api.types.is_numeric_dtype(obs[name]))
        and not re.search("type|clust|label|annot", plain(name))
        and obs[name].nunique() > conditions.nunique()
        and determines(obs[name], conditions)
    ]
    replicates = _named(("rep(licate)?",), obs)
    return max(nested, key=lambda name: obs[name].nunique(), default=replicates)


def _series(design: Design, obs: pd.DataFrame) -> str | None:
    """The first column that is named as a time or a dose, and has few enough values to be one."""
    for name, column in obs.items():
        is_named = _SERIES.fullmatch(plain(name)) and not TRAITS.fullmatch(plain(name))
        if not is_named or name in design.columns:
            continue
        # A cytometer's clock, or an inferred time, varies within each sample.
        of_samples = design.sample is None or determines(obs[design.sample], column)
        if of_samples and 1 < column.nunique() <= _MOST_IN_A_SERIES:
            return name
    return None


def _replicated(names: list[str], units: pd.Series, obs: pd.DataFrame) -> str | None:
    """The only column that gives each of its values several units, if there is just one."""
    replicated = [
        name
        for name in names
        if not is_class_name(name) and units.groupby(obs[name], observed=True).nunique().min() > 1
    ]
    fewest = min((obs[name].nunique() for name in replicated), default=0)
    coarsest = [name for name in replicated if obs[name].nunique() == fewest]
    return coarsest[0] if len(coarsest) == 1 else None


def _donor_across_conditions(names: list[str], design: Design, obs: pd.DataFrame) -> str | None:
    """A column of which each value has exactly one sample of every condition."""
    samples = obs.drop_duplicates(design.sample)
    for name in names:
        # Replicate 1 of one condition is no closer to replicate 1 of another than to replicate 2.
        if name != design.condition and not plain(name).startswith("rep"):
            crossed = pd.crosstab(samples[name], samples[design.condition])
            if len(crossed) > 2 and (crossed == 1).all(axis=None):
                return name
    return None
