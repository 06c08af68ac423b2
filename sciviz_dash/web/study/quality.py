"""Quality by sample, with a limit for each measure."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from dash import html

from sciviz_dash.analysis.quality import Quality, failing_suggested, share_failing
from sciviz_dash.analysis.verdict import first_few
from sciviz_dash.charts import study as charts
from sciviz_dash.charts.colours import ACCENT
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.dataset.labels import UNLABELLED, palette
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import counted
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.results import Ready
from sciviz_dash.session import study_settings
from sciviz_dash.session.commands import study as commands
from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import Colouring
from sciviz_dash.steps.doublets import FEWEST_CELLS
from sciviz_dash.steps.recipe import KINDS, Recipe
from sciviz_dash.web.controls import Markup, block, button, hint, link, text_box
from sciviz_dash.web.exporting import export_table
from sciviz_dash.web.obstacles import obstacle
from sciviz_dash.web.tiles import Content, Plot

_MANY = 0.05
_MOST_SAMPLES = 100


def warning(context: Context) -> Markup:
    """For the top bar, while many cells fail the suggested limits and the user has set none."""
    recipe = context.state.recipe
    if not study_settings.has_quality(context) or recipe.min_genes or recipe.max_mito < 100:
        return None
    rows = context.need(features(context.data)).rows
    found = context.get(studies.measures(context.state.source, recipe.matrix))
    if not isinstance(found, Ready) or (share := share_failing(found.value, rows)) < _MANY:
        return None
    help = "They have few counts or genes, or many mitochondrial counts. See them under Samples."
    return button(f"{share:.0%} of cells look poor", go_to("samples"), help, "link caution")


def tools(context: Context) -> list[Markup]:
    measures = study_settings.measures(context, waiting=False)
    if not measures:
        return []
    limits = [_limit(context, measure) for measure in measures]
    applied = limits == [measure.suggested for measure in measures]
    return [
        link("Remove limits", commands.remove_limits()) if any(limits) else None,
        None
        if applied
        else button("Apply suggested limits", commands.apply_suggested_limits(), kind="primary"),
        link("CSV", export_table("quality"), "Download each cell's measures"),
    ]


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
    failing = failing_suggested(measures)
    n_cells = np.isfinite(measures[0].values).sum()
    caption += f" The suggested limits leave out {failing.sum():,} of {n_cells:,} cells."
    if n_cells < len(samples):
        caption += f" Not drawn: {counted(len(samples) - n_cells, 'empty droplet')}."
    if np.isfinite(measures[-1].values).sum() < n_cells:
        caption += f" Samples of under {FEWEST_CELLS} cells get no doublet score."
    plots = []
    for measure in measures:
        limit = _limit(context, measure)
        chart = charts.quality_by_sample(measure, samples, colours, limit)
        kind = "The suggested limit" if limit is None else "The limit"
        about = f"{kind} is {measure.suggested if limit is None else limit:g}."
        alone = replace(chart, y=replace(chart.y, title=measure.title))
        # On screen, the last plot names the samples for all.
        if measure is not measures[-1]:
            chart = replace(chart, x=replace(chart.x, named=[""] * len(colours)))
        plots.append(Plot(Exhibit(measure.title, about, alone), _heading(measure, limit), chart))
    words = block("words", hint(caption), _hardest_hit(context, failing))
    return Content(words, plots, _doublets_to_come(context))


def _hardest_hit(context: Context, failing: np.ndarray) -> Markup:
    """A small type can pass for dying cells, and a large rare one for doublets."""
    labels = context.state.labels
    if labels is None:
        return None
    lost = pd.Series(failing).groupby(labels.codes).mean().drop(UNLABELLED, errors="ignore")
    most = lost[lost > 1 / 3].sort_values(ascending=False)
    if most.empty:
        return None
    named = first_few([f"{share:.0%} of {labels.classes[code]}" for code, share in most.items()])
    return hint(f"That is {named}. Check that no real type is among them.", "caution")


def _limit(context: Context, measure: Quality) -> float | None:
    limit = getattr(context.state.recipe, measure.setting)
    return None if limit == getattr(Recipe(), measure.setting) else limit


def _heading(measure: Quality, limit: float | None) -> Markup:
    side = "at least" if measure.is_least else "at most"
    box = text_box(
        f"{measure.title}, {side}",
        "" if limit is None else f"{limit:g}",
        partial(commands.set_limit, measure.setting),
        f"{measure.suggested:g}?",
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
