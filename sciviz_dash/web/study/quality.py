"""Quality by sample, with a limit for each measure."""

from dataclasses import replace
from functools import partial

import numpy as np
from dash import html

from sciviz_dash.basis import study_settings, wording
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.samples import how_drawn
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.io.errors import counted
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.results import Ready
from sciviz_dash.session import questions
from sciviz_dash.session.commands import study as commands
from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.steps.doublets import FEWEST_CELLS
from sciviz_dash.steps.limits import Quality, poor_by_any, spared_in_words
from sciviz_dash.steps.recipe import KINDS
from sciviz_dash.web.controls import Markup, button, link, text_box
from sciviz_dash.web.obstacles import obstacle
from sciviz_dash.web.tiles import (
    Content,
    Plot,
    plot_of,
)


def warning(context: Context) -> Markup:
    """Warn in the top bar, while many cells fail the suggested limits and the user has set none."""
    share = questions.poor_share(context)
    if share is None:
        return None
    help = "They have few counts or genes, or many mitochondrial counts. See them under Samples."
    return button(f"{share:.0%} of cells look poor", go_to("samples"), help, "link caution")


def tools(context: Context) -> list[Markup]:
    quick = study_settings.quick_measures(context)
    if not quick:
        return []
    limited = all(study_settings.is_in_force(context, own.setting) for own in quick)
    # A button that is done with stays, so that a second click cannot land on another.
    return [
        button(
            "Apply suggested limits",
            commands.apply_suggested_limits(),
            "Leave out cells with few counts or genes, or many mitochondrial counts",
            "" if limited else "primary",
            disabled=limited,
        ),
        button(
            "Remove doublets",
            commands.remove_doublets(),
            "Leave out droplets that seem to hold two cells",
            disabled=study_settings.drops_doublets(context.state.recipe),
        ),
        link("CSV", export_table("quality"), "Download each cell's measures"),
    ]


def by_sample(context: Context) -> Content:
    measures = study_settings.measures(context, waiting=False)
    if not measures:
        raise UserError(
            "There is nothing to check here, because quality is measured on raw counts of genes. "
            f"These values were read as “{KINDS[context.state.recipe.kind]}”. Go on to Explore."
        )
    study = context.need(dataset(context.state.source)).study
    samples = study.samples
    n_cells = np.isfinite(measures[0].values).sum()
    quick = study_settings.quick_measures(context)
    caption = f"Of {n_cells:,} cells, {poor_by_any(quick).sum():,} look poor for their sample"
    if len(measures) > len(quick):
        caption += f", and {measures[-1].poor.sum():,} look like doublets"
    in_force = [study_settings.is_in_force(context, measure.setting) for measure in measures]
    caption = wording.sentences(
        caption,
        "Cells beyond a solid line are left out" if any(in_force) else "",
        ""
        if all(in_force)
        else "Red dotted lines are only suggested limits: apply them, or type your own",
        how_drawn(len(study.table)),
    )
    if spared := spared_in_words(measures):
        caption += f" {spared}."
    if "max_mito" not in [measure.setting for measure in measures]:
        caption += " No mitochondrial genes were found, so their percentage is not shown."
    if n_cells < len(samples):
        caption += f" Not drawn: {counted(len(samples) - n_cells, 'empty droplet')}."
    if np.isfinite(measures[-1].values).sum() < n_cells:
        caption += f" Samples of under {FEWEST_CELLS} cells get no doublet score."
    plots = [_plot(context, measure, is_last=measure is measures[-1]) for measure in measures]
    words: Markup = caption
    if any(in_force):
        undo = link("Remove limits", commands.remove_limits())
        words = html.P([f"{caption} ", undo], className="hint")
    return Content(words, plots, _doublets_to_come(context))


def _plot(context: Context, measure: Quality, *, is_last: bool) -> Plot:
    plot = plot_of(context, ask_for("quality", measure=measure.setting))
    chart = plot.chart
    if not is_last:
        # The last plot names the samples for all.
        chart = replace(chart, x=replace(chart.x, named=[""] * len(chart.x.named)))
    limit = study_settings.typed_limit(context, measure.setting)
    return replace(plot, chart=chart, heading=_heading(measure, limit))


def _heading(measure: Quality, limit: float | None) -> Markup:
    side = "at least" if measure.is_least else "at most"
    box = text_box(
        f"{measure.title}, {side}",
        "" if limit is None else f"{limit:g}",
        partial(commands.set_limit, measure.setting),
        "by sample" if np.ptp(measure.limits) else f"{float(f'{measure.limits[0]:.3g}'):g}",
        "number",
    )
    colour = commands.show_colouring(Colouring(kind="quality", name=measure.setting))
    return [
        html.Strong(measure.title),
        html.Small(side),
        box,
        link("Colour by it", colour, f"Colour the pictures by {measure.title.lower()}"),
    ]


def _doublets_to_come(context: Context) -> Markup:
    query = study_settings.doublet_query(context)
    if query is None:
        return button("Score doublets", commands.score_doublets(), "This takes a minute or more")
    scores = context.get(query)
    return None if isinstance(scores, Ready) else obstacle(scores)
