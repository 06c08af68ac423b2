"""Work in progress, and messages."""

from typing import Any

from dash import html

from sciviz_dash.ui.controls import Action, attributes, button, do, icon, row
from sciviz_dash.workspace.jobs import Job
from sciviz_dash.workspace.scene import NotReady, Scene


def working(job: Job[Any], cancel: Action, title: str = "") -> html.Div:
    bar = html.Progress(
        value=f"{job.fraction:.2f}" if job.fraction else None,
        max="1",
        **attributes(aria_label=job.message),
    )
    words = title if job.message in ("Working", title) else f"{title}: {job.message.lower()}"
    parts = [html.Span(f"{words if title else job.message}…"), bar, button("Cancel", cancel)]
    return html.Div(parts, className="working")


def obstacle(error: ValueError, *remedies: Any) -> html.Div:
    """What stands in for a result: its progress, or why there is none."""
    if isinstance(error, NotReady) and not error.job.done:
        return working(error.job, do("cancel", job=str(id(error.job))))
    if isinstance(error, NotReady) and error.job.cancelled:
        remedies = (button("Run again", do("retry")),)
    return html.Div([html.P(str(error)), row(*remedies)], className="obstacle")


def messages(scene: Scene) -> list[Any]:
    workspace, toasts = scene.workspace, []
    if workspace.pending:
        title, job = workspace.pending
        toasts.append(
            html.Div(working(job, do("cancel", job=str(id(job))), title), className="toast")
        )
    if notice := workspace.notice:
        fixes = [
            button(
                f"{option.replace('_', ' ').capitalize()}: {value}", do("reread", **{option: value})
            )
            for option, values in notice.choices.items()
            for value in values[:12]
        ]
        words = html.Div([html.P(notice.text), row(*fixes) if fixes else None])
        parts = [words, icon("×", do("dismiss"), "Dismiss")]
        toasts.append(html.Div(parts, className=f"toast notice {notice.tone}"))
    return toasts
