"""Opening data, and changing how it is read and prepared."""

import re
from typing import Any

from sciviz_dash.dataset import labels as labelling
from sciviz_dash.io.annotations import guess_label, label_columns
from sciviz_dash.methods.parameters import Choice
from sciviz_dash.methods.run import Run
from sciviz_dash.records import pack
from sciviz_dash.steps.recipe import suggest
from sciviz_dash.ui.actions.registry import action
from sciviz_dash.workspace import opening
from sciviz_dash.workspace.registry import OPENING_SAMPLE
from sciviz_dash.workspace.scene import Scene
from sciviz_dash.workspace.state import Card, State
from sciviz_dash.workspace.views import File, Source


@action
def open_sample(scene: Scene, value: str) -> None:
    if value:
        opening.open_source(scene.workspace, Source(sample=value))


@action
def uploaded(scene: Scene, role: str, files: list[dict[str, str]]) -> None:
    """`role` says what the files are for: "data", or a companion of the open data."""
    stored = tuple(File(**file) for file in files)
    for file in stored:
        scene.workspace.storage.locate(file)
    if role == "data":
        opening.open_source(scene.workspace, Source(files=stored))
        return
    findings = scene.findings

    def attach(state: State, run: Run) -> State:
        if role == "guest":
            return state.but(guest=Source(files=stored))
        if role == "gene_sets":
            findings.cell_cycle(state.data, stored[0], None, run)
            return state.but(gene_sets=stored[0])
        if role == "similarity":
            findings.similarity(state.source, stored[0], run)
            cards = tuple(_using_similarity(card, True) for card in state.cards)
            return state.but(similarity=stored[0], cards=cards)
        source = state.source.but(label_table=stored[0])
        own = findings.adata(source.but(label_table=None), run).obs.columns
        adata = findings.adata(source, run)
        added = adata.obs.drop(columns=own)
        column = guess_label(added) or next(iter(label_columns(added)), None)
        labels = labelling.from_column(adata, column) if column else state.labels
        return state.but(source=source, labels=labels, colouring="labels")

    opening.revise(scene.workspace, f"Reading {stored[0].name}", attach)


@action
def detach(scene: Scene, role: str) -> State:
    state = scene.state
    if role == "label_table":
        return state.but(source=state.source.but(label_table=None), labels=None, colouring="labels")
    if role == "similarity":
        state = state.but(cards=tuple(_using_similarity(card, False) for card in state.cards))
    return state.but(**{role: None})


@action
def reread(scene: Scene, **options: str) -> None:
    """Try the file that was refused again, with its ambiguity settled."""
    notice = scene.workspace.notice
    if notice and notice.source:
        scene.workspace.notice = None
        _open_with(scene, notice.source, options)


@action
def read_option(scene: Scene, name: str, value: str) -> None:
    _open_with(scene, scene.state.source, {name: value})


@action
def move_column(scene: Scene, value: str) -> None:
    role, _, column = value.partition(":")
    if not column:
        return
    options = scene.state.source.options
    roles = {
        key: tuple(set(getattr(options, key)) - {column}) for key in ("features", "annotations")
    }
    options = options.but(**roles | {role: (*roles[role], column)})
    opening.revise(
        scene.workspace,
        "Reading again",
        lambda state, run: state.but(source=state.source.but(options=options)),
    )


@action
def guess(scene: Scene, name: str, value: str) -> None:
    """Override the matrix, modality or kind; what depends on it is guessed afresh."""
    order = ["matrix", "modality", "kind"]
    kept = {key: getattr(scene.state.recipe, key) for key in order[: order.index(name)]}
    adata = scene.adata
    opening.revise(
        scene.workspace,
        "Preparing",
        lambda state, run: state.but(recipe=suggest(adata, **kept, **{name: value})),  # type: ignore[arg-type]
    )


@action
def step(scene: Scene, name: str, value: Any) -> None:
    recipe = scene.state.recipe.but(**{name: value})
    if name in ("scale", "percentile") and value:
        recipe = recipe.but(scale=name == "scale", percentile=name == "percentile")
    opening.revise(scene.workspace, "Preparing", lambda state, run: state.but(recipe=recipe))


@action
def tick_feature(scene: Scene, name: str, value: bool) -> None:
    others = set(scene.state.recipe.unticked) - {name}
    step(scene, "unticked", sorted(others if value else {*others, name}))


@action
def only_features(scene: Scene, value: str) -> None:
    separator = r"\s*[,;]\s*" if re.search("[,;]", value) else r"\s+"
    wanted = [scene.features.find(name) for name in re.split(separator, value.strip()) if name]
    step(scene, "unticked", list(scene.features.expression.names.difference(wanted)))


@action
def re_embed(scene: Scene) -> None:
    if scene.selected is None:
        raise ValueError("Select the cells to re-embed first.")
    subset = pack(scene.over_file(scene.selected))
    opening.revise(
        scene.workspace, "Re-embedding", lambda state, run: state.but(subset=subset, selection=None)
    )


@action
def all_cells(scene: Scene) -> State:
    return scene.state.but(subset=None)


@action
def set_divisions(scene: Scene, value: str) -> State:
    return scene.state.but(divisions=value or None)


@action
def resume(scene: Scene, work: str) -> None:
    documents = {stored.id: stored.document for stored in scene.workspace.storage.works()}
    if document := documents.get(work):
        opening.open_document(scene.workspace, lambda run: document)


@action
def delete_work(scene: Scene, work: str) -> None:
    workspace = scene.workspace
    if work == scene.state.id:
        workspace.commit(opening.first_state(scene.findings, OPENING_SAMPLE, Run()))
    workspace.erase(work)


def _open_with(scene: Scene, source: Source, options: dict[str, str]) -> None:
    opening.open_source(scene.workspace, source.but(options=source.options.but(**options)))


def _using_similarity(card: Card, wanted: bool) -> Card:
    """ssPCA takes a new matrix at once; every card lets go of one that is removed."""
    for parameter in card.entry.parameters:
        if isinstance(parameter, Choice) and "precomputed" in parameter.options:
            if wanted and not parameter.folded:
                return card.with_values({parameter.name: "precomputed"})
            if not wanted and card.values[parameter.name] == "precomputed":
                return card.with_values({parameter.name: parameter.default})
    return card
