"""The top bar, the lesson beneath it, and the messages at the page's foot."""

import numpy as np
from dash import html

from sciviz_dash.charts.spec import short
from sciviz_dash.dataset import matrices
from sciviz_dash.queries.data import class_codes, dataset, features
from sciviz_dash.queries.results import Ready
from sciviz_dash.session.commands import works
from sciviz_dash.session.commands.data import use_all_cells
from sciviz_dash.session.commands.navigation import dismiss, set_screen, toggle_drawer
from sciviz_dash.session.context import Context
from sciviz_dash.session.inbox import Holdup
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web.controls import Markup, block, button, icon, link, row, toggle
from sciviz_dash.web.obstacles import progress
from sciviz_dash.web.study import correction, quality

_TITLE_LETTERS = 30


def summary(context: Context, preview: str | None) -> Markup:
    state = context.state
    if preview:
        return [_title(state.title), html.Span(preview)]
    used = context.get(features(context.data))
    if not isinstance(used, Ready):
        return [_title(state.title)]
    adata = context.need(dataset(state.source)).adata
    n_cells, n_features = adata.shape
    if state.recipe.of_genes:
        n_features = matrices.modality_sizes(adata, "X").get("rna", n_features)
    n_used = len(used.value.rows)
    count = f"{n_cells:,}" if n_used == n_cells else f"{n_used:,} of {n_cells:,}"
    width = html.Span(f" × {state.recipe.noun.counted(n_features)}", className="width")
    facts: list[html.Span | str] = [f"{count} cells", width]
    if state.labels:
        n_classes = len(state.labels.classes)
        codes = context.need(class_codes(context.data, state.labels.packed))
        n_shown = np.count_nonzero(np.bincount(codes + 1)[1:])
        some = "" if n_shown == n_classes else f"{n_shown} of "
        facts.append(f" · {some}{state.noun.counted(n_classes)}")
    back = link("Back to all cells", use_all_cells()) if state.subset else None
    # One at a time, in the order of an analysis.
    warning = quality.warning(context) or correction.warning(context)
    return [_title(state.title), html.Span(facts), back, warning]


def _title(title: str) -> html.Button:
    help = f"{title}. Click to rename the study."
    return button(short(title, _TITLE_LETTERS), toggle_drawer("save"), help, "study-name")


def sidebar_switch(context: Context) -> Markup:
    """Make the button that opens the side panel. It shows only where that panel has given way."""
    is_open = context.screen.sidebar
    return toggle("Data", set_screen("sidebar", not is_open), is_open, "Data, labels and methods")


def tools(context: TabContext) -> Markup:
    history = context.workspace.history_of(context.tab)
    presenting = context.screen.presenting
    problem = context.workspace.autosave.problem
    return [
        icon("↶", works.undo(), "Undo (Ctrl+Z)", disabled=not history.past),
        icon("↷", works.redo(), "Redo (Ctrl+Shift+Z)", disabled=not history.future),
        toggle(
            "Present",
            set_screen("presenting", not presenting),
            presenting,
            "Larger text and points, for a projector",
            "quiet",
        ),
        button("Lessons", toggle_drawer("lessons"), kind="quiet"),
        button("Share", toggle_drawer("share"), "One file that anyone can explore", "quiet"),
        button("Export", toggle_drawer("export"), kind="quiet"),
        button("Not saved", toggle_drawer("save"), problem, "unsaved")
        if problem
        else button("Save", toggle_drawer("save"), kind="quiet"),
    ]


def lesson(context: TabContext) -> Markup:
    key = context.screen.lesson
    number = context.screen.step
    if key is None:
        return []
    current = context.workspace.options.lessons.get(key)
    leave = icon("×", works.end_lesson(None), "Leave the lesson")
    if current is None or number >= len(current.steps):
        return [html.P("This view is from a lesson that is not on this server."), leave]
    step = current.steps[number]
    words = [html.H2(current.title), html.P(step.text)]
    if step.move:
        shortcut = (
            link(("Show me"), works.make_lesson_move(key, number))
            if step.move.can_be_shown
            else None
        )
        words.append(html.P([html.Strong("Try: "), f"{step.move.text} ", shortcut]))
    back = button("Back", works.turn_lesson(-1), disabled=number == 0)
    onwards = button("Next", works.turn_lesson(1), kind="primary")
    if number + 1 == len(current.steps):
        onwards = button("Finish", works.end_lesson("lessons"), kind="primary")
    count = html.Small(f"{number + 1} of {len(current.steps)}")
    return [html.Div(words), row(back, onwards, count, leave)]


def messages(context: TabContext, holdup: Holdup | None) -> list[Markup]:
    toasts: list[Markup] = []
    if holdup:
        behind = html.Small(f"{holdup.behind} more to follow") if holdup.behind else None
        toasts.append(block("toast busy", progress(holdup.job, holdup.title), behind))
    for notice in context.tab.notices:
        answers = [button(words, answer) for words, answer in notice.answers]
        body = html.Div([html.P(notice.text), row(*answers) if answers else None])
        close = icon("×", dismiss(), "Dismiss")
        toasts.append(block(f"toast notice {notice.tone}", body, close))
    return toasts
