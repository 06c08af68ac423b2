"""The figure as a file: for the preview, for download, and for single charts."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Text, wrapped
from sciviz_dash.errors import UserError
from sciviz_dash.exports.exporting import deliver
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.query import Work, query
from sciviz_dash.queries.results import Failed, Ready, outcome
from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands.figure import snapshot
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.sheet import Subject
from sciviz_dash.session.state import State, Subfigure
from sciviz_dash.session.turn import Turn, command
from sciviz_dash.web import exhibits, figures
from sciviz_dash.web.figure import interactive

if TYPE_CHECKING:
    from sciviz_dash.charts.printing.sheet import Print

Format = Literal["svg", "pdf", "png", "html"]
_PREVIEW_PIXELS = 1800
_ONE_CHART_MM = 120


@command("work", "Exporting")
def export_figure(turn: Turn, kind: Format) -> None:
    if not turn.state.subfigures:
        raise UserError("The figure has no panels yet.")
    deliver(turn, f" figure.{kind}", _write, kind)


@command("work", "Exporting")
def export_charts(turn: Turn, subjects: tuple[Subject, ...], name: str, kind: Format) -> None:
    """Charts as they are on the screen, on a sheet of their own."""
    deliver(turn, f" {name[:60]}.{kind}", _write_charts, subjects, kind)


@query("pictures")
def preview(work: Work, _: Source, state: State) -> "Print":
    """The very PNG that is exported, with fewer pixels."""
    work.run.progress(0, "Drawing the figure")
    dpi = _PREVIEW_PIXELS / (state.sheet.width / 25.4)
    return printed(Context(state, Screen(), work), "png", min(dpi, 350))


def printed(context: Context, kind: str, dpi: float = 600) -> "Print":
    # Matplotlib would slow the launch.
    from sciviz_dash.charts.printing import sheet

    parts = [
        sheet.Part(partial(_or_reason, context, subfigure), subfigure.width, subfigure.height)
        for subfigure in context.state.subfigures
    ]
    return sheet.print_sheet(parts, context.state.sheet, kind, dpi)


def all_exhibits(context: Context) -> list[Exhibit]:
    """No file is made with a panel missing."""
    found = []
    for position, subfigure in enumerate(context.state.subfigures):
        result = outcome(partial(exhibits.of_subfigure, context, subfigure))
        if isinstance(result, Ready):
            found.append(result.value)
        elif isinstance(result, Failed):
            panel = f"Panel {context.state.sheet.letter(position)}"
            which = panel if len(context.state.subfigures) > 1 else "The chart"
            raise UserError(f"{which} cannot be drawn. {result.message}")
    return found


def _or_reason(context: Context, subfigure: Subfigure, pixels: Pixels) -> Exhibit:
    """A panel that cannot be drawn says why, in its place."""
    result = outcome(partial(exhibits.of_subfigure, context, subfigure, pixels))
    if isinstance(result, Ready):
        return result.value
    assert isinstance(result, Failed)
    reason = Text(0.5, 0.5, wrapped(result.message, 30, 10))
    return Exhibit("Cannot be drawn", "", replace(figures.BLANK, notes=[reason]))


def _write(context: Context, path: Path, kind: Format) -> list[str]:
    shown = all_exhibits(context)
    if kind == "html":
        path.write_text(interactive.as_page(context.state.title, shown), "utf-8")
        return []
    made = printed(context, kind)
    path.write_bytes(made.content)
    return made.notes


def _write_charts(
    context: Context, path: Path, subjects: tuple[Subject, ...], kind: Format
) -> list[str]:
    """Of several cards, those that show an error are left out."""
    failed = {
        Subject(kind="card", number=card)
        for card, view in context.views.items()
        if Subject(kind="card", number=card) in subjects
        and isinstance(context.get(picture(view)), Failed)
    }
    drawn = [subject for subject in subjects if subject not in failed] or subjects
    sheet = context.state.sheet.but(captions=True, titles=True)
    if len(drawn) == 1:
        sheet = sheet.but(letters="none", width=min(sheet.width, _ONE_CHART_MM))
    subfigures = [snapshot(context, subject) for subject in drawn]
    state = context.state.but(sheet=sheet, subfigures=subfigures)
    return _write(replace(context, state=state), path, kind)
