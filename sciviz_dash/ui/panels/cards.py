"""A card around its plot: the title row, its state, its controls and its verdict."""

from typing import Any

from dash import html

from sciviz_dash.analysis import significance, verdict
from sciviz_dash.analysis.scores import MAX_CELLS
from sciviz_dash.dataset import matrices
from sciviz_dash.methods.parameters import Parameter, Pick
from sciviz_dash.ui import controls
from sciviz_dash.ui.controls import button, do, icon, select, swatch
from sciviz_dash.ui.figures import scores as charts
from sciviz_dash.ui.figures.style import CARD_COLOURS, Figure
from sciviz_dash.ui.panels.progress import obstacle
from sciviz_dash.ui.panels.sidebar import method_options
from sciviz_dash.ui.plots import groups_for, plot_of
from sciviz_dash.workspace import reports
from sciviz_dash.workspace.findings import cells_per_class
from sciviz_dash.workspace.pipeline import Picture
from sciviz_dash.workspace.scene import NotReady, Scene
from sciviz_dash.workspace.views import View

_SIGNS = {"good": "✓", "mixed": "!", "bad": "✕"}
_LISTED_FEATURES = 200


def classes(scene: Scene, index: int) -> str:
    if index >= len(scene.views):
        return "card absent"
    names = ["card"] + ["focused"] * (index == scene.screen.focus)
    names += ["with-elbow"] * ("elbow" in scene.views[index].entry.offers)
    return " ".join(names + ["stale"] * bool(status(scene, index)))


def head(scene: Scene, index: int) -> list[Any]:
    view, enlarged = scene.views[index], scene.screen.enlarged
    summary = view.entry.summary
    if view.links or view.fitted:
        fitted = scene.state.cards[index].fitted_name
        summary = reports.title(view) + (f", fitted on {fitted}" if view.fitted else "")
    change = do("set_method", card=index)
    return [
        swatch(CARD_COLOURS[index]),
        select(f"Method of card {index + 1}", method_options(scene), view.method, change),
        html.Span(summary, className="summary", title=summary),
        button("All cards", do("show", enlarged=False), "Escape", "link")
        if enlarged
        else icon("⤢", do("show", enlarged=True, focus=index), "Enlarge"),
        icon("⋯", do("drawer", name="card", card=index), "More settings"),
    ]


def status(scene: Scene, index: int) -> Any:
    try:
        scene.picture(scene.views[index])
        groups_for(scene, scene.state.cards[index].colouring or scene.state.colouring)
    except ValueError as error:
        unlabelled = scene.labels is None and scene.views[index].sees_labels
        remedy = button("Find clusters", do("find_clusters"), kind="primary")
        return obstacle(error, remedy if unlabelled else None)
    return None


def notes(scene: Scene, index: int) -> Any:
    try:
        words = " ".join(plot_of(scene, index).notes)
    except NotReady:
        return None
    return html.Span(words, title=words)


def control(scene: Scene, index: int, parameter: Parameter, playable: bool = False) -> Any:
    view, names = scene.views[index], []
    if isinstance(parameter, Pick) and parameter.among == "picture":
        names = list(matrices.stored_pictures(scene.adata))
    elif isinstance(parameter, Pick) and len(scene.features.expression.names) <= _LISTED_FEATURES:
        names = list(scene.features.expression.names)
    key = ("cells per class", scene.data, scene.packed_labels)
    return controls.parameter_control(
        parameter,
        view.values[parameter.name],
        index,
        cells_per_class=scene.remembered(key, lambda: cells_per_class(scene.y)),
        live=not view.entry.slow,
        playable=playable and not view.entry.slow,
        names=names,
    )


