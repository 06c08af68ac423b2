"""Batch correction: the cells before and after, and what was gained and kept."""

from dataclasses import replace

from dash import html

from sciviz_dash.analysis.batches import Advice
from sciviz_dash.analysis.mixing import MAX_CELLS, Mixing
from sciviz_dash.dataset.design import ROLES
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.dataset.nouns import Noun
from sciviz_dash.exhibits.samples import batches_of, stage_title, stage_views
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import column, dataset, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import Input
from sciviz_dash.session import cleaning, questions
from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.commands.study import correct_batches
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, block, button, choice, column_names, hint, row, swatch
from sciviz_dash.web.tiles import (
    Content,
    plot_of,
)

_MOST_IN_THE_KEY = 8


def warning(context: Context) -> Markup:
    """Warn in the top bar, while samples lie apart and nobody has said whether they should."""
    if not context.state.correction_undecided:
        return None
    advice = context.get(cleaning.advice(context.state))
    if not (isinstance(advice, Ready) and advice.value):
        return None
    help = "Say under Samples whether that is a batch effect, or they hold different cells."
    return button("Batch effect?", go_to("samples"), help, "link caution")


def tools(context: Context) -> list[Markup]:
    data_set = context.need(dataset(context.state.source))
    current = context.state.recipe.integrate or None
    columns = dict.fromkeys(
        [*data_set.design.columns, *data_set.label_columns, *filter(None, [current])]
    )
    names = column_names(list(columns), "Not corrected")
    return [choice("Correct by", names, current, correct_batches)] if columns else []


def before_and_after(context: Context) -> Content:
    state = context.state
    by = state.recipe.integrate
    batches = batches_of(context)
    views = stage_views(context)
    labels = state.labels
    # Clusters of the corrected space would flatter it.
    given = labels.packed if labels and not (labels.derived or labels.of_samples) else None
    # All are asked for before any is waited for, so that they are worked out together.
    for view in views.values():
        context.get(picture(view))
    mixed = [
        context.need(studies.batch_mixing(view.data, batches.packed, given))
        for view in views.values()
    ]
    plots = [
        replace(
            plot_of(context, ask_for("correction", stage=stage)),
            heading=html.Strong(stage_title(state, stage)),
        )
        for stage in views
    ]
    # Both pictures are of the same cells, so they have the same notes.
    notes = plots[0].exhibit.advice
    key = [_key(batches), hint(notes) if notes else None]
    scores = _mixing_scores(mixed, _one_of(batches), state.noun)
    caution = None
    if context.need(dataset(state.source)).study.confounded:
        words = (
            "Batch and condition go together here, so correcting also hides the condition's effect."
        )
        caution = hint(words, "caution")
    if not by:
        question = _question(context, context.need(cleaning.advice(state)))
        return Content(block("words", *scores, question), plots, [*key, caution])
    after = views["after"].data
    groups = context.need(column(state.source, by))
    kept = context.need(studies.structure_kept(after, groups.packed))
    about = f"of a cell's neighbours within its own {_one_of(groups)} are unchanged."
    scores.append(_score("Is the structure kept?", [kept], about))
    return Content(block("words", *scores), plots, [*key, caution, _who_uses_it(context, after)])


def _question(context: Context, advice: Advice | None) -> Markup:
    """Ask whether to correct, which the counts alone cannot settle."""
    if advice is None:
        return block("question", hint("The samples mix already, so they need no correction."))
    undecided = context.state.correction_undecided
    kind = "primary" if advice.is_safe else ""
    question = questions.about_batches(advice.column)
    yes, no = question.answers
    answers = [button(*yes, kind=kind), *([button(*no)] if undecided else [])]
    return block("question", hint(question.text, "caution" if undecided else ""), row(*answers))


def _one_of(batches: Labels) -> Noun:
    """Give the word for one of these batches, whatever their column is called."""
    return batches.noun if batches.noun in ROLES else Noun("batch")


def _mixing_scores(stages: list[Mixing], batch: Noun, label: Noun) -> list[Markup]:
    about = (
        f"of a cell's neighbours are from another {batch}. "
        f"Perfect mixing would give {stages[0].fully_mixed:.0%}."
    )
    question = f"Do the {batch.plural} mix{' now' if len(stages) > 1 else ''}? {stages[-1].answer}."
    scores = [_score(question, [own.other_batch for own in stages], about)]
    if alike := [stage.same_class for stage in stages if stage.same_class is not None]:
        about = f"of its neighbours are of its own {label}."
        about += " A large drop would mean overcorrection." if len(alike) > 1 else ""
        scores.append(_score(f"Do {label.plural} stay apart?", alike, about))
    return scores


def _score(question: str, stages: list[float], about: str) -> Markup:
    """Answer a question with a percentage, before the correction and after it."""
    figure = html.Strong(" → ".join(f"{proportion:.0%}" for proportion in stages))
    return html.P([f"{question} ", figure, " ", html.Small(about)], className="score")


def _key(batches: Labels) -> Markup:
    if len(batches.classes) > _MOST_IN_THE_KEY:
        return hint(f"A colour for each {batches.name}. Point at a cell to see which.")
    pairs = zip(batches.classes, batches.colours, strict=True)
    entries = [html.Span([swatch(colour), name]) for name, colour in pairs]
    return block("key-row", html.Small(batches.name), *entries)


def _who_uses_it(context: Context, corrected: Input) -> Markup:
    used = context.need(features(corrected))
    words = "Pictures, clusters and scores now use this correction (Harmony)."
    if not corrected.recipe.correct_features:
        words = (
            "Clusters and scores use this correction (Harmony). Pictures with loadings, such as "
            "tPCA and HSS-LDA, do not."
        )
    if context.data != corrected:
        words = (
            "No picture uses this correction now, because it would remove what tells these labels "
            "apart."
        )
    words += " Compare tests the uncorrected values, and allows for any Batch column itself."
    if len(used.rows) > MAX_CELLS:
        words += f" The percentages are from {MAX_CELLS:,} of the cells."
    notes = [f"{note}." for note in used.correction_notes]
    return hint(" ".join([*notes, words]))
