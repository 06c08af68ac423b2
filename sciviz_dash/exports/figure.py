"""The figure, or a few exhibits on a sheet of their own, as a file or a preview.

Every function here takes a context that waits for its results.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import BLANK, Text, wrapped
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.paper import on_paper
from sciviz_dash.exhibits.subject import OfCard, Subject
from sciviz_dash.exports import interactive
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.results import Failed, Ready, outcome
from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands.figure import new_subfigure
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.state import State
from sciviz_dash.session.subfigure import Subfigure

if TYPE_CHECKING:
    from sciviz_dash.charts.printing.sheet import Print

Format = Literal["svg", "pdf", "png", "html"]
_PREVIEW_PIXELS = 1800
_ONE_CHART_MM = 120


def save_figure(context: Context, path: Path, kind: Format | None = None) -> list[str]:
    """Write the figure, by default as the path's suffix says. Returns notes for the user."""
    ending = kind or path.suffix.lower().removeprefix(".")
    if ending not in get_args(Format):
        raise UserError("A figure is saved as .pdf, .svg, .png or .html.")
    if ending == "html":
        path.write_text(interactive.as_page(context.state.title, all_exhibits(context)), "utf-8")
        return []
    made = print_figure(context, ending)
    path.write_bytes(made.content)
    return made.notes


def save_exhibits(
    context: Context, subjects: Sequence[Subject], path: Path, kind: Format | None = None
) -> list[str]:
    """Write some exhibits on a sheet of their own, as `save_figure` does the figure."""
    return save_figure(_on_own_sheet(context, subjects), path, kind)


def print_figure(context: Context, kind: str, dpi: float = 600) -> "Print":
    """Print the figure as "pdf", "svg" or "png". None is made with a panel missing."""
    all_exhibits(context)
    return _printed(context, kind, dpi)


def print_exhibits(
    context: Context, subjects: Sequence[Subject], kind: str, dpi: float = 600
) -> "Print":
    """Print some exhibits with their captions, on a sheet of their own."""
    return print_figure(_on_own_sheet(context, subjects), kind, dpi)


@query("pictures")
def preview(solver: Solving, _: Source, state: State) -> "Print":
    """Print the very PNG that is exported, with fewer pixels."""
    solver.run.progress(0, "Drawing the figure")
    dpi = _PREVIEW_PIXELS / (state.sheet.width / 25.4)
    return _printed(Context(state, Screen(), solver), "png", min(dpi, 350))


def exhibit_of(context: Context, subfigure: Subfigure, pixels: Pixels = (420, 420)) -> Exhibit:
    """Draw a panel under its title, for axes of that size."""
    exhibit = on_paper(*subfigure.staged(context), pixels, rings=context.state.sheet.rings)
    return replace(exhibit, title=subfigure.title or exhibit.title)


def all_exhibits(context: Context) -> list[Exhibit]:
    """Draw every panel, or say which cannot be drawn."""
    subfigures = context.state.subfigures
    exhibits = []
    for position, subfigure in enumerate(subfigures):
        drawn = outcome(partial(exhibit_of, context, subfigure))
        if isinstance(drawn, Failed):
            letter = context.state.sheet.letter(position)
            which = f"Panel {letter}" if len(subfigures) > 1 else "The chart"
            raise UserError(f"{which} cannot be drawn. {drawn.message}")
        assert isinstance(drawn, Ready)
        exhibits.append(drawn.value)
    if not exhibits:
        raise UserError("The figure has no panels yet.")
    return exhibits


def _printed(context: Context, kind: str, dpi: float) -> "Print":
    # Matplotlib would slow the launch.
    from sciviz_dash.charts.printing import sheet

    parts = [
        sheet.Part(partial(_or_reason, context, subfigure), subfigure.width, subfigure.height)
        for subfigure in context.state.subfigures
    ]
    return sheet.print_sheet(parts, context.state.sheet, kind, dpi)


def _or_reason(context: Context, subfigure: Subfigure, pixels: Pixels) -> Exhibit:
    """Draw a panel, or else say in its place why it cannot be drawn."""
    drawn = outcome(partial(exhibit_of, context, subfigure, pixels))
    if isinstance(drawn, Ready):
        return drawn.value
    assert isinstance(drawn, Failed)
    reason = Text(0.5, 0.5, wrapped(drawn.message, 30, 10))
    return Exhibit("Cannot be drawn", "", replace(BLANK, notes=[reason]))


def _on_own_sheet(context: Context, subjects: Sequence[Subject]) -> Context:
    """Make a figure of these subjects alone. Of several, cards that show an error are left out."""

    def has_failed(subject: Subject) -> bool:
        if len(subjects) == 1 or not isinstance(subject, OfCard):
            return False
        return isinstance(context.get(picture(context.state.view(subject.card))), Failed)

    drawn = [subject for subject in subjects if not has_failed(subject)] or subjects
    sheet = context.state.sheet.but(captions=True, titles=True)
    if len(drawn) == 1:
        sheet = sheet.but(letters="none", width=min(sheet.width, _ONE_CHART_MM))
    subfigures = [new_subfigure(context, subject) for subject in drawn]
    state = context.state.but(sheet=sheet, subfigures=subfigures)
    return Context(state, context.screen, context.results)
