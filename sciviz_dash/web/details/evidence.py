"""Details on whether a separation is real: each pair of classes, and the held-out cells."""

from functools import partial
from typing import Any

import numpy as np
from dash import html

from sciviz_dash.analysis import significance, validation
from sciviz_dash.analysis.verdict import Outcome
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.charts.study import p_text
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.queries.data import class_codes, dataset
from sciviz_dash.queries.studies import study
from sciviz_dash.queries.verdicts import cluster_splits, replication
from sciviz_dash.session.command import Command, with_blank
from sciviz_dash.session.commands.labels import hold_out_cells, hold_out_whole, set_folds
from sciviz_dash.session.commands.selecting import select_classes, select_confused
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, choice, command_menu, field, link, options, table
from sciviz_dash.web.tiles import Content, captioned, plot_of


def hold_out_tools(context: Context) -> list[Markup]:
    labels = context.state.required_labels()
    if labels.derived and context.screen.detail == "verdict":
        return []
    check = context.state.holding_out
    columns = context.need(dataset(context.state.source)).label_columns
    samples = context.need(study(context.data))
    has_donors = len(samples.values("donor")) > 1
    hidden: dict[Command | None, str] = {}
    if has_donors:
        hidden[hold_out_whole(None)] = f"Whole {samples.replicates}"
    hidden[hold_out_cells()] = "Random cells"
    others = {name: f"Whole {name}" for name in columns if name != labels.name}
    by_cells = check.cells or not (has_donors or check.groups)
    current = hold_out_cells() if by_cells else hold_out_whole(check.groups)
    groups = {"By a column": options(others, hold_out_whole)}
    folds = {None: "A quarter at a time", 5: "A fifth at a time", 10: "A tenth at a time"}
    return [
        field("Test on", command_menu("Test on", hidden, current, groups)),
        choice("Hide", folds, check.n_folds, set_folds),
    ]


def pairs(context: Context) -> Content:
    labels = context.state.required_labels()
    judged = judgement(context, context.focus)
    caption, listed = (_valleys if labels.derived else _held_out_pairs)(context, labels)
    most = significance.MAX_CELLS if labels.derived else validation.MAX_CELLS
    labelled = np.count_nonzero(context.need(class_codes(context.data, labels.packed)) >= 0)
    about_subset = f" Checked on {most:,} of {labelled:,} cells." if labelled > most else ""
    words: list[Any] = [html.Strong(f"{judged.figures}. "), judged.words]
    summary = html.P(words, className=f"summary {judged.tone}")
    return Content(caption + about_subset, body=[summary, listed])


def _valleys(context: Context, labels: Labels) -> tuple[str, Markup]:
    rows = [
        [
            *_pair(context, split.a, split.b, _gap_in_words(split), split.supported),
            f"{split.gap:.1f}",
            "due to single genes" if split.by_lone_genes else p_text(split.p_value),
        ]
        for split in context.need(cluster_splits(context.data, labels.packed))
    ]
    caption = (
        f"These {labels.noun.plural} were made from the data, so they would look separate even in "
        "noise. Separate populations have a gap between them, where the cells thin out. "
        "The distance between two is in standard deviations. Click a pair to select its cells."
    )
    headings = ["Neighbours", "Verdict", "Distance", "Adjusted p"]
    return caption, table(headings, rows)


def _gap_in_words(split: significance.Split) -> str:
    if split.too_small:
        return Outcome.TOO_FEW.value
    if split.shallow is not None:
        return "differ only in sequencing depth"
    return "clear gap" if split.supported else "no clear gap"


def _held_out_pairs(context: Context, labels: Labels) -> tuple[str, Markup]:
    rows = [
        [
            *_pair(context, pair.a, pair.b, pair.outcome.value, pair.outcome is Outcome.HOLDS),
            _interval(pair.in_picture),
            _interval(pair.in_features),
        ]
        for pair in context.need(context.state.verdict_on(context.focus)).pairs
    ]
    measured = context.state.recipe.noun.plural
    caption = (
        "The method learns from some cells, and must then recognise the others with their labels "
        f"hidden. Test accuracy is how often it is right, averaged over the {labels.noun.plural}. "
        "A pair holds up if its whole likely range (small figures) is above 50%. If these labels "
        f"came from clustering these {measured}, say so under Edit labels."
    )
    return caption, table(["Pair", "Verdict", "In this picture", f"From the {measured}"], rows)


def _pair(context: Context, a: int, b: int, words: str, holds: bool) -> list[Markup]:
    labels = context.state.required_labels()
    design = context.need(replication(context.data, labels.packed, context.state.holding_out))
    if design.doubt and not labels.derived:
        words = "cannot tell"
        holds = False
    elif holds and (origin := design.confined.get(a) or design.confined.get(b)):
        words = f"one is from {origin.words}"
        holds = False
    both = select_classes(None, (labels.ids[a], labels.ids[b]))
    return [
        link(f"{labels.classes[a]} vs {labels.classes[b]}", both, "Select them"),
        html.Span(words, className="good" if holds else "mixed"),
    ]


def _interval(estimate: validation.Estimate) -> Markup:
    reach = f"{100 * estimate.low:.0f}–{100 * estimate.high:.0f}"
    return [f"{estimate.value:.0%}\u00a0", html.Small(reach)]


def held_out(context: Context) -> Content:
    pick = with_blank(partial(select_confused, context.focus.id))
    return captioned(plot_of(context, ask_for("held_out"), on_click=pick))
