"""The whole script: from the files, through the figure, to the results that it writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from sciviz_dash import __version__
from sciviz_dash.api.script import cards, cell_table, cleaning, panels, route
from sciviz_dash.api.script.rehearsal import Rehearsal
from sciviz_dash.api.script.text import Call, source
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.basis import Basis
from sciviz_dash.exhibits.shares import OfComparison
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.exports import comparisons, marker_panel, pathways, response
from sciviz_dash.exports.outdated import rests_on_work
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready
from sciviz_dash.session.context import Context
from sciviz_dash.session.shown import panel_wish
from sciviz_dash.session.state import State
from sciviz_dash.session.subfigure import Subfigure

_HEAD = f'''"""Repeats an analysis that was made with SciViz Dash {__version__}.

Run it in the folder that its files are named from. Without an installation, that is:
python PATH/TO/sciviz-dash/start.py THIS_FILE.py
"""

from pathlib import Path

import sciviz_dash as sv'''


@dataclass(frozen=True)
class Script:
    """`table` is the CSV of the cells that were chosen by hand, or empty if none were.

    `shortfalls` are sentences on whatever running it would not reproduce.
    """

    text: str
    table: str
    shortfalls: list[str]


def script_of(context: Context, table_name: str, folders: Mapping[str, str]) -> Script:
    """Write a work down. `folders` has, by digest, those of the files that lie elsewhere."""
    state = context.state
    script = Rehearsal(context.results, folders)
    cleaning.open_files(script, state)
    if script.state.title != state.title:
        script.section("The study's name")
        script.add(f"work.name = {source(state.title)}")
    # A panel that the work has since moved on from is added where the analysis then stood.
    by_age = sorted(state.subfigures, key=lambda panel: panel.id)
    earlier = [panel for panel in by_age if not rests_on_work(context, panel)]
    shortfalls = []
    added: list[int] = []
    for panel in earlier:
        scene, subject = panel.staged(context)
        route.bring_to(script, scene.basis)
        if parts := route.differences(script, scene.basis):
            words = f"For panel {_letter(state, panel)}, the script does not reproduce"
            shortfalls.append(f"{words} {' or '.join(parts)}.")
        added += _added(script, panel, scene.basis, subject)

    route.keep_other_labels(script, state)
    route.bring_to(script, state)
    cards.set_cards(script, state.cards, state)
    if _has_comparison(context):
        script.section("The comparison")
        contrast = study_settings.contrast(context)
        if contrast.test == "pair":
            script.call("set_comparison", contrast.conditions, within=state.compared)
        else:
            script.call("set_comparison", test=contrast.test, within=state.compared)
    for panel in state.subfigures:
        if panel not in earlier:
            added += _added(script, panel, state.basis, panel.staged(context)[1])
    # A panel may have needed a card of its own.
    cards.set_cards(script, state.cards, state)
    wanted = [panel.id for panel in state.subfigures if panel.id in added]
    panels.arrange(script, added, wanted, state.sheet)
    cards.set_looks(script, state.colouring, state.style)
    _design_panel(script, context)
    _write_results(script, context)

    # These sentences go into comments, so they must hold none of the user's text.
    if parts := route.differences(script, state):
        shortfalls.append(f"The script does not reproduce {' or '.join(parts)}.")
    shortfalls += [
        f"The script leaves out panel {_letter(state, panel)}, which it cannot draw."
        for panel in state.subfigures
        if panel.id not in added
    ]
    lines = [_HEAD]
    if shortfalls:
        lines += ["", *(f"# {sentence}" for sentence in shortfalls)]
    if script.groups:
        reading = source(Call("drawn = sv.read_cells", (table_name,)))
        lines += ["", "# The ids of the cells that were chosen by hand.", reading]
    text = "\n".join([*lines, *script.lines, ""])
    return Script(text, cell_table.as_csv(script.groups) if script.groups else "", shortfalls)


def _added(script: Rehearsal, panel: Subfigure, basis: Basis, subject: Subject) -> list[int]:
    """Try to add a panel, and give its id if that worked."""
    return [panel.id] if script.attempt(partial(panels.add, script, panel, basis, subject)) else []


def _letter(state: State, panel: Subfigure) -> str:
    return state.sheet.letter(state.subfigures.index(panel))


def _design_panel(script: Rehearsal, context: Context) -> None:
    if panel := marker_panel.of_work(context):
        wish = panel_wish(context)
        among = list(wish.among) if isinstance(wish.among, tuple) else wish.among
        script.section("The panel of markers")
        script.write("work.design_panel", *panel.types, n_markers=wish.n_markers, among=among)


def _write_results(script: Rehearsal, context: Context) -> None:
    """Write the last lines, which are not rehearsed. Each result is one that the work has."""
    state = context.state
    script.section("The results")
    script.add('Path("results").mkdir(exist_ok=True)')
    for name in _tables(context):
        script.write("work.export", name, f"results/{name}.csv")
    if script.state.subfigures:
        script.write("work.figure.save", "results/figure.pdf")
    if isinstance(context.get(picture(context.views[context.focus.id])), Ready):
        script.write(
            "coordinates = work.embed", cards.name_of(state.cards, state.cards.index(context.focus))
        )
        script.add('coordinates.to_csv("coordinates.csv")')


def _has_comparison(context: Context) -> bool:
    in_figure = any(isinstance(own.subject, OfComparison) for own in context.state.subfigures)
    return bool((context.screen.has_compared or in_figure) and comparisons.paragraph(context))


def _tables(context: Context) -> list[str]:
    state = context.state
    recipe = state.recipe
    compared = _has_comparison(context)
    changes = compared and context.get(
        studies.changes(context.data, study_settings.question(context))
    )
    has = {
        "samples": len(context.need(dataset(state.source)).study.table) > 1,
        "quality": recipe.suggested_limits,
        "gates": state.gates,
        "abundance": compared,
        "changes": isinstance(changes, Ready),
        "pathways": compared and pathways.are_tested(context),
        "response": compared and response.is_wanted(context),
        "panel": marker_panel.of_work(context),
        "cells": True,
    }
    return [name for name, present in has.items() if present]
