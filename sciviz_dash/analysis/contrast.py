"""A question about a study's conditions, set up on its replicates: as a model, and in words."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from sciviz_dash.analysis.model import Model
from sciviz_dash.analysis.plan import Plan, Test
from sciviz_dash.analysis.terms import Clash, Effect, model_of
from sciviz_dash.analysis.units import units
from sciviz_dash.dataset import traits
from sciviz_dash.dataset.design import determines
from sciviz_dash.dataset.scales import Scale
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import counted, listed

_BATCH = "batch"
_FEWEST_FOR_A_TREND = 4


@dataclass(frozen=True)
class Contrast:
    """One test of the conditions, in a model of all of them.

    Attributes
    ----------
    test
        Whether two conditions differ, whether any do, or whether there is a trend along `scale`.
    column, compared
        The column of conditions, and those that the test is about, with the reference first.
    between, groups
        If there is a second factor, the test is whether the effect differs between these groups.
    replicates, covariates
        A row for each donor in each condition and group: with those three, and with the values of
        what the model allows for, under the names that sentences use.
    of_samples, cells
        The row of each sample that is used, by its name; and of each cell, or −1.
    """

    test: Test
    column: str
    compared: tuple[str, ...]
    scale: Scale | None
    between: str | None
    groups: tuple[str, ...]
    replicates: pd.DataFrame
    covariates: pd.DataFrame
    of_samples: pd.Series
    cells: np.ndarray
    paired: bool
    notes: list[str]

    @property
    def conditions(self) -> tuple[str, str]:
        """The two conditions that are compared, or else the first and the last."""
        return self.compared[0], self.compared[-1]

    @property
    def is_joint(self) -> bool:
        """Whether several terms are tested at once, so that a change has no one direction."""
        return self.test == "any" or len(self.groups) > 2

    @property
    def is_compared(self) -> pd.Series:
        """Mark the replicates that the test is about. The others only help to fit the model."""
        in_groups = self.replicates["group"].isin(self.groups) | (self.between is None)
        return self.replicates["condition"].isin(self.compared) & in_groups

    def usable(self, enough: np.ndarray) -> np.ndarray:
        """A mask of the replicates that have `enough`, and a partner that has too."""
        if not self.paired:
            return enough
        by_donor = pd.Series(enough, self.replicates.index).groupby(self.replicates["donor"])
        return enough & (by_donor.transform("sum") > 1).to_numpy()

    def cell_counts(self, members: dict[str, np.ndarray]) -> pd.DataFrame:
        """The number of each population's cells (rows) in each replicate (columns)."""
        n_replicates = len(self.replicates)
        counts = [
            np.bincount(self.cells[rows] + 1, minlength=n_replicates + 1)[1:]
            for rows in members.values()
        ]
        return pd.DataFrame(counts, list(members), self.replicates.index)

    def is_replicated(self, used: np.ndarray) -> bool:
        """Tell whether a mask of replicates has donors enough to test the conditions."""
        compared = self.replicates[used & self.is_compared]
        n_donors = compared.groupby("condition")["donor"].nunique()
        if self.test == "trend":
            # A line through two conditions is only their difference.
            return len(n_donors) > 2 and len(compared) >= _FEWEST_FOR_A_TREND
        return bool((n_donors > 1).sum() > 1)

    def model(self, used: np.ndarray) -> Model:
        """The linear model of a mask of replicates."""
        if not self.is_replicated(used):
            raise UserError("Too few donors in these conditions have enough of these cells.")
        replicates = self.replicates[used]
        conditions = replicates["condition"]
        if self.test == "trend" and self.scale:
            effect = Effect.of_slope(conditions.map(self.scale.places), replicates["group"])
        else:
            effect = Effect.of_levels(conditions, self.compared)
        if self.between:
            effect = effect.between(Effect.of_levels(replicates["group"], self.groups))
        donors = replicates["donor"] if self.paired else None
        try:
            model = model_of(effect, self.covariates[used], conditions, donors)
        except Clash as clash:
            raise UserError(self._clash_in_words(clash.covariates, replicates)) from None
        if not self.paired and self.covariates.shape[1] and self.between is None:
            self._require_spare_donors(used, model)
        if self.is_joint:
            model = replace(model, comparing=self._terms_in_words(replicates))
        return (
            replace(model, groups=pd.factorize(replicates["group"])[0]) if self.between else model
        )

    def _terms_in_words(self, replicates: pd.DataFrame) -> tuple[str, ...]:
        """Say what each tested term compares, in the model of these replicates."""

        def against_first(column: str, names: tuple[str, ...]) -> list[str]:
            first, *others = [name for name in names if name in set(replicates[column])]
            return [f"{name} against {first}" for name in others]

        factors = [against_first("condition", self.compared)] if self.test == "any" else []
        if self.between:
            factors.append(against_first("group", self.groups))
        return tuple(", in ".join(parts) for parts in product(*factors))

    def _require_spare_donors(self, used: np.ndarray, model: Model) -> None:
        """Refuse a model whose covariates use up donors, so that a condition rests on one."""
        telling = used.copy()
        telling[used] = ~model.is_absorbed
        if not self.is_replicated(telling):
            raise UserError(
                f"Allowing for {' and '.join(self.covariates)} leaves a condition with one donor "
                "to compare, so a change could be that donor's own. Allow for fewer columns."
            )

    @property
    def title(self) -> str:
        """What is tested, in a few words."""
        words = {
            "pair": f"{self.compared[-1]} against {self.compared[0]}",
            "any": f"any difference by {self.column}",
            "trend": f"trend with {self.column}",
        }[self.test]
        if len(self.groups) == 2:
            return f"{words}, in {self.groups[1]} against {self.groups[0]}"
        return f"{words}, by {self.between}" if self.between else words

    @property
    def heading(self) -> str:
        """The `title` at the start of a line. A condition's own name keeps its letter case."""
        return self.title if self.test == "pair" else self.title[0].upper() + self.title[1:]

    @property
    def in_words(self) -> str:
        """The test and its model, to follow the word "Testing"."""
        first, last = self.conditions
        n_donors = self.replicates["donor"][self.is_compared].nunique()
        words = {
            "pair": f"{last} against {first}",
            "any": f"whether any of the {len(self.compared)} conditions differ",
            "trend": f"a trend from {first} to {last}",
        }[self.test]
        if self.between:
            effect = f"the effect of {words}" if self.test == "pair" else words
            effect = f"the effect of {self.column}" if self.test == "any" else effect
            groups = f"the groups of {self.between}"
            groups = " and ".join(self.groups) if len(self.groups) == 2 else groups
            words = f"whether {effect} differs between {groups}"
        if self.paired:
            words += f", paired within {n_donors} donors"
        elif self.test == "pair" and not self.between:
            sizes = self.replicates["condition"].value_counts()
            words = f"{last} ({sizes[last]} donors) against {first} ({sizes[first]})"
        else:
            words += f", in {n_donors} donors"
        if (n_conditions := self.replicates["condition"].nunique()) > len(self.compared):
            words += f", from a model of {n_conditions} conditions"
        allowed = [
            f"{name} as a number" if pd.api.types.is_numeric_dtype(values) else str(name)
            for name, values in self.covariates.items()
        ]
        return f"{words}, allowing for {' and '.join(allowed)}" if allowed else words

    @property
    def formula(self) -> str:
        """The model as R would write it, for a methods section."""
        effect = f"{self.column} (numeric)" if self.test == "trend" else self.column
        effect = f"{effect} * {self.between}" if self.between else effect
        allowed = [str(name).strip("“”") for name in self.covariates]
        return "~ " + " + ".join([*(["donor"] if self.paired else []), *allowed, effect])

    @property
    def per(self) -> str:
        """The unit of a slope, such as " per step". Other effects have none."""
        if self.test != "trend" or self.scale is None:
            return ""
        return f" per {self.scale.unit_in_words(self.column)}"

    @property
    def direction(self) -> str:
        """What an effect is, and so what its sign means."""
        first, last = self.conditions
        if not self.between:
            return {
                "pair": f"{last} minus {first}",
                "any": f"the difference from {first} of the condition that differs most",
                "trend": f"the change{self.per} from {first} towards {last}",
            }[self.test]
        words = f"the change{self.per} {self._stretch} in {self._other_group}"
        return f"{words}, minus that in {self.groups[0]}{self._where_most}"

    @property
    def rising(self) -> str:
        """What a positive effect says of genes, to follow "they are"."""
        first, last = self.conditions
        if not self.between:
            return {
                "pair": f"higher in {last} than in {first}",
                "any": f"higher than in {first}, in the condition that differs most",
                "trend": f"rising from {first} to {last}",
            }[self.test]
        groups = f"in {self._other_group} than in {self.groups[0]}"
        return f"rising more, or falling less, {self._stretch} {groups}{self._where_most}"

    @property
    def _stretch(self) -> str:
        first, last = self.conditions
        return f"from {first} to {'another condition' if self.test == 'any' else last}"

    @property
    def _other_group(self) -> str:
        return self.groups[1] if len(self.groups) == 2 else f"another group of {self.between}"

    @property
    def _where_most(self) -> str:
        return ", where they differ most" if self.is_joint else ""

    def _clash_in_words(self, covariates: list[str], replicates: pd.DataFrame) -> str:
        if covariates == [_BATCH] and self.test == "pair" and not self.between:
            return (
                "Condition and batch cannot be told apart, because no batch holds both "
                "“{}” and “{}”. Any difference could be the batches', so there is no test."
            ).format(*self.conditions)
        conditions = self.replicates["condition"]
        if covariates:
            sentences = [
                f"“{self.column}” cannot be told apart from {' and '.join(covariates)}: whatever "
                "differs between the conditions could be due to either."
            ]
            if covariates != [_BATCH]:
                sentences.append("Allow for fewer columns.")
            is_shared = not any(determines(self.covariates[at], conditions) for at in covariates)
            if is_shared and conditions.nunique() > 2:
                sentences.append(
                    "You could instead compare two conditions that do not have this problem."
                )
            return " ".join(sentences)
        if self.between is None:
            return (
                f"“{self.column}” cannot be told apart from the donors: too few are in several "
                "conditions."
            )
        present = set(zip(replicates["condition"], replicates["group"], strict=True))
        missing = [
            f"“{condition}” and “{group}”"
            for condition in self.compared
            for group in self.groups
            if (condition, group) not in present
        ]
        reason = (
            f"no sample with enough cells is {missing[0]}"
            if missing
            else "too few donors are in several"
        )
        groups = self.replicates["group"]
        is_nested = determines(conditions, groups) or determines(groups, conditions)
        instead = "" if is_nested else f", or allow for “{self.between}” instead"
        return (
            f"“{self.column}” and “{self.between}” clash: {reason}, so the effect cannot be "
            f"compared between the groups. Choose no second factor{instead}."
        )


