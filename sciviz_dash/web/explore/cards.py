"""A card around its plot: the title row, its state, its notes and its controls."""

from functools import partial

from dash import html

from sciviz_dash.basis import wording
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.looks import BY_DENSITY
from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.exhibits.card_plot import CardPlot
from sciviz_dash.exhibits.colourings import groups_for
from sciviz_dash.exhibits.loadings import accuracy_by_size, chosen_markers
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.methods.parameters import Parameter, Weights
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready, Result, outcome
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.cards import set_card, set_method, set_parameter
from sciviz_dash.session.commands.labels import find_clusters
from sciviz_dash.session.commands.navigation import (
    enlarge,
    set_screen,
    show_all_cards,
    show_large,
    toggle_card_settings,
)
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web import figures
from sciviz_dash.web.controls import (
    Markup,
    block,
    button,
    command_menu,
    folded,
    hint,
    icon,
    link,
    menu,
    swatch,
)
from sciviz_dash.web.explore.parameters import control
from sciviz_dash.web.explore.plots import card_plot, is_thumbnail
from sciviz_dash.web.explore.sidebar import method_groups
from sciviz_dash.web.obstacles import obstacle, or_obstacle
from sciviz_dash.web.tiles import add_button, plot_of

# About as many letters of the markers' names as a small card, and a large one, has room for.
_MARKER_LETTERS = {False: 34, True: 110}
_CONTROLS_IN_A_ROW = 3


def ready_plot(context: Context, card: Card) -> Result[CardPlot]:
    """Give a card's plot, once both its picture and its colours are ready."""

    def gather() -> CardPlot:
        fitted = context.need(picture(context.views[card.id]))
        groups_for(context, card.colouring or context.state.colouring, context.views[card.id])
        return card_plot(context, card, fitted)

    return outcome(gather)


def classes(context: Context, card: Card, preview: str | None) -> str:
    marks = {
        "card": True,
        "focused": card.id == context.focus.id,
        "with-elbow": card.entry.offers(Elbow),
        "few-controls": _has_few_controls(card),
        "thumbnail": is_thumbnail(context, card),
        "previewed": preview,
        "stale": not isinstance(ready_plot(context, card), Ready),
    }
    return " ".join(filter(marks.get, marks))


def _has_few_controls(card: Card) -> bool:
    """Say whether a card's controls would fit in one row beneath its plot."""
    shown = _unfolded(card)
    is_tall = card.entry.offers(Elbow) or any(isinstance(p, Weights) for p in shown)
    return len(shown) <= _CONTROLS_IN_A_ROW and not is_tall


def _unfolded(card: Card) -> list[Parameter]:
    return [parameter for parameter in card.entry.in_use(card.values) if not parameter.folded]


def head(context: Context, card: Card) -> Markup:
    position = context.state.cards.index(card)
    colour = swatch(CARD_COLOURS[position])
    if is_thumbnail(context, card):
        title = context.views[card.id].title
        return [colour, button(title, set_screen("focus", card.id), f"Show {title}", "whole")]
    screen = context.screen
    change = partial(set_method, card.id)
    methods = method_groups(context, change)
    purpose = card.entry.summary
    beside = icon("◫", enlarge(card.id, None), "Enlarge beside the details")
    return [
        colour,
        command_menu(f"Method of card {position + 1}", {}, change(card.method), methods, purpose),
        html.Span("extended", className="badge", title=card.extension)
        if card.extends_paper
        else None,
        html.Span(html.Small(purpose), className="gap"),
        link("All cards", show_all_cards(), "Escape") if screen.singled_out else None,
        add_button(ask_for("picture", card=card.id)),
        None if screen.enlarged else beside,
        None if screen.large else icon("⤢", show_large(card.id), "One large plot"),
        icon("⋯", toggle_card_settings(card.id), "More settings"),
    ]


def about(context: Context, card: Card) -> Markup:
    """Say what the method does, unless this card has something of its own to say."""
    own = []
    if card.links or card.fitted:
        fitted = f", fitted on {card.fitted_name}" if card.fitted else ""
        own.append(f"{context.views[card.id].title}{fitted}.")
    if card.colouring == BY_DENSITY:
        own.append("Coloured by density.")
    elif card.colouring:
        groups = groups_for(context, card.colouring, context.views[card.id])
        scale = f", from {groups.span[0]:.3g} to {groups.span[1]:.3g}" if groups.span else ""
        own.append(f"Coloured by {groups.title}{scale}.")
    return hint(" ".join(own)) if own else hint(card.entry.summary, "summary")


def status(context: Context, card: Card, preview: str | None) -> Markup:
    plot = ready_plot(context, card)
    if preview:
        return block("preview-note", preview, None if isinstance(plot, Ready) else obstacle(plot))
    if isinstance(plot, Ready):
        return None
    unlabelled = context.state.labels is None and context.views[card.id].sees_labels
    remedy = button("Find clusters", find_clusters(None), kind="primary")
    return obstacle(plot, remedy if unlabelled else None)


def notes(context: Context, card: Card) -> Markup:
    plot = ready_plot(context, card)
    if not isinstance(plot, Ready):
        return None
    sentences = plot.value.notes_on_card()
    if card.held_out_curve:
        curve = context.get(accuracy_by_size(context.state, card))
        sentences += curve.value.notes if isinstance(curve, Ready) else ()
    mark = plot.value.mark_for(sentences)
    return folded(mark, "Notes on this picture", sentences) if sentences else None


def main_controls(context: Context, card: Card) -> Markup:
    unfolded = _unfolded(card)
    return [control(context, card, p, playable=p is unfolded[0]) for p in unfolded]


def markers(context: Context, card: Card) -> Markup:
    """Name the first few markers. A click lists them all."""
    if not card.entry.offers(Elbow):
        return None
    names = chosen_markers(context, card)
    room = _MARKER_LETTERS[context.screen.singled_out or len(context.state.cards) == 1]
    shown = [name for at, name in enumerate(names) if len(", ".join(names[: at + 1])) <= room]
    listed = ", ".join(shown)
    if len(shown) < len(names):
        listed += f" and {len(names) - len(shown)} more" if shown else "see the list"
    words = [html.Strong(f"{len(names)} markers: "), listed]
    return button(words, enlarge(card.id, "loadings"), ", ".join(names), "markers")


def elbow(context: Context, card: Card) -> Markup:
    if not card.entry.offers(Elbow):
        return None
    context.need(picture(context.views[card.id]))
    names = {False: "Search score", True: "Test accuracy"}
    show = partial(set_card, card.id, "held_out_curve")
    resize = with_blank(partial(set_parameter, card.id, "size"))
    request = ask_for("elbow", card=card.id)
    curve = or_obstacle(
        lambda: figures.graph(plot_of(context, request, on_click=resize).chart, f"curve-{card.id}")
    )
    add = add_button(request, "the elbow curve")
    return [block("curve-head", menu("Curve", names, card.held_out_curve, show), add), curve]


def equation(context: Context, card: Card) -> Markup:
    return wording.equation(card)
