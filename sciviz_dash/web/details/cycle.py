"""The cell cycle: cyclical LDA above, and trends along pseudotime below."""

from functools import partial

import numpy as np

from sciviz_dash.analysis.cell_cycle import trend
from sciviz_dash.charts.colours import ACCENT, Groups
from sciviz_dash.charts.spec import Axis, Chart, Line
from sciviz_dash.dataset.labels import palette
from sciviz_dash.queries.data import dataset, feature_values, features
from sciviz_dash.queries.findings import cell_cycle
from sciviz_dash.queries.results import Ready
from sciviz_dash.session.commands.data import attach, set_divisions
from sciviz_dash.session.commands.labels import use_phases_as_labels
from sciviz_dash.session.commands.selecting import colour_by
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import Colouring
from sciviz_dash.web.controls import Markup, button, choice, column_names, upload
from sciviz_dash.web.details.panel import Panel, second_picture


def tools(context: Context) -> list[Markup]:
    state = context.state
    columns = column_names(context.need(dataset(state.source)).label_columns, "Not known")
    help = "A column for each phase in order, or a GMT file"
    parts: list[Markup] = [
        choice("Divisions", columns, state.divisions, set_divisions),
        upload("Own gene sets", partial(attach, "gene_sets", ()), help),
    ]
    if isinstance(context.get(cell_cycle(context.data, state.gene_sets, state.divisions)), Ready):
        parts.append(button("Colour by pseudotime", colour_by(Colouring(kind="pseudotime"))))
        parts.append(button("Use phases as labels", use_phases_as_labels()))
    return parts


def pseudotime(context: Context) -> Panel:
    state = context.state
    found = context.need(cell_cycle(context.data, state.gene_sets, state.divisions))
    source = state.gene_sets.name if state.gene_sets else "Macosko et al. 2015"
    caption = (
        f"LDA of the phase scores, from {sum(found.genes_found)} genes ({source}). "
        "Cells that do not cycle get an angle too. Colour by a gene to see its trend."
    )
    phases = tuple(found.scores.columns)
    groups = Groups("Phase", found.phase, phases, palette(len(phases)))

    def curve(name: str, values: np.ndarray, colour: str) -> Line:
        means = trend(found.angle, values)
        return Line(np.column_stack([means.index.to_numpy(dtype=float), means]), colour, 2, name)

    title = "Phase score"
    curves = list(map(curve, phases, found.scores.to_numpy().T, groups.colours))
    names = context.need(features(context.data)).expression.names
    if state.colouring.kind == "feature" and state.colouring.name in names:
        title = state.colouring.name
        curves = [curve(title, context.need(feature_values(context.data, title)), ACCENT)]
    degrees = Axis("Pseudotime, degrees", ticks=range(0, int(found.angle.max()) + 90, 90))
    trends = Chart(curves, degrees, Axis(title))
    return second_picture(context, caption, found.coordinates, groups, below=trends)
