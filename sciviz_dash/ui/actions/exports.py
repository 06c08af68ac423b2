"""Writing results to a file, which the page then downloads."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from sciviz_dash.methods.run import Run
from sciviz_dash.ui import sheets
from sciviz_dash.ui.actions.registry import action
from sciviz_dash.workspace import archive, reports, tables
from sciviz_dash.workspace.scene import PatientScene, Scene
from sciviz_dash.workspace.workspace import Finish


def _download(scene: Scene, ending: str, write: Callable[[Scene, Path], Any]) -> None:
    """`write` gets a scene that works out whatever is not ready yet."""
    workspace = scene.workspace
    several = len(scene.state.source.files) > 1
    stem = "sciviz" if several else scene.state.title.split(".")[0]

    def prepare(run: Run) -> Finish:
        path = workspace.storage.new_export(f"{stem[:80]}{ending}")
        write(PatientScene(scene, run), path)
        return lambda: setattr(workspace, "download", path)

    workspace.attempt("Exporting", prepare)


@action
def export_figure(scene: Scene, what: str, kind: str) -> None:
    name, _, card = what.partition(":")
    if name == "card":
        name = reports.title(scene.views[int(card)])
    ending = f" {name}.{kind}"
    _download(scene, ending, lambda ready, path: sheets.write(ready, what, kind, path))


@action
def choose_figure(scene: Scene, value: str) -> None:
    """The script and the methods paragraph follow the plot that is chosen."""
    card = value.partition(":")[2]
    scene.workspace.show(figure=value, focus=card or scene.screen.focus)


@action
def export_table(scene: Scene, what: str) -> None:
    make = tables.TABLES[what][1]
    _download(scene, f" {what}.csv", lambda ready, path: tables.write_csv(make(ready), path))


@action
def export_h5ad(scene: Scene) -> None:
    _download(
        scene, " sciviz.h5ad", lambda ready, path: tables.write_h5ad(tables.dataset(ready), path)
    )


@action
def export_script(scene: Scene) -> None:
    view = scene.views[scene.screen.focus]
    _download(
        scene, f" {view.method}.py", lambda _, path: path.write_text(reports.script(view), "utf-8")
    )


@action
def export_methods(scene: Scene) -> None:
    view, labels = scene.views[scene.screen.focus], scene.labels

    def write(ready: Scene, path: Path) -> None:
        words = reports.methods_paragraph(view, ready.picture(view), ready.features, labels)
        path.write_text(words + "\n", "utf-8")

    _download(scene, f" {view.method} methods.txt", write)


@action
def export_workspace(scene: Scene) -> None:
    document, storage = scene.workspace.document, scene.workspace.storage
    _download(scene, archive.SUFFIX, lambda _, path: archive.write(document, storage, path))


@action
def make_link(scene: Scene) -> None:
    scene.workspace.link = scene.workspace.document.as_link()
