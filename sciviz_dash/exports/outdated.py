"""A panel is out of date if, and only if, updating it would change what it shows."""

from dataclasses import fields, is_dataclass
from functools import partial

import numpy as np

from sciviz_dash.exhibits.subject import OfCard, OfCards
from sciviz_dash.exports.figure import exhibit_of
from sciviz_dash.queries.data import features
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands.figure import new_subfigure
from sciviz_dash.session.context import Context
from sciviz_dash.session.following import up_to_date
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.state import State
from sciviz_dash.session.subfigure import Subfigure

# What is no part of a panel's picture.
_NOT_DRAWN = {"caption", "hovers"}


@query("pictures")
def outdated_panels(solver: Solving, _: Source, state: State) -> set[int]:
    """Find the ids of the panels that are out of date, or that cannot be brought up to date."""
    context = Context(state, Screen(), solver)
    answers = {own.id: outcome(partial(_is_current, context, own)) for own in state.subfigures}
    return {key for key, is_so in answers.items() if not (isinstance(is_so, Ready) and is_so.value)}


def rests_on_work(context: Context, panel: Subfigure) -> bool:
    """Say whether adding a panel's subject to the work as it is now would give the same chart."""
    answer = outcome(lambda: _look_alike(context, panel, new_subfigure(context, panel.subject)))
    return isinstance(answer, Ready) and answer.value


def _is_current(context: Context, panel: Subfigure) -> bool:
    return _look_alike(context, panel, up_to_date(context, panel))


def _look_alike(context: Context, first: Subfigure, second: Subfigure) -> bool:
    """Compare one subject on two bases."""
    scenes = [panel.staged(context)[0] for panel in (first, second)]
    if scenes[0].basis == scenes[1].basis:
        return True
    if isinstance(first.subject, OfCard | OfCards):
        # Other cells make another picture, which need not be fitted to know that.
        rows = [context.need(features(scene.data)).rows for scene in scenes]
        if not np.array_equal(rows[0], rows[1]):
            return False
    before, after = (exhibit_of(context, panel.but(title="")) for panel in (first, second))
    if context.state.sheet.captions and before.caption != after.caption:
        return False
    return _alike(before, after)


def _alike(first: object, second: object) -> bool:
    """Compare two exhibits, or any parts of them."""
    if is_dataclass(first) and type(first) is type(second):
        names = [field.name for field in fields(first) if field.name not in _NOT_DRAWN]
        return all(_alike(getattr(first, name), getattr(second, name)) for name in names)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_alike, first, second))
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second, equal_nan=first.dtype.kind == "f")
    return type(first) is type(second) and first == second
