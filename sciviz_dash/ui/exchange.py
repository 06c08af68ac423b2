"""The one callback: perform the page's actions, then send what changed.

The page keeps a single request in flight, and sends the latest events when it returns. While
jobs run it asks again after each paint, so nothing is pushed and nothing backs up.
"""

from contextlib import suppress
from typing import Any

from sciviz_dash.ui import actions
from sciviz_dash.ui.panels import cards
from sciviz_dash.ui.plots import DRAWN_IN_A_DRAG, Plot
from sciviz_dash.ui.refresh import Updates, refresh, refresh_progress
from sciviz_dash.workspace.jobs import explain
from sciviz_dash.workspace.scene import NotReady, Scene, ready
from sciviz_dash.workspace.workspace import Notice, Workspace

_FRAME_SECONDS = 5
_SETTLE_SECONDS = 0.25
# These mean the same whatever the page showed when they were sent.
_ANYWHERE = ("open_link", "open_sample", "announce", "dismiss", "undo", "redo", "drawer")


def exchange(workspace: Workspace, request: dict[str, Any]) -> dict[str, Any]:
    messages, updates = request.get("actions", []), Updates(request.get("shown", {}))
    with workspace.lock:
        current = request.get("work") == workspace.state.id
        workspace.sizes = {graph: tuple(size) for graph, size in request.get("sizes", {}).items()}
        if not updates.shown:
            workspace.viewports.clear()  # A page that has just loaded is not zoomed.
        for message in messages:
            if not message.get("draft"):
                _guarded(workspace, _perform, message, current)
        _guarded(workspace, Workspace.settle, 0)

        revision = _revision(workspace)
        if current and len(messages) == 1 and messages[0].get("draft"):
            _frame(Scene(workspace), messages[0], updates)
            revision = ""
        elif messages or revision != request.get("revision"):
            refresh(Scene(workspace), updates)
            workspace.drop_unwanted()
        elif not all(job.done for job in workspace.jobs):
            refresh_progress(Scene(workspace), updates)
        download, link, workspace.download, workspace.link = (
            workspace.download,
            workspace.link,
            None,
            None,
        )
        return {
            "number": request.get("number"),
            "work": workspace.state.id,
            "revision": revision,
            "busy": revision != _revision(workspace) or not all(job.done for job in workspace.jobs),
            "changes": updates.changes,
            "download": download and f"download/{download.parent.name}",
            "link": link,
        }


def _perform(workspace: Workspace, message: dict[str, Any], current: bool) -> None:
    if not current and message["do"] not in _ANYWHERE and message.get("role") != "data":
        raise ValueError(
            "Another tab opened other data, so that was not done. This one shows it now."
        )
    if workspace.notice and message["do"] != "reread":
        workspace.notice = None
    actions.perform(Scene(workspace), message)
    workspace.settle(_SETTLE_SECONDS)


def _guarded(workspace: Workspace, work: Any, *arguments: Any) -> None:
    """Whatever goes wrong becomes a message, and the work on screen stays."""
    try:
        work(workspace, *arguments)
    except Exception as error:
        workspace.notice = Notice(explain(error))


def _frame(scene: Scene, message: dict[str, Any], updates: Updates) -> None:
    """A picture for the middle of a drag. Nothing is committed until the slider is let go."""
    index = message["card"]
    arguments = {name: message.get(name) for name in ("name", "value", "part")}
    state = actions.cards.set_parameter(scene, index, **arguments)
    assert state
    view = state.view(state.cards[index])
    job = scene.workspace.draft(view)
    with suppress(NotReady):
        picture = ready(job, _FRAME_SECONDS)
        updates.plot(Plot(scene, index, view, picture, DRAWN_IN_A_DRAG, draft=True))
        if scene.screen.lesson or scene.screen.enlarged or scene.screen.presenting:
            updates.put(f"equation-{index}", lambda: cards.equation(view))
    job.cancel()


def _revision(workspace: Workspace) -> str:
    """Changes whenever more than a progress bar would, so that waiting costs almost nothing."""
    finished = tuple(id(job) for job in workspace.jobs if job.done)
    notice = workspace.notice and workspace.notice.text
    viewports = (*workspace.viewports.items(), *workspace.sizes.items())
    parts = (workspace.state, workspace.screen, workspace.edition, notice, viewports, finished)
    return str(hash(parts))
