"""Selecting cells, and colouring them."""

from typing import Literal

import numpy as np

from sciviz_dash.basis.columns import named_column
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.dataset.gates import Outline
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.session import edits
from sciviz_dash.session.state import State
from sciviz_dash.session.turn import Turn, command


def select(turn: Turn, cells: np.ndarray, outline: Outline | None = None) -> None:
    """Select the cells of a mask over the file.

    A held key, or else the screen's setting, says how they combine with the selection so far.
    """
    state = turn.state
    if state.selection is None:
        current = np.zeros_like(cells)
        combine = turn.order.combine or "new"
        turn.show(combine="new")
    else:
        current = unpack_mask(state.selection)
        combine = turn.order.combine or turn.screen.combine
    chosen = {"new": cells, "add": current | cells, "subtract": current & ~cells}[combine]
    # A selection of several parts has no one outline.
    outline = outline if combine == "new" else None
    turn.commit(state.but(selection=pack(chosen) if chosen.any() else None, outline=outline))


@command("work")
def select_classes(turn: Turn, name: str | None, class_ids: tuple[str | None, ...]) -> None:
    """Select whole classes, of the named column or of the labels.

    Cells that a filter leaves out go with their class.
    """
    state = turn.state
    labels = state.required_labels() if name is None else named_column(turn.results, state, name)
    cells = np.isin(labels.codes, [labels.code_of(class_id) for class_id in class_ids])
    select(turn, cells if turn.data.cells is None else cells & unpack_mask(turn.data.cells))


@command("selection")
def select_confused(turn: Turn, card_id: int, true_and_guessed: tuple[int, int]) -> None:
    """Select the held-out cells of one square of the confusion matrix."""
    state = turn.state
    held_out = turn.need(state.verdict_on(state.card(card_id))).picture
    true, guessed = true_and_guessed
    rows = held_out.rows[(held_out.truth == true) & (held_out.predicted == guessed)]
    select(turn, edits.over_file(turn, state, rows))


@command("work")
def clear_selection(turn: Turn) -> State:
    return turn.state.but(selection=None)


@command("work")
def colour_by(turn: Turn, colouring: Colouring) -> State:
    return turn.state.but(colouring=colouring)


@command("work")
def colour_by_feature(turn: Turn, name: str) -> State:
    return turn.state.but(colouring=Colouring(kind="feature", name=name))


@command("work")
def set_style(
    turn: Turn,
    name: Literal["size", "opacity", "names", "split_by"],
    value: bool | float | str | None,
) -> State:
    return turn.state.but(style=turn.state.style.with_entry(name, value))
