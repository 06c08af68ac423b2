"""Each class's top markers, or the user's own list, as a dot plot or a heatmap."""

from dataclasses import replace

import numpy as np

from sciviz_dash.analysis.markers import Profiles, between_extremes
from sciviz_dash.charts import profiles as charts
from sciviz_dash.errors import UserError
from sciviz_dash.queries import cell_types as queries
from sciviz_dash.queries.data import features
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.cell_types import MOST_PLOTTED, plot_genes, score_of
from sciviz_dash.session.commands.selecting import colour_by, colour_by_feature
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, link, text_box
from sciviz_dash.web.tiles import Content, Plot

# As many names as can be read side by side in a journal's column.
_USUALLY_PLOTTED = 32
_MOST_FOR_A_CLASS = 8


def tools(context: Context) -> list[Markup]:
    genes = context.state.plotted_genes
    noun = "genes" if _is_dotted(context) else "markers"
    box = text_box("Genes to plot", ", ".join(genes), plot_genes, f"Paste {noun} to plot them")
    if not genes:
        return [box]
    help = "Each cell's mean of these, each in standard deviations from its own mean"
    score = link("Colour by their score", colour_by(score_of(genes)), help)
    return [score, link("Top markers", plot_genes("")), box]


def by_class(context: Context) -> Content:
    labels = context.state.required_labels()
    found = context.need(queries.profiles(context.data, labels.packed))
    columns, title, note = _plotted(context, found)
    if not len(columns):
        raise UserError("No feature sets a class apart. Paste a list to plot it.")
    names = list(context.need(features(context.data)).expression.names[columns])
    classes = [labels.classes[code] for code in found.codes]
    # What a small laptop has room for.
    pitch = float(np.clip(min(800 / len(columns), 190 / (len(classes) + 1.5)), 11, 20))
    if _is_dotted(context):
        mean = found.mean[:, columns]
        chart = charts.dot_plot(classes, names, mean, found.detected[:, columns], pitch)
        caption = (
            "Area is the share of a class's cells with the gene. "
            "Colour is its mean, against the class that has most."
        )
    else:
        medians = context.need(queries.medians(context.data, labels.packed, (*columns.tolist(),)))
        chart = charts.median_heatmap(classes, names, medians, between_extremes(medians), pitch)
        chart = replace(chart, on_click=with_blank(colour_by_feature))
        caption = "Each column runs from its lowest class's median to its highest."
    exhibit = charts.for_paper(title, f"{caption} {note}".strip(), chart)
    return Content(note or None, [Plot(exhibit, on_screen=chart)])


def _is_dotted(context: Context) -> bool:
    """Whether a feature is often not detected at all."""
    recipe = context.state.recipe
    return recipe.of_genes or recipe.kind == "peaks"


def _plotted(context: Context, found: Profiles) -> tuple[np.ndarray, str, str]:
    """The columns, a title, and a note on any that do not fit."""
    n_features = found.mean.shape[1]
    columns = context.need(queries.feature_columns(context.data, context.state.plotted_genes))
    columns = columns[columns >= 0]
    title = "Markers by class"
    if len(columns) > MOST_PLOTTED:
        note = f"The first {MOST_PLOTTED} of {len(columns):,} are plotted."
        return columns[:MOST_PLOTTED], title, note
    if len(columns):
        return columns, title, ""
    if n_features <= MOST_PLOTTED:
        # A whole panel, in the order of the classes that have most of each marker.
        return np.lexsort((-found.effect.max(axis=0), found.mean.argmax(axis=0))), title, ""
    each = int(np.clip(_USUALLY_PLOTTED // len(found.codes), 1, _MOST_FOR_A_CLASS))
    chosen: list[int] = []
    for row, ranked in enumerate(found.ranked):
        # A marker that several classes share goes with the one that has most of it.
        own = ranked[found.mean[:, ranked].argmax(axis=0) == row]
        chosen += own[:each].tolist()
    return np.array(chosen, dtype=int), "Top markers of each class", ""