def contrast(
    study: Study,
    conditions: tuple[str, str] | None = None,
    plan: Plan | None = None,
    *,
    alone: bool = False,
) -> Contrast:
    """Set up a test of a study's conditions, or say why its samples allow none.

    A pair of `conditions` is by default the first two, of which a control comes first.
    It is tested in a model of all the conditions, unless it is wanted `alone`.
    """
    plan = plan or Plan()
    test = plan.test_for(study, conditions)
    compared = _compared(study, test, conditions)
    column = str(study.design.condition)
    table = study.table.assign(group=study.groups_in(plan.between) if plan.between else "")
    if alone:
        table = table[table["condition"].isin(compared)]
    if table["donor"][table["condition"].isin(compared)].isna().all():
        raise UserError(
            "No column says which sample or donor each cell is from, and cells are not replicates. "
            "Name one under Samples."
        )
    if plan.between == column:
        raise UserError(f"“{column}” holds the conditions. Choose another as the second factor.")
    in_model = (plan.between, study.design.batch)
    allowed = {name: study.covariate(name) for name in plan.covariates if name not in in_model}
    notes = [study.assumption.words] if study.assumption else []
    needs = {"a donor or condition": table[["donor", "condition"]].notna().all(axis=1)}
    needs[f"“{plan.between}”"] = table["group"].notna()
    needs |= {f"“{name}”": values.notna() for name, values in allowed.items()}
    for need, has in needs.items():
        if len(lacking := table.index[~has[table.index]]):
            notes.append(f"Left out, as they lack {need}: {listed(lacking)}.")
            table = table.drop(lacking)

    groups = _groups(study, plan, table["group"][table["condition"].isin(compared)])
    asked = table["condition"].isin(compared) & (table["group"].isin(groups) | (not groups))
    used = units(table, asked, _order(study, compared), all_linked=test == "any" and not groups)
    notes += used.notes
    unmodelled = study.traits.drop(columns=[*allowed, *in_model], errors="ignore")
    if confounders := traits.following(unmodelled, table["condition"][asked]):
        notes.append(traits.in_words(confounders, "the condition"))

    names = pd.Index(used.pooled(table.index.to_series()), name="sample")
    facts = {fact: used.pooled(table[fact]) for fact in ("donor", "condition", "group")}
    replicates = pd.DataFrame(facts).set_axis(names)
    covariates = pd.DataFrame(index=range(len(names)))
    batches = used.pooled(table["batch"].astype(object).fillna("unknown"))
    # A batch for each donor adds nothing to the differences between donors.
    if batches.nunique() > 1 and not determines(batches, facts["donor"]):
        covariates[_BATCH] = batches
    for name, values in allowed.items():
        covariates[f"“{name}”"] = used.pooled(values)
    whole = Contrast(
        test=test,
        column=column,
        compared=compared,
        scale=study.scale,
        between=plan.between,
        groups=groups,
        replicates=replicates,
        covariates=covariates.set_axis(names),
        of_samples=used.of_samples,
        cells=used.of_samples.reindex(study.table.index, fill_value=-1).to_numpy()[study.samples],
        paired=used.paired,
        notes=notes,
    )
    _require_replicates(whole, study)
    whole.model(np.ones(len(replicates), dtype=bool))  # This refuses columns that clash.
    return whole


