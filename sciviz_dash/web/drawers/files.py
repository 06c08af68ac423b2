"""The files that can go with the open data."""

from functools import partial

from dash import html

from sciviz_dash.basis.second_file import label_column
from sciviz_dash.io import MAX_SIMILARITY_CELLS
from sciviz_dash.queries.data import dataset, projected
from sciviz_dash.queries.views import File
from sciviz_dash.session.commands.data import Role, attach, choose_second_labels, detach
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, choice, hint, link, row, section, upload


def more_files(context: Context) -> Markup:
    state = context.state
    return [
        _slot(
            "Label table",
            "label_table",
            state.source.label_table,
            "Annotations in a table of their own, joined by cell id.",
        ),
        _slot(
            "Sample sheet",
            "sample_sheet",
            state.source.sample_sheet,
            "A row for each sample or file, with its condition, donor, batch and so on.",
        ),
        _slot(
            "Second file",
            "second_file",
            state.second_file.files[0] if state.second_file else None,
            "Placed on the fitted pictures, with this file's steps. Features match by name.",
            *_about_second_file(context),
        ),
        _slot(
            "Similarity matrix",
            "similarity",
            state.similarity,
            f"Cell by cell, from SIMLR, SoptSC or sinNLRR; up to {MAX_SIMILARITY_CELLS:,} cells. "
            "ssPCA, UMAP and t-SNE can use it.",
        ),
        _slot(
            "Cell-cycle gene sets",
            "gene_sets",
            state.gene_sets,
            "A column for each phase in order, or a GMT file.",
        ),
    ]


def _slot(title: str, role: Role, file: File | None, help: str, *notes: Markup) -> Markup:
    remove = link("Remove", detach(role))
    held = row(html.Strong(file.name, className="name"), remove) if file else None
    choose = upload("Choose a file", partial(attach, role, ()), several=role == "second_file")
    return section(title, hint(help), held, *notes, choose)


def _about_second_file(context: Context) -> list[Markup]:
    if context.state.second_file is None:
        return []
    projection = context.need(projected(context.data, context.state.second_file))
    cautions = list(projection.left_out)
    if missing := projection.missing:
        cautions.append(f"{len(missing):,} missing, taken at their mean: {', '.join(missing)}")
    placed = html.P(f"{len(projection.rows):,} cells are placed, drawn as ◆.")
    columns = context.need(dataset(context.state.second_file)).label_columns
    current = label_column(context, context.state) or ""
    labels = choice("Its labels", {name: name for name in columns}, current, choose_second_labels)
    return [
        placed,
        labels if columns else None,
        *(hint(caution, "caution") for caution in cautions),
    ]
