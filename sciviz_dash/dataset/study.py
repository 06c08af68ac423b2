"""A study's samples: which one each cell is from, and each one's donor, condition and batch."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from sciviz_dash.dataset.design import Design, Role, determines
from sciviz_dash.dataset.donors import Assumption, read_donors, without_placeholders
from sciviz_dash.dataset.scales import Scale, is_control, scale_of
from sciviz_dash.dataset.traits import (
    CELLS_AT_A_GLANCE,
    as_covariate,
    columns_by_sample,
    is_age,
    renames,
    traits_among,
)
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import listed
from sciviz_dash.ordering import by_name, unless_arranged
from sciviz_dash.records import Record

Fact = Literal["donor", "condition", "batch"]
FACTS: tuple[Fact, ...] = ("donor", "condition", "batch")


@dataclass(frozen=True)
class Study:
    """The samples of a data set, each with its donor, condition and batch.

    `samples` has each cell's row of `table`, whose columns are FACTS, as text or NaN. A sample is
    the cells that agree in every column of the design. So a pool of several donors, or of several
    treatments, counts as several samples. `sheet` has the same rows, with every column that
    describes whole samples. `conditions` are in the order of comparison, with the reference first,
    and have a `scale` if they are times, doses or the like.
    """

    design: Design
    samples: np.ndarray
    table: pd.DataFrame
    sheet: pd.DataFrame = field(default_factory=pd.DataFrame)
    conditions: tuple[str, ...] = ()
    assumption: Assumption | None = None
    scale: Scale | None = None

    @classmethod
    def of(cls, obs: pd.DataFrame, design: Design, *, donors_declared: bool = False) -> "Study":
        """Group the cells into samples. Donors that are declared pair by their names alone."""
        for name in design.columns:
            if name not in obs:
                known = ", ".join(map(str, obs.columns)) or "none"
                raise UserError(
                    f"There is no column “{name}”. The annotation columns are: {known}."
                )
        if not design.columns:
            table = pd.DataFrame(index=["All cells"], columns=list(FACTS), dtype=object)
            return cls(design, np.zeros(len(obs), dtype=np.int32), table)
        groups = obs.groupby(design.columns, observed=True, dropna=False, sort=False).ngroup()
        first_cells = np.unique(groups.to_numpy(), return_index=True)[1]
        rows = obs.iloc[first_cells][design.columns].reset_index(drop=True)
        rows = rows.astype(object).map(as_text, na_action="ignore")
        rows.index = _sample_names(rows)
        order = by_name(range(len(rows)), lambda row: rows.index[row])
        samples = np.argsort(order)[groups.to_numpy()].astype(np.int32)
        rows = rows.iloc[order]

        def values_in(column: str | None) -> pd.Series:
            return rows[column] if column else pd.Series(np.nan, rows.index, object)

        conditions = without_placeholders(values_in(design.condition))
        names = values_in(design.donor or design.sample)
        donors, assumption = read_donors(names, conditions, design, declared=donors_declared)
        batches = without_placeholders(values_in(design.batch))
        table = pd.DataFrame({"donor": donors, "condition": conditions, "batch": batches})
        sheet = columns_by_sample(obs, samples, first_cells[order]).set_axis(table.index)
        if design.condition is None:
            return cls(design, samples, table, sheet, (), assumption)
        in_order, scale = _in_order(sheet[design.condition], set(conditions.dropna()))
        # An "m" may be minutes, but not in an age.
        if scale and scale.unit.lower() == "m" and is_age(sheet, design.condition):
            scale = replace(scale, unit="month")
        return cls(design, samples, table, sheet, in_order, assumption, scale)

    @property
    def traits(self) -> pd.DataFrame:
        """The columns of the sheet, such as sex and age, that can pass for a condition's effect."""
        return traits_among(self.sheet, self.design)

    @property
    def other_columns(self) -> list[str]:
        """The sheet's columns that differ between samples, but for their donor and condition."""
        design = self.design
        own = (design.sample, design.donor, design.condition)
        return [
            name for name, column in self.sheet.items() if name not in own and column.nunique() > 1
        ]

    @property
    def model_columns(self) -> list[str]:
        """The `other_columns` that could stand beside the condition in a model."""
        conditions = self.table["condition"]
        return [name for name in self.other_columns if not renames(self.sheet[name], conditions)]

    @property
    def covariates(self) -> list[str]:
        """The columns that a model could allow for: not the batch, nor a name for each sample."""
        return [
            name
            for name in self.model_columns
            if name != self.design.batch
            and (self.sheet[name].duplicated().any() or as_covariate(self.sheet[name]) is not None)
        ]

    def covariate(self, name: str) -> pd.Series:
        """Give a column of the sheet as a model allows for it: as numbers, or else as text."""
        numbers = as_covariate(self._column(name))
        return self.groups_in(name) if numbers is None else numbers

    def groups_in(self, name: str) -> pd.Series:
        """Give a column of the sheet as text, with NaN where a sample has no value."""
        texts = self._column(name).astype(object).map(as_text, na_action="ignore")
        return without_placeholders(texts.where(texts.notna() & (texts != ""))).astype(object)

    def group_names(self, name: str) -> tuple[str, ...]:
        """List the values of a column of the sheet, with the reference first."""
        return _in_order(self._column(name), set(self.groups_in(name).dropna()))[0]

    def _column(self, name: str) -> pd.Series:
        if name not in self.sheet:
            raise UserError(
                f"No column “{name}” has one value for each sample. "
                f"Those that have are {listed(self.sheet.columns, 20)}."
            )
        return self.sheet[name]

    def codes(self, fact: Fact) -> np.ndarray:
        """Each cell's place in `values(fact)`, or −1."""
        return pd.Categorical(self.table[fact], self.values(fact)).codes.astype(int)[self.samples]

    def values(self, fact: Fact) -> list[str]:
        """The conditions in the order of comparison, or other values in that of their names."""
        present = set(self.table[fact].dropna())
        if fact == "condition":
            return [name for name in self.conditions if name in present]
        return by_name(present)

    @property
    def replicates(self) -> Literal["donors", "batches"]:
        """What is held out whole to judge cell types. Batches never stand in for a condition's."""
        only_batches = self.design.batch and not (self.design.donor or self.design.sample)
        return "batches" if only_batches else "donors"

    def is_of_samples(self, codes: np.ndarray) -> bool:
        """Whether classes describe whole samples, as a condition does. −1 marks cells to ignore."""
        # A few cells are enough to rule out most labels.
        for step in len(codes) // CELLS_AT_A_GLANCE + 1, 1:
            known = codes[::step] >= 0
            samples, classes = self.samples[::step][known], codes[::step][known]
            of_sample = np.full(len(self.table), -1)
            of_sample[samples] = classes
            if not np.array_equal(of_sample[samples], classes):
                return False
        return len(np.unique(of_sample[of_sample >= 0])) > 1

    @property
    def confounded(self) -> str | None:
        """Why condition and batch cannot be told apart, if they cannot."""
        if self.table["condition"].nunique() < 2:
            return None
        if self.follows_batch(self.table["condition"]):
            return "no batch holds two conditions"
        n_donors = self.table.groupby("condition")["donor"].nunique()
        return "each condition has a single donor" if n_donors.max() == 1 else None

    def follows_batch(self, of_each_sample: pd.Series) -> bool:
        """Whether no batch holds two of these values, so that the two cannot be told apart.

        Where each donor has a batch of its own, batches are only more of the donors' variation.
        """
        table = self.table.assign(value=of_each_sample).dropna(subset=["value", "batch"])
        if table["value"].nunique() < 2 or not determines(table["batch"], table["value"]):
            return False
        one_batch_a_value = table["batch"].nunique() == table["value"].nunique()
        return one_batch_a_value or not determines(table["batch"], table["donor"])