def _compared(study: Study, test: Test, pair: tuple[str, str] | None) -> tuple[str, ...]:
    known = study.values("condition")
    if len(known) < 2:
        raise UserError("A comparison needs two conditions. Give each sample one under Samples.")
    if test == "any":
        return tuple(known)
    if test == "trend":
        if study.scale is None:
            raise UserError(
                f"A trend needs conditions that are times, doses or other amounts, not "
                f"{listed(known)}. Give each a number under Samples, such as “day 3”."
            )
        return tuple(name for name in study.scale.places if name in known)
    first, second = pair or known[:2]
    if first == second or not {first, second} <= set(known):
        raise UserError(f"Choose two different conditions among {listed(known)}.")
    return first, second


def _order(study: Study, compared: tuple[str, ...]) -> list[str]:
    """List all the conditions, with the `compared` ones in their own order."""
    in_turn = iter(compared)
    return [next(in_turn) if name in compared else name for name in study.values("condition")]


def _groups(study: Study, plan: Plan, present: pd.Series) -> tuple[str, ...]:
    """Give the second factor's groups that are compared, with the reference first."""
    if plan.between is None:
        return ()
    known = [name for name in study.group_names(plan.between) if name in set(present)]
    if len(known) < 2:
        raise UserError(f"The samples of these conditions are all of one “{plan.between}”.")
    if plan.groups and (len(set(plan.groups)) < 2 or not set(plan.groups) <= set(known)):
        raise UserError(f"Choose two different groups among {listed(known)}.")
    return plan.groups or tuple(known)


def _require_replicates(whole: Contrast, study: Study) -> None:
    """Refuse a study with too few donors, and add a note on one that has barely enough."""
    by_condition = whole.replicates[whole.is_compared].groupby("condition")["donor"]
    sizes = by_condition.nunique().reindex(whole.compared, fill_value=0)
    if whole.is_replicated(np.ones(len(whole.replicates), dtype=bool)):
        if whole.test == "pair" and sizes.min() == 2:
            whole.notes.append(
                "With only two donors in a condition, all but very large changes are missed."
            )
        return
    if whole.test == "trend":
        raise UserError("A trend needs at least four samples, in three conditions or more.")
    raise UserError(
        f"“{sizes.idxmin()}” has {counted(sizes.min(), 'donor')}, so the effect of the "
        "condition cannot be told from the differences between donors. A test needs at "
        "least two donors in each condition, and more cells do not help."
        + (f" {study.assumption.words}" if study.assumption else "")
    )
