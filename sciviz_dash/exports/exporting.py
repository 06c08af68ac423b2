"""The commands that write a file, which the page then downloads."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVarTuple

from sciviz_dash.dataset.dataset import ids_from_text
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.exports import (
    annotated,
    comparisons,
    marker_panel,
    pathways,
    reports,
    response,
    saving,
    tables,
    writers,
)
from sciviz_dash.exports.figure import Format, save_exhibits, save_figure
from sciviz_dash.exports.report import write_report
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import Source
from sciviz_dash.session import archive
from sciviz_dash.session.context import Context
from sciviz_dash.session.disk import plain_name
from sciviz_dash.session.document import Document
from sciviz_dash.session.downloads import Download
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.state import State
from sciviz_dash.session.subjects import ExhibitRequest, subject_for
from sciviz_dash.session.tab import Delivery, Notice
from sciviz_dash.session.turn import Turn, command

Options = TypeVarTuple("Options")


@command("work", "Exporting")
def export_table(turn: Turn, table: tables.Table) -> None:
    deliver(turn, f" {table}.csv", _table, table)


@command("work", "Exporting")
def export_h5ad(turn: Turn) -> None:
    deliver(turn, " sciviz.h5ad", _h5ad)


@command("work", "Exporting")
def export_methods(turn: Turn) -> None:
    text = methods_text(turn, turn.focus.id)
    offer(turn, f" {turn.focus.method} methods.txt", lambda: [f"{text}\n".encode()])


def methods_text(context: Context, card_id: int) -> str:
    """Describe a card, and any comparison or panel of markers that was made."""
    paragraphs: list[str | None] = [
        reports.methods_paragraph(context, context.state, context.views[card_id])
    ]
    if context.screen.has_compared:
        paragraphs += [comparisons.paragraph(context), pathways.paragraph(context)]
    if response.is_wanted(context):
        paragraphs.append(response.paragraph(context))
    if panel := marker_panel.of_work(context):
        paragraphs.append(marker_panel.paragraph(panel))
    return "\n\n".join(filter(None, paragraphs))


@command("work", "Exporting")
def export_figure(turn: Turn, kind: Format) -> None:
    deliver(turn, f" figure.{kind}", save_figure, kind)


@command("work", "Exporting")
def export_charts(
    turn: Turn, requests: tuple[ExhibitRequest, ...], name: str, kind: Format
) -> None:
    """Export charts as they are on the screen, on a sheet of their own."""
    subjects = tuple(subject_for(turn, request) for request in requests)
    deliver(turn, f" {name[:60]}.{kind}", _charts, subjects, kind)


@command("work", "Writing the report")
def export_report(turn: Turn) -> None:
    deliver(turn, " report.html", write_report)


@command("work", "Saving")
def export_workspace(turn: Turn) -> None:
    """Save the work, with all of its data but for what is large or lost."""
    _offer_workspace(turn, with_data=False)


@command("work", "Saving")
def export_workspace_with_data(turn: Turn) -> None:
    _offer_workspace(turn, with_data=True)


def _offer_workspace(turn: Turn, *, with_data: bool) -> None:
    uploads = turn.workspace.uploads
    left_out = saving.left_out(turn.state, uploads, with_data=with_data)
    offer(turn, archive.SUFFIX, saving.saved_work(turn, uploads, left_out))
    if left_out:
        words = "To open it elsewhere, launch with both files, or put the data in the library."
        turn.tab.notify(Notice(f"{saving.about_left_out(left_out)} {words}", "question"))


@command("work", "Exporting")
def export_own_labels(turn: Turn) -> None:
    """Export the labels and gates by cell id, which needs none of the data."""
    state = turn.state
    # A query that named the work's files would have to locate them.
    made = {name: getattr(state, name) for name in ("recipe", "labels", "own_labels", "gates")}
    cell_ids = saving.cell_ids(turn, turn.workspace.uploads)
    path = turn.workspace.downloads.path_for(_ticket(turn))
    turn.need(_own_labels(Source(), State(id=state.id, source=Source(), **made), cell_ids, path))
    offer(turn, " labels.csv", path)


@query("data", shelf=None)
def _own_labels(solver: Solving, _: Source, state: State, cell_ids: bytes, path: Path) -> None:
    solver.run.progress(0, "Writing")
    table = tables.own_labels(state, ids_from_text(cell_ids).rename("cell"))
    if state.labels and state.labels.name not in table:
        table.insert(0, state.labels.name, state.labels.as_categorical())
    writers.write_csv(table, path)


@command("work")
def make_link(turn: Turn) -> None:
    text = Document(state=turn.state, screen=turn.screen).as_link()
    turn.tab.deliveries.append(Delivery(turn.order.number, "link", text))


def _table(context: Context, path: Path, table: tables.Table) -> None:
    _, make = tables.TABLES[table]
    writers.write_csv(make(context), path)


def _charts(context: Context, path: Path, subjects: tuple[Subject, ...], kind: Format) -> list[str]:
    return save_exhibits(context, subjects, path, kind)


def _h5ad(context: Context, path: Path) -> None:
    writers.write_h5ad(annotated.everything(context), path)


@query("data", shelf=None)
def _written(
    solver: Solving,
    _: Source,
    state: State,
    screen: Screen,
    write: Callable[..., Sequence[str] | None],
    arguments: tuple[object, ...],
) -> Sequence[str] | None:
    """Write a file, with a context that waits for whatever is not ready yet."""
    solver.run.progress(0, "Writing")
    return write(Context(state, screen, solver), *arguments)


def deliver(
    turn: Turn,
    ending: str,
    write: Callable[[Context, Path, *Options], Sequence[str] | None],
    *options: *Options,
    stem: str = "",
) -> None:
    """Have a file written, and offer it. `write` may return sentences to tell the user."""
    path = turn.workspace.downloads.path_for(_ticket(turn))
    notes = turn.need(_written(turn.state.source, turn.state, turn.screen, write, (path, *options)))
    offer(turn, ending, path, stem)
    if notes:
        turn.tell(" ".join(notes))


def offer(
    turn: Turn, ending: str, content: Path | Callable[[], Iterable[bytes]], stem: str = ""
) -> None:
    """Have the page download a file, which is named after the work unless it has a `stem`."""
    name = (plain_name(stem[:80]) if stem else stem_of(turn.state)) + ending
    turn.workspace.downloads.offer(_ticket(turn), Download(name, content))
    turn.tab.deliveries.append(Delivery(turn.order.number, "download", _ticket(turn)))


def stem_of(state: State) -> str:
    """Give the study's name in a form that can start a file's."""
    return plain_name(state.title[:80])


def _ticket(turn: Turn) -> str:
    return f"{turn.tab.id}-{turn.order.number}"
