"""Facts about the donors, such as sex and age, which can pass for the effect of a condition."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from sciviz_dash.dataset.design import TRAITS, Design, determines
from sciviz_dash.io.annotations import plain

_QUANTITY = re.compile(r"^\s*(\d+(?:\.\d+)?)\s*([^\d]*)$")
# Of all pairs of samples from two groups, the share that a trait must put in the same order.
_FOLLOWS = 0.9


def traits_by_sample(obs: pd.DataFrame, design: Design, samples: np.ndarray) -> pd.DataFrame:
    """A row for each sample, of the traits that differ between samples but not within one."""
    names = [name for name in obs if TRAITS.fullmatch(plain(name)) and name not in design.columns]
    if design.condition:
        names = [name for name in names if not _restates(obs[name], obs[design.condition])]
    of_samples = [
        name
        for name in names
        if obs[name].nunique() > 1 and determines(pd.Series(samples), obs[name])
    ]
    return obs[of_samples].groupby(samples).first()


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
