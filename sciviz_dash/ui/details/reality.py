"""Tabs on whether a separation is real: the pairs, the shuffled twin and the held-out cells."""

from dataclasses import replace

import numpy as np
from dash import html

from sciviz_dash.analysis import significance, validation
from sciviz_dash.analysis.verdict import Outcome
from sciviz_dash.methods.algebra import rotation
from sciviz_dash.methods.landmarks import stratified_sample
from sciviz_dash.ui.controls import button, choice, do, table
from sciviz_dash.ui.details.panel import DRAWN, Panel, companion, drawn
from sciviz_dash.ui.figures import scatter
from sciviz_dash.ui.figures import scores as charts
from sciviz_dash.ui.panels.cards import judgement
from sciviz_dash.ui.plots import groups_for
from sciviz_dash.workspace.pipeline import shuffled
from sciviz_dash.workspace.scene import Scene


def _split_tools(scene: Scene) -> list[html.Div]:
    check = scene.state.check
    columns = {name: f"Whole {name}" for name in scene.label_columns if name != scene.classes.name}
    folds = {"": "A quarter at a time", 5: "5-fold", 10: "10-fold"}
    return [
        choice(
            "Hold out", {"": "Random cells", **columns}, check.groups, do("check", name="groups")
        ),
        choice("Folds", folds, check.n_folds, do("check", name="n_folds")),
    ]


def _interval(estimate: validation.Estimate) -> list[object]:
    reach = f"{100 * estimate.low:.0f}–{100 * estimate.high:.0f}"
    return [f"{estimate.value:.0%}\u00a0", html.Small(reach)]


def pairs(scene: Scene, panel: Panel) -> None:
    labels, index = scene.classes, scene.screen.focus
    panel.tools = [] if labels.derived else _split_tools(scene)
    tone, figures, words = judgement(scene, index)

    def pair(a: int, b: int, outcome: Outcome) -> list[object]:
        action = do("select_pair", a=a, b=b)
        name = button(f"{labels.classes[a]} vs {labels.classes[b]}", action, "Select them", "link")
        holds = outcome is Outcome.HOLDS
        return [name, html.Span(outcome.value, className="good" if holds else "mixed")]

    every = scene.features.untrimmed
    wider = "" if every is None else f" or on all {every.shape[1]}, whichever does better"
    if labels.derived:
        headings, most = (
            ["Neighbouring classes", "Verdict", "Gap", "Noise gives"],
            significance.MAX_CELLS,
        )
        rows = [
            [
                *pair(s.a, s.b, Outcome.HOLDS if s.supported else Outcome.NOT_SUPPORTED),
                f"{s.gap:.1f}",
                f"up to {s.noise_gap:.1f}",
            ]
            for s in scene.splits()
        ]
        panel.caption = (
            "Labels clustered or drawn from the features pass a held-out test by construction. "
            "Instead, each gap (in standard deviations) must beat what clustering finds in noise."
        )
    else:
        headings, most = (
            ["Pair", "Verdict", "In this picture", "All features"],
            validation.MAX_CELLS,
        )
        rows = [
            [*pair(p.a, p.b, p.outcome), _interval(p.in_picture), _interval(p.in_features)]
            for p in scene.verdict(index).pairs
        ]
        panel.caption = (
            "Cells are hidden, the method is refitted, and they are placed without their labels. "
            f"“All features” is the same test on the {scene.features.space_name}{wider}. "
            "A pair holds up if its whole interval is above 50%. If these labels were clustered "
            "from these features, say so under Edit classes."
        )
    if (n := np.count_nonzero(scene.y >= 0)) > most:
        panel.caption += f" Checked on {most:,} of {n:,} cells."
    summary = html.P([html.Strong(f"{figures}. "), words], className=f"summary {tone}")
    panel.body = [summary, table(headings, rows)]


def shuffled_twin(scene: Scene, panel: Panel) -> None:
    view, groups = scene.views[scene.screen.focus], groups_for(scene, "labels")
    if not view.sees_labels:
        panel.caption = f"{view.entry.name} never sees labels, so shuffling only moves the colours."
        twin = scene.picture(view)
    else:
        panel.caption = (
            "The same method and settings on labels dealt at random. "
            "Whatever separation you see here, the method can make from nothing."
        )
        twin = scene.picture(view.but(shuffled=True, guest=None))
    codes, dealt = scene.y.copy(), twin.fitted & (scene.y >= 0)
    codes[dealt], codes[~dealt] = shuffled(codes[dealt]), -1
    rows = drawn(scene, panel)
    fake = replace(groups, codes=codes[rows]) if scene.classes else groups
    companion(scene, panel, twin.coordinates[rows, :2], fake)


def held_out(scene: Scene, panel: Panel) -> None:
    labels, index = scene.classes, scene.screen.focus
    panel.tools = _split_tools(scene)
    found = scene.verdict(index).picture
    fold = found.placements[0]
    panel.caption = (
        "Pale cells were fitted; solid ones were placed without their labels (first fold"
        + (f", up to {DRAWN // 2:,} of each drawn" if len(fold.seen) > DRAWN // 2 else "")
        + "). Click a square to select its cells."
        + " These labels came from the features, so this proves nothing." * labels.derived
    )
    # A refit may come out mirrored or turned; only the drawing is turned back to face the card.
    card = scene.picture(scene.views[index]).coordinates[found.rows[: len(fold.hidden)], :2]
    turn = rotation((fold.hidden[:, :2] - fold.hidden[:, :2].mean(axis=0)).T @ card)
    groups, traces = groups_for(scene, "labels"), []
    for points, y, look in (
        (fold.seen, fold.seen_y, {"opacity": 0.18}),
        (fold.hidden, fold.hidden_y, {"opacity": 0.95, "symbol": "diamond"}),
    ):
        rows = stratified_sample(y, DRAWN // 2)
        traces += scatter.point_traces(
            points[rows, :2] @ turn, replace(groups, codes=y[rows]), **look
        )
    landed = scatter.plane(traces, meta={"click": do("select_confused")})
    matrix = charts.confusion_matrix(found.confusion, labels.classes, [0, 0.45])
    landed["layout"]["yaxis"]["domain"] = [0.48, 1]
    panel.legend = groups
    panel.figure = {
        "data": landed["data"] + matrix["data"],
        "layout": matrix["layout"] | landed["layout"],
    }
