"""The tools of the cell cycle's tile."""

from functools import partial

from sciviz_dash.basis.looks import Colouring
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.findings import cell_cycle
from sciviz_dash.queries.results import Ready
from sciviz_dash.session.commands.data import attach, set_divisions
from sciviz_dash.session.commands.labels import use_phases_as_labels
from sciviz_dash.session.commands.navigation import set_screen
from sciviz_dash.session.commands.selecting import colour_by
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, button, choice, column_names, upload

_CHARTS = {"trends": "Trends", "genes": "Gene heatmap", "correlations": "Phase correlations"}


def tools(context: Context) -> list[Markup]:
    state = context.state
    columns = column_names(context.need(dataset(state.source)).label_columns, "Not known")
    help = "A column for each phase in order, or a GMT file"
    parts: list[Markup] = [
        choice("Show", _CHARTS, context.screen.cycle_chart, partial(set_screen, "cycle_chart")),
        choice("Divisions", columns, state.divisions, set_divisions),
        upload("Own gene sets", partial(attach, "gene_sets", ()), help),
    ]
    if isinstance(context.get(cell_cycle(context.data, state.gene_sets, state.divisions)), Ready):
        parts.append(button("Colour by pseudotime", colour_by(Colouring(kind="pseudotime"))))
        parts.append(button("Use phases as labels", use_phases_as_labels()))
    return parts
