"""One picture of the cells, in the page's colouring, and the map of their classes."""

from dash import html

from sciviz_dash.basis.cards import UNLISTED
from sciviz_dash.basis.looks import BY_LABELS
from sciviz_dash.charts.colours import Groups
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.cell_types import choose_types_picture, mark_class
from sciviz_dash.session.commands.selecting import colour_by
from sciviz_dash.session.context import Context
from sciviz_dash.session.shown import chosen_class_picture, class_pictures
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, as_gradient, block, link, menu
from sciviz_dash.web.tiles import Content, plot_of

_GRAPH = "picture-plot-0"


def tools(context: Context) -> list[Markup]:
    names = {key: context.state.view(card).title for key, card in class_pictures(context).items()}
    return [menu("Picture", names, chosen_class_picture(context), choose_types_picture)]


def cells(context: Context) -> Content:
    plot = plot_of(context, ask_for("class_picture"))
    labels = context.state.labels
    said = " ".join(filter(None, [plot.exhibit.advice, labels.note if labels else ""]))
    notes = html.Small(said) if said else None
    return Content(plots=[plot], body=[_key(context, plot.exhibit.legend), notes])


def class_map(context: Context) -> Content:
    """Show which classes are alike, facing the same way as the picture of the cells."""
    card = class_pictures(context)[chosen_class_picture(context)]
    request = ask_for("class_map", card=card if card.id == UNLISTED else card.id)
    plot = plot_of(context, request, graph=_GRAPH, on_click=with_blank(mark_class))
    words = (
        f"Each circle is a {context.state.noun}: close ones are alike, and large ones vary more. "
        "Point at one for its name."
    )
    return Content(words, [plot])


def _key(context: Context, groups: Groups | None) -> Markup:
    """Make a key to any colouring but the labels, whose key is the table of classes."""
    if groups is None or context.state.colouring == BY_LABELS:
        return None
    parts: list[Markup] = [html.Strong(groups.title)]
    if groups.span:
        gradient = as_gradient(groups.colours)
        low, high = (html.Small(f"{end:.2g}") for end in groups.span)
        parts.append(block("scale", low, block("ramp", style={"background": gradient}), high))
    return block("key-row", *parts, link(f"Colour by {context.state.noun}", colour_by(BY_LABELS)))
