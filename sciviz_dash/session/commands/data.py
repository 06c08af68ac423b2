"""Changing how the open data is read and prepared, and the files that go with it."""

import re
from collections.abc import Callable
from typing import Literal

from sciviz_dash.basis.looks import BY_LABELS
from sciviz_dash.errors import UserError
from sciviz_dash.io.annotations import guess_label, label_columns
from sciviz_dash.queries.data import (
    column,
    dataset,
    features,
    projected,
    similarity,
    suggested_recipe,
    table_role,
)
from sciviz_dash.queries.findings import cell_cycle
from sciviz_dash.queries.views import Companion, File, Source
from sciviz_dash.records import pack
from sciviz_dash.session import cleaning, edits, opening, restoring
from sciviz_dash.session.command import Command
from sciviz_dash.session.document import Document
from sciviz_dash.session.narrowing import narrowed
from sciviz_dash.session.opening import GUESSES, Guess
from sciviz_dash.session.sources import on_same_cells, with_suggestion
from sciviz_dash.session.state import State
from sciviz_dash.session.tab import Notice
from sciviz_dash.session.turn import Turn, command
from sciviz_dash.steps.arcsinh import as_entries, from_entries

Role = Literal["label_table", "sample_sheet", "second_file", "similarity", "gene_sets"]


@command("work", "Reading")
def attach(
    turn: Turn, role: Role, options: tuple[tuple[str, str], ...], files: tuple[File, ...]
) -> State:
    """Add a file to the open data. `options` are the answers to questions about it."""
    state = turn.state
    turn.need(restoring.intact(state.source, files))

    def answer(option: str, value: str) -> Command:
        return attach(role, (*options, (option, value)), files)

    if role == "second_file":
        second = Source(files=files)
        for option, value in options:
            second = second.read_with(option, value)
        turn.need_or_ask(dataset(second), answer)
        return state.but(second_file=second)
    if role == "gene_sets":
        turn.need(cell_cycle(turn.data, files[0], None))
        return state.but(gene_sets=files[0])
    join = dict(options).get("join")
    if role == "similarity":
        file = Companion(**dict(files[0]), join=join)
        turn.need_or_ask(similarity(state.source, file), answer)
        return _with_similarity(state, file)
    source = state.source
    new_sheet = False
    for table in files:
        # Whichever button a table came through, its content says which of the two it is.
        if (turn.need(table_role(source, table)) or role) == "sample_sheet":
            source = source.but(sample_sheet=table)
            new_sheet = True
        else:
            source = source.but(label_table=Companion(**dict(table), join=join))
    return _with_tables(turn, source, answer, new_sheet)


def _with_tables(
    turn: Turn, source: Source, answer: Callable[[str, str], Command], new_sheet: bool
) -> State:
    """Move the work to a source that has gained a table. Only a label table changes the labels."""
    before = turn.state
    loaded = turn.need_or_ask(dataset(source), answer)
    state = on_same_cells(turn, source, new_sheet=new_sheet)
    source = state.source
    if before.labels and state.labels != before.labels:
        # The sheet has taken the name of the labels' column, which lives on under another.
        moved = f"original_{before.labels.column}"
        if moved in loaded.label_columns:
            state = state.but(labels=before.labels.but(column=moved, name=moved))
    if source.label_table != before.source.label_table:
        own = turn.need(dataset(source.but(label_table=None, sample_sheet=None))).adata.obs
        of_samples = loaded.adata.uns["sciviz"].get("sample_columns", ())
        added = loaded.adata.obs.drop(columns=[*own, *of_samples], errors="ignore")
        if name := guess_label(added) or next(iter(label_columns(added)), None):
            state = state.but(labels=turn.need(column(source, name)), colouring=BY_LABELS)
    if new_sheet:
        state = cleaning.corrected_if_safe(turn, state)
    if state.recipe.integrate and not before.recipe.integrate:
        turn.tell_once_done(f"Batches are now corrected by “{state.recipe.integrate}”.")
    turn.need(features(state.data))
    known = turn.need(dataset(before.source)).notes
    if state.second_file:
        turn.need(projected(state.data, state.second_file))
    if news := [note for note in loaded.notes if note not in known]:
        turn.tell(" ".join(news))
    return state


@command("work")
def detach(turn: Turn, role: Role) -> State:
    if role in ("label_table", "sample_sheet"):
        return on_same_cells(turn, turn.state.source.but(**{role: None}))
    if role == "similarity":
        return _with_similarity(turn.state, None)
    return turn.state.but(**{role: None})


@command("work", "Reading")
def choose_second_labels(turn: Turn, name: str) -> State:
    second = turn.state.second_file
    return turn.state.but(second_file=second and second.read_with("label", name))


@command("work", "Reading again")
def read_again(turn: Turn, source: Source) -> None:
    _read_again(turn, source)


