"""Selecting cells, and colouring them."""

from typing import Any

import numpy as np

from sciviz_dash.ui.actions.registry import action, optional
from sciviz_dash.ui.details import structure
from sciviz_dash.ui.figures import classes, scatter
from sciviz_dash.ui.plots import groups_for, plot_of
from sciviz_dash.workspace import edits
from sciviz_dash.workspace.scene import Scene
from sciviz_dash.workspace.state import State


def _select(scene: Scene, rows: np.ndarray, combine: str | None) -> State:
    """`combine` comes from a held key; without one, the panel's mode decides."""
    mode = combine or (scene.screen.combine if scene.selected is not None else "new")
    if scene.selected is None:
        scene.workspace.show(combine="new")
    return edits.select(scene.state, scene.over_file(rows), mode)


@action
def lasso(scene: Scene, card: int, polygon: list[list[float]], combine: str | None = None) -> State:
    """Every cell inside, whether or not it is drawn."""
    return _select(scene, scatter.inside(plot_of(scene, card).points(), np.array(polygon)), combine)


@action
def lasso_rs(scene: Scene, polygon: list[list[float]], combine: str | None = None) -> State:
    rs = structure.residue_similarity(scene)
    points, _ = classes.rs_points(rs, scene.y, structure.rs_shape(scene))
    return _select(scene, rs.rows[scatter.inside(points, np.array(polygon))], combine)


@action
def select_class(scene: Scene, colouring: str, code: int, combine: str | None = None) -> State:
    return _select(scene, groups_for(scene, colouring).codes == code, combine)


@action
def select_pair(scene: Scene, a: int, b: int, combine: str | None = None) -> State:
    return _select(scene, np.isin(scene.y, [a, b]), combine)


@action
def select_confused(scene: Scene, value: str, combine: str | None = None) -> State:
    true, guess = map(int, value.split(","))
    found = scene.verdict(scene.screen.focus).picture
    return _select(scene, found.rows[(found.truth == true) & (found.predicted == guess)], combine)


@action
def clear_selection(scene: Scene) -> State:
    return scene.state.but(selection=None)


@action
def search(scene: Scene, value: str) -> None:
    scene.workspace.show(search=value[:100])


@action
def colour_by(scene: Scene, value: str) -> State:
    scene.workspace.show(search="")
    return scene.state.but(colouring=value)


@action
def style(scene: Scene, name: str, value: Any) -> State:
    return scene.state.but(style=scene.state.style.but(**{name: optional(value)}))
