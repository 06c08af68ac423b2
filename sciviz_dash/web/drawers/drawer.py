"""The drawers, and the frame around the open one."""

from collections.abc import Callable
from functools import partial

from dash import html

from sciviz_dash.session.commands.navigation import close_drawer
from sciviz_dash.session.screen import Drawer
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web.controls import Markup, attributes, block, icon
from sciviz_dash.web.drawers import (
    cards,
    export,
    files,
    labels,
    lessons,
    library,
    marker_columns,
    review,
    saved,
    share,
)
from sciviz_dash.web.obstacles import or_obstacle

_DRAWERS: dict[Drawer, tuple[str, str, Callable[[TabContext], Markup]]] = {
    "review": ("Review the data", "left", review.review),
    "files": ("More files", "left", files.more_files),
    "library": ("Library", "left", library.library),
    "clusters": ("Find clusters", "left", labels.clusters),
    "classes": ("Edit labels", "left", labels.classes),
    "markers": ("Columns of the marker list", "right", marker_columns.marker_columns),
    "appearance": ("Appearance", "left", cards.appearance),
    "card": ("Card settings", "right", cards.settings),
    "lessons": ("Lessons", "right", lessons.lessons),
    "export": ("Export", "right", export.export),
    "share": ("Share", "right", share.share),
    "save": ("Save", "right", saved.saved_work),
}


def drawer(context: TabContext) -> Markup:
    name = context.screen.drawer
    if name is None:
        return None
    title, side, fill = _DRAWERS[name]
    card_on_right = context.state.cards.index(context.focus) % 2 and not context.screen.enlarged
    if name == "card" and card_on_right:
        side = "left"
    top = block("top", html.H2(title), icon("×", close_drawer(), "Close"))
    body = html.Div(or_obstacle(partial(fill, context)), className="body")  # type: ignore[arg-type]
    marks = attributes(aria_label=title, role="dialog", tabIndex=-1)
    return html.Div([top, body], className=f"drawer {side}", **marks)
