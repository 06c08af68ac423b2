"""The picture that came with the file, as a thumbnail that follows the colours and selection."""

from dash import html

from sciviz_dash.basis.cards import UNLISTED, Card
from sciviz_dash.charts.spec import BLANK, Chart
from sciviz_dash.dataset import matrices
from sciviz_dash.exhibits.card_plot import CardPlot, Showing
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Failed
from sciviz_dash.session.commands.cards import compare_with_stored
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, link


def title(context: Context) -> Markup:
    stored = _card_and_kind(context)
    if stored is None:
        return None
    card, kind = stored
    enlarge = compare_with_stored(str(card.values["name"]))
    return [html.H2(f"The file's {kind}"), link("Show as a card", enlarge)]


def thumbnail(context: Context) -> Chart:
    stored = _card_and_kind(context)
    if stored is None:
        return BLANK
    card, _ = stored
    state = context.state
    fitted = context.need(picture(state.view(card)))
    showing = Showing(size="thumbnail", passing=True, presenting=context.screen.presenting)
    return CardPlot(context, card, fitted, state.colouring, state.style, showing).chart()


def _card_and_kind(context: Context) -> tuple[Card, str] | None:
    """Find the file's UMAP or t-SNE of these cells, unless a card already shows it."""
    own = matrices.own_picture(context.need(dataset(context.state.source)).adata)
    if own is None:
        return None
    name, kind = own
    card = Card(method="stored", id=UNLISTED).with_values({"name": name})
    shown = any(other.settings == card.settings for other in context.state.cards)
    if shown or isinstance(context.get(picture(context.state.view(card))), Failed):
        return None
    return card, kind
