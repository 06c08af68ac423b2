"""Any chart of any view as an exhibit: with its title, its legend and a caption for paper."""

import re
from dataclasses import astuple, replace

import numpy as np

from sciviz_dash.basis import wording
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.charts import scatter
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import RINGS, Pixels
from sciviz_dash.charts.spec import Box, Cells, Chart, Ring
from sciviz_dash.errors import UserError
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.session.choices import turned_to
from sciviz_dash.session.context import Context
from sciviz_dash.session.sheet import Subject
from sciviz_dash.session.state import MAX_CARDS, Subfigure
from sciviz_dash.web import tasks
from sciviz_dash.web.details import tabs
from sciviz_dash.web.explore import scores
from sciviz_dash.web.explore.cards import chosen_markers, size_curve
from sciviz_dash.web.explore.plots import CardPlot

_GRAPHS = ("details-plot", *(f"plot-{position}" for position in range(MAX_CARDS)))
_OF_NO_CARD = ("markers", "gates", "cycle")
# What a graph on the page has around its axes.
_EDGE_PIXELS = 20


def as_it_was(context: Context, subfigure: Subfigure) -> Context:
    """The context in which a panel was added, on the data and the design as they are now."""
    now = context.state
    columns = context.need(dataset(now.source)).adata.obs.columns
    state = subfigure.state.but(source=now.source, own_labels=now.own_labels)
    screen = subfigure.screen.but(sweep=subfigure.sweep)
    return Context(state.keeping_columns(columns), screen, context.results)


def of_subfigure(context: Context, subfigure: Subfigure, pixels: Pixels = (420, 420)) -> Exhibit:
    """Its names are spaced for axes of that size."""
    then = as_it_was(context, subfigure)
    size = (pixels[0] + _EDGE_PIXELS, pixels[1] + _EDGE_PIXELS)
    screen = then.screen.but(plot_sizes=[(graph, size) for graph in _GRAPHS])
    found = _exhibit(replace(then, screen=screen), subfigure.subject)
    found = replace(found, chart=_framed(found.chart, pixels))
    if not context.state.sheet.rings:
        boxes = [box for box in found.chart.boxes if not isinstance(box, Ring)]
        caption = found.caption.replace(f" {RINGS}", "")
        found = replace(found, caption=caption, chart=replace(found.chart, boxes=boxes))
    if legend := found.legend:
        # That labels were renamed in the app is nothing to a reader.
        title = re.sub(r" \(edited\)( \d+)?$", "", legend.title)
        found = replace(found, legend=replace(legend, title=title))
    return replace(found, title=subfigure.title or found.title)


def on_screen(context: Context) -> dict[Subject, str]:
    """The charts of the view that is open, with their names."""
    found = {}
    for name, tile in tasks.TILES.get(context.screen.task, {}).items():
        content = outcome(lambda: tile.content(context))  # noqa: B023
        for number, plot in enumerate(content.value.plots if isinstance(content, Ready) else ()):
            found[Subject(kind="tile", tile=name, number=number)] = plot.exhibit.title
    if context.screen.task != "explore":
        return found
    for card, view in context.views.items():
        found[Subject(kind="card", number=card)] = view.title
        if view.entry.offers(Elbow):
            found[Subject(kind="elbow", number=card)] = "Elbow curve"
    found[Subject(kind="scores")] = "Scores"
    key = tabs.current(context)
    panel = outcome(lambda: tabs.DETAILS[key].panel(context))
    if isinstance(panel, Ready) and panel.value.chart:
        found[Subject(kind="details")] = tabs.titles(context)[key]
    return found


def _exhibit(context: Context, subject: Subject) -> Exhibit:
    match subject.kind:
        case "card":
            return _card(context, context.state.card(subject.number))
        case "elbow":
            card = context.state.card(subject.number)
            markers = ", ".join(chosen_markers(context, card))
            caption = _sentences(wording.parameters(card), f"Chosen: {markers}")
            return Exhibit("Elbow curve", caption, size_curve(context, card), card=card)
        case "scores":
            chart = replace(scores.bars(context), legend=True)
            return Exhibit("Scores", scores.about(context), chart)
        case "details":
            return _details(context)
        case "tile":
            tile = tasks.TILES.get(context.screen.task, {}).get(subject.tile)
            plots = tile.content(turned_to(context, subject)).plots if tile else ()
            if subject.number >= len(plots):
                raise UserError("This chart can no longer be drawn from these data.")
            return plots[subject.number].exhibit


def _card(context: Context, card: Card) -> Exhibit:
    view = context.views[card.id]
    plot = CardPlot(context, card, context.need(picture(view)), printed=True)
    lines = [f"{len(context.need(features(context.data)).rows):,} cells"]
    lines.append(wording.parameters(wording.as_fitted(view, plot.picture)))
    if card.entry.offers(Elbow):
        lines.append(f"Markers: {', '.join(chosen_markers(context, card))}")
    if any(step.extends_paper for step in (card, *card.links)):
        lines.append("Extends the published method")
    if isinstance(judged := outcome(lambda: judgement(context, card)), Ready):
        lines += [judged.value.grade, judged.value.figures]
    return Exhibit(
        view.title, _sentences(*lines, *plot.notes()), plot.chart(), plot.groups, card=card
    )


def _details(context: Context) -> Exhibit:
    key = tabs.current(context)
    panel = tabs.DETAILS[key].panel(context)
    if panel.chart is None:
        raise UserError("The details panel shows no chart at the moment.")
    title = tabs.titles(context)[key]
    if key == "scores":
        return Exhibit(title, panel.caption, replace(panel.chart, legend=True))
    if key in _OF_NO_CARD:
        return Exhibit(title, panel.caption, panel.chart, panel.legend)
    view = context.views[context.focus.id]
    caption = _sentences(wording.parameters(view), panel.caption)
    return Exhibit(f"{title}: {view.title}", caption, panel.chart, panel.legend, card=context.focus)


def _framed(chart: Chart, pixels: Pixels) -> Chart:
    """On the bulk of its cells, as the screen is until the user zooms."""
    cells = next((mark for mark in chart.marks if isinstance(mark, Cells)), None)
    if not (cells and cells.bulk) or chart.x.span or cells.bulk == scatter.extent(cells.positions):
        return chart
    corners = np.reshape(astuple(scatter.padded(cells.bulk)), (2, 2))
    if chart.equal_scales and not chart.below:
        half = scatter.units_per_pixel(corners, pixels) * np.array(pixels) / 2
        corners = corners.mean(axis=0) + np.array([-half, half])
    return scatter.cropped(chart, Box(*corners.ravel().tolist()))


def _sentences(*parts: str) -> str:
    return " ".join(f"{part.removesuffix('.')}." for part in parts if part)
