"""A panel of markers, as a table and in words."""

from functools import partial

import pandas as pd

from sciviz_dash.analysis.marker_panel.design import N_FOLDS
from sciviz_dash.basis.marker_panel import MarkerPanel, marker_panel
from sciviz_dash.queries.results import Failed, outcome
from sciviz_dash.session.context import Context
from sciviz_dash.session.shown import panel_wish


def table(context: Context) -> pd.DataFrame:
    """List the purity and yield of the work's panel, and of its gate."""
    return marker_panel(context, panel_wish(context)).table().set_index("class")


def of_work(context: Context) -> MarkerPanel | None:
    """Give the panel that the user asked for, if they did and it can still be designed."""
    if context.state.marker_panel is None:
        return None
    query = partial(marker_panel, context, panel_wish(context))
    return None if isinstance(outcome(query), Failed) else query()


def paragraph(panel: MarkerPanel) -> str:
    """Describe how a panel was designed and tested."""
    sentences = [
        f"Markers for {', '.join(panel.types)} were chosen by HSS-LDA's search (Amouzgar et al. "
        "2022), extended to minimise the expected confusion with every other cell type: "
        f"{', '.join(panel.signed)}. A cell was taken for a type if its discriminants gave odds "
        "over a cut, which was set for the best harmonic mean of purity and yield.",
    ]
    if panel.design.gate:
        sentences.append("The gate was the box on two markers with the best such mean.")
    sentences.append(
        f"Purity and yield are of held-out {panel.held_out}, in up to {N_FOLDS} folds. All was "
        "chosen afresh in each fold."
    )
    return " ".join([*sentences, *panel.notes])
