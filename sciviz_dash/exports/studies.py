"""`sciviz_dash.verdict` and `sciviz_dash.compare`: the dashboard's answers, for an AnnData."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.analysis import comparison, shares
from sciviz_dash.analysis.contrast import contrast
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.analysis.replicates import within
from sciviz_dash.basis.cards import new_card
from sciviz_dash.basis.judgement import Judgement, judgement
from sciviz_dash.dataset.dataset import Dataset, understand
from sciviz_dash.dataset.design import Design, recognise
from sciviz_dash.dataset.labels import from_codes, from_column
from sciviz_dash.dataset.study import DesignEdits, Study
from sciviz_dash.errors import UserError
from sciviz_dash.exports import reports
from sciviz_dash.io.errors import counted
from sciviz_dash.lazy import lazy
from sciviz_dash.methods.run import Run
from sciviz_dash.queries.data import column, dataset
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import Source
from sciviz_dash.records import user_values
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.state import State
from sciviz_dash.steps.preprocess import passing_cells, preprocess
from sciviz_dash.steps.recipe import Recipe, suggest

T = TypeVar("T")


class _InMemory(Solver):
    """Its one data set comes from no file."""

    def __init__(self, found: Dataset) -> None:
        super().__init__(lambda file: Path(file.name))
        self._found: Any = found

    def solve(self, query: Query[T]) -> Ready[T]:
        return Ready(self._found) if query == dataset(Source()) else super().solve(query)


def verdict(
    adata: AnnData,
    label: str = "label",
    method: str = "supcpm",
    *,
    recipe: Recipe | None = None,
    **roles: str | None,
) -> Judgement:
    """What a card of this method says of these labels, under the dashboard's defaults.

    `sample`, `donor`, `condition` and `batch` name their columns, in place of those recognised.
    The result has `supported`, `text`, and a `tone` of "good", "mixed", "bad" or "unsure".
    """
    with user_values():
        chosen = Design(**roles)
        source = Source(design=DesignEdits.model_validate({"columns": roles.items()}))
    Study.of(adata.obs, chosen)  # This refuses a column that is not there.
    solver = _InMemory(understand(adata))
    state = State(
        source=source,
        recipe=recipe or suggest(adata),
        labels=solver.need(column(source, label)),
        cards=(new_card(method),),
    )
    return judgement(Context(state, Screen(), solver), state.cards[0])


@dataclass
class Comparison:
    """Effects are the second of the `conditions` against the first.

    abundance
        class, effect (difference of logits), p_value, p_adjusted, share_first, share_second;
        few_cells: whether the change is within the error of counting, whatever its p-value;
        follows: the classes whose own change accounts for this one's;
        changed: whether the page stars it
    features
        class, feature, effect (log2 fold change, or difference of medians), p_value, p_adjusted;
        contamination: the class whose RNA is the likely cause of a low p-value;
        changed: whether the page emboldens it.
        If the values allow no such test, asking for this raises `UserError`.
    notes
        A sentence on all that was left out. `methods` is a paragraph for a paper.
    """

    conditions: tuple[str, str]
    abundance: pd.DataFrame = field(repr=False)
    notes: list[str]
    methods: str = field(repr=False)
    _features: Callable[[], pd.DataFrame] = field(repr=False)

    @lazy
    def features(self) -> pd.DataFrame:
        return self._features()


def compare(
    adata: AnnData,
    label: str | None = "label",
    sample: str = "sample",
    condition: str = "condition",
    donor: str | None = None,
    batch: str | None = None,
    *,
    conditions: Sequence[str] | None = None,
    recipe: Recipe | None = None,
) -> Comparison:
    """Two conditions in every class of `label`, or for None in one class, "all".

    `conditions` chooses two and their order; otherwise a control comes first. `recipe` says which
    cells to use, what kind of values they hold, and how a panel's values are transformed.
    """
    design = Design(sample=sample, condition=condition, donor=donor, batch=batch)
    study = Study.of(adata.obs, design, donors_declared=donor is not None)
    labels = (
        from_column(adata, label) if label else from_codes("", ["all"], np.zeros(adata.n_obs, int))
    )
    steps = recipe or suggest(adata)
    rows = np.flatnonzero(passing_cells(adata, steps, None, None, Run()))
    found = contrast(within(study, rows), _two_of(study, conditions))
    y = labels.codes[rows].astype(int)

    notes = [*found.notes, *_unused_columns(adata, design)]
    if n_left_out := adata.n_obs - np.count_nonzero(y >= 0):
        notes.append(f"Left out {counted(n_left_out, 'cell')} with no class, or by the filters.")
    classes = Populations.of_classes(y, labels.classes)
    abundance = shares.abundance(found, classes).tests.reset_index()
    cells = comparison.Cells(adata, study, rows, steps, lambda: preprocess(adata, steps))
    changes = None
    try:
        changes = comparison.changes(found, classes, cells, Run())
        notes += [f"{name}: {reason}" for name, reason in changes.skipped.items()]
    except UserError as refusal:
        notes.append(str(refusal))

    def features() -> pd.DataFrame:
        if changes is None:
            raise UserError(notes[-1])
        return changes.table()

    methods = reports.comparison_paragraph(found, changes)
    return Comparison(found.conditions, abundance, notes, methods, features)


def _two_of(study: Study, conditions: Sequence[str] | None) -> tuple[str, str] | None:
    known = study.values("condition")
    if conditions is None and len(known) <= 2:
        return None
    if conditions is None or len(conditions) != 2:
        raise UserError(f"Choose two of {', '.join(known)}, as conditions=(first, second).")
    first, second = map(str, conditions)
    return first, second


def _unused_columns(adata: AnnData, design: Design) -> list[str]:
    return [
        f"“{name}” is not in the model. Pass {role}={name!r} if it is the {role}."
        for role, name in recognise(adata.obs)
        if name and name not in design.columns and not getattr(design, role)
    ]
