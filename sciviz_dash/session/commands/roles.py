"""Giving a panel's markers their roles. Clusters that the user has not edited are found again."""

from collections.abc import Mapping
from typing import Literal

from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import features
from sciviz_dash.session import cleaning
from sciviz_dash.session.commands.data import names_in
from sciviz_dash.session.state import State
from sciviz_dash.session.turn import Turn, command
from sciviz_dash.steps.recipe import Recipe
from sciviz_dash.steps.roles import StateMarkers

MarkerRole = Literal["lineage", "state", "unused"]


def role_of(recipe: Recipe, name: str) -> MarkerRole:
    if name in recipe.unticked:
        return "unused"
    return "state" if name in recipe.state_markers else "lineage"


@command("work", "Changing roles")
def give_role(turn: Turn, name: str, role: MarkerRole) -> State:
    return with_marker_roles(turn, {name: role})


@command("work", "Changing roles")
def use_as_lineage(turn: Turn, text: str) -> State:
    """Make the markers that are typed the lineage ones, and the others in use those of state."""
    used = turn.need(features(turn.data))
    in_use = used.expression.names.difference(turn.state.recipe.unticked)
    roles: dict[str, MarkerRole] = dict.fromkeys(in_use, "state")
    roles.update(dict.fromkeys(map(used.find, names_in(text)), "lineage"))
    return with_marker_roles(turn, roles)


@command("work", "Changing roles")
def suggest_roles(turn: Turn) -> State:
    return cleaning.with_suggested_roles(turn, turn.state)


def with_marker_roles(turn: Turn, changes: Mapping[str, MarkerRole]) -> State:
    """Give the work with these markers' roles changed."""
    recipe = turn.state.recipe
    if recipe.kind not in StateMarkers.kinds:
        raise UserError("Only a panel's markers have roles. Genes are all tested already.")
    used = turn.need(features(turn.data))
    roles = {name: role_of(recipe, name) for name in used.expression.names}
    roles |= {used.find(name): role for name, role in changes.items()}
    if "lineage" not in roles.values():
        raise UserError("Pictures and clusters need at least one lineage marker.")
    state_markers, unticked = (
        sorted(name for name in roles if roles[name] == role) for role in ("state", "unused")
    )
    changed = recipe.but(state_markers=state_markers, unticked=unticked)
    return cleaning.with_recipe(turn, turn.state, changed)
