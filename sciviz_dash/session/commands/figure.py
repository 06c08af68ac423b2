"""Putting charts on the figure's sheet, and arranging them."""

from typing import Literal

from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.shares import OfComparison
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.queries.results import Failed, outcome, value_of
from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.context import Context
from sciviz_dash.session.following import up_to_date
from sciviz_dash.session.state import MAX_SUBFIGURES, State
from sciviz_dash.session.subfigure import Subfigure
from sciviz_dash.session.subjects import ExhibitRequest, subject_for
from sciviz_dash.session.tab import Notice
from sciviz_dash.session.turn import Turn, command

SheetField = Literal["width", "font", "letters", "titles", "captions", "shared_legends", "rings"]


def new_subfigure(context: Context, subject: Subject) -> Subfigure:
    """Make a panel of a subject, on the work's basis as it is now."""
    basis = context.state.basis.but(own_labels=())
    return Subfigure(subject=subject.settled(context), basis=basis)


@command("work")
def add_to_figure(turn: Turn, requests: tuple[ExhibitRequest, ...]) -> None:
    """Put a panel on the sheet for each request."""
    subfigures = list(turn.state.subfigures)
    if len(subfigures) + len(requests) > MAX_SUBFIGURES:
        raise UserError(f"A figure holds {MAX_SUBFIGURES} panels. Remove one under Figure first.")
    for request in requests:
        unused = 1 + max((other.id for other in subfigures), default=0)
        subfigures.append(new_subfigure(turn, subject_for(turn, request)).but(id=unused))
    turn.commit(turn.state.but(subfigures=subfigures))
    if turn.screen.task != "figure":
        letter = turn.state.sheet.letter(len(subfigures) - 1)
        words = f"Added as panel {letter}." if len(requests) == 1 else "Added to the figure."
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
    """Give a panel the data as it is now, unless its test would then have no result to draw."""
    subfigures = list(turn.state.subfigures)
    position = _position(turn.state, subfigure_id)
    subfigures[position] = up_to_date(turn, subfigures[position])
    scene, subject = subfigures[position].staged(turn)
    if isinstance(subject, OfComparison):
        drawn = outcome(lambda: subject.draw(scene, (420, 420)))
        if isinstance(drawn, Failed):
            raise UserError(f"The panel stays as it was. After an update: {drawn.message}")
        value_of(drawn)  # This waits for a test that is still running.
    return turn.state.but(subfigures=subfigures)


@command("work")
def set_sheet(turn: Turn, name: SheetField, value: bool | float | str) -> State:
    return turn.state.but(sheet=turn.state.sheet.with_entry(name, value))


def _position(state: State, subfigure_id: int) -> int:
    for position, subfigure in enumerate(state.subfigures):
        if subfigure.id == subfigure_id:
            return position
    raise UserError("That panel was removed meanwhile, so nothing was changed.")
