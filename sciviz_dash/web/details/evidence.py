"""Topics on whether a separation is real: the pairs, the shuffled twin and the held-out cells."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from dash import html

from sciviz_dash.analysis import significance, validation
from sciviz_dash.analysis.verdict import Outcome
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.charts import scatter
from sciviz_dash.charts.scores import confusion_matrix
from sciviz_dash.charts.spec import Cells
from sciviz_dash.charts.study import p_text
from sciviz_dash.dataset.labels import UNLABELLED, Labels
from sciviz_dash.errors import UserError
from sciviz_dash.methods.algebra import rotation
from sciviz_dash.queries.data import class_codes, dataset, features
from sciviz_dash.queries.pictures import picture, shuffled
from sciviz_dash.queries.studies import study
from sciviz_dash.queries.verdicts import cluster_splits, replication
from sciviz_dash.session.command import Command, with_blank
from sciviz_dash.session.commands.labels import hold_out_cells, hold_out_whole, set_folds
from sciviz_dash.session.commands.selecting import select_classes, select_confused
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, choice, command_menu, field, link, options, table
from sciviz_dash.web.details.panel import Panel, second_picture
from sciviz_dash.web.explore.colourings import groups_for


def hold_out_tools(context: Context) -> list[Markup]:
    labels = context.state.required_labels()
    if labels.derived and context.screen.detail == "verdict":
        return []
    check = context.state.holding_out
    columns = context.need(dataset(context.state.source)).label_columns
    found = context.need(study(context.data))
    has_donors = len(found.values("donor")) > 1
    hidden: dict[Command | None, str] = {}
    if has_donors:
        hidden[hold_out_whole(None)] = f"Whole {found.replicates}"
    hidden[hold_out_cells()] = "Random cells"
    others = {name: f"Whole {name}" for name in columns if name != labels.name}
    by_cells = check.cells or not (has_donors or check.groups)
    current = hold_out_cells() if by_cells else hold_out_whole(check.groups)
    groups = {"By a column": options(others, hold_out_whole)}
    folds = {None: "A quarter at a time", 5: "5-fold", 10: "10-fold"}
    return [
        field("Hold out", command_menu("Hold out", hidden, current, groups)),
        choice("Folds", folds, check.n_folds, set_folds),
    ]


def pairs(context: Context) -> Panel:
    labels = context.state.required_labels()
    judged = judgement(context, context.focus)
    panel = (_valleys if labels.derived else _held_out_pairs)(context, labels)
    most = significance.MAX_CELLS if labels.derived else validation.MAX_CELLS
    labelled = np.count_nonzero(context.need(class_codes(context.data, labels.packed)) >= 0)
    sample = f" Checked on {most:,} of {labelled:,} cells." if labelled > most else ""
    words: list[Any] = [html.Strong(f"{judged.grade}. {judged.figures}. "), judged.words]
    summary = html.P(words, className=f"summary {judged.tone}")
    return Panel(panel.caption + sample, body=[summary, panel.body])


def _valleys(context: Context, labels: Labels) -> Panel:
    rows = [
        [
            *_pair(context, split.a, split.b, _outcome(split)),
            f"{split.gap:.1f}",
            "of single genes" if split.by_lone_genes else f"p {p_text(split.p_value)}",
        ]
        for split in context.need(cluster_splits(context.data, labels.packed))
    ]
    caption = (
        "Labels clustered or drawn from the features pass a held-out test by construction. "
        "Instead, the cells must thin out between neighbours more than one population's can. "
        "Gaps are in standard deviations."
    )
    headings = ["Neighbouring classes", "Verdict", "Gap", "Valley"]
    return Panel(caption, body=table(headings, rows))


def _outcome(split: significance.Split) -> Outcome:
    if split.too_small:
        return Outcome.TOO_FEW
    return Outcome.HOLDS if split.supported else Outcome.NOT_SUPPORTED


def _held_out_pairs(context: Context, labels: Labels) -> Panel:
    rows = [
        [*_pair(context, p.a, p.b, p.outcome), _interval(p.in_picture), _interval(p.in_features)]
        for p in context.need(context.state.verdict_on(context.focus)).pairs
    ]
    found = context.need(features(context.data))
    space = found.space_name
    if found.untrimmed is not None:
        space += f" or on all {found.untrimmed.shape[1]}, whichever does better"
    caption = (
        "Cells are hidden, the method is refitted, and they are placed without their labels. "
        f"“All features” is the same test on the {space}. "
        "A pair holds up if its whole interval is above 50%. If these labels were clustered "
        "from these features, say so under Edit classes."
    )
    return Panel(caption, body=table(["Pair", "Verdict", "In this picture", "All features"], rows))


def _pair(context: Context, a: int, b: int, outcome: Outcome) -> list[Markup]:
    labels = context.state.required_labels()
    design = context.need(replication(context.data, labels.packed, context.state.holding_out))
    words = outcome.value
    if design.doubt and not labels.derived:
        words = "cannot tell"
    elif outcome is Outcome.HOLDS and (source := design.confined.get(a) or design.confined.get(b)):
        words = f"one is from {source}"
    both = select_classes(None, (labels.ids[a], labels.ids[b]))
    return [
        link(f"{labels.classes[a]} vs {labels.classes[b]}", both, "Select them"),
        html.Span(words, className="good" if words == Outcome.HOLDS.value else "mixed"),
    ]


def _interval(estimate: validation.Estimate) -> Markup:
    reach = f"{100 * estimate.low:.0f}–{100 * estimate.high:.0f}"
    return [f"{estimate.value:.0%}\u00a0", html.Small(reach)]


def shuffled_twin(context: Context) -> Panel:
    view = context.views[context.focus.id]
    codes = context.need(class_codes(context.data, context.state.required_labels().packed)).copy()
    if not view.entry.refittable:
        raise UserError("A stored picture cannot be made again from other labels.")
    caption = f"{view.entry.name} never sees labels, so shuffling only moves the colours."
    if view.sees_labels:
        view = view.but(shuffled=True, second_file=None)
        caption = (
            "The same method and settings on labels dealt at random. "
            "Whatever separation you see here, the method can make from nothing."
        )
    twin = context.need(picture(view))
    dealt = twin.fitted & (codes >= 0)
    codes[dealt] = shuffled(codes[dealt])
    codes[~dealt] = UNLABELLED
    groups = replace(groups_for(context), codes=codes)
    return second_picture(context, caption, twin.coordinates, groups)


def held_out(context: Context) -> Panel:
    card = context.focus
    labels = context.state.required_labels()
    found = context.need(context.state.verdict_on(card)).picture
    fold = found.placements[0]
    caption = "Pale cells were fitted; solid ones were placed without their labels (first fold)."
    if labels.derived:
        caption += " These labels came from the features, so this proves nothing."
    # A refit may come out mirrored or turned; only the drawing is turned back to face the card.
    on_card = context.need(picture(context.views[card.id])).coordinates
    hidden = fold.hidden[:, :2]
    turn = rotation((hidden - hidden.mean(axis=0)).T @ on_card[found.rows[: len(hidden)], :2])
    groups = groups_for(context)

    def cells(points: np.ndarray, y: np.ndarray) -> Cells:
        return Cells(points[:, :2] @ turn, replace(groups, codes=y), scatter.point_size(len(y)))

    marks = [
        replace(cells(fold.seen, fold.seen_y), opacity=0.18),
        replace(cells(fold.hidden, fold.hidden_y), opacity=0.95, symbol="diamond"),
    ]
    chart = replace(
        scatter.plane(marks),
        below=confusion_matrix(found.confusion, labels.classes),
        on_click=with_blank(partial(select_confused, card.id)),
    )
    return Panel(caption, chart, groups, advice="Click a square to select its cells.")
