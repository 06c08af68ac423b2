"""The features that change with the condition, within the chosen class."""

from dash import html

from sciviz_dash.analysis import comparison
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.charts import study as charts
from sciviz_dash.exhibits.changes import TestedClass
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.queries.data import features
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.study import choose_feature, find_feature, show_colouring
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, link, table, text_box, toggle
from sciviz_dash.web.study.conditions import chosen_subject, key_of, with_caution
from sciviz_dash.web.tiles import Content, captioned, plot_of

_LISTED = 50


def chosen(context: Context) -> tuple[TestedClass, str]:
    """Give the tests of the class that is shown, and the name of the feature."""
    subject = chosen_subject(context)
    tested = subject.tested(context)
    return tested, subject.shown_feature(tested)


def overview(context: Context) -> Content:
    return captioned(plot_of(context, ask_for("changes"), on_click=with_blank(choose_feature)))


def table_title(context: Context) -> str:
    noun = context.state.recipe.noun
    # Compare treats any other measurements as a panel's markers.
    return "Top markers" if noun == "feature" else f"Top {noun.plural}"


def table_tools(context: Context) -> list[Markup]:
    return [
        text_box("Find a gene or marker's test", None, find_feature, "Find…"),
        link("CSV", export_table("changes"), "Download all the tests"),
    ]


def surest(context: Context) -> Content:
    tested, feature = chosen(context)
    contrast = study_settings.contrast(context)
    tests = tested.surest_first
    listed = tests[:_LISTED]
    rows = []
    for name, test in listed.iterrows():
        p = charts.p_text(test["p_adjusted"])
        rows.append(
            [
                toggle(name, choose_feature(name), name == feature, kind="entry"),
                charts.effect_text(test["effect"], contrast),
                html.Strong(p) if test["changed"] else with_caution(p, comparison.caution(test)),
            ]
        )
    effect = charts.effect_title(contrast, of_counts=tested.of_counts)
    headings = [
        "Gene" if tested.of_counts else "Marker",
        html.Span(effect, title=f"This is {contrast.direction}."),
    ]
    body = table([*headings, "Adjusted p"], rows, [*map(choose_feature, listed.index)])
    caption = f"The top {_LISTED} of {len(tests):,} in" if len(tests) > _LISTED else "In"
    caption += f" {tested.title}. Click one to plot it."
    return Content(caption, body=body)


def colour_tools(context: Context) -> list[Markup]:
    _, name = chosen(context)
    if name not in context.need(features(context.data)).expression.names:
        return []
    return [link("Colour cells by it", show_colouring(Colouring(kind="feature", name=name)))]


def by_donor(context: Context) -> Content:
    plot = plot_of(context, ask_for("levels"))
    caption = html.P([html.Strong(f"{plot.exhibit.title}. "), plot.exhibit.caption])
    return Content(caption, [plot], key_of(plot))
