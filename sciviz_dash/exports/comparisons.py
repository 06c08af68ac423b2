"""A study's samples and comparisons, as tables and in words."""

import numpy as np
import pandas as pd

from sciviz_dash.basis import study_settings
from sciviz_dash.errors import UserError
from sciviz_dash.exports import reports
from sciviz_dash.queries import gating, studies
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.results import Failed
from sciviz_dash.session.context import Context


def samples(context: Context) -> pd.DataFrame:
    """List the samples with their design and sizes. The table also serves as a sample sheet."""
    whole = context.need(dataset(context.state.source)).study
    in_use = whole.samples[context.need(features(context.data)).rows]
    table = whole.table.copy()
    for title, codes in (("cells", whole.samples), ("cells in use", in_use)):
        table[title] = np.bincount(codes, minlength=len(table))
    return table


def quality(context: Context) -> pd.DataFrame:
    loaded = context.need(dataset(context.state.source))
    table = pd.DataFrame(index=loaded.adata.obs_names.rename("cell"))
    table["sample"] = loaded.study.table.index[loaded.study.samples]
    for measure in study_settings.measures(context, waiting=True):
        table[measure.title] = measure.values
    table["in use"] = np.isin(np.arange(len(table)), context.need(features(context.data)).rows)
    return table


def gates(context: Context) -> pd.DataFrame:
    """Count each gate's cells and its parent's, with a row for each gate and sample."""
    if not context.state.gates:
        raise UserError("There are no gates yet.")
    data = gating.all_cells(context.data)
    own, parents = context.need(gating.counts_by_sample(data, context.state.gates))
    table = pd.DataFrame({"cells": own.stack(), "cells in parent": parents.stack()})
    table["share of parent"] = table["cells"] / table["cells in parent"]
    return table.rename_axis(["gate", "sample"])


def abundance(context: Context) -> pd.DataFrame:
    """Each class's test, then its share of each sample."""
    tested = context.need(studies.abundance(context.data, study_settings.question(context)))
    first, second = study_settings.contrast(context).conditions
    names = {"share_first": f"mean share in {first}", "share_second": f"mean share in {second}"}
    shares = tested.shares.add_prefix("share of ")
    table = pd.concat([tested.tests.rename(columns=names), shares], axis=1).rename_axis("class")
    return with_model(table, context, "logit of the share")


def changes(context: Context) -> pd.DataFrame:
    """Each feature's test in each class, then its level in each sample."""
    compared = context.need(studies.changes(context.data, study_settings.question(context)))
    table = compared.table().set_index(["class", "feature"])
    if not compared.tested:
        return table
    levels = pd.concat({name: own.levels for name, own in compared.tested.items()})
    level = "log2 CPM" if compared.of_counts else "median"
    levels = levels.rename_axis(["class", "feature"]).add_prefix(f"{level} in ")
    return with_model(table.join(levels), context, "log2 counts" if compared.of_counts else level)


def with_model(table: pd.DataFrame, context: Context, measure: str) -> pd.DataFrame:
    """Add columns that say what was tested, in which model, and what the effect's sign means."""
    contrast = study_settings.contrast(context)
    return table.assign(
        test=f"Testing {contrast.in_words}",
        model=f"{measure} {contrast.formula}",
        effect_is=contrast.direction,
    )


def paragraph(context: Context) -> str | None:
    """Describe the comparison's methods, or give None if the study allows no comparison."""
    asked = study_settings.question(context)
    if isinstance(
        context.get(studies.contrast(context.data, asked.conditions, asked.plan)), Failed
    ):
        return None
    query = studies.changes(context.data, asked)
    compared = None if isinstance(context.get(query), Failed) else context.need(query)
    return reports.comparison_paragraph(
        study_settings.contrast(context), compared, of_gates=bool(asked.gates)
    )
