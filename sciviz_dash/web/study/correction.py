"""Batch correction: the cells before and after, and what was gained and kept."""

from dash import html

from sciviz_dash.analysis.batches import Advice
from sciviz_dash.analysis.mixing import MAX_CELLS, Mixing
from sciviz_dash.charts import colours, scatter
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.spec import Cells
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.errors import UserError
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import column, dataset, drawn_rows, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import Input, View
from sciviz_dash.session import cleaning
from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.commands.study import correct_batches
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, block, button, choice, column_names, hint, row, swatch
from sciviz_dash.web.explore.plots import SKETCHED
from sciviz_dash.web.tiles import Content, Plot

_MOST_IN_THE_KEY = 8


def warning(context: Context) -> Markup:
    """For the top bar, while samples lie apart and nobody has said whether they should."""
    if not context.state.correction_undecided:
        return None
    advice = context.get(cleaning.advice(context.state))
    if not (isinstance(advice, Ready) and advice.value):
        return None
    help = "Say under Samples whether that is a batch effect, or they hold different cells."
    return button("Samples lie apart: correct?", go_to("samples"), help, "link caution")


def tools(context: Context) -> list[Markup]:
    found = context.need(dataset(context.state.source))
    current = context.state.recipe.integrate or None
    columns = dict.fromkeys([*found.design.columns, *found.label_columns, *filter(None, [current])])
    names = column_names(list(columns), "Not corrected")
    return [choice("Harmony by", names, current, correct_batches)] if columns else []


def before_and_after(context: Context) -> Content:
    state = context.state
    design = context.need(dataset(state.source)).design
    by = state.recipe.integrate
    usual = design.batch or design.sample or design.donor
    if not (by or usual):
        raise UserError("With one sample, there are no batches to correct.")
    # Between batches where they are known, since one batch's samples may be mixed already.
    batches = context.need(column(state.source, design.batch or by or str(usual)))
    after = context.data.but(recipe=state.recipe)
    before = after.but(recipe=state.recipe.uncorrected)
    labels = state.labels
    # Clusters of the corrected space would flatter it.
    given = labels.packed if labels and not (labels.derived or labels.of_samples) else None
    stages = {"Before": before, "After": after} if by else {"Not corrected": before}
    # All are asked for before any is waited for, so that they are worked out together.
    for data in stages.values():
        context.get(picture(_unsupervised(data)))
    mixed = [context.need(studies.batch_mixing(d, batches.packed, given)) for d in stages.values()]
    plots = [_plot(context, title, data, batches) for title, data in stages.items()]
    scores = _mixing_scores(mixed, batches.name)
    caution = None
    if context.need(dataset(state.source)).study.confounded:
        words = "A correction also removes the condition's effect from the pictures."
        caution = hint(words, "caution")
    if not by:
        question = _question(context, context.need(cleaning.advice(state)))
        return Content(block("figures-row", *scores, question), plots, [_key(batches), caution])
    groups = context.need(column(state.source, by)).packed
    kept = context.need(studies.structure_kept(after, groups))
    scores.append(_score(f"{kept:.0%}", "structure kept", f"of the neighbours within each {by}"))
    return Content(
        block("figures-row", *scores), plots, [_key(batches), caution, _who_uses_it(context, after)]
    )


def _question(context: Context, advice: Advice | None) -> Markup:
    """Whether to correct, which the counts alone cannot settle."""
    if advice is None:
        return block("question", hint("The samples mix already, so they need no correction."))
    undecided = context.state.correction_undecided
    kind = "primary" if advice.is_safe else ""
    answers = [
        button(f"Yes: correct by {advice.column}", correct_batches(advice.column), kind=kind)
    ]
    if undecided:
        answers.append(button("No: leave them", correct_batches(None)))
    words = "The samples lie apart. Should they all hold the same cell types?"
    return block("question", hint(words, "caution" if undecided else ""), row(*answers))


def _unsupervised(data: Input) -> View:
    return View(data=data, method="cpm")


def _plot(context: Context, title: str, data: Input, batches: Labels) -> Plot:
    points = context.need(picture(_unsupervised(data))).coordinates
    groups = colours.by_labels(batches, context.need(features(data)).rows)
    sample = context.need(drawn_rows(data, batches.packed, SKETCHED))
    bulk = scatter.bulk(points, sample, groups.at(sample))
    size = scatter.point_size(len(points), 0.8)
    chart = scatter.plane([Cells(points, groups, size, 0.6, bulk=bulk)])
    exhibit = Exhibit(f"{title}: batch correction", "CPM, without labels.", chart, groups)
    return Plot(exhibit, html.Strong(title))


def _mixing_scores(stages: list[Mixing], batch: str) -> list[Markup]:
    other = " → ".join(f"{found.other_batch:.0%}" for found in stages)
    about = f"of neighbours from another {batch}; {stages[0].fully_mixed:.0%} is full"
    scores = [_score(other, "mixing", about)]
    if shares := [f"{found.same_class:.0%}" for found in stages if found.same_class is not None]:
        scores.append(_score(" → ".join(shares), "purity", "of neighbours with the same label"))
    return scores


def _score(figure: str, name: str, about: str) -> Markup:
    return block("score", html.Span([html.Strong(figure), f" {name}"]), html.Small(about))


def _key(batches: Labels) -> Markup:
    if len(batches.classes) > _MOST_IN_THE_KEY:
        return hint(f"A colour for each {batches.name}. Point at a cell to see which.")
    pairs = zip(batches.classes, batches.colours, strict=True)
    entries = [html.Span([swatch(colour), name]) for name, colour in pairs]
    return block("key-row", html.Small(batches.name), *entries)


def _who_uses_it(context: Context, corrected: Input) -> Markup:
    found = context.need(features(corrected))
    cards = [card.entry for card in context.state.cards if card.entry.estimator]
    using = dict.fromkeys(entry.name for entry in cards if entry.space == "reduced")
    others = dict.fromkeys(entry.name for entry in cards if entry.space != "reduced")
    words = f"Used by {', '.join([*using, 'clustering'])} and the scores."
    if others:
        words += (
            f" {' and '.join(others)} work on the features as measured, so batches can show there."
        )
    if context.data != corrected:
        words = "No card uses it now, because it would remove what tells these labels apart."
    words += " Compare allows for batch in its model instead."
    if len(found.rows) > MAX_CELLS:
        words += f" Scores are from {MAX_CELLS:,} cells."
    notes = [f"{note}." for note in found.correction_notes]
    return hint(" ".join([*notes, words]))
