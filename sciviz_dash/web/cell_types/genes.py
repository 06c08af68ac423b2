"""Each class's top markers, or the user's own list, as a dot plot or a heatmap."""

from sciviz_dash.exhibits.markers import is_dotted
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.cell_types import plot_genes, score_of
from sciviz_dash.session.commands.selecting import colour_by, colour_by_feature
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, link, text_box
from sciviz_dash.web.tiles import Content, plot_of


def tools(context: Context) -> list[Markup]:
    genes = context.state.plotted_genes
    noun = "genes" if is_dotted(context.state) else "markers"
    box = text_box("Genes to plot", ", ".join(genes), plot_genes, f"Paste {noun}")
    table = link("CSV", export_table("class markers"), "Download all the markers")
    if not genes:
        return [box, table]
    help = "Colour each cell by its average of these, each scaled to a z-score"
    score = link("Colour by their score", colour_by(score_of(genes)), help)
    return [score, link("Top markers", plot_genes("")), box, table]


def by_class(context: Context) -> Content:
    on_click = None if is_dotted(context.state) else with_blank(colour_by_feature)
    plot = plot_of(context, ask_for("class_markers"), on_click=on_click)
    return Content(plot.exhibit.advice or None, [plot])
