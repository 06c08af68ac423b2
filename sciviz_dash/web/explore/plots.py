"""A card's plot on the page: its size, and what each gesture on it does."""

from dataclasses import replace
from functools import partial

from sciviz_dash.basis.cards import Card
from sciviz_dash.charts.spec import Chart
from sciviz_dash.exhibits.card_plot import CardPlot, Showing
from sciviz_dash.queries.pictures import Picture
from sciviz_dash.session.command import Command, with_blank
from sciviz_dash.session.commands.gating import move_corner, move_gate
from sciviz_dash.session.commands.lassos import lasso
from sciviz_dash.session.commands.navigation import zoom
from sciviz_dash.session.context import Context
from sciviz_dash.web.display import pixels_of


def card_plot(context: Context, card: Card, picture: Picture, *, passing: bool = False) -> CardPlot:
    """Lay out a picture for its card. A `passing` one is a slider's frame or a preview."""
    state = context.state
    screen = context.screen
    is_roomy = screen.singled_out or len(state.cards) <= 2
    showing = Showing(
        pixels_of(context, f"plot-{state.cards.index(card)}"),
        "thumbnail" if is_thumbnail(context, card) else "roomy" if is_roomy else "usual",
        passing=passing,
        presenting=screen.presenting,
        gate_drags=_gate_drags,
    )
    return CardPlot(context, card, picture, state.colouring, state.style, showing)


def card_chart(context: Context, card: Card, picture: Picture, *, passing: bool = False) -> Chart:
    """Make a card's chart, with its gestures, and the zoom of the work that the page opened."""
    frame = context.frame_of(card.id)
    chart = replace(
        card_plot(context, card, picture, passing=passing).chart(),
        frame=frame,
        on_lasso=with_blank(partial(lasso, card.id, context.picture_key(card.id))),
        on_zoom=with_blank(partial(zoom, card.id, frame)),
    )
    opened = {(first.card, first.frame): first.seen for first in context.screen.first_zooms}
    match opened.get((card.id, frame)):
        case (x, y, z):
            return replace(chart, eye=(x, y, z))
        case (left, right, bottom, top):
            across = replace(chart.x, span=(left, right))
            return replace(chart, x=across, y=replace(chart.y, span=(bottom, top)))
    return chart


def is_thumbnail(context: Context, card: Card) -> bool:
    return context.screen.singled_out and card.id != context.focus.id


def _gate_drags(gate_id: int, swapped: bool) -> tuple[Command, Command]:
    return (
        with_blank(partial(move_gate, gate_id, swapped)),
        with_blank(partial(move_corner, gate_id, swapped)),
    )
