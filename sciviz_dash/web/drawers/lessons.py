"""The list of lessons, and a guide to choosing a method."""

from dash import html

from sciviz_dash.methods import catalogue
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.cards import show_method
from sciviz_dash.session.commands.works import start_lesson
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web.controls import Markup, button, hint, section

_QUESTIONS: dict[str, tuple[str, str]] = {
    "Which few markers tell my cell types apart?": ("hsslda", "loadings"),
    "How varied are my clusters, and how far apart?": ("supcpm", "map"),
    "How do my cell types connect along a trajectory?": ("sspca", "rs"),
    "What is there, before I trust any labels?": ("tpca", "graphs"),
    "Where would I draw a gate?": ("features", "rs"),
    "How does this compare with the usual picture?": ("umap", "rs"),
}


def lessons(context: TabContext) -> Markup:
    entries = [
        _option(lesson.title, f"{len(lesson.steps)} steps", start_lesson(key, 0))
        for key, lesson in context.workspace.options.lessons.items()
    ]
    guide = []
    for question, (method, detail) in _QUESTIONS.items():
        entry = catalogue.lookup(method)
        answer = f"{entry.name}: {entry.summary}"
        guide.append(_option(question, answer, show_method(method, detail)))
    return [
        section(
            "Guided lessons",
            hint("They run on examples, and leave your own work as it is."),
            *entries,
        ),
        section("Which method should I use?", *guide),
    ]


def _option(title: str, about: str, command: Command) -> Markup:
    return button([html.Strong(title), html.Small(about)], command, kind="option")
