"""Putting charts on the figure's sheet, and arranging them."""

from typing import Literal

from sciviz_dash.errors import UserError
from sciviz_dash.session.choices import pinned
from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.context import Context
from sciviz_dash.session.following import up_to_date
from sciviz_dash.session.sheet import MAX_SUBFIGURES, Subject
from sciviz_dash.session.state import State, Subfigure
from sciviz_dash.session.tab import Notice
from sciviz_dash.session.turn import Turn, command

SheetField = Literal["width", "font", "letters", "titles", "captions", "shared_legends", "rings"]


def snapshot(context: Context, subject: Subject, subfigure_id: int = 0) -> Subfigure:
    """A chart as it is on the screen now."""
    if subject.kind in ("card", "elbow"):
        context.state.card(subject.number)
    return Subfigure(
        id=subfigure_id,
        subject=pinned(context, subject),
        state=context.state.but(subfigures=(), own_labels=()),
        screen=context.screen.as_saved().but(presenting=False),
        sweep=context.screen.sweep if subject.kind == "details" else None,
    )


@command("work")
def add_to_figure(turn: Turn, subjects: tuple[Subject, ...]) -> None:
    subfigures = list(turn.state.subfigures)
    if len(subfigures) + len(subjects) > MAX_SUBFIGURES:
        raise UserError(f"A figure holds {MAX_SUBFIGURES} panels. Remove one under Figure first.")
    for subject in subjects:
        unused = 1 + max((other.id for other in subfigures), default=0)
        subfigures.append(snapshot(turn, subject, unused))
    turn.commit(turn.state.but(subfigures=subfigures))
    if turn.screen.task != "figure":
        letter = turn.state.sheet.letter(len(subfigures) - 1)
        words = f"Added as panel {letter}." if len(subjects) == 1 else "Added to the figure."
        turn.tab.notify(Notice(words, "info", (("See the figure", go_to("figure")),)))


@command("work")
def remove_subfigure(turn: Turn, subfigure_id: int) -> State:
    kept = [other for other in turn.state.subfigures if other.id != subfigure_id]
    return turn.state.but(subfigures=kept)


@command("work")
def move_subfigure(turn: Turn, subfigure_id: int, places: int) -> State:
    subfigures = list(turn.state.subfigures)
    position = _position(turn.state, subfigure_id)
    subfigures.insert(max(position + places, 0), subfigures.pop(position))
    return turn.state.but(subfigures=subfigures)


@command("work")
def set_subfigure(
    turn: Turn,
    subfigure_id: int,
    name: Literal["width", "height", "title"],
    value: int | str | None,
) -> State:
    subfigures = list(turn.state.subfigures)
    position = _position(turn.state, subfigure_id)
    subfigures[position] = subfigures[position].with_entry(name, value)
    return turn.state.but(subfigures=subfigures)


@command("work")
def update_subfigure(turn: Turn, subfigure_id: int) -> State:
    """Give a panel the data as it is now."""
    subfigures = list(turn.state.subfigures)
    position = _position(turn.state, subfigure_id)
    subfigures[position] = up_to_date(turn.results, subfigures[position], turn.state)
    return turn.state.but(subfigures=subfigures)


@command("work")
def set_sheet(turn: Turn, name: SheetField, value: bool | float | str) -> State:
    return turn.state.but(sheet=turn.state.sheet.with_entry(name, value))


def _position(state: State, subfigure_id: int) -> int:
    for position, subfigure in enumerate(state.subfigures):
        if subfigure.id == subfigure_id:
            return position
    raise UserError("That panel was removed meanwhile, so nothing was changed.")
