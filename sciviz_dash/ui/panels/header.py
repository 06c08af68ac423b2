"""The top bar, and the lesson beneath it."""

from typing import Any

from dash import html

from sciviz_dash.ui.controls import button, do, icon, row
from sciviz_dash.workspace.scene import NotReady, Scene


def summary(scene: Scene) -> list[Any]:
    try:
        shown, (cells, features) = len(scene.features.rows), scene.adata.shape
    except NotReady:
        return [html.Strong(scene.state.title)]
    genes = scene.state.recipe.kind in ("counts", "logged")
    count = f"{cells:,}" if shown == cells else f"{shown:,} of {cells:,}"
    facts = [f"{count} cells × {features:,} {'genes' if genes else 'features'}"]
    if scene.labels:
        n_classes = len(scene.labels.classes)
        facts.append(f"{n_classes} class{'es' * (n_classes != 1)}")
    whole = (
        button("Back to all cells", do("all_cells"), kind="link") if scene.state.subset else None
    )
    return [html.Strong(scene.state.title), html.Span(" · ".join(facts)), whole]


def tools(scene: Scene) -> list[Any]:
    workspace, screen = scene.workspace, scene.screen
    return [
        button("Undo", do("undo"), "Ctrl+Z", "quiet", disabled=not workspace.past),
        button("Redo", do("redo"), "Ctrl+Shift+Z", "quiet", disabled=not workspace.future),
        button(
            "Stop presenting" if screen.presenting else "Present",
            do("show", presenting=not screen.presenting),
            "Larger text and points, for a projector",
            "quiet",
        ),
        *(
            button(name, do("drawer", name=name.lower()), kind="quiet")
            for name in ("Lessons", "Export", "Save")
        ),
    ]


def lesson(scene: Scene) -> list[Any]:
    key, number = scene.screen.lesson, scene.screen.step
    current = scene.workspace.lessons.get(key or "")
    if current is None or number >= len(current.steps):
        return []
    step, last = current.steps[number], number + 1 == len(current.steps)
    invitation = step.move and html.P(
        [
            html.Strong("Try: "),
            step.move.text,
            button("Show me", do("lesson_move"), kind="link") if step.move.to else None,
        ]
    )
    title = html.H2(f"{current.title} · {number + 1} of {len(current.steps)}")
    onwards = do("end_lesson", menu=True) if last else do("lesson", key=key, step=number + 1)
    steps = row(
        button("Back", do("lesson", key=key, step=number - 1), disabled=number == 0),
        button("Finish" if last else "Next", onwards, kind="primary"),
        icon("×", do("end_lesson"), "Leave the lesson"),
    )
    return [html.Div([title, html.P(step.text), invitation]), steps]
