"""Changing cards: their methods, parameters, inputs and tuning."""

from typing import Any

from sciviz_dash.methods.parameters import Pick
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.ui.actions.registry import action, optional
from sciviz_dash.ui.details.tuning import swept
from sciviz_dash.workspace import edits
from sciviz_dash.workspace.findings import COMPONENTS
from sciviz_dash.workspace.scene import Scene
from sciviz_dash.workspace.state import MAX_CARDS, State
from sciviz_dash.workspace.workspace import Notice, Sweep


def _changed(scene: Scene, card: int, **changes: Any) -> State:
    return scene.state.with_card(card, scene.state.cards[card].but(**changes))


@action
def set_parameter(scene: Scene, card: int, name: str, value: Any, part: int | None = None) -> State:
    """`part` picks one weight of several."""
    current = scene.state.cards[card]
    parameter = current.entry.parameter(name)
    if part is not None:
        value = [value if at == part else weight for at, weight in enumerate(current.values[name])]
    if isinstance(parameter, Pick) and parameter.among == "feature":
        value = scene.features.find(value)
    return scene.state.with_card(card, current.with_values({name: value}))


@action
def set_method(scene: Scene, card: int, value: str) -> State:
    return scene.state.with_card(card, edits.new_card(scene, value))


@action
def tick_method(scene: Scene, method: str, value: bool) -> State:
    if value:
        return edits.add_card(scene.state, edits.new_card(scene, method))
    return edits.keep_cards(scene.state, [c for c in scene.state.cards if c.method != method])


@action
def compare(scene: Scene, value: str) -> State | None:
    if not value:
        return None
    state, card = scene.state, edits.new_card(scene, value)
    scene.workspace.show(enlarged=False)
    if len(state.cards) < MAX_CARDS:
        return edits.add_card(state, card)
    words = (
        f"{card.entry.name} took the place of {state.cards[-1].entry.name}. Undo brings it back."
    )
    scene.workspace.notice = Notice(words, "info")
    return state.with_card(MAX_CARDS - 1, card)


@action
def answer(scene: Scene, method: str) -> None:
    """Enlarge the card that answers a question in the guide, adding it if need be."""
    workspace = scene.workspace
    if method not in [card.method for card in scene.state.cards]:
        workspace.commit(compare(scene, method) or scene.state)
    index = [card.method for card in workspace.state.cards].index(method)
    tab = {"hsslda": "loadings", "supcpm": "map", "tpca": "graphs"}.get(method, "rs")
    workspace.show(focus=index, enlarged=True, drawer=None, tab=tab)


@action
def duplicate_card(scene: Scene, card: int) -> State:
    return edits.add_card(scene.state, scene.state.cards[card])


@action
def remove_card(scene: Scene, card: int) -> State:
    state = edits.keep_cards(
        scene.state, [c for at, c in enumerate(scene.state.cards) if at != card]
    )
    scene.workspace.show(drawer=None)
    return state


@action
def set_card(scene: Scene, card: int, name: str, value: Any) -> State:
    return _changed(scene, card, **{name: optional(value)})


@action
def colour_card(scene: Scene, card: int, value: str) -> State:
    return _changed(scene, card, colouring=f"feature:{scene.features.find(value)}")


@action
def set_3d(scene: Scene, card: int, value: bool) -> State:
    flat = scene.state.cards[card].axes[:2]
    return _changed(scene, card, axes=(*flat, min({0, 1, 2} - set(flat))) if value else flat)


@action
def set_axis(scene: Scene, card: int, at: int, value: str) -> State:
    """Choosing a component that another axis shows swaps the two."""
    axes, chosen = list(scene.state.cards[card].axes), int(value)
    if chosen in axes:
        axes[axes.index(chosen)] = axes[at]
    axes[at] = chosen
    return _changed(scene, card, axes=axes)


@action
def fit_on(scene: Scene, card: int, value: str) -> State | None:
    if value == "kept":
        return None
    if not value:
        return _changed(scene, card, fitted=None, fitted_name="")
    if value == "balanced":
        cells, name = edits.balanced_cells(scene.classes), "a balanced sample"
    elif value == "selection" and scene.state.selection:
        cells, name = unpack_mask(scene.state.selection), "a selection"
    else:
        code, _, column = value.partition(":")
        values = scene.column(column)
        cells, name = values.codes == int(code), f"{column} {values.classes[int(code)]}"
    return _changed(scene, card, fitted=pack(cells), fitted_name=name)


@action
def chain(scene: Scene, card: int, value: str) -> State:
    return _changed(scene, card, links=[edits.link_to(scene.state, value, 10)] if value else [])


@action
def chain_components(scene: Scene, card: int, value: str) -> State:
    links = [link.but(components=value) for link in scene.state.cards[card].links]
    return _changed(scene, card, links=links)


@action
def chain_column(scene: Scene, card: int, value: str) -> State:
    first = scene.state.cards[card].links[0]
    return _changed(scene, card, links=[first, first.but(column=value)] if value else [first])


@action
def vary(scene: Scene, at: int, value: str) -> None:
    names = [*swept(scene), ""][:2]
    names[at] = value
    scene.workspace.show(sweep=[name for name in dict.fromkeys(names) if name])


@action
def tune(scene: Scene) -> None:
    card, workspace = scene.screen.focus, scene.workspace
    view, names = scene.views[card], swept(scene)
    workspace.sweep = Sweep(card, view, scene.classes.packed, names, scene.screen.target)
    workspace.retry()
    workspace.show(enlarged=True, tab="tuning")


@action
def play(scene: Scene, card: int, name: str) -> None:
    """The page moves the slider; this plots the scores along its way."""
    scene.workspace.show(focus=card, sweep=[name])
    if scene.labels:
        tune(Scene(scene.workspace))


@action
def apply_candidate(scene: Scene, value: int) -> State | None:
    found, sweep = scene.tuning(), scene.workspace.sweep
    if found is None or sweep is None:
        return None
    settings = dict(found.candidates[int(value)])
    if components := settings.pop(COMPONENTS, None):
        scene.workspace.show(rs_components=components, tab="rs")
    if not settings:
        return None
    card = scene.state.cards[sweep.card]
    searched = scene.over_file(found.searched)
    if card.searched:
        searched |= unpack_mask(card.searched)
    tuned = card.with_values(sweep.view.values | settings).but(searched=pack(searched))
    return scene.state.with_card(sweep.card, tuned)
