"""The drawer that holds whatever is used rarely, so that the opening screen stays calm."""

from collections.abc import Callable
from typing import Any

from dash import html

from sciviz_dash.ui.controls import do, icon
from sciviz_dash.ui.panels import card_settings, labelling, review, takeaway, teaching
from sciviz_dash.ui.panels.progress import obstacle
from sciviz_dash.workspace.scene import Scene

DRAWERS: dict[str, tuple[str, str, Callable[[Scene], list[Any]]]] = {
    "review": ("Review the data", "left", review.review),
    "files": ("More files", "left", review.more_files),
    "clusters": ("Find clusters", "left", labelling.clusters),
    "classes": ("Edit classes", "left", labelling.classes),
    "appearance": ("Appearance", "left", card_settings.appearance),
    "card": ("Card settings", "right", card_settings.settings),
    "lessons": ("Lessons", "right", teaching.lessons),
    "export": ("Export", "right", takeaway.export),
    "save": ("Save", "right", takeaway.save),
}


def drawer(scene: Scene) -> Any:
    name = scene.screen.drawer
    if name not in DRAWERS:
        return None
    title, side, fill = DRAWERS[name]
    if name == "card" and scene.screen.focus % 2 and not scene.screen.enlarged:
        side = "left"
    try:
        body = fill(scene)
    except ValueError as error:
        body = [obstacle(error)]
    top = html.Div([html.H2(title), icon("×", do("drawer"), "Close")], className="top")
    marks: dict[str, Any] = {"aria-label": title, "data-drawer": name}
    return html.Div(
        [top, html.Div(body, className="body")],
        className=f"drawer {side}",
        role="dialog",
        tabIndex=-1,
        **marks,
    )
