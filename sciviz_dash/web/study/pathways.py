"""The pathways that change: their list, their chart by class, and the one that is chosen."""

from dataclasses import replace

from dash import html

from sciviz_dash.analysis.pathways import caution
from sciviz_dash.basis import study_settings
from sciviz_dash.charts import pathways as charts
from sciviz_dash.charts.study import p_text
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.pathways import OfPathway, all_pathways
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.io.gene_sets import is_gmt
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.queries.views import File
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands import pathways as commands
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for, subject_for
from sciviz_dash.web.controls import (
    Markup,
    block,
    folded,
    hint,
    icon,
    link,
    row,
    swatch,
    table,
    text_box,
    toggle,
    upload,
)
from sciviz_dash.web.obstacles import or_obstacle
from sciviz_dash.web.study.conditions import with_caution
from sciviz_dash.web.tiles import Content, plot_of

_LISTED = 50
_WHERE_FROM = (
    "MSigDB (gsea-msigdb.org) has them for human and mouse. Start with its 50 Hallmark sets, in "
    "the file that ends in “symbols.gmt”. Reactome, WikiPathways and Enrichr offer GMT files too."
)


def of_genes(context: Context) -> None:
    """Stop unless the data is of genes, and its conditions can be compared."""
    study_settings.contrast(context)
    if not context.state.recipe.of_genes:
        raise UserError("Pathways are sets of genes.")


def surest(context: Context) -> Content:
    """List the surest pathways, or say where to get some."""
    given = context.state.pathways
    paste = text_box(
        "Genes to test", ", ".join(given.genes), commands.paste_gene_list, "Paste genes to test"
    )
    help = "Gene sets in GMT format"
    if not given:
        choose = upload(
            "Choose a GMT file", commands.use_pathway_files, help, "primary", several=True
        )
        invitation = html.P("Drop a GMT file of gene sets to see which pathways change.")
        ways_on = row(choose, paste, _offer_of_markers(context))
        return Content(body=block("obstacle", invitation, hint(_WHERE_FROM), ways_on))
    names = ", ".join(file.name for file in given.files)
    another = "Choose other gene sets" if names else help
    choose = upload(
        names or "Add a GMT file", commands.use_pathway_files, another, "link", several=True
    )
    remove = icon("×", commands.remove_pathway_files(), "Remove these gene sets") if names else None
    # The sets can be changed even while their test is running, or has failed.
    return Content(
        block("gene-sets", choose, remove, paste), body=or_obstacle(lambda: _table(context))
    )


def chart_title(context: Context) -> str:
    return f"Pathways in each {context.state.compared_noun}"


def chart_tools(context: Context) -> list[Markup]:
    return [
        text_box("Find a pathway", None, commands.find_pathway, "Find…"),
        link("CSV", export_table("pathways"), "Download all the pathways' tests"),
    ]


def by_class(context: Context) -> Content:
    plot = plot_of(context, ask_for("pathways"), on_click=with_blank(commands.choose_pathway))
    if pair := chosen_pair(context):
        plot = replace(plot, chart=charts.with_ring(plot.chart, pair))
    keys = [
        html.Span([swatch(colour), name])
        for name, colour in zip(charts.LEGEND.names, charts.LEGEND.colours, strict=True)
    ]
    about = folded("?", "About this chart", [plot.exhibit.caption, "Click a dot for its genes."])
    summary = hint(all_pathways(context).summary)
    return Content(block("words", summary, block("key-row", *keys, about)), [plot])


def in_volcano(context: Context) -> Content:
    plot = plot_of(context, ask_for("pathway_genes"), on_click=with_blank(commands.show_gene))
    return Content(html.P([html.Strong(f"{plot.exhibit.title}. "), plot.exhibit.caption]), [plot])


def by_donor(context: Context) -> Content:
    plot = plot_of(context, ask_for("pathway_scores"))
    return Content(plot.exhibit.caption, [plot])


def chosen_pair(context: Context) -> tuple[str, str] | None:
    """Name the class and the pathway that are shown, if that pathway was tested there."""
    subject = subject_for(context, ask_for("pathway_genes"))
    assert isinstance(subject, OfPathway)
    test = outcome(lambda: subject.test(context))
    return (test.value["class"], test.value["pathway"]) if isinstance(test, Ready) else None


def _offer_of_markers(context: Context) -> Markup:
    """Offer to test a GMT file that was taken for the markers of cell types."""
    markers = context.state.marker_lists
    if not (markers and is_gmt(markers.name)):
        return None
    file = File(name=markers.name, folder=markers.folder, digest=markers.digest)
    return link(f"Test the sets of {file.name}", commands.use_pathway_files((file,)))


def _table(context: Context) -> Markup:
    tests = all_pathways(context).tests
    chosen = chosen_pair(context)
    rows = []
    clicks = []
    for _, test in tests[:_LISTED].iterrows():
        pair = (test["class"], test["pathway"])
        clicks.append(commands.choose_pathway(pair))
        name = toggle(charts.readable(pair[1]), clicks[-1], pair == chosen, pair[1], "entry")
        where = html.Small(charts.where(test), className="reason")
        p = p_text(test["p_adjusted"])
        rows.append(
            [[name, where], html.Strong(p) if test["changed"] else with_caution(p, caution(test))]
        )
    heading = f"The top {_LISTED} of {len(tests):,} tests" if len(tests) > _LISTED else "Pathway"
    return table([heading, "Adjusted p"], rows, clicks)
