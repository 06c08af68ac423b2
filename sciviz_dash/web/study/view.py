"""The Compare view's tiles. Each name is a class in the style sheet, which places it."""

from sciviz_dash.basis import study_settings
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.pathways import all_pathways
from sciviz_dash.exhibits.response import tested_classes
from sciviz_dash.exhibits.shares import composition_title, proportions_title
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup
from sciviz_dash.web.study import changes, conditions, pathways, question, response
from sciviz_dash.web.tiles import Content, Tabs, Tile


def _with_comparison(context: Context) -> None:
    if response.way_back(context):
        raise UserError("Only the cells of one response are on screen.")
    study_settings.contrast(context)


def _with_gene_sets(context: Context) -> None:
    _with_comparison(context)
    pathways.of_genes(context)


CHANGES = Tabs(
    {
        "genes": Tile("What changes", changes.overview, needs=_with_comparison),
        "response": Tile("Response", response.ranking, response.download, _with_comparison),
        "pathways": Tile("Pathways", pathways.surest, needs=_with_gene_sets),
    }
)


def _with_genes(context: Context) -> None:
    CHANGES.require_open(context, "genes")
    changes.chosen(context)


def _with_response(context: Context) -> None:
    CHANGES.require_open(context, "response")
    tested_classes(context)


def _with_pathways(context: Context) -> None:
    CHANGES.require_open(context, "pathways")
    if not context.state.pathways:
        raise UserError("There are no gene sets yet.")
    all_pathways(context)


def _with_shares(context: Context) -> None:
    """Stop where there is one class, or where the chart of pathways has the shares' room."""
    _with_comparison(context)
    conditions.several_classes(context)
    if TILES["pathways"].is_shown(context):
        raise UserError("Pathways are shown instead.")


def _tools(context: Context) -> list[Markup]:
    return [] if response.way_back(context) else question.tools(context)


def _overview(context: Context) -> Content:
    if way_back := response.way_back(context):
        return way_back
    if isinstance(outcome(lambda: _with_response(context)), Ready):
        return conditions.overview(context, response.chosen(context).class_name(context))
    with_pathways = isinstance(outcome(lambda: _with_pathways(context)), Ready)
    chosen = pathways.chosen_pair(context) if with_pathways else None
    return conditions.overview(context, chosen[0] if chosen else None)


TILES: dict[str, Tile | Tabs] = {
    "conditions": Tile("Compare", _overview, _tools),
    "stacked": Tile(
        "Composition", conditions.stacked, needs=_with_shares, exact_title=composition_title
    ),
    "shares": Tile(
        "Proportions",
        conditions.by_donor,
        conditions.download,
        _with_shares,
        exact_title=proportions_title,
    ),
    "pathways": Tile(
        "Pathways",
        pathways.by_class,
        pathways.chart_tools,
        _with_pathways,
        exact_title=pathways.chart_title,
    ),
    "changes": CHANGES,
    "surest": Tile(
        "Top genes",
        changes.surest,
        changes.table_tools,
        _with_genes,
        exact_title=changes.table_title,
    ),
    "levels": Tile("In each donor", changes.by_donor, changes.colour_tools, _with_genes),
    "along": Tile("In each donor", response.by_donor, response.explore_tools, _with_response),
    "weights": Tile("The signature", response.features, needs=_with_response),
    "lit": Tile("The pathway's genes", pathways.in_volcano, needs=_with_pathways),
    "scored": Tile("In each donor", pathways.by_donor, needs=_with_pathways),
}
