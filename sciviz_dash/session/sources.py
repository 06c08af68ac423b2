"""Carrying the user's work over when the same cells are read, described or prepared another way."""

import numpy as np

from sciviz_dash.dataset.dataset import Dataset
from sciviz_dash.dataset.design import ROLES
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.dataset.study import Fact, Study
from sciviz_dash.io.errors import listed
from sciviz_dash.queries.data import column, dataset, suggested_recipe
from sciviz_dash.queries.views import Source
from sciviz_dash.session import cleaning, opening
from sciviz_dash.session.state import State
from sciviz_dash.session.turn import Turn
from sciviz_dash.steps.choices import choices_for
from sciviz_dash.steps.recipe import Recipe

Typed = tuple[Fact, str, str]


def on_same_cells(turn: Turn, source: Source, *, new_sheet: bool = False) -> State:
    """Move the work to a source whose columns may differ. The user's own labels stay as they are.

    What they typed about samples stays too, except where a `new_sheet` says otherwise.
    """
    source = _with_typing_carried_over(turn, source, new_sheet)
    after = turn.need(dataset(source))
    successors = _successors(turn.need(dataset(turn.state.source)), after)
    recipe = turn.state.recipe
    state = turn.state.but(
        source=source,
        labels=_labels_in(turn, source, turn.state.labels, successors),
        labels_aside=_labels_in(turn, source, turn.state.labels_aside, successors),
        recipe=recipe.but(integrate=successors.get(recipe.integrate, recipe.integrate)),
    )
    state = state.keeping_columns(after.adata.obs.columns)
    # Roles follow the conditions until the user sets any.
    if recipe.state_markers == cleaning.suggested_roles(turn, turn.state):
        return cleaning.with_suggested_roles(turn, state)
    return state


def with_suggestion(turn: Turn, state: State, suggested: Recipe) -> State:
    """Start from another suggested recipe, keeping each tick, limit and step that the user set.

    Those that it has no step for are remembered, and come back with their kind of values.
    """
    before = turn.state.recipe
    guesses = (("matrix", before.matrix), ("modality", before.modality), ("kind", before.kind))
    start = turn.need(suggested_recipe(turn.state.source, guesses))
    own = choices_for(before, state.choices).brought_up_to_date(state.recipe, start)
    remembered = (*(other for other in state.choices if other.modality != own.modality), own)
    recipe = choices_for(suggested, remembered).applied_to(suggested)
    if recipe == state.recipe:
        return state
    if titles := own.suspended(before, recipe):
        turn.tell_once_done(
            f"These values have no use for what you set under {listed(titles)}. "
            "It comes back if you change back."
        )
    return state.but(recipe=recipe, choices=remembered)


def _successors(before: Dataset, after: Dataset) -> dict[str, str]:
    """Map each column of the design that has gone to the one that now plays its role."""
    pairs = [(getattr(before.design, role), getattr(after.design, role)) for role in ROLES]
    return {old: new for old, new in pairs if old and new and old not in after.adata.obs}


def _labels_in(
    turn: Turn, source: Source, labels: Labels | None, successors: dict[str, str]
) -> Labels | None:
    """Read labels that are a column afresh from the source."""
    data_set = turn.need(dataset(source))
    if labels and labels.column:
        name = successors.get(labels.column, labels.column)
        if name not in data_set.label_columns:
            return opening.guessed_labels(turn, source)
        fresh = turn.need(column(source, name))
        if (name, fresh.packed, fresh.classes) != (labels.column, labels.packed, labels.classes):
            labels = fresh
    return opening.in_study(labels, data_set)


def _with_typing_carried_over(turn: Turn, source: Source, new_sheet: bool) -> Source:
    """Keep each typed value with its cells, whatever their sample is called now, or say why not."""
    before = turn.state.source
    if not before.design.typed or (_untyped(source) == _untyped(before) and not new_sheet):
        return source
    old = turn.need(dataset(before)).study
    new = turn.need(dataset(_untyped(source)))
    from_sheet = new.adata.uns.get("sciviz", {}).get("sheet_columns", ()) if new_sheet else ()
    kept: list[Typed] = []
    replaced = []
    dropped = []
    for entry in before.design.typed:
        fact, sample, text = entry
        heirs = _samples_within(old, sample, new.study) if entry in source.design.typed else []
        if not heirs:
            dropped.append(f"{fact} of {sample}: {text}")
        for heir in heirs:
            stated = new.study.table[fact].dropna().get(heir)
            if stated is None or getattr(new.design, fact) not in from_sheet:
                kept.append((fact, heir, text))
            elif stated != text:
                replaced.append(f"{fact} of {heir}: {text}")
    if replaced:
        turn.tell_once_done(
            f"The sheet replaced what you typed for {listed(replaced, 4)}. Undo brings it back."
        )
    if dropped:
        turn.tell_once_done(
            f"The table of samples changed, and no longer holds what you typed for "
            f"{listed(dropped, 4)}. Undo brings it back."
        )
    return source.but(design=source.design.but(typed=kept))


def _untyped(source: Source) -> Source:
    return source.but(design=source.design.but(typed=()))


def _samples_within(old: Study, sample: str, new: Study) -> list[str]:
    """Name the new samples that together are just the cells of an old one, if any are."""
    cells = (old.table.index == sample)[old.samples]
    heirs = np.unique(new.samples[cells])
    if np.isin(new.samples[~cells], heirs).any():
        return []
    return list(new.table.index[heirs])
