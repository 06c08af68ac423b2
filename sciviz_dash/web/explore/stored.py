"""The picture that came with the file, as a thumbnail that follows the colours and selection."""

from dataclasses import replace

from dash import html

from sciviz_dash.basis.cards import Card
from sciviz_dash.charts.spec import Chart
from sciviz_dash.dataset import matrices
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Failed
from sciviz_dash.session.commands.cards import compare_with_stored
from sciviz_dash.session.context import Context
from sciviz_dash.web import figures
from sciviz_dash.web.controls import Markup, link
from sciviz_dash.web.explore.plots import CardPlot

_KINDS = {"umap": "UMAP", "tsne": "t-SNE", "t-sne": "t-SNE"}


def title(context: Context) -> Markup:
    found = _card_and_kind(context)
    if found is None:
        return None
    card, kind = found
    enlarge = compare_with_stored(str(card.values["name"]))
    return [html.H2(f"The file's {kind}"), link("Show as a card", enlarge)]


def thumbnail(context: Context) -> Chart:
    found = _card_and_kind(context)
    if found is None:
        return figures.BLANK
    card, _ = found
    # It is drawn as the thumbnail of a card that only this context has.
    state = context.state.but(cards=[context.focus, card])
    alone = replace(context, state=state, screen=context.screen.but(large=True))
    plot = CardPlot(alone, card, context.need(picture(alone.views[card.id])), passing=True)
    return replace(plot.chart(), on_lasso=None, on_zoom=None)


def _card_and_kind(context: Context) -> tuple[Card, str] | None:
    """None if the file has no such picture of these cells, or a card already shows it."""
    names = matrices.stored_pictures(context.need(dataset(context.state.source)).adata)
    matches = [
        (name, kind) for key, kind in _KINDS.items() for name in names if key in name.lower()
    ]
    if not matches:
        return None
    name, kind = matches[0]
    card = Card(method="stored", id=-1).with_values({"name": name})
    shown = any(other.settings == card.settings for other in context.state.cards)
    if shown or isinstance(context.get(picture(context.state.view(card))), Failed):
        return None
    return card, kind
