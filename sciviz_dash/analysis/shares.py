"""Which classes' shares of the cells change with the condition."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri
from scipy.stats import false_discovery_control

from sciviz_dash.analysis import differences
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import SIGNIFICANT, Differences
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.errors import UserError

_COLUMNS = [
    *differences.COLUMNS,
    "share_first",
    "share_second",
    "few_cells",
    "weak_group",
    "follows",
    "changed",
]
_STANDARD_ERRORS = 3
_MOST_OF_IT = 0.85
_WEIGHT_POWER = 0.75


@dataclass(frozen=True)
class Abundance:
    """Each class's share of each replicate, and whether it differs between the conditions.

    `shares` is classes × replicates. `tests` has a row for each class, or none for only one. In it,
    `share_first` and `share_second` are the mean shares in the contrast's two `conditions`;
    `few_cells` marks a change that is within three standard errors of counting; `weak_group`, one
    that a small or noisy group of a second factor may account for; and `follows`
    names the classes whose own change accounts for this one. `changed` marks the rest of those with
    an adjusted p under 0.05.
    """

    shares: pd.DataFrame
    tests: pd.DataFrame


def abundance(contrast: Contrast, populations: Populations) -> Abundance:
    """Test each class by the propeller method (Phipson et al. 2022): limma on its logit share."""
    counts = contrast.cell_counts(populations.members)
    counts = counts[counts.any(axis=1)]
    if not counts.loc[:, contrast.is_compared].any(axis=None):
        raise UserError(
            "None of the cells in these conditions has a label, so there is nothing to "
            "compare. Find clusters, or choose other labels."
        )
    totals = 0 * counts + counts.sum()
    n_parts = len(counts)
    if populations.parents:
        totals = contrast.cell_counts(populations.parents).loc[counts.index]
        n_parts = 2
    shares = counts / totals.where(totals > 0)
    if n_parts < 2:
        return Abundance(shares, pd.DataFrame(columns=_COLUMNS, dtype=float).rename_axis("class"))

    used = contrast.usable(shares.notna().any().to_numpy())
    test = _ShareTest(contrast, used, counts.loc[:, used], n_parts)
    totals = totals.loc[:, used]
    shares = shares.loc[:, used]
    tested = test.among(totals)
    tests = tested.tests
    conditions = contrast.replicates["condition"][used]
    for column, condition in zip(("share_first", "share_second"), contrast.conditions, strict=True):
        tests[column] = shares.loc[tests.index, conditions == condition].mean(axis=1)
    # The test pools the classes' variances, and so trusts a rare class's counts too much.
    noise = 1 / (test.counts.loc[tests.index] + 0.5)
    errors = np.sqrt(noise @ tested.model.weights.T**2)
    tests["few_cells"] = (tested.effects.abs() < _STANDARD_ERRORS * errors).all(axis=1)

    passing = tests["p_adjusted"] < SIGNIFICANT
    tests["weak_group"] = passing & (false_discovery_control(tested.cautious_p) >= SIGNIFICANT)

    clear = passing & ~tests["few_cells"] & ~tests["weak_group"]
    leaders = _leaders(test, totals, tested, _ratios(shares, tested)[clear], populations)
    tests["follows"] = [
        ", ".join(leader for leader in leaders if populations.compete(leader, name))
        if clear[name] and name not in leaders
        else ""
        for name in tests.index
    ]
    tests["changed"] = tests.index.isin(leaders)
    return Abundance(shares, tests.rename_axis("class"))


def caution(test: pd.Series) -> str:
    """Why a row of `Abundance.tests` is not marked as changed despite its p-value, or ""."""
    if test["follows"]:
        return f"side effect of {test['follows']}"
    if test["weak_group"]:
        return "a small or noisy group"
    return "too few cells" if test["p_adjusted"] < SIGNIFICANT and test["few_cells"] else ""


@dataclass(frozen=True)
class _ShareTest:
    contrast: Contrast
    used: np.ndarray
    counts: pd.DataFrame
    n_parts: int

    def among(self, totals: pd.DataFrame) -> Differences:
        """Test the classes of `totals`, each as a share of its row there."""
        counts = self.counts.loc[totals.index]
        levels = logit((counts + 0.5) / (totals.where(totals > 0) + 0.5 * self.n_parts))
        model = self.contrast.model(self.used)
        return differences.by_limma(levels, model, robust=len(counts) > 2)

    def sureness(self, tested: Differences) -> pd.Series:
        """Give how surely each class differs from one that does nothing, which is the median one.

        Larger classes weigh more, or a type that was cut into many clusters would set that.
        """
        effects = tested.effects
        usual = np.zeros(effects.shape[1])
        if len(effects) > 2:
            weights = self.counts.loc[effects.index].sum(axis=1).to_numpy() ** _WEIGHT_POWER
            usual = np.quantile(effects.to_numpy(), 0.5, 0, weights=weights, method="inverted_cdf")
        z = -ndtri(tested.tests["p_value"].clip(lower=1e-300) / 2)
        unusual = np.sqrt(((effects - usual) ** 2).sum(axis=1) / (effects**2).sum(axis=1))
        return (z * unusual).fillna(0)


def _ratios(shares: pd.DataFrame, tested: Differences) -> pd.Series:
    """Give the size of each class's change as a log ratio of shares, in its leading term."""
    shares = shares.loc[tested.tests.index]
    sides = tested.model.sides.T[tested.leading_terms]
    upper, lower = (shares.where(sides == side).mean(axis=1) + 1e-9 for side in (1, -1))
    return np.log(upper / lower).abs()


def _leaders(
    test: _ShareTest,
    totals: pd.DataFrame,
    tested: Differences,
    ratios: pd.Series,
    populations: Populations,
) -> list[str]:
    """List the classes that change of their own accord, among the candidates that have `ratios`.

    The one that most surely differs from the usual effect is taken out of the whole. Any other
    must still change as a share of what is left, or keep most of its effect.
    """
    leaders: list[str] = []
    remaining = test.sureness(tested)[ratios.index]
    rivals: set[str] = set()
    while len(remaining):
        # Two halves of one whole are equally sure. The one that changes more, for its size, leads.
        leader = ratios[remaining.index[remaining >= 0.99 * remaining.max()]].idxmax()
        leaders.append(leader)
        totals = totals.drop(leader)
        competing = [name for name in totals.index if populations.compete(leader, name)]
        rivals |= set(competing)
        totals.loc[competing] -= test.counts.loc[leader]
        others = tested.effects.loc[ratios.index.drop(leaders)]
        # The last class of a whole is all of what is left, and so has no change of its own.
        has_company = (totals > test.counts.loc[totals.index]).any(axis=1)
        if others.empty or not has_company.any():
            break
        retested = test.among(totals[has_company])
        # By a rate of false discoveries, each real change would let more followers through.
        p_values = retested.tests["p_value"]
        adjusted = pd.Series(differences.holm(p_values.to_numpy()), p_values.index)
        again = retested.effects.reindex(others.index)
        left = (again * others).sum(axis=1) / (others**2).sum(axis=1)
        holds = (left > _MOST_OF_IT) | ((left > 0) & (adjusted.reindex(others.index) < SIGNIFICANT))
        kept = others.index[holds | ~others.index.isin(rivals)]
        remaining = test.sureness(retested).reindex(kept, fill_value=0)
    return leaders
