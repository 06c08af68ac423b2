"""Saving the work as a file, and the work that is stored."""

from datetime import datetime

from dash import html

from sciviz_dash.exports import saving
from sciviz_dash.exports.exporting import export_workspace, export_workspace_with_data
from sciviz_dash.session.autosave import SavedWork
from sciviz_dash.session.commands.works import delete_work, name_study, open_files, resume
from sciviz_dash.session.disk import in_bytes
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web.controls import (
    Markup,
    block,
    button,
    hint,
    link,
    row,
    section,
    text_box,
    upload,
)


def saved_work(context: TabContext) -> Markup:
    autosave = context.workspace.autosave
    works = [w for w in autosave.works() if not (w.document and w.document.state.scratch)]
    caution = f"Your latest changes are not saved yet, and SciViz keeps trying. {autosave.problem}"
    return [
        hint(f"{caution} “Save as a file” still works.", "caution") if autosave.problem else None,
        section(
            "Name of the study",
            text_box("Name of the study", context.state.title, name_study),
            hint("It titles the report, and names the files that you export."),
        ),
        _workspace_file(context),
        section(
            "Stored for this browser",
            hint("Work is saved as it changes, on the computer that runs SciViz."),
            *(_entry(context, work) for work in works),
            None if works else html.P("Nothing yet."),
        ),
    ]


def _workspace_file(context: TabContext) -> Markup:
    uploads = context.workspace.uploads
    left_out = saving.left_out(context.state, uploads, with_data=False)
    words = "Your data, labels and cards in one file, which opens on any machine."
    whole = None
    if left_out:
        words = "Your labels, gates and figure in one small file, without "
        words += f"{saving.names_and_size(left_out)}. It opens wherever that data is."
    lost = context.workspace.lost_files(context.tab)
    if (
        left_out
        and not lost
        and saving.left_out(context.state, uploads, with_data=True) != left_out
    ):
        help = "One large file, which opens on any machine"
        whole = link("Save with a copy of the data", export_workspace_with_data(), help)
    save = button("Save as a file", export_workspace(), kind="primary")
    return section("Workspace file", hint(words), row(save, upload("Open one", open_files)), whole)


def _entry(context: TabContext, work: SavedWork) -> Markup:
    about = [f"{datetime.fromtimestamp(work.saved_at):%d %b %Y, %H:%M}"]
    uploads = context.workspace.uploads
    files = work.document.state.files if work.document else []
    is_in_place = any(map(uploads.places.known, files))
    if is_in_place:
        about.append("data read where it lies")
    elif work.digests:
        about.append(in_bytes(sum(map(uploads.size, work.digests))))
    if work.document and (own := work.document.state.own_labels):
        about.append(f"your labels “{own[-1].name}”")
    open_now = work.key == context.state.id
    if open_now:
        about.append("open now")
    if work.document is None:
        about.append("damaged, or from a newer version")
    question = f"Delete the stored work on {work.title}, and its uploaded files?"
    if is_in_place:
        question += " Data that is read where it lies is not deleted."
    return block(
        "stored",
        html.Div([html.Strong(work.title), html.Small(" · ".join(about))]),
        link("Open", resume(work.key)) if work.document and not open_now else None,
        button("Delete", delete_work(work.key), kind="link", data_confirm=question),
    )
