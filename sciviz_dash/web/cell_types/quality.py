"""Whether a class is a type of cell, or only cells of poor quality."""

from sciviz_dash.basis.study_settings import has_quality
from sciviz_dash.errors import UserError
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, link
from sciviz_dash.web.tiles import Content, plot_of


def measurable(context: Context) -> None:
    context.state.required_labels()
    if not has_quality(context):
        raise UserError("Quality is measured on raw counts of genes.")


def tools(context: Context) -> list[Markup]:
    return [link("CSV", export_table("classes"), "Download each class's size, medians and markers")]


def by_class(context: Context) -> Content:
    words = (
        "Medians, and the middle 80% of cells. A class with few genes and a high mitochondrial "
        "share may be dying cells; one with twice the counts and two types' markers, doublets."
    )
    return Content(words, [plot_of(context, ask_for("class_quality"))])