def main_controls(scene: Scene, index: int) -> list[Any]:
    view = scene.views[index]
    parameters = [parameter for parameter in view.entry.in_use(view.values) if not parameter.folded]
    parts = [control(scene, index, p, playable=at == 0) for at, p in enumerate(parameters)]
    if "elbow" in view.entry.offers:
        try:
            markers = chosen_markers(scene, scene.picture(view))
        except NotReady:
            markers = []
        words: Any = markers and [html.Strong(f"{len(markers)} markers: "), ", ".join(markers)]
        inspect = do("inspect", card=index, tab="loadings")
        parts.append(button(html.Span(words or "…"), inspect, ", ".join(markers), "markers"))
    return parts


def chosen_markers(scene: Scene, picture: Picture) -> list[str]:
    return list(scene.features.names[list(picture.facts["best_subsets_"][picture.facts["size_"]])])


def elbow(scene: Scene, index: int) -> Figure | None:
    if "elbow" not in scene.views[index].entry.offers:
        return None
    facts = scene.picture(scene.views[index]).facts
    return charts.elbow_curve(facts, do("set_parameter", card=index, name="size"))


def equation(view: View) -> str:
    values = {name: reports.shown(value) for name, value in view.settings}
    return view.entry.equation.format(
        **values | ({"size": "elbow's"} if values.get("size") == "0" else {})
    )


def judgement(scene: Scene, index: int) -> tuple[str, str, str]:
    """The tone, the figures and the verdict in words."""
    labels = scene.classes
    if labels.derived:
        splits = scene.splits()
        tone, words = significance.in_words(splits, labels.classes)
        passed = sum(split.supported for split in splits)
        return tone, f"{passed} of {len(splits)} splits beat clustered noise", words
    found = scene.verdict(index)
    tone, words = verdict.in_words(found, labels.classes)
    if scene.confounder:
        tone = "mixed" if tone == "good" else tone
        caveat = f"Each class is one {scene.confounder}: condition and batch cannot be told apart."
        words = f"{caveat} {words}"
    figures = (
        f"Held-out {found.accuracy.value:.0%} · chance {found.chance:.0%} · "
        f"all features {found.full_accuracy.value:.0%}"
    )
    return tone, figures, words


def verdict_line(scene: Scene, index: int) -> Any:
    if status(scene, index) or scene.labels is None:
        return None
    try:
        tone, figures, words = judgement(scene, index)
    except NotReady as waiting:
        words = waiting.job.error or "Checking whether the separation is real…"
        return html.Span(words, className="waiting")
    lines = [html.Strong(figures), html.Span(words)]
    inspect = do("inspect", card=index, tab="verdict")
    sign = html.Span(_SIGNS[tone], className="sign")
    evidence = [
        button(name, inspect | {"tab": tab}, help, "link")
        for name, tab, help in (
            ("Shuffled", "shuffled", "The same picture from labels dealt at random"),
            ("Held-out", "held_out", "Where the hidden cells landed"),
        )
    ]
    line = button([sign, html.Span(lines, className="lines")], inspect, words, tone)
    return [line, html.Div(evidence, className="evidence")]


def metric_bars(scene: Scene) -> Figure:
    cards = []
    for index, view in enumerate(scene.views):
        scores = None
        held_out: verdict.Verdict | str | None = None
        try:
            scores = scene.scores(index)
            if scene.labels is None or scene.labels.derived:
                held_out = "these labels came from the features" if scene.labels else "no labels"
            else:
                held_out = scene.verdict(index)
        except NotReady as waiting:
            held_out = waiting.job.error if scores else None
        inflated = view.sees_labels or bool(scene.labels and scene.labels.derived)
        cards.append(charts.Bars(reports.title(view), inflated, scores, held_out))
    return charts.metric_bars(cards)


def metrics_caption(scene: Scene) -> list[Any]:
    n = len(scene.features.rows)
    sample = f", estimated from {MAX_CELLS:,} cells" if n > MAX_CELLS else ", estimated" * (n > 316)
    words = f"against {scene.features.space_name}{sample}; higher is better"
    return [
        html.H2("Scores"),
        html.Span(words, className="about", title=words),
        html.Span(
            [html.Span(className="hatch"), "inflated by labels"],
            className="key",
            title="A method that sees the labels raises these scores, even for random labels.",
        ),
    ]
