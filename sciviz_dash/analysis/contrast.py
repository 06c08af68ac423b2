"""Two conditions as a linear model of their replicates, with pairing and batch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sciviz_dash.analysis.differences import Model
from sciviz_dash.dataset import traits
from sciviz_dash.dataset.design import determines
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import counted, listed

_CONFOUNDED = (
    "Condition and batch cannot be told apart, because no batch holds both “{}” and “{}”. "
    "Any difference could be the batches', so there is no test."
)


@dataclass(frozen=True)
class Contrast:
    """Two conditions to compare, with the replicates of each.

    `replicates` has a row for each donor in each condition, with its donor, condition and batch.
    `cells` has each cell's row, or −1. Effects are the second of the `conditions` less the first.
    """

    conditions: tuple[str, str]
    replicates: pd.DataFrame
    cells: np.ndarray
    paired: bool
    notes: list[str]

    def usable(self, enough: np.ndarray) -> np.ndarray:
        """A mask of the replicates that have `enough`, and whose partners have too."""
        if not self.paired:
            return enough
        by_donor = pd.Series(enough, self.replicates.index).groupby(self.replicates["donor"])
        return by_donor.transform("all").to_numpy()

    def cell_counts(self, members: dict[str, np.ndarray]) -> pd.DataFrame:
        """The number of each population's cells (rows) in each replicate (columns)."""
        n_replicates = len(self.replicates)
        counts = [
            np.bincount(self.cells[rows] + 1, minlength=n_replicates + 1)[1:]
            for rows in members.values()
        ]
        return pd.DataFrame(counts, list(members), self.replicates.index)

    def model(self, used: np.ndarray) -> Model:
        """The linear model of a mask of replicates."""
        replicates = self.replicates[used]
        second = (replicates["condition"] == self.conditions[1]).to_numpy(float)
        if min(second.sum(), (1 - second).sum()) < 2:
            raise UserError("Under two donors a side have enough of these cells.")
        pairs = np.lexsort((second, replicates["donor"])).reshape(-1, 2) if self.paired else None
        terms = [np.ones(len(second))]
        if "batch" in self.covariates:
            terms += list(pd.get_dummies(replicates["batch"], dtype=float).to_numpy().T)
        everything = Model(np.column_stack([*terms, second]), pairs)
        observed = everything.without_donors(everything.terms)
        needed = _independent_columns(observed)
        if not needed[-1]:
            raise UserError(_CONFOUNDED.format(*self.conditions))
        if needed.sum() >= len(observed):
            raise UserError("Too few donors are left to tell the condition from the batches.")
        return Model(everything.terms[:, needed], pairs)

    @property
    def covariates(self) -> list[str]:
        """What the model allows for: "donor", "batch", both or neither.

        A batch for each donor adds nothing to the differences between donors.
        """
        batches = self.replicates["batch"]
        shared = batches.nunique() > 1 and not determines(batches, self.replicates["donor"])
        return [fact for fact, used in (("donor", self.paired), ("batch", shared)) if used]

    @property
    def in_words(self) -> str:
        first, second = self.conditions
        sizes = self.replicates["condition"].value_counts()
        words = f"{second} ({sizes[second]} donors) against {first} ({sizes[first]})"
        if self.paired:
            words = f"{second} against {first}, paired within {sizes[first]} donors"
        return f"{words}, allowing for batch" if "batch" in self.covariates else words


