"""What the page keeps on show about a piece of work: open questions, cautions and notes."""

import numpy as np

from sciviz_dash.basis import study_settings
from sciviz_dash.dataset.donors import Assumption
from sciviz_dash.io.errors import counted
from sciviz_dash.queries.data import class_codes, dataset, features
from sciviz_dash.queries.results import Ready
from sciviz_dash.session import cleaning
from sciviz_dash.session.commands.study import accept_other_donors, correct_batches
from sciviz_dash.session.context import Context
from sciviz_dash.session.tab import Notice
from sciviz_dash.steps.limits import poor_by_any

_MANY_POOR = 0.05
_OTHER_READING = {
    "lanes": "They are different donors",
    "numbers restart": "They are the same donors",
}


def standing(context: Context) -> list[Notice]:
    """List the questions that last until the user settles them."""
    state = context.state
    asked = []
    if assumption := context.need(dataset(state.source)).study.assumption:
        asked.append(about_donors(assumption))
    if state.correction_undecided and (advice := context.need(cleaning.advice(state))):
        asked.append(about_batches(advice.column))
    return asked


def about_donors(assumption: Assumption) -> Notice:
    """Say how doubtful names were read, with an answer that means the opposite."""
    answer = (_OTHER_READING[assumption.kind], accept_other_donors())
    return Notice(assumption.words, "question", (answer,))


def about_batches(column: str) -> Notice:
    """Ask whether to correct, which the counts alone cannot settle. Yes is the first answer."""
    answers = (
        (f"Yes: correct by {column}", correct_batches(column)),
        ("No: leave them", correct_batches(None)),
    )
    words = (
        "The samples lie apart, which may be a batch effect. Should they all hold the same cell "
        "types?"
    )
    return Notice(words, "question", answers)


def poor_share(context: Context) -> float | None:
    """Give the share of cells that look poor, while they are many and no limit is set."""
    recipe = context.state.recipe
    if recipe.suggested_limits or recipe.min_genes or recipe.max_mito < 100:
        return None
    measured = context.get(study_settings.quick_query(context)) if recipe.kind == "counts" else None
    if not (isinstance(measured, Ready) and measured.value):
        return None
    share = float(poor_by_any(measured.value)[context.need(features(context.data)).rows].mean())
    return share if share >= _MANY_POOR else None


def notes(context: Context) -> list[str]:
    """List what was guessed in reading the files, and what the steps have left out."""
    labels = context.state.labels
    of_labels = [labels.note] if labels and labels.note else []
    return [*context.need(dataset(context.state.source)).notes, *left_out(context), *of_labels]


def left_out(context: Context) -> list[str]:
    return [f"{note}." for note in context.need(features(context.data)).left_out]


def uncounted(context: Context) -> list[str]:
    """Say which of the cells that pass the limits a comparison does not count."""
    said = []
    if context.data.cells:
        said.append("Only the cells on screen count: some are hidden, or not re-embedded.")
    labels = study_settings.question(context).labels
    if labels and (count := np.count_nonzero(context.need(class_codes(context.data, labels)) < 0)):
        said.append(f"Left out {counted(int(count), 'cell')} with no label.")
    return said
