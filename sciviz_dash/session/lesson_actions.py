"""What a lesson can do to the work: each action is what one of the page's buttons does."""

from collections.abc import Callable
from typing import Literal

from sciviz_dash.queries.query import Results
from sciviz_dash.session import cleaning, edits, suggesting
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.state import State

Action = Literal["limits", "doublets", "clusters", "suggestions", "names"]


def after(action: Action, results: Results, state: State) -> State:
    """Give the work as it is once this action has been taken."""
    return _ACTIONS[action](Context(state, Screen(), results))


def _with_clusters(context: Context) -> State:
    return edits.with_clusters(context, context.state, context.screen.clustering, None)


def _with_suggestions(context: Context) -> State:
    return context.state.but(starter_list=True, marker_lists=None, reference=None)


def _with_names(context: Context) -> State:
    return edits.with_classes_named(context, context.state, dict(suggesting.sure_offers(context)))


_ACTIONS: dict[Action, Callable[[Context], State]] = {
    "limits": cleaning.with_suggested_limits,
    "doublets": cleaning.without_doublets,
    "clusters": _with_clusters,
    "suggestions": _with_suggestions,
    "names": _with_names,
}
