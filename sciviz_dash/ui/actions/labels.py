"""Choosing, making and editing labels."""

from typing import Any

import numpy as np

from sciviz_dash.dataset import labels as labelling
from sciviz_dash.ui.actions.registry import action, optional
from sciviz_dash.workspace import edits, opening
from sciviz_dash.workspace.scene import Scene
from sciviz_dash.workspace.state import State


@action
def use_labels(scene: Scene, value: str) -> State:
    kind, _, name = value.partition(":")
    labels = scene.column(name) if kind == "obs" else None
    if kind == "own":
        labels = next(labels for labels in scene.state.own_labels if labels.name == name)
    return scene.state.but(labels=labels, colouring="labels")


@action
def name_selection(scene: Scene, value: str) -> State:
    return edits.name_selection(scene, value).but(selection=None)


@action
def rename_class(scene: Scene, name: str, value: str) -> State:
    return edits.edit_labels(scene, scene.classes.renamed(_code(scene, name), value))


@action
def show_class(scene: Scene, name: str, value: bool) -> State:
    labels, code = scene.classes, _code(scene, name)
    hidden = set(labels.hidden) - {code} if value else {*labels.hidden, code}
    if not value and np.count_nonzero(scene.y != code) < 3:
        raise ValueError("Hiding that class would leave nothing to draw.")
    return edits.restyle_labels(scene.state, labels.but(hidden=sorted(hidden)))


@action
def show_all_classes(scene: Scene) -> State:
    return edits.restyle_labels(scene.state, scene.classes.but(hidden=()))


@action
def mark_derived(scene: Scene, value: bool) -> State:
    return edits.restyle_labels(scene.state, scene.classes.but(derived=value))


@action
def check(scene: Scene, name: str, value: Any) -> State:
    return scene.state.but(check=scene.state.check.but(**{name: optional(value)}))


@action
def clustering(scene: Scene, name: str, value: Any) -> None:
    scene.workspace.show(clustering=scene.screen.clustering.but(**{name: value}))


@action
def find_clusters(scene: Scene, name: str | None = None, value: Any = None) -> None:
    if name:
        clustering(scene, name, value)
    settings, card = scene.workspace.screen.clustering, scene.screen.cluster_on
    opening.revise(
        scene.workspace,
        "Clustering",
        lambda state, run: edits.with_clusters(scene.findings, state, settings, card, run),
    )


@action
def predict_labels(scene: Scene) -> None:
    labels = scene.classes
    opening.revise(
        scene.workspace,
        "Predicting",
        lambda state, run: edits.with_predictions(scene.findings, state, labels, run),
    )


@action
def phases_as_labels(scene: Scene) -> State:
    found = scene.cell_cycle()
    codes = np.full(scene.adata.n_obs, labelling.UNLABELLED)
    codes[scene.features.rows] = found.phase
    name = labelling.unused_name("Cycle phase", list(scene.adata.obs.columns))
    labels = labelling.from_codes(name, list(found.scores.columns), codes).but(derived=True)
    return scene.state.with_own_labels(labels).but(colouring="labels")


def _code(scene: Scene, name: str) -> int:
    if name not in scene.classes.classes:
        raise ValueError(f"There is no longer a class “{name}”.")
    return scene.classes.classes.index(name)
