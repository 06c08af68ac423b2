"""The cards of a shared file. Each has a stored picture, a pose, at some stops of its slider."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sciviz_dash.basis import wording
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.basis.looks import BY_LABELS, Style
from sciviz_dash.basis.remarks import Remark
from sciviz_dash.charts import raster
from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.charts.spec import Cells, Chart
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.card_plot import CardPlot, Showing
from sciviz_dash.exhibits.loadings import ElbowCurve, chosen_markers
from sciviz_dash.exports.share.parcel import Parcel
from sciviz_dash.exports.share.sliders import Track, live_slider, track_of
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.methods.parameters import Slider, value_text
from sciviz_dash.queries.pictures import Picture, draft, picture
from sciviz_dash.queries.results import Failed, outcome, value_of
from sciviz_dash.session.command import Command
from sciviz_dash.session.context import Context

# The sliders share room for so many cells' places, but each has between these many pictures.
_PLACES = 3_300_000
_FEWEST_POSES = 8
_MOST_POSES = 21
# Each of these is solved exactly, and judged.
_POSES_IN_A_LESSON = 9
# Names are placed for a plot of each of these sizes, and the script takes the largest that fits.
_SIZES = ((320, 200), (470, 260), (320, 320), (420, 420), (760, 480), (540, 540), (900, 640))
_ELBOW_PIXELS = (150, 150)


@dataclass(frozen=True)
class Focus:
    """The card that a lesson's step is about, with the `details` that go beside each picture.

    If the step invites a move of a `slider`, that is the live one, and all its poses are judged.
    """

    card_id: int
    details: Callable[[Parcel], Json | None]
    slider: Slider | None = None
    invites: float | None = None


def with_drawn_cards(context: Context) -> tuple[Context, list[str]]:
    """Leave out the cards that have no picture, as for want of labels, and give their titles."""
    failed = {
        card.id: answer.message
        for card in context.state.cards
        if isinstance(answer := context.get(picture(context.views[card.id])), Failed)
    }
    drawn = [card for card in context.state.cards if card.id not in failed]
    if not drawn:
        raise UserError(f"No card has a picture to share. {next(iter(failed.values()))}")
    titles = [context.views[card_id].title for card_id in failed]
    return Context(context.state.but(cards=drawn), context.screen, context.results), titles


def cards(parcel: Parcel, focus: Focus | None = None) -> list[Json]:
    state = parcel.context.state
    n_live = sum(live_slider(card) is not None for card in state.cards)
    n_poses = _PLACES // (len(parcel.rows) * max(n_live, 1))
    n_poses = min(max(n_poses, _FEWEST_POSES), _MOST_POSES)
    return [
        _card(parcel, card, n_poses, focus if focus and focus.card_id == card.id else None)
        for card in state.cards
    ]


def _card(parcel: Parcel, card: Card, n_poses: int, focus: Focus | None) -> Json:
    context = parcel.context
    view = context.views[card.id]
    described: Json = {
        "title": view.title,
        "colour": CARD_COLOURS[context.state.cards.index(card)],
        "summary": card.entry.summary,
        "extension": card.extension,
        "named": not (card.arrows or _style(parcel).split_by),
    }
    taught = focus.slider if focus else None
    parameter = taught or live_slider(card)
    described["settings"] = wording.each_parameter(view, without=parameter)
    if parameter is None:
        return described | {"poses": [_judged(parcel, card, focus) | {"stop": 0}], "home": 0}
    track = track_of(context, card, parameter, focus.invites if focus else None)
    poses = [
        _pose(parcel, card, track, value, focus) | {"stop": track.stops.index(value)}
        for value in track.stored(_POSES_IN_A_LESSON if taught else n_poses)
    ]
    slider = {
        "label": parameter.label,
        "help": parameter.help,
        "values": [value_text(stop) for stop in track.stops],
        "invited": None if track.invites is None else track.stops.index(track.invites),
    }
    return described | {"slider": slider, "poses": poses, "home": track.stops.index(track.own)}


def _pose(parcel: Parcel, card: Card, track: Track, value: float, focus: Focus | None) -> Json:
    if value == track.own:
        return _judged(parcel, card, focus)
    context = parcel.context
    moved = card.with_values({track.parameter.name: value})
    then = Context(context.state.with_card(moved), context.screen, context.results)
    if focus and focus.slider:
        return _judged(parcel.of(then), moved, focus)
    plot = _plot(parcel, then, moved, then.need(draft(then.views[card.id])), passing=True)
    return {"cells": parcel.figure(_chart(parcel, plot), _SIZES[0])["layout"]["meta"]["cells"]}


def _judged(parcel: Parcel, card: Card, focus: Focus | None) -> Json:
    """Describe an exact picture, with all that is said of it."""
    context = parcel.context
    plot = _plot(parcel, context, card, context.need(picture(context.views[card.id])))
    chart = _chart(parcel, plot)
    figure = parcel.figure(chart, _SIZES[0])
    notes = [parcel.said(note) for note in plot.notes_on_card()]
    judged: Json = {
        "figure": figure,
        "roomier": [{"pixels": size, "names": raster.notes(chart, size)} for size in _SIZES[1:]],
        "notes": notes,
        "mark": plot.mark_for(notes),
        "equation": wording.equation(card),
        "verdict": _verdict(parcel, card),
        "details": focus.details(parcel) if focus else None,
    }
    if card.entry.offers(Elbow):
        judged["markers"] = chosen_markers(context, card)
    if card.entry.offers(Elbow) and focus and focus.slider:
        curve = ElbowCurve(card=card).draw(context, _ELBOW_PIXELS)
        clickable = replace(curve.on_screen or curve.chart, on_click=Command("size"))
        judged["elbow"] = parcel.figure(clickable, _ELBOW_PIXELS)
    return {"cells": figure["layout"]["meta"].pop("cells"), "judged": judged}


def _verdict(parcel: Parcel, card: Card) -> Json | None:
    if parcel.context.state.labels is None:
        return None
    answer = outcome(lambda: judgement(parcel.context, card))
    if isinstance(answer, Failed):
        return remark(parcel, Remark(evidence=answer.message)) | {"words": ""}
    judged = value_of(answer)
    return remark(parcel, judged.on_picture) | {"words": parcel.said(judged.text)}


def remark(parcel: Parcel, own: Remark) -> Json:
    """Describe a remark, less its advice, which is for someone who has the app."""
    said = {"headline": parcel.said(own.headline), "evidence": parcel.said(own.evidence)}
    return {"tone": own.tone or "", "sign": own.sign} | said


def _plot(
    parcel: Parcel, context: Context, card: Card, fitted: Picture, *, passing: bool = False
) -> CardPlot:
    """Lay out a picture by its labels. The script puts the reader's colours on it."""
    is_roomy = len(context.state.cards) <= 2
    showing = Showing(_SIZES[0], "roomy" if is_roomy else "usual", passing=passing)
    style = _style(parcel)
    own_cells = replace(fitted, second_file=None)
    return CardPlot(context, card.but(colouring=None), own_cells, BY_LABELS, style, showing)


def _style(parcel: Parcel) -> Style:
    """Give the work's style. A plot is split only by a column that the file holds."""
    return parcel.context.state.style.keeping_columns(parcel.holdings.all_columns)


def _chart(parcel: Parcel, plot: CardPlot) -> Chart:
    """Give a plot's chart, of the cells that are drawn and with no ids unless they go in."""
    chart = plot.chart()
    cells, *lines = chart.marks
    assert isinstance(cells, Cells)
    rows = parcel.rows
    drawn = replace(
        cells,
        positions=cells.positions[rows],
        groups=cells.groups.at(rows),
        opacity=parcel.opacity,
        names=cells.names[rows] if parcel.holdings.cell_ids and cells.names is not None else None,
        selected=None,
    )
    return replace(
        chart,
        marks=[drawn, *lines],
        frame="shared",
        on_lasso=Command("lasso"),
        on_zoom=Command("zoom"),
    )
