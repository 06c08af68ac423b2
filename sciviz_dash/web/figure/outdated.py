"""A panel is out of date if, and only if, updating it would change what it shows."""

from dataclasses import fields, is_dataclass
from functools import partial

import numpy as np

from sciviz_dash.queries.data import features
from sciviz_dash.queries.query import Work, query
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.queries.views import Source
from sciviz_dash.session.context import Context
from sciviz_dash.session.following import up_to_date
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.state import State, Subfigure
from sciviz_dash.web import exhibits

# What is no part of a panel's picture.
_NOT_DRAWN = {"caption", "frame", "on_click", "on_lasso", "on_zoom", "on_drag", "hovers"}


@query("pictures")
def outdated_panels(work: Work, _: Source, state: State) -> set[int]:
    """Find the ids of the panels that are out of date, or that cannot be brought up to date."""
    context = Context(state, Screen(), work)
    answers = {own.id: outcome(partial(_is_current, context, own)) for own in state.subfigures}
    return {key for key, is_so in answers.items() if not (isinstance(is_so, Ready) and is_so.value)}


def _is_current(context: Context, panel: Subfigure) -> bool:
    updated = up_to_date(context.results, panel, context.state)
    then, now = (exhibits.as_it_was(context, one) for one in (panel, updated))
    if then.state == now.state:
        return True
    # Other cells make another picture, which need not be fitted to know that.
    cells_then, cells_now = (context.need(features(one.data)).rows for one in (then, now))
    if panel.subject.kind != "tile" and not np.array_equal(cells_then, cells_now):
        return False
    before, after = (exhibits.of_subfigure(context, one) for one in (panel, updated))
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