def contrast(study: Study, conditions: tuple[str, str] | None = None) -> Contrast:
    """Set up the comparison of two conditions.

    By default they are the first two, of which a control comes first.
    """
    first, second = conditions = _checked(study, conditions)
    table = study.table.assign(row=range(len(study.table)))
    compared = table["condition"].isin(conditions)
    if table["donor"][compared].isna().all():
        raise UserError(
            "No column says which sample or donor each cell is from, and cells are not replicates. "
            "Name one under Samples."
        )
    notes = [study.assumption.words] if study.assumption else []
    if (unknown := table["condition"].isna() | (compared & table["donor"].isna())).any():
        notes.append(f"Left out for want of a donor or condition: {listed(table.index[unknown])}.")
    table = table[compared & ~unknown]

    n_conditions = table.groupby("donor")["condition"].transform("nunique")
    n_pairs = table["donor"][n_conditions == 2].nunique()
    paired = n_pairs >= max(2, table["donor"].nunique() / 2)
    if paired and (n_conditions == 1).any():
        notes.append(f"Left out for want of a partner: {listed(table.index[n_conditions == 1])}.")
        table = table[n_conditions == 2]
    elif n_pairs and not paired:
        repeats = _repeated_samples(table)
        notes.append(
            f"Too few donors are in both conditions for a paired test ({n_pairs} of "
            f"{table['donor'].nunique()}). So that each donor counts once, this leaves out "
            f"{listed(repeats)}."
        )
        table = table.drop(repeats)
    if confounders := traits.following(study.traits, table["condition"]):
        notes.append(traits.in_words(confounders, "the condition"))

    # Several samples of one donor and condition repeat the measurement, not the experiment.
    table = table.reset_index().fillna({"batch": "unknown"})
    groups = table.groupby([table["condition"] == second, "donor"], sort=False)
    replicates = groups.agg({"sample": " + ".join, "condition": "first", "batch": _joined})
    if n_pooled := int((groups.size() > 1).sum()):
        notes.append(
            f"Samples of one donor and condition were pooled, {counted(n_pooled, 'time')}."
        )
    order = np.argsort(replicates["condition"].to_numpy() == second, kind="stable")
    replicates = replicates.reset_index("donor").set_index("sample").iloc[order]
    row_of_sample = np.full(len(study.table), -1)
    row_of_sample[table["row"]] = np.argsort(order)[groups.ngroup()]

    sizes = replicates["condition"].value_counts().reindex(conditions, fill_value=0)
    if sizes.min() < 2:
        raise UserError(
            f"“{sizes.idxmin()}” has {counted(sizes.min(), 'donor')}, so the effect of the "
            "condition cannot be told from the differences between donors. A test needs at "
            "least two a side, and more cells do not help."
            + (f" {study.assumption.words}" if study.assumption else "")
        )
    if sizes.min() == 2:
        notes.append("With two donors on a side, only very large effects can be found.")
    whole = Contrast((first, second), replicates, row_of_sample[study.samples], paired, notes)
    whole.model(np.ones(len(replicates), dtype=bool))  # This refuses a confounded design.
    return whole


def _checked(study: Study, conditions: tuple[str, str] | None) -> tuple[str, str]:
    known = study.values("condition")
    if len(known) < 2:
        raise UserError("A comparison needs two conditions. Give each sample one under Samples.")
    first, second = conditions or known[:2]
    if first == second or not {first, second} <= set(known):
        raise UserError(f"Choose two different conditions among {listed(known)}.")
    return first, second


def _joined(batches: pd.Series) -> str:
    return " + ".join(sorted(set(batches)))


def _repeated_samples(table: pd.DataFrame) -> pd.Index:
    """The samples to leave out so that no donor is on both sides, taken from the larger side."""
    sizes = table.groupby("condition")["donor"].nunique()
    repeats = []
    for _, own in table.groupby("donor", sort=False):
        if own["condition"].nunique() > 1:
            larger = sizes.idxmax()
            sizes[larger] -= 1
            repeats += list(own.index[own["condition"] == larger])
    return pd.Index(repeats)


def _independent_columns(matrix: np.ndarray) -> np.ndarray:
    """A mask of the columns that are no combination of those before them."""
    basis = np.zeros((len(matrix), 0))
    independent = np.zeros(matrix.shape[1], dtype=bool)
    for at, column in enumerate(matrix.T):
        residual = column - basis @ (column @ basis)
        if (length := np.linalg.norm(residual)) > 1e-7:
            independent[at] = True
            basis = np.column_stack([basis, residual / length])
    return independent