def as_text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _in_order(column: pd.Series, known: set[str]) -> tuple[tuple[str, ...], Scale | None]:
    """List the `known` values of a column in the order of comparison, with their scale if any.

    An ordered factor keeps its order, and amounts rise. Otherwise a control comes first, and the
    rest follow the file's levels or their names.
    """
    levels = column.astype("category").cat
    names = [name for name in dict.fromkeys(map(as_text, levels.categories)) if name in known]
    scale = scale_of(names, ordered=levels.ordered)
    if levels.ordered:
        return tuple(names), scale
    if scale:
        return tuple(scale.places), scale
    return tuple(sorted(unless_arranged(names), key=lambda name: not is_control(name))), None


def _sample_names(rows: pd.DataFrame) -> pd.Index:
    """The first column's values, with those of as many others as it takes to tell all apart."""
    first, *others = (column.fillna("unknown") for _, column in rows.items())
    names = first
    for column in others:
        if not determines(names, column):
            names = names + " · " + column
    # A value may itself be "unknown", or hold the dot.
    repeat = names.groupby(names).cumcount()
    return pd.Index(names.where(repeat == 0, names + " " + (repeat + 1).astype(str)), name="sample")


class DesignEdits(Record):
    """The user's own choice of columns, and what they typed for single samples."""

    columns: tuple[tuple[Role, str | None], ...] = ()
    typed: tuple[tuple[Fact, str, str], ...] = ()

    def with_column(self, role: Role, name: str | None) -> "DesignEdits":
        columns = {**dict(self.columns), role: name}
        return DesignEdits(
            columns=tuple(columns.items()),
            typed=tuple(entry for entry in self.typed if entry[0] != role),
        )

    def with_value(self, fact: Fact, sample: str, text: str) -> "DesignEdits":
        others = [entry for entry in self.typed if entry[:2] != (fact, sample)]
        return self.but(typed=[*others, (fact, sample, text.strip())])
