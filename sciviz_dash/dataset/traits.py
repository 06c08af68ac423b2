"""Facts about the donors, such as sex and age, which can pass for the effect of a condition."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from sciviz_dash.dataset.design import TRAITS, Design, determines
from sciviz_dash.dataset.donors import without_placeholders
from sciviz_dash.io.annotations import plain

_QUANTITY = re.compile(r"^\s*(\d+(?:\.\d+)?)\s*([^\d]*)$")
# Of all pairs of samples from two groups, the share that a trait must put in the same order.
_FOLLOWS = 0.9
CELLS_AT_A_GLANCE = 2000
# Plate 3 is not three times plate 1.
_CODES = re.compile(
    r"(^|_)(batch|plate|run|lane|pool|site|cent(er|re)|cage|litter|id|group|rep(licate)?|cohort|"
    r"operator|chip|experiment|donor|patient|subject|mouse|sample)s?(_?(no|num|number))?$"
)


def columns_by_sample(
    obs: pd.DataFrame, samples: np.ndarray, first_cells: np.ndarray
) -> pd.DataFrame:
    """Give a row for each sample, of the columns that never differ within one."""

    def is_constant(column: pd.Series, cells: np.ndarray) -> bool:
        codes = pd.factorize(column.iloc[np.concatenate([first_cells, cells])])[0]
        return np.array_equal(codes[len(first_cells) :], codes[samples[cells]])

    everyone = np.arange(len(obs))
    # A few cells rule out most columns.
    some = everyone[:: max(1, len(obs) // CELLS_AT_A_GLANCE)]
    constant = [is_constant(own, some) and is_constant(own, everyone) for _, own in obs.items()]
    return obs.iloc[first_cells, np.flatnonzero(constant)]


def traits_among(sheet: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Pick the columns such as sex and age that differ between samples, outside the design."""
    names = [name for name in sheet if TRAITS.fullmatch(plain(name)) and name not in design.columns]
    if design.condition:
        names = [name for name in names if not _restates(sheet[name], sheet[design.condition])]
    return sheet[[name for name in names if sheet[name].nunique() > 1]]


def as_covariate(column: pd.Series) -> pd.Series | None:
    """Read a column as numbers, such as 54 or "18 months"; or give None if its values are names."""
    if _CODES.search(plain(column.name)) or pd.api.types.is_bool_dtype(column):
        return None
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.astype(float)
        return numbers.where(np.isfinite(numbers))
    texts = without_placeholders(column.dropna().astype(str), of_donors=True).dropna()
    texts = texts[texts != ""]
    numbers = pd.to_numeric(texts, errors="coerce")
    if numbers.isna().any():
        numbers = _as_numbers(texts).get(0)
    return None if numbers is None else numbers.astype(float).reindex(column.index)


def renames(column: pd.Series, conditions: pd.Series) -> bool:
    """Tell whether a column is the conditions under other names."""
    known = column.notna() & conditions.notna()
    column, conditions = column[known], conditions[known]
    if not (determines(column, conditions) and determines(conditions, column)):
        return False
    # Where no two samples share a condition, as with ages, any measurement matches one to one.
    return bool(conditions.duplicated().any()) or _restates(column, conditions)


def is_age(sheet: pd.DataFrame, name: str) -> bool:
    """Tell whether a column of the sheet holds ages, by its own name or that of a copy of it."""
    ages = [own for own in sheet if "age" in plain(own).split("_")]
    return any(_restates(sheet[own], sheet[name]) for own in ages)


def _restates(trait: pd.Series, conditions: pd.Series) -> bool:
    """Tell whether the conditions are the trait itself, as "18m" is an age of 18."""
    pairs = pd.DataFrame({"trait": trait, "condition": conditions}).drop_duplicates().dropna()
    return _as_numbers(pairs["trait"]).equals(_as_numbers(pairs["condition"]))


def following(traits: pd.DataFrame, groups: pd.Series) -> list[str]:
    """The traits that all but tell two groups of samples apart. `groups` goes by sample."""
    names = []
    for name, column in traits.reindex(groups.index).items():
        values = _as_numbers(column.dropna())
        sides = [own.to_numpy() for _, own in values.groupby(groups) if len(own) > 1]
        if any(_tell_apart(first, second) for first, second in combinations(sides, 2)):
            names.append(str(name))
    return names


def in_words(confounders: list[str], what: str) -> str:
    """A sentence that says that these traits follow `what`, such as "the condition"."""
    names = " and ".join(f"“{name}”" for name in confounders)
    verb = "follows" if len(confounders) == 1 else "follow"
    return f"{names} {verb} {what}, so a difference may be due to that instead."


def _as_numbers(trait: pd.Series) -> pd.DataFrame:
    """Ages such as 54 or "18 months" as one column; anything else as a column for each value."""
    parts = trait.astype(str).str.extract(_QUANTITY)
    if parts[0].notna().all() and parts[1].nunique() == 1:
        return parts[[0]].astype(float)
    return pd.get_dummies(trait.astype(str).str.casefold(), dtype=float)


def _tell_apart(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether some column is higher on one side in nearly every pair of rows. Ties count half."""
    higher = np.sign(first[:, None] - second[None]).mean(axis=(0, 1)) / 2 + 0.5
    return bool(np.any(np.maximum(higher, 1 - higher) >= _FOLLOWS - 1e-9))
