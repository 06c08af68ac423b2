"""The tab that searches a card's parameters."""

from dash import html

from sciviz_dash.analysis.tuning import MAX_CELLS, TARGETS
from sciviz_dash.methods.parameters import Pick
from sciviz_dash.ui.controls import button, choice, do
from sciviz_dash.ui.details.panel import Panel
from sciviz_dash.ui.figures import scores as charts
from sciviz_dash.workspace.findings import COMPONENTS
from sciviz_dash.workspace.reports import shown
from sciviz_dash.workspace.scene import Scene


def sweepable(scene: Scene) -> dict[str, str]:
    entry = scene.views[scene.screen.focus].entry
    names = {p.name: p.label for p in entry.parameters if not isinstance(p, Pick)}
    return names | ({COMPONENTS: "Number of components"} if "loadings" in entry.offers else {})


def swept(scene: Scene) -> tuple[str, ...]:
    """The chosen parameters if this card has them, or else its first."""
    names = sweepable(scene)
    if not names:
        raise ValueError("This method has nothing to tune.")
    return tuple(name for name in scene.screen.sweep if name in names) or (next(iter(names)),)


def tuning(scene: Scene, panel: Panel) -> None:
    names, (first, *second) = sweepable(scene), swept(scene)
    others = {"": "Nothing else"} | {key: name for key, name in names.items() if key != first}
    panel.tools = [
        choice("Vary", names, first, do("vary", at=0)),
        choice("and", others, second[0] if second else None, do("vary", at=1)),
        choice("For the best", TARGETS, scene.screen.target, do("show", name="target")),
        button("Auto-tune", do("tune"), kind="primary"),
    ]
    sweep = scene.workspace.sweep
    found = scene.tuning() if sweep and sweep.card == scene.screen.focus else None
    if sweep is None or found is None:
        panel.caption = "Tries a grid of settings, and scores each on cells that it held out."
        return
    target, best = sweep.target, found.candidates[found.best]
    settings = ", ".join(f"{names[name]} = {shown(value)}" for name, value in best.items())
    final = found.final[target]
    reading = f"not defined ({final})" if isinstance(final, str) else f"{final:.2f}"
    panel.caption = "Click a point to use its settings." + (
        f" Searched on {MAX_CELLS:,} of the cells." * (len(scene.y) > MAX_CELLS)
    )
    panel.figure = charts.sweep(found, [names[name] for name in sweep.names], target)
    unseen = f"{len(found.unseen):,} cells that the search never saw"
    words = f" {TARGETS[target]} is {reading} on {unseen}. "
    apply = button("Apply the best", do("apply_candidate", value=found.best), kind="primary")
    panel.body = [html.P([html.Strong(f"Best: {settings}."), words, apply], className="summary")]
