"""A card around its plot: the title row, its state, its notes and its controls."""

from dataclasses import replace
from functools import partial

from dash import html

from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.charts.features import elbow_curve
from sciviz_dash.charts.spec import Axis, Chart
from sciviz_dash.exports.reports import value_text
from sciviz_dash.methods.extras import Elbow, PanelAccuracy
from sciviz_dash.queries.data import features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.results import Ready, Result, outcome
from sciviz_dash.queries.verdicts import panel_accuracy
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.cards import set_card, set_method, set_parameter
from sciviz_dash.session.commands.labels import find_clusters
from sciviz_dash.session.commands.navigation import enlarge, set_screen, toggle_card_settings
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import Card
from sciviz_dash.web import figures
from sciviz_dash.web.controls import Markup, button, command_menu, icon, link, menu, swatch
from sciviz_dash.web.explore.colourings import groups_for
from sciviz_dash.web.explore.parameters import control
from sciviz_dash.web.explore.plots import CardPlot
from sciviz_dash.web.explore.sidebar import method_groups
from sciviz_dash.web.obstacles import obstacle, or_obstacle


def plot_of(context: Context, card: Card) -> Result[CardPlot]:
    """Ready once both the picture and its colours are."""

    def gather() -> CardPlot:
        found = context.need(picture(context.views[card.id]))
        groups_for(context, card.colouring or context.state.colouring)
        return CardPlot(context, card, found)

    return outcome(gather)


def classes(context: Context, card: Card) -> str:
    marks = {
        "card": True,
        "focused": card.id == context.focus.id,
        "with-elbow": card.entry.offers(Elbow),
        "stale": not isinstance(plot_of(context, card), Ready),
    }
    return " ".join(filter(marks.get, marks))


def head(context: Context, card: Card) -> Markup:
    position = context.state.cards.index(card)
    summary = card.entry.summary
    if card.links or card.fitted:
        summary = context.views[card.id].title
        summary += f", fitted on {card.fitted_name}" if card.fitted else ""
    change = partial(set_method, card.id)
    methods = method_groups(context, change)
    return [
        swatch(CARD_COLOURS[position]),
        command_menu(f"Method of card {position + 1}", {}, change(card.method), methods),
        html.Span("extended", className="badge", title=card.entry.extension)
        if card.extends_paper
        else None,
        html.Span(summary, className="summary", title=summary),
        link("All cards", set_screen("enlarged", False), "Escape")
        if context.screen.enlarged
        else icon("⤢", enlarge(card.id, None), "Enlarge"),
        icon("⋯", toggle_card_settings(card.id), "More settings"),
    ]


def status(context: Context, card: Card) -> Markup:
    plot = plot_of(context, card)
    if isinstance(plot, Ready):
        return None
    unlabelled = context.state.labels is None and context.views[card.id].sees_labels
    remedy = button("Find clusters", find_clusters(None), kind="primary")
    return obstacle(plot, remedy if unlabelled else None)


def notes(context: Context, card: Card) -> Markup:
    plot = plot_of(context, card)
    if not isinstance(plot, Ready):
        return None
    sentences = plot.value.notes()
    if card.searched and context.state.labels and not context.state.labels.derived:
        unseen = context.get(context.state.verdict_on(card))
        if isinstance(unseen, Ready):
            count = len(unseen.value.picture.rows)
            sentences.insert(0, f"Judged on the {count:,} cells that Auto-tune never saw.")
    if card.held_out_curve:
        curve = context.get(_accuracy_of(context, card))
        sentences += curve.value.notes if isinstance(curve, Ready) else ()
    words = " ".join(sentences)
    return html.Span(words, title=words)


def main_controls(context: Context, card: Card) -> Markup:
    unfolded = [parameter for parameter in card.entry.in_use(card.values) if not parameter.folded]
    parts = [control(context, card, p, playable=p is unfolded[0]) for p in unfolded]
    if card.entry.offers(Elbow):
        markers = outcome(lambda: chosen_markers(context, card))
        listed = ", ".join(markers.value) if isinstance(markers, Ready) else ""
        count = (
            html.Strong(f"{len(markers.value)} markers: ") if isinstance(markers, Ready) else "…"
        )
        words = html.Span([count, listed])
        parts.append(button(words, enlarge(card.id, "loadings"), listed, "markers"))
    return parts


def chosen_markers(context: Context, card: Card) -> list[str]:
    chosen = context.need(picture(context.views[card.id])).extra(Elbow).chosen
    return list(context.need(features(context.data)).names[list(chosen)])


def elbow(context: Context, card: Card) -> Markup:
    if not card.entry.offers(Elbow):
        return None
    found = context.need(picture(context.views[card.id])).extra(Elbow)
    names = {False: found.score_name, True: "Held-out accuracy"}
    show = partial(set_card, card.id, "held_out_curve")
    resize = with_blank(partial(set_parameter, card.id, "size"))
    curve = or_obstacle(
        lambda: figures.graph(replace(size_curve(context, card), y=Axis(), on_click=resize))
    )
    return [menu("Curve", names, card.held_out_curve, show), curve]


def size_curve(context: Context, card: Card) -> Chart:
    """The search's score against the number of markers, or else held-out accuracy."""
    found = context.need(picture(context.views[card.id])).extra(Elbow)
    if not card.held_out_curve:
        return elbow_curve(found, found.scores, found.score_name)
    return elbow_curve(
        found, context.need(_accuracy_of(context, card)).accuracy, "Held-out accuracy"
    )


def _accuracy_of(context: Context, card: Card) -> Query[PanelAccuracy]:
    # The curve is the same at every size, so a click on it finds it ready.
    view = context.views[card.id].with_values({"size": 0}).but(second_file=None)
    return panel_accuracy(view, context.state.holding_out)


def equation(context: Context, card: Card) -> Markup:
    values = {name: value_text(value) for name, value in card.settings}
    if card.entry.offers(Elbow) and not card.values["size"]:
        values["size"] = "elbow's"
    return card.entry.equation_for(card.values).format(**values)
