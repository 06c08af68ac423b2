"""Which samples a comparison uses, which of them are pooled, and whether donors are paired."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import counted, listed

_ARM = ["condition", "group"]


@dataclass(frozen=True)
class Units:
    """A study's replicates: each is one donor's samples in one condition and group.

    `of_samples` has the replicate's number for each sample that is used, by the sample's name.
    """

    of_samples: pd.Series
    paired: bool
    notes: list[str]

    def pooled(self, by_sample: pd.Series) -> pd.Series:
        """Give each replicate the mean of its samples' numbers, or all their texts."""
        own = by_sample[self.of_samples.index].groupby(self.of_samples)
        if pd.api.types.is_numeric_dtype(by_sample):
            return own.mean()
        return own.agg(lambda texts: " + ".join(dict.fromkeys(sorted(texts))))


def units(
    table: pd.DataFrame, asked: pd.Series, order: Sequence[str], *, all_linked: bool
) -> Units:
    """Make replicates of samples that each have a donor, a condition and a group.

    `asked` marks the samples of the conditions and groups that are compared, and those decide the
    pairing. With `all_linked`, donors must also link every condition to the others.
    Replicates are numbered in the `order` of their conditions.
    """
    if not asked.any():
        raise UserError("No sample of these conditions has a value in every column of the model.")
    arms = table.groupby(_ARM).ngroup()
    donors = table["donor"]
    n_arms = arms[asked].groupby(donors).nunique()
    n_pairs = int((n_arms > 1).sum())
    enough = n_pairs >= max(2, len(n_arms) / 2)
    paired = enough and (not all_linked or _are_linked(table))
    notes = []
    if paired:
        left_out = table.index[arms.groupby(donors).transform("nunique") == 1]
        reason = "Left out, as they have no sample from the same donor to pair with:"
    else:
        left_out = _repeated_samples(arms, donors, asked)
        reason = "So that each donor counts once, this leaves out"
        if enough:
            reason = f"Donors pair only some conditions: choose two for a paired test. {reason}"
        elif n_pairs:
            reason = (
                "Too few donors are in several conditions for a paired test "
                f"({n_pairs} of {len(n_arms)}). {reason}"
            )
    if len(left_out):
        notes.append(f"{reason} {listed(left_out)}.")

    table = table.drop(left_out)
    table = table.iloc[np.argsort(pd.Index(order).get_indexer(table["condition"]), kind="stable")]
    # Several samples of one donor and condition repeat the measurement, not the experiment.
    replicates = table.groupby([*_ARM, "donor"], sort=False)
    if n_pooled := int((replicates.size() > 1).sum()):
        notes.append(
            "Samples of the same donor and condition were pooled, as they are not independent. "
            f"That applies to {counted(n_pooled, 'replicate')}."
        )
    return Units(replicates.ngroup(), paired, notes)


def _are_linked(table: pd.DataFrame) -> bool:
    """Tell whether a chain of shared donors leads from each condition to every other."""
    has = pd.crosstab(table["donor"], table["condition"]).to_numpy()
    return bool(connected_components(has.T @ has)[0] == 1)


def _repeated_samples(arms: pd.Series, donors: pd.Series, asked: pd.Series) -> pd.Index:
    """List the samples to leave out so that each donor is in one arm: the smallest asked for."""
    sizes = donors.groupby(arms).nunique()
    repeats = []
    repeated = arms[arms.groupby(donors).transform("nunique") > 1]
    for _, own in repeated.groupby(donors, sort=False):
        candidates = own[asked] if asked[own.index].any() else own
        kept = sizes[np.unique(candidates)[::-1]].idxmin()
        sizes[np.setdiff1d(own, kept)] -= 1
        repeats += list(own.index[own != kept])
    return pd.Index(repeats)
