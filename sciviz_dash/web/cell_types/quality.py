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
    return [link("CSV", export_table("classes"), "Download their sizes, medians and markers")]


def by_class(context: Context) -> Content:
    words = (
        f"A {context.state.noun} with few genes and a high mitochondrial % may be dying cells. One "
        "with twice the counts and the markers of two types may be doublets. Dots are medians, and "
        "lines cover the middle 80% of cells."
    )
    return Content(words, [plot_of(context, ask_for("class_quality"))])
