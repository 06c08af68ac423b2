"""Exporting results, and the work that is stored."""

from datetime import datetime
from typing import Any

from dash import html

from sciviz_dash.ui.controls import button, choice, do, hint, row, section, upload
from sciviz_dash.workspace import reports, tables
from sciviz_dash.workspace.scene import Scene
from sciviz_dash.workspace.storage import StoredWork, in_bytes

_FORMATS = ("svg", "pdf", "png", "html")


def export(scene: Scene) -> list[Any]:
    index, state = scene.screen.focus, scene.state
    view, titles = scene.views[index], [reports.title(view) for view in scene.views]
    figures = {"cards": "All cards as one panel"}
    figures |= {f"card:{at}": f"The {title} picture" for at, title in enumerate(titles)}
    figures |= {
        f"elbow:{at}": "The elbow curve"
        for at, v in enumerate(scene.views)
        if "elbow" in v.entry.offers
    }
    figures |= {"scores": "The score bars", "details": "The chart in the details panel"}
    chosen = scene.screen.figure if scene.screen.figure in figures else "cards"
    offered = {"selection": state.selection, "markers": state.selection, "projected": state.guest}
    return [
        section(
            "Figure",
            choice("Plot", figures, chosen, do("choose_figure")),
            row(*(button(k.upper(), do("export_figure", what=chosen, kind=k)) for k in _FORMATS)),
            hint("Every cell is drawn, with the legend and parameters. HTML stays interactive."),
        ),
        section(
            "Data",
            row(
                *(
                    button(title, do("export_table", what=key), "As CSV")
                    for key, (title, _) in tables.TABLES.items()
                    if offered.get(key, True)
                ),
                button("Everything as h5ad", do("export_h5ad"), "For scanpy", "primary"),
            ),
        ),
        section(
            "Reproduce",
            choice("Card", dict(enumerate(titles)), index, do("show", name="focus")),
            row(
                button("Python script", do("export_script")),
                button("Methods paragraph", do("export_methods")),
                button("Copy a link", do("make_link"), "Opens this very view")
                if not state.files
                else None,
            ),
            hint(f"The script redraws {reports.title(view)} from the original file."),
        ),
    ]


def save(scene: Scene) -> list[Any]:
    works = [
        _stored(work, work.id == scene.state.id)
        for work in scene.workspace.storage.works()
        if not (work.document and work.document.state.scratch)
    ]
    return [
        section(
            "Workspace file",
            hint("Your data, labels and cards in one file, which opens on any machine."),
            row(
                button("Save as a file", do("export_workspace"), kind="primary"),
                upload("Open one", "data"),
            ),
        ),
        section(
            "Stored for this browser",
            hint("Work is saved as it changes, on the computer that runs SciViz."),
            *works,
            None if works else html.P("Nothing yet."),
        ),
    ]


def _stored(work: StoredWork, current: bool) -> html.Div:
    title = work.document.state.title if work.document else "Damaged, or from a newer version"
    about = f"{datetime.fromtimestamp(work.saved_at):%d %b %Y, %H:%M} · {in_bytes(work.size)}"
    resume = button("Open", do("resume", work=work.id), kind="link")
    delete = button(
        "Delete",
        do("delete_work", work=work.id),
        kind="link",
        data_confirm=f"Delete the stored work on {title}, and its uploaded files?",
    )
    words = html.Div([html.Strong(title), html.Small(about + " · open now" * current)])
    return html.Div(
        [words, None if current or not work.document else resume, delete], className="stored"
    )
