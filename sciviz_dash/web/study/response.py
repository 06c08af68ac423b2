"""Response: the classes in order, and for the chosen one its donors and its features."""

from dataclasses import replace

from dash import html

from sciviz_dash.basis.response import all_responses, pair, summary
from sciviz_dash.charts import response as charts
from sciviz_dash.charts.study import SIDES
from sciviz_dash.exhibits.response import OfResponse
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.data import use_all_cells
from sciviz_dash.session.commands.response import explore_response, opened_response, show_feature
from sciviz_dash.session.commands.study import choose_class
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for, subject_for
from sciviz_dash.web.controls import Markup, block, button, link, row, swatch
from sciviz_dash.web.tiles import Content, captioned, plot_of


def chosen(context: Context) -> OfResponse:
    subject = subject_for(context, ask_for("response_donors"))
    assert isinstance(subject, OfResponse)
    return subject


def download(context: Context) -> list[Markup]:
    return [link("CSV", export_table("response"), "Download all the responses")]


def ranking(context: Context) -> Content:
    plot = plot_of(context, ask_for("response"))
    marked = charts.ranking(all_responses(context).tested, chosen(context).class_name(context))
    chart = replace(marked, on_click=with_blank(choose_class))
    about = "The longer its bar, the better single cells reveal the condition. Dots are donors."
    return Content(f"{summary(context)} {about}", [replace(plot, chart=chart)])


def explore_tools(context: Context) -> list[Markup]:
    command = explore_response(chosen(context).class_name(context))
    return [link("Open in Explore", command, "Show these cells alone, by condition, with HSS-LDA")]


def way_back(context: Context) -> Content | None:
    """Give what stands in for Compare, while Open in Explore has left only one class on screen."""
    opened = opened_response(context)
    if opened is None or not opened.narrowed:
        return None
    words = html.P(
        f"Open in Explore left only the cells of “{opened.name}” on screen. "
        "Go back to all cells to see the comparison again."
    )
    back = button("Back to all cells", use_all_cells(), kind="primary")
    return Content(body=block("obstacle", words, row(back)))


def by_donor(context: Context) -> Content:
    plot = plot_of(context, ask_for("response_donors"))
    words = html.P([html.Strong(f"{plot.exhibit.title}. "), plot.exhibit.caption])
    sides = zip(SIDES, pair(context).conditions, strict=True)
    key = block("key-row", *(html.Small([swatch(colour), name]) for colour, name in sides))
    return Content(words, [plot], key)


def features(context: Context) -> Content:
    return captioned(
        plot_of(context, ask_for("response_features"), on_click=with_blank(show_feature))
    )
