"""The table of samples, with each one's donor, condition and batch."""

from functools import partial

import numpy as np
from dash import html

from sciviz_dash.dataset import traits
from sciviz_dash.dataset.design import ROLES, Role
from sciviz_dash.dataset.study import FACTS, Study
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.io.errors import counted
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.session import questions
from sciviz_dash.session.commands.data import attach, detach
from sciviz_dash.session.commands.study import set_fact, set_role
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import (
    Markup,
    block,
    column_names,
    hint,
    link,
    menu,
    table,
    text_box,
    upload,
)
from sciviz_dash.web.tiles import Content

_MOST_EDITABLE = 100
_MOST_LISTED = 500


def tools(context: Context) -> list[Markup]:
    sheet = context.state.source.sample_sheet
    help = "A table with a row for each sample. You can also drop it anywhere on the page."
    return [
        link(f"Remove {sheet.name}", detach("sample_sheet"))
        if sheet
        else upload("Add a sample sheet", partial(attach, "sample_sheet", ()), help),
        link("CSV", export_table("samples"), "Download this table"),
    ]


def samples(context: Context) -> Content:
    data_set = context.need(dataset(context.state.source))
    study = data_set.study
    sizes = np.bincount(study.samples)
    in_use = np.bincount(study.samples[context.need(features(context.data)).rows], None, len(sizes))
    editable = len(sizes) <= _MOST_EDITABLE

    def heading(role: Role) -> Markup:
        current = getattr(study.design, role)
        # Ages may be too many to be classes, and yet be the condition of a trend.
        offered = dict.fromkeys(
            [*data_set.label_columns, *study.other_columns, *filter(None, [current])]
        )
        names = column_names(list(offered), "no column")
        return [
            role.capitalize(),
            menu(f"Column of the {role}", names, current, partial(set_role, role)),
        ]

    rows = []
    for at, (sample, facts) in enumerate(study.table[:_MOST_LISTED].fillna("").iterrows()):
        boxes = [
            text_box(
                f"{fact.capitalize()} of {sample}", facts[fact], partial(set_fact, fact, sample)
            )
            if editable
            else facts[fact]
            for fact in FACTS
        ]
        lost = html.Small(f" of {sizes[at]:,}") if in_use[at] < sizes[at] else None
        rows.append([html.Strong(sample), *boxes, [f"{in_use[at]:,}", lost]])
    cautions = []
    if study.confounded:
        cautions.append(
            f"Condition and batch cannot be told apart: {study.confounded}. "
            "Any difference between the conditions may be technical."
        )
    if not editable:
        listed = f"The first {_MOST_LISTED} are listed. " if len(sizes) > _MOST_LISTED else ""
        cautions.append(
            f"{listed}To change this many, download the table, edit it and drop it back."
        )
    if confounders := traits.following(study.traits, study.table["condition"]):
        cautions.append(traits.in_words(confounders, "the condition"))
    notes = [hint(text, "caution") for text in cautions]
    words = block("words", hint(_summary(study)), _question(study), *notes)
    return Content(words, body=table([*map(heading, ROLES), "Cells"], rows))


def _question(study: Study) -> Markup:
    """Say how doubtful names were read, with a way to say that the opposite is meant."""
    if study.assumption is None:
        return None
    question = questions.about_donors(study.assumption)
    answers = [link(*answer) for answer in question.answers]
    return html.P([f"{question.text} ", *answers], className="hint caution")


def _summary(study: Study) -> str:
    if not study.design.columns:
        return "These cells count as one sample. If a column names their samples, choose it below."
    if study.table["donor"].isna().all():
        return (
            "There are no replicates to test. If a column names the samples or donors, choose it "
            "below."
        )
    words = counted(len(study.table), "sample")
    if study.design.donor or study.assumption:
        words += f" from {counted(study.table['donor'].nunique(), 'donor')}."
    else:
        words += ". No column names the donors, so each sample counts as its own donor."
    sizes = study.table.groupby("condition")["donor"].nunique()
    if 1 < len(sizes) <= 4:
        sides = [f"{sizes[name]} in {name}" for name in study.values("condition")]
        words += f" Donors: {', '.join(sides)}."
    if n_unknown := int(study.table["donor"].isna().sum()):
        words += f" No donor is known for {counted(n_unknown, 'sample')}."
    return f"{words} Every test relies on this table: check it, and type over any mistake."
