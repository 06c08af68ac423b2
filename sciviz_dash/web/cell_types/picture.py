"""One picture of the cells, in the page's colouring."""

from dash import html

from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.looks import BY_LABELS
from sciviz_dash.charts import scatter
from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.spec import Cells
from sciviz_dash.dataset.matrices import stored_pictures
from sciviz_dash.queries.data import dataset, drawn_rows
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.views import View
from sciviz_dash.session.commands.cell_types import choose_types_picture
from sciviz_dash.session.commands.selecting import colour_by
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, as_gradient, block, link, menu
from sciviz_dash.web.explore.colourings import groups_for
from sciviz_dash.web.explore.plots import SKETCHED, axis_titles
from sciviz_dash.web.tiles import Content, Plot

# These never see the labels, so classes that lie apart in them do so on their own account.
_UNSUPERVISED = ("cpm", "umap", "tsne")


def tools(context: Context) -> list[Markup]:
    names = {key: view.title for key, view in _views(context).items()}
    return [menu("Picture", names, _chosen(context), choose_types_picture)]


def cells(context: Context) -> Content:
    state = context.state
    view = _views(context)[_chosen(context)]
    points = context.need(picture(view)).coordinates[:, :2]
    groups = groups_for(context, state.colouring)
    classes = groups_for(context) if groups.span else groups
    marked = None
    if state.labels and context.screen.marked_class in state.labels.ids and not groups.span:
        marked = groups_for(context).codes == state.labels.code_of(context.screen.marked_class)
    sample = context.need(drawn_rows(context.data, state.packed_labels, SKETCHED))
    bulk = scatter.bulk(points, sample, classes.at(sample))
    size = scatter.point_size(len(points), state.style.size)
    opacity = scatter.point_opacity(len(points), state.style.opacity)
    drawn = Cells(points, groups, size, opacity, selected=marked, bulk=bulk)
    names = scatter.class_names(points[sample], classes.at(sample))
    chart = scatter.plane([drawn], names if state.style.names else ())
    caption = "Drawn with the labels." if view.sees_labels else "Drawn without the labels."
    caption = caption if view.entry.refittable else "From the file."
    titles = axis_titles(view, context.need(picture(view)), always=True)[:2]
    card = next((c for c in state.cards if context.views[c.id] == view), Card(method=view.method))
    titled = scatter.plane(chart.marks, chart.notes, titles)
    exhibit = Exhibit(view.title, f"{len(points):,} cells. {caption}", titled, groups, card=card)
    return Content(plots=[Plot(exhibit, on_screen=chart)], body=_key(context, groups))


def _views(context: Context) -> dict[int | str, View]:
    """By method, by the name of a picture in the file, or by the id of a card."""
    views: dict[int | str, View] = {
        method: View(data=context.data, method=method) for method in _UNSUPERVISED
    }
    stored = View(data=context.data, method="stored")
    for name in stored_pictures(context.need(dataset(context.state.source)).adata):
        views[f"{name} in the file"] = stored.with_values({"name": name})
    for card, view in context.views.items():
        if view.method in _UNSUPERVISED and not view.links:
            views[view.method] = view
        elif view not in views.values():
            views[card] = view
    return views


def _chosen(context: Context) -> int | str:
    wanted = context.screen.types_picture
    return wanted if wanted in _views(context) else _UNSUPERVISED[0]


def _key(context: Context, groups: Groups) -> Markup:
    """The table of classes is the key to the labels."""
    if context.state.colouring == BY_LABELS:
        return None
    parts: list[Markup] = [html.Strong(groups.title)]
    if groups.span:
        gradient = as_gradient(groups.colours)
        low, high = (html.Small(f"{end:.2g}") for end in groups.span)
        parts.append(block("scale", low, block("ramp", style={"background": gradient}), high))
    return block("key-row", *parts, link("Colour by class", colour_by(BY_LABELS)))
