"""The list of lessons, and a guide to choosing a method."""

from typing import Any

from dash import html

from sciviz_dash.methods import catalogue
from sciviz_dash.ui.controls import button, do, hint, section
from sciviz_dash.workspace.scene import Scene

_QUESTIONS = {
    "Which few markers tell my classes apart?": "hsslda",
    "How large are my classes, and how far apart?": "supcpm",
    "How do my classes connect along a trajectory?": "sspca",
    "What is there, before I trust any labels?": "tpca",
    "Where would I draw a gate?": "features",
    "How does this compare with the usual picture?": "umap",
}


def lessons(scene: Scene) -> list[Any]:
    entries = [
        button(
            [html.Strong(lesson.title), html.Small(f"{len(lesson.steps)} steps")],
            do("lesson", key=key, step=0),
            kind="option",
        )
        for key, lesson in scene.workspace.lessons.items()
    ]
    guide = [
        button(
            [html.Strong(question), html.Small(f"{entry.name}: {entry.summary}")],
            do("answer", method=key),
            kind="option",
        )
        for question, key in _QUESTIONS.items()
        for entry in [catalogue.lookup(key)]
    ]
    return [
        section("Guided lessons", hint("They run on samples. Your own work waits."), *entries),
        section("Which method should I use?", *guide),
    ]
