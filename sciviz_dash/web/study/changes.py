"""The features that change between the conditions, within the chosen class."""

from dataclasses import dataclass, replace

import pandas as pd
from dash import html

from sciviz_dash.analysis import comparison
from sciviz_dash.analysis.differences import Differences
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.charts import study as charts
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.errors import UserError
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import features
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.study import choose_feature, show_colouring
from sciviz_dash.session.context import Context
from sciviz_dash.session.turn import Turn, command
from sciviz_dash.web.controls import Markup, link, table, text_box, toggle
from sciviz_dash.web.study.conditions import chosen_class, with_caution
from sciviz_dash.web.tiles import Content, Plot

_LISTED = 50


@dataclass(frozen=True)
class _Chosen:
    class_name: str
    feature: str
    found: Differences
    of_counts: bool


def chosen(context: Context) -> _Chosen:
    """The user's feature if it was tested in this class, or else the surest."""
    changes = context.need(studies.changes(context.data, study_settings.question(context)))
    name = chosen_class(context, changes)
    if name not in changes.tested:
        raise UserError(f"{name} was not tested. {changes.skipped.get(name, '')}")
    found = changes.tested[name]
    feature = context.screen.compared_feature
    if feature is None or feature not in found.tests.index:
        feature = _surest_first(found.tests).index[0]
    return _Chosen("all cells" if name == "all" else name, feature, found, changes.of_counts)


def overview(context: Context) -> Content:
    """A volcano of genes, or a heatmap of a panel's medians."""
    shown = chosen(context)
    contrast = study_settings.contrast(context)
    tests = shown.found.tests
    caption = comparison.summary(tests, "genes" if shown.of_counts else "markers", shown.class_name)
    if shown.of_counts:
        chart = charts.volcano(tests, shown.feature)
        # The ring goes with the tile beside it, so paper has one only if the user put it there.
        ringed = shown.feature if context.screen.compared_feature else ""
        printed = charts.volcano(tests, ringed, printed=True)
        key = None
    else:
        chart = printed = charts.median_heatmap(shown.found, contrast)
        key = charts.heat_scale("Median less the row's mean", chart)
        rows = (
            "Each row"
            if len(tests) <= charts.MOST_MARKERS
            else f"Each of the surest {charts.MOST_MARKERS}"
        )
        caption += f" Stars mark them. {rows} has each donor's median: "
        caption += "darker above the row's mean, paler below."
    first, second = contrast.conditions
    if len(used := shown.found.levels.columns) < len(contrast.replicates):
        sizes = contrast.replicates["condition"][used].value_counts()
        caption += (
            f" Only {sizes[second]} against {sizes[first]} donors have enough of these cells."
        )
    chart = replace(chart, on_click=with_blank(choose_feature))
    title = f"{shown.class_name}: {second} against {first}"
    return Content(caption, [Plot(Exhibit(title, caption, printed, key), on_screen=chart)])


def table_tools(context: Context) -> list[Markup]:
    return [
        text_box("Find a feature's test", None, find_feature, "Find…"),
        link("CSV", export_table("changes"), "Download every test of every class"),
    ]


def surest(context: Context) -> Content:
    shown = chosen(context)
    tests = _surest_first(shown.found.tests)
    listed = tests[:_LISTED]
    rows = []
    for name, test in listed.iterrows():
        p = charts.p_text(test["p_adjusted"])
        rows.append(
            [
                toggle(name, choose_feature(name), name == shown.feature, kind="entry"),
                f"{test['effect']:+z.2f}".replace("-", "−"),
                html.Strong(p) if test["changed"] else with_caution(p, comparison.caution(test)),
            ]
        )
    headings = ["Gene", "log₂ fold change"] if shown.of_counts else ["Marker", "Difference"]
    body = table([*headings, "Adjusted p"], rows, [*map(choose_feature, listed.index)])
    caption = f"The first {_LISTED} of {len(tests):,}." if len(tests) > _LISTED else None
    return Content(caption, body=body)


def colour_tools(context: Context) -> list[Markup]:
    name = chosen(context).feature
    if name not in context.need(features(context.data)).expression.names:
        return []
    return [link("Colour the pictures by it", show_colouring(Colouring(kind="feature", name=name)))]


def by_donor(context: Context) -> Content:
    shown = chosen(context)
    test = shown.found.tests.loc[shown.feature]
    level = "log₂ counts per million" if shown.of_counts else "Median"
    levels = shown.found.levels.loc[shown.feature]
    chart = charts.level_points(levels, level, study_settings.contrast(context))
    title = f"{shown.feature} in {shown.class_name}"
    remarks = [f"Adjusted p {charts.p_text(test['p_adjusted'])}", comparison.caution(test)]
    caption = f"{', but '.join(filter(None, remarks))}."
    return Content(
        html.P([html.Strong(f"{title}. "), caption]), [Plot(Exhibit(title, caption, chart))]
    )


@command("work")
def find_feature(turn: Turn, text: str) -> None:
    name = turn.need(features(turn.data)).find(text)
    shown = chosen(turn)
    if name not in shown.found.tests.index:
        raise UserError(
            f"{name} was not tested in {shown.class_name}: it is too scarce or constant."
        )
    turn.show(compared_feature=name)


def _surest_first(tests: pd.DataFrame) -> pd.DataFrame:
    return tests.sort_values(["changed", "p_value"], ascending=[False, True])
