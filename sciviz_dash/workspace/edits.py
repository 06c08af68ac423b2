"""What a user can do to selections, labels and cards. Each returns the next state."""

import numpy as np

from sciviz_dash.analysis.clustering import cluster
from sciviz_dash.analysis.validation import predict_unlabelled
from sciviz_dash.dataset import labels as labelling
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.labels import Clustering, Labels
from sciviz_dash.methods.parameters import Pick
from sciviz_dash.methods.run import Run
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.workspace.findings import Findings
from sciviz_dash.workspace.processes import in_process
from sciviz_dash.workspace.scene import Scene
from sciviz_dash.workspace.state import MAX_CARDS, Card, State
from sciviz_dash.workspace.views import Link

# igraph holds the GIL, so a long Leiden run in this process would freeze every page.
_CLUSTERED_IN_PLACE = 15_000


def select(state: State, cells: np.ndarray, combine: str) -> State:
    """`cells` is a mask over the file; `combine` is "new", "add" or "subtract"."""
    current = unpack_mask(state.selection) if state.selection else np.zeros_like(cells)
    chosen = {"new": cells, "add": current | cells, "subtract": current & ~cells}[combine]
    return state.but(selection=pack(chosen) if chosen.any() else None)


def edit_labels(scene: Scene, labels: Labels) -> State:
    """The first edit makes a copy under a new name, so that the original is never overwritten."""
    if not labels.edited:
        name = labelling.unused_name(f"{labels.name} (edited)", _label_names(scene))
        labels = labels.but(name=name, edited=True, column=None)
    return scene.state.with_own_labels(labels).but(colouring="labels")


def name_selection(scene: Scene, name: str) -> State:
    if scene.selected is None:
        raise ValueError("Select some cells first.")
    labels = scene.labels
    if labels is None:
        nobody = np.full(scene.adata.n_obs, labelling.UNLABELLED)
        own = labelling.unused_name("My classes", _label_names(scene))
        labels = labelling.from_codes(own, [], nobody).but(edited=True)
    return edit_labels(scene, labels.with_class(name, scene.over_file(scene.selected)))


def restyle_labels(state: State, labels: Labels) -> State:
    """A change that leaves every cell's class as it was, such as hiding one."""
    own = any(kept.name == labels.name for kept in state.own_labels)
    return state.with_own_labels(labels) if own else state.but(labels=labels)


def with_clusters(
    findings: Findings, state: State, settings: Clustering, card: int | None, run: Run
) -> State:
    """Cluster the cells on screen, in the features or in a card's picture. Others keep theirs."""
    run.progress(0, "Clustering")
    adata, rows = findings.adata(state.source, run), findings.features(state.data, run).rows
    space = findings.space(state.data, run)
    if card is not None:
        space = findings.picture(state.view(state.cards[card]), run).coordinates
    if len(space) > _CLUSTERED_IN_PLACE:
        found = in_process(cluster, space, settings, run=run, message="Clustering")
    else:
        found = cluster(space, settings)

    name, prefix = "Clusters", "Cluster"
    classes: list[str] = []
    codes = np.full(adata.n_obs, labelling.UNLABELLED)
    hidden: tuple[int, ...] = ()
    if state.data.cells and state.labels:
        name, prefix = "Sub-clusters", "Sub-cluster"
        outside = state.labels.codes.copy()
        outside[rows] = labelling.UNLABELLED
        kept = state.labels.with_codes(outside)
        classes, codes, hidden = list(kept.classes), kept.codes.astype(int), kept.hidden
    codes[rows] = len(classes) + found
    for number in range(found.max() + 1):
        classes.append(labelling.unused_name(f"{prefix} {number + 1}", classes, "."))
    name = labelling.unused_name(name, list(adata.obs.columns))
    labels = labelling.from_codes(name, classes, codes)
    labels = labels.but(derived=True, clustering=settings, hidden=hidden)
    return state.with_own_labels(labels).but(colouring="labels", selection=None)


def with_predictions(findings: Findings, state: State, labels: Labels, run: Run) -> State:
    """Give each unlabelled cell its neighbours' class in the features, with their agreement."""
    rows = findings.features(state.data, run).rows
    y = findings.codes(state.data, labels.packed, run)
    if np.count_nonzero(y >= 0) < 2:
        raise ValueError("Predicting needs some labelled cells to learn from.")
    predicted, confidence = predict_unlabelled(findings.space(state.data, run), y)
    codes, percent = labels.codes.copy(), np.full(len(labels.codes), -1)
    codes[rows], percent[rows] = predicted, np.nan_to_num(100 * confidence, nan=-1).round()
    taken = [*findings.adata(state.source, run).obs.columns, *(k.name for k in state.own_labels)]
    name = labelling.unused_name(f"{labels.name} (predicted)", taken)
    filled = labels.with_codes(codes).but(name=name, derived=True, confidence=pack(percent))
    return state.with_own_labels(filled)


def balanced_cells(labels: Labels) -> np.ndarray:
    """A mask with as many cells of each class as the smallest has, but at least 20 if it can."""
    codes = labels.codes
    quota = max(np.bincount(codes[codes >= 0]).min(), 20)
    rng, mask = np.random.default_rng(0), np.zeros(len(codes), dtype=bool)
    for code in range(len(labels.classes)):
        mask[rng.permutation(np.flatnonzero(codes == code))[:quota]] = True
    return mask


def new_card(scene: Scene, method: str) -> Card:
    """A method at its defaults; a name that the data must supply is the first on offer."""
    card = Card(method=method)
    picks = [parameter for parameter in card.entry.parameters if isinstance(parameter, Pick)]
    for number, pick in enumerate(picks):
        if pick.among == "picture":
            names = sorted(matrices.stored_pictures(scene.adata), key=lambda n: "pca" in n.lower())
        else:
            names = list(scene.features.parts[0].chosen.names[:2])
        if not names:
            raise ValueError("This file holds no embedding of its own.")
        card = card.with_values({pick.name: names[number % len(names)]})
    return card


def add_card(state: State, card: Card) -> State:
    if len(state.cards) == MAX_CARDS:
        raise ValueError("Four cards is the most. Remove one, or change a card's method.")
    return state.but(cards=(*state.cards, card))


def keep_cards(state: State, cards: list[Card]) -> State:
    if not cards:
        raise ValueError("At least one card must stay.")
    return state.but(cards=tuple(cards))


def link_to(state: State, method: str, components: int) -> Link:
    """A link with the settings of the card that shows that method, if one does."""
    settings = next((card.settings for card in state.cards if card.method == method), ())
    return Link(method=method, settings=settings, components=components)


def _label_names(scene: Scene) -> list[str]:
    return [*scene.adata.obs.columns, *(labels.name for labels in scene.state.own_labels)]
