"""Quality by sample, with a limit for each measure."""

from dataclasses import replace
from functools import partial

import numpy as np
from dash import html

from sciviz_dash.basis import study_settings
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.charts import study as charts
from sciviz_dash.charts.colours import ACCENT
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.dataset.labels import palette
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.io.errors import counted
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.results import Ready
from sciviz_dash.session.commands import study as commands
from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.context import Context
from sciviz_dash.steps.doublets import FEWEST_CELLS
from sciviz_dash.steps.limits import Quality, poor_by_any, spared_in_words
from sciviz_dash.steps.recipe import KINDS
from sciviz_dash.web.controls import Markup, button, link, text_box
from sciviz_dash.web.obstacles import obstacle
from sciviz_dash.web.tiles import Content, Plot

_MANY = 0.05
_MOST_SAMPLES = 100


def warning(context: Context) -> Markup:
    """For the top bar, while many cells fail the suggested limits and the user has set none."""
    recipe = context.state.recipe
    if recipe.suggested_limits or recipe.min_genes or recipe.max_mito < 100:
        return None
    measured = context.get(study_settings.quick_query(context)) if recipe.kind == "counts" else None
    if not (isinstance(measured, Ready) and measured.value):
        return None
    share = poor_by_any(measured.value)[context.need(features(context.data)).rows].mean()
    if share < _MANY:
        return None
    help = "They have few counts or genes, or many mitochondrial counts. See them under Samples."
    return button(f"{share:.0%} of cells look poor", go_to("samples"), help, "link caution")


def tools(context: Context) -> list[Markup]:
    measures = study_settings.measures(context, waiting=False)
    if not measures:
        return []
    unset = [measure.setting for measure in measures if not _in_force(context, measure)]
    controls: list[Markup] = []
    if len(unset) < len(measures):
        controls.append(link("Remove limits", commands.remove_limits()))
    if set(unset) - {"max_doublet"}:
        help = "Leave out cells with few counts or genes, or many mitochondrial counts"
        controls.append(
            button("Apply suggested limits", commands.apply_suggested_limits(), help, "primary")
        )
    if not study_settings.drops_doublets(context.state.recipe):
        help = "Leave out droplets that seem to hold two cells"
        controls.append(button("Remove doublets", commands.remove_doublets(), help))
    return [*controls, link("CSV", export_table("quality"), "Download each cell's measures")]


def by_sample(context: Context) -> Content:
    measures = study_settings.measures(context, waiting=False)
    if not measures:
        raise UserError(
            "Counts, genes, mitochondrial share and doublets are measured on raw counts of genes. "
            f"These values were read as “{KINDS[context.state.recipe.kind]}”."
        )
    study = context.need(dataset(context.state.source)).study
    samples = study.samples
    colours = _colours(study)
    caption = "Dotted lines are suggestions; solid ones are in force."
    if len(colours) > _MOST_SAMPLES:
        samples = np.zeros_like(samples)
        colours = {"All samples": ACCENT}
        caption += f" The {len(study.table):,} samples are drawn together."
    n_cells = np.isfinite(measures[0].values).sum()
    quick = study_settings.quick_measures(context)
    caption += f" Of {n_cells:,} cells, {poor_by_any(quick).sum():,} look poor for their sample"
    if len(measures) > len(quick):
        caption += f", and {measures[-1].poor.sum():,} like doublets"
    caption += "."
    if spared := spared_in_words(measures):
        caption += f" {spared}."
    if "max_mito" not in [measure.setting for measure in measures]:
        caption += " No gene is mitochondrial by its name or id."
    if n_cells < len(samples):
        caption += f" Not drawn: {counted(len(samples) - n_cells, 'empty droplet')}."
    if np.isfinite(measures[-1].values).sum() < n_cells:
        caption += f" Samples of under {FEWEST_CELLS} cells get no doublet score."
    plots = []
    for measure in measures:
        limit = study_settings.typed_limit(context, measure.setting)
        in_force = _in_force(context, measure)
        chart = charts.quality_by_sample(measure, samples, colours, limit, in_force=in_force)
        kind = "limit" if in_force else "suggested limit"
        about = (
            f"The line is each sample's {kind}." if limit is None else f"The limit is {limit:g}."
        )
        alone = replace(chart, y=replace(chart.y, title=measure.title))
        # On screen, the last plot names the samples for all.
        if measure is not measures[-1]:
            chart = replace(chart, x=replace(chart.x, named=[""] * len(colours)))
        plots.append(Plot(Exhibit(measure.title, about, alone), _heading(measure, limit), chart))
    return Content(caption, plots, _doublets_to_come(context))


def _in_force(context: Context, measure: Quality) -> bool:
    suggested = measure.setting in context.state.recipe.suggested_limits
    return suggested or study_settings.typed_limit(context, measure.setting) is not None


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


def _colours(study: Study) -> dict[str, str]:
    """By sample, in the colour of its condition."""
    conditions = study.values("condition")
    shades = charts.SIDES if len(conditions) == 2 else palette(len(conditions))
    known = dict(zip(conditions, shades, strict=True))
    return {sample: known.get(name, ACCENT) for sample, name in study.table["condition"].items()}