@command("work", "Reading again")
def set_read_option(turn: Turn, option: str, value: str) -> None:
    _read_again(turn, turn.state.source.read_with(option, value))


@command("work", "Reading again")
def move_column(turn: Turn, name: str, to: Literal["features", "annotations"]) -> None:
    source = turn.state.source
    for role in ("features", "annotations"):
        others = [other for other in getattr(source.options, role) if other != name]
        source = source.read_with(role, [*others, name] if role == to else others)
    _read_again(turn, source)


@command("work")
def override_guess(turn: Turn, name: Guess, value: str) -> State:
    """Replace a guess about the values.

    What depends on that guess is guessed afresh. What the user set stays.
    """
    kept = [(key, getattr(turn.state.recipe, key)) for key in GUESSES[: GUESSES.index(name)]]
    recipe = turn.need(suggested_recipe(turn.state.source, (*kept, (name, value))))
    return with_suggestion(turn, turn.state, recipe)


@command("work")
def set_step(turn: Turn, name: str, value: bool | str) -> State:
    return turn.state.but(recipe=turn.state.recipe.changed(name, value))


@command("work")
def set_cofactor(turn: Turn, channel: str, value: str) -> State:
    recipe = turn.state.recipe
    cofactors = from_entries([*recipe.cofactors, f"{channel}={value}"])
    return turn.state.but(recipe=recipe.but(cofactors=as_entries(cofactors)))


@command("work")
def tick_feature(turn: Turn, name: str, ticked: bool) -> State:
    others = set(turn.state.recipe.unticked) - {name}
    return _without_features(turn.state, others if ticked else {*others, name})


@command("work")
def tick_all_features(turn: Turn) -> State:
    return _without_features(turn.state, set())


@command("work")
def use_only_features(turn: Turn, text: str) -> State:
    return with_only_features(turn, names_in(text))


def names_in(text: str) -> list[str]:
    """Split typed names at commas or semicolons, or else at spaces."""
    separator = r"\s*[,;]\s*" if re.search("[,;]", text) else r"\s+"
    return [name for name in re.split(separator, text.strip()) if name]


def with_only_features(turn: Turn, names: list[str]) -> State:
    used = turn.need(features(turn.data))
    wanted = set(map(used.find, names))
    recipe = turn.state.recipe
    state_markers = [name for name in recipe.state_markers if name not in wanted]
    state = turn.state.but(recipe=recipe.but(state_markers=state_markers))
    # State markers are in no picture as it is, and Compare should go on testing them.
    return _without_features(state, set(used.expression.names) - wanted - set(state_markers))


@command("selection", "Re-embedding")
def re_embed(turn: Turn) -> State:
    return narrowed(turn, turn.state, pack(edits.selected_cells(turn, turn.state)))


@command("work")
def use_all_cells(turn: Turn) -> State:
    return narrowed(turn, turn.state, None)


@command("work")
def set_divisions(turn: Turn, name: str | None) -> State:
    return turn.state.but(divisions=name)


def _without_features(state: State, unticked: set[str]) -> State:
    return state.but(recipe=state.recipe.but(unticked=tuple(sorted(unticked))))


def _read_again(turn: Turn, source: Source) -> None:
    """Read the open files another way.

    The user's labels and settings stay if the cells are the same; otherwise new work starts.
    """
    state = turn.state
    if source.files != state.source.files:
        raise UserError("Other data was opened meanwhile, so your last action was not done.")
    turn.need(restoring.intact(source, tuple(source.all_files)))
    loaded = turn.need_or_ask(
        dataset(source), lambda *answer: read_again(source.read_with(*answer))
    )
    # Cells without ids are numbered, so another sheet or direction may only seem to have the same.
    old = state.source.options
    new = source.options
    same_table = all(
        getattr(new, key) == getattr(old, key) for key in ("sheet", "features_in", "object")
    )
    if same_table and loaded.cell_ids == state.cell_ids:
        guessed = turn.need(suggested_recipe(state.source, ()))
        overrides = tuple(
            (key, getattr(state.recipe, key))
            for key in GUESSES
            if getattr(state.recipe, key) != getattr(guessed, key)
        )
        suggested = turn.need(suggested_recipe(source, overrides))
        turn.commit(with_suggestion(turn, on_same_cells(turn, source), suggested))
        return
    turn.open(Document(state=opening.first_state(turn, source)))
    if made := " and ".join(state.handiwork):
        words = f"Read this way, the file has other cells, so your {made} stay with the earlier "
        turn.tab.notify(Notice(words + "reading. Undo, or open it under Save.", "question"))


def _with_similarity(state: State, file: Companion | None) -> State:
    for card in state.cards:
        changes = card.entry.with_similarity(card.values, file is not None)
        state = state.with_card(state.card(card.id).with_values(changes))
    return state.but(similarity=file)
