"""What stands in for a result: its progress, or why there is none."""

from collections.abc import Callable

from dash import html

from sciviz_dash.queries.results import Failed, Pending, Ready, outcome
from sciviz_dash.session.commands.navigation import cancel, run_again
from sciviz_dash.web.controls import Markup, attributes, block, button, row


def progress(job: str, title: str = "") -> html.Div:
    """Make a job's progress bar. The page's script fills it in, so that waiting redraws nothing."""
    return block(
        "working",
        # Without a key, whatever follows the bar would inherit the words that the script wrote.
        html.Span(key="doing", className="doing", **attributes(data_title=title)),
        html.Progress(value="0", max="1", **attributes(aria_label="Progress")),
        button("Cancel", cancel(job)),
        data_job=job,
    )


def obstacle(reason: Pending | Failed, remedy: Markup = None) -> html.Div:
    if isinstance(reason, Pending):
        return progress(reason.job)
    if reason.worth_retrying:
        remedy = button("Run again", run_again())
    return block("obstacle", html.P(reason.message), row(remedy))


def or_obstacle(draw: Callable[[], Markup]) -> Markup:
    drawn = outcome(draw)
    return drawn.value if isinstance(drawn, Ready) else obstacle(drawn)
