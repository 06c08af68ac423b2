"""The page's charts gathered for export, with their titles, parameters and legend."""

import html
from dataclasses import replace

import numpy as np

from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.errors import UserError
from sciviz_dash.exports import reports
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.queries.data import features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.session.context import Context
from sciviz_dash.session.judgement import judgement
from sciviz_dash.session.screen import Sheet
from sciviz_dash.session.state import Card
from sciviz_dash.web import figures
from sciviz_dash.web.details import tabs
from sciviz_dash.web.explore import scores
from sciviz_dash.web.explore.cards import chosen_markers, size_curve
from sciviz_dash.web.explore.plots import RINGS, CardPlot


def chosen_sheet(context: Context) -> Sheet:
    """The user's choice, while its card is still there."""
    sheet = context.screen.sheet
    view = context.views.get(sheet.card)
    gone = sheet.kind in ("card", "elbow") and view is None
    changed = sheet.kind == "elbow" and view and not view.entry.offers(Elbow)
    return Sheet() if gone or changed else sheet


def exhibits(context: Context) -> list[Exhibit]:
    sheet = chosen_sheet(context)
    cards = context.state.cards
    match sheet.kind:
        case "cards":
            drawn = [
                c for c in cards if isinstance(context.get(picture(context.views[c.id])), Ready)
            ]
            return [_card(context, card) for card in drawn or cards]
        case "card":
            return [_card(context, context.state.card(sheet.card))]
        case "elbow":
            card = context.state.card(sheet.card)
            markers = ", ".join(chosen_markers(context, card))
            caption = f"{reports.parameters(card)}. Chosen: {markers}"
            return [Exhibit("Elbow curve", caption, size_curve(context, card))]
        case "scores":
            space = context.need(features(context.data)).space_name
            caption = f"Against {space}. Hatched scores are inflated by the labels."
            return [Exhibit("Scores", caption, replace(scores.all_bars(context), legend=True))]
        case "details":
            return [_details(context)]


def _card(context: Context, card: Card) -> Exhibit:
    view = context.views[card.id]
    plot = CardPlot(context, card, context.need(picture(view)), printed=True)
    lines = [reports.parameters(reports.as_fitted(view, plot.picture))]
    if card.entry.offers(Elbow):
        lines[0] += f": {', '.join(chosen_markers(context, card))}"
    if any(step.extends_paper for step in (card, *card.links)):
        lines.append("Extends the published method.")
    if isinstance(judged := outcome(lambda: judgement(context, card)), Ready):
        lines.append(f"{judged.value.grade}. {judged.value.figures}")
    if plot.denied_islands:
        lines.append(RINGS)
    return Exhibit(view.title, "\n".join(filter(None, lines)), plot.chart(), plot.groups)


def _details(context: Context) -> Exhibit:
    key = tabs.current(context)
    panel = tabs.DETAILS[key].panel(context)
    if panel.chart is None:
        raise UserError("The details panel shows no chart at the moment.")
    view = context.views[context.focus.id]
    caption = f"{reports.parameters(view)}. {panel.caption}".lstrip(". ")
    return Exhibit(f"{tabs.titles(context)[key]}: {view.title}", caption, panel.chart, panel.legend)


def as_page(title: str, shown: list[Exhibit]) -> str:
    """One HTML file that needs no server."""
    from plotly.io import to_html

    parts: list[str] = []
    for exhibit in shown:
        legend = exhibit.chart.legend or exhibit.legend is not None
        figure = figures.figure(replace(exhibit.chart, legend=legend))
        figure["layout"] |= {"dragmode": "pan", "height": 460, "meta": None}
        plot = to_html(
            figure,
            config={"displaylogo": False, "showSendToCloud": False, "scrollZoom": True},
            include_plotlyjs=not parts,
            full_html=False,
            validate=False,
            default_height="460px",
        )
        words = f"<h2>{html.escape(exhibit.title)}</h2><p>{html.escape(exhibit.caption)}</p>"
        parts.append(f"<section>{words}{plot}</section>")
    columns = int(np.ceil(np.sqrt(len(shown))))
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{html.escape(title)}</title>'
        '<link rel="icon" href="data:,"><style>'
        "body{font:14px system-ui;color:#1d2430;margin:24px}"
        "p{white-space:pre-line}"
        f"main{{display:grid;gap:24px;grid-template-columns:repeat({columns},minmax(0,1fr))}}</style>"
        f"<h1>{html.escape(title)}</h1><main>{''.join(parts)}</main></html>"
    )
