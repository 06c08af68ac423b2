"""Moving about: drawers, tabs, undo, lessons, and stopping work."""

from typing import Any

from sciviz_dash.ui.actions.registry import action, optional
from sciviz_dash.ui.plots import frame_key
from sciviz_dash.workspace import opening
from sciviz_dash.workspace.document import Document
from sciviz_dash.workspace.scene import Scene
from sciviz_dash.workspace.state import State
from sciviz_dash.workspace.workspace import Notice


@action
def show(scene: Scene, name: str | None = None, value: Any = None, **changes: Any) -> None:
    changes |= {name: optional(value)} if name else {}
    if int(changes.get("focus", 0)) < len(scene.state.cards):
        scene.workspace.show(**changes)


@action
def drawer(scene: Scene, name: str | None = None, card: int | None = None) -> None:
    focus = scene.screen.focus if card is None else card
    again = (name, focus) == (scene.screen.drawer, scene.screen.focus)
    show(scene, drawer=None if again else name, **({} if card is None else {"focus": card}))


@action
def inspect(scene: Scene, tab: str = "", value: str = "", card: int | None = None) -> None:
    """Open a tab beside its card."""
    if tab or value:
        focus = scene.screen.focus if card is None else card
        show(scene, tab=tab or value, focus=focus, enlarged=True, drawer=None)


@action
def escape(scene: Scene) -> State | None:
    """Close the nearest thing that is open."""
    if scene.screen.drawer or scene.screen.enlarged:
        show(scene, **({"drawer": None} if scene.screen.drawer else {"enlarged": False}))
        return None
    return scene.state.but(selection=None)


@action
def undo(scene: Scene) -> None:
    scene.workspace.undo()


@action
def redo(scene: Scene) -> None:
    scene.workspace.redo()


@action
def announce(scene: Scene, text: str, tone: str = "info") -> None:
    scene.workspace.notice = Notice(text, tone)


@action
def dismiss(scene: Scene) -> None:
    scene.workspace.notice = None


@action
def cancel(scene: Scene, job: str) -> None:
    for running in scene.workspace.jobs:
        if str(id(running)) == job:
            running.cancel()


@action
def retry(scene: Scene) -> None:
    scene.workspace.retry()


@action
def zoom(scene: Scene, card: int, box: list[float] | None = None) -> None:
    scene.workspace.viewports.pop(card, None)
    if box and card < len(scene.views):
        left, right, bottom, top = map(float, box)
        scene.workspace.viewports[card] = (
            frame_key(scene, scene.views[card]),
            (left, right, bottom, top),
        )


@action
def lesson(scene: Scene, key: str, step: int) -> None:
    workspace, presenting = scene.workspace, scene.screen.presenting
    if not scene.screen.lesson:
        workspace.before_lesson = scene.state

    def load(run: Any) -> Document:
        document = workspace.lessons[key].document(key, step, scene.findings, run)
        return document.but(screen=document.screen.but(presenting=presenting))

    opening.open_document(workspace, load)


@action
def lesson_move(scene: Scene) -> State:
    return (
        scene.workspace.lessons[scene.screen.lesson or ""]
        .steps[scene.screen.step]
        .moved(scene.state)
    )


@action
def end_lesson(scene: Scene, menu: bool = False) -> State | None:
    """Go back to the work that the lesson interrupted, if there was any."""
    show(scene, lesson=None, enlarged=False, tab="rs", drawer="lessons" if menu else None)
    earlier, scene.workspace.before_lesson = scene.workspace.before_lesson, None
    return earlier


@action
def open_link(scene: Scene, text: str) -> None:
    document = opening.as_copy(Document.from_link(text), scratch=True)
    opening.open_document(scene.workspace, lambda run: document)
