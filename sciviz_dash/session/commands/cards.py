"""Changing cards: their methods, parameters and inputs."""

from typing import Literal, cast

import numpy as np

from sciviz_dash.basis.cards import Card, new_card
from sciviz_dash.basis.looks import BY_DENSITY, Colouring
from sciviz_dash.dataset import matrices
from sciviz_dash.errors import UserError
from sciviz_dash.methods import catalogue
from sciviz_dash.methods.parameters import Choice, FeatureNames, Parameter, Pick, Value
from sciviz_dash.queries.data import column, dataset, features
from sciviz_dash.queries.views import Link
from sciviz_dash.records import pack
from sciviz_dash.session import edits
from sciviz_dash.session.state import MAX_CARDS, State
from sciviz_dash.session.turn import Turn, command

CardField = Literal[
    "seed", "turned", "arrows", "path", "links_as", "rs_components", "held_out_curve"
]


@command("work")
def set_parameter(turn: Turn, card_id: int, name: str, value: Value) -> State:
    card = turn.state.card(card_id)
    return turn.state.with_card(with_parameter(turn, card, _parameter(card, name), value))


def with_parameter(turn: Turn, card: Card, parameter: Parameter, value: Value) -> Card:
    """Set a parameter at the user's wish. Features may be named by id, or in any letter case."""
    if isinstance(parameter, Pick) and parameter.among == "feature":
        value = turn.need(features(turn.data)).find(str(value))
    if isinstance(parameter, FeatureNames):
        used = turn.need(features(turn.data))
        value = tuple(map(used.find, parameter.checked(value)))
        parameter.columns(value, used.names)
    return card.with_own_values({parameter.name: value})


@command("work")
def mark_feature(
    turn: Turn, card_id: int, feature: str, mark: Literal["pinned", "banned"] | None
) -> State:
    """Put a feature on one of a card's two lists, and take it off the other."""
    card = turn.state.card(card_id)
    lists = {}
    for name in ("pinned", "banned"):
        _parameter(card, name)
        others = [other for other in cast(tuple[str, ...], card.values[name]) if other != feature]
        lists[name] = [*others, feature] if name == mark else others
    return turn.state.with_card(card.with_values(lists))


@command("work")
def use_published_methods(turn: Turn, wanted: bool) -> State:
    cards = [switched(card, published=wanted) for card in turn.state.cards]
    if not wanted and turn.state.with_cards(cards).as_published:
        # The user's own options are all from the papers, so one has to give way for now.
        cards = [_extended(card) for card in cards]
    return turn.state.with_cards(cards)


@command("work")
def set_weight(turn: Turn, card_id: int, name: str, position: int, value: float) -> State:
    """Set one of a parameter's several weights."""
    card = turn.state.card(card_id)
    _parameter(card, name)
    weights = np.array(card.values[name])
    weights[position] = value
    return turn.state.with_card(card.with_values({name: weights.tolist()}))


@command("work")
def set_method(turn: Turn, card_id: int, method: str) -> State:
    return turn.state.with_card(_new_card(turn, method).but(id=card_id))


@command("work")
def tick_method(turn: Turn, method: str, ticked: bool) -> State:
    others = [card for card in turn.state.cards if card.method != method]
    if not ticked:
        return _with_cards(turn.state, others)
    if len(others) < len(turn.state.cards):
        return turn.state
    return _with_cards(turn.state, [*others, _new_card(turn, method)])


@command("work")
def compare_with(turn: Turn, method: str) -> None:
    _add_or_replace(turn, _new_card(turn, method))
    turn.show(enlarged=False, large=False)


@command("work")
def compare_with_stored(turn: Turn, name: str) -> None:
    _add_or_replace(turn, new_card("stored").with_values({"name": name}))
    turn.show(enlarged=False, large=False)


@command("work")
def show_method(turn: Turn, method: str, detail: str) -> None:
    """Enlarge the card of a method, adding one if need be."""
    showing = [card for card in turn.state.cards if card.method == method]
    card = showing[0] if showing else _add_or_replace(turn, _new_card(turn, method))
    turn.show(task="explore", focus=card.id, enlarged=True, large=False, drawer=None, detail=detail)


@command("work")
def duplicate_card(turn: Turn, card_id: int) -> State:
    state = turn.state
    return _with_cards(state, [*state.cards, state.card(card_id).but(id=_free_id(state))])


@command("work")
def remove_card(turn: Turn, card_id: int) -> None:
    turn.commit(_with_cards(turn.state, [card for card in turn.state.cards if card.id != card_id]))
    turn.show(drawer=None)


@command("work")
def set_card(turn: Turn, card_id: int, name: CardField, value: bool | int | str) -> State:
    return turn.state.with_card(turn.state.card(card_id).with_entry(name, value))


@command("work")
def colour_card(turn: Turn, card_id: int, colouring: Colouring | None) -> State:
    return _changed(turn, card_id, colouring=colouring)


@command("work")
def colour_card_by_feature(turn: Turn, card_id: int, text: str) -> State:
    name = turn.need(features(turn.data)).find(text)
    return _changed(turn, card_id, colouring=Colouring(kind="feature", name=name))


@command("work")
def set_3d(turn: Turn, card_id: int, wanted: bool) -> State:
    flat = turn.state.card(card_id).axes[:2]
    return _changed(turn, card_id, axes=(*flat, min({0, 1, 2} - set(flat))) if wanted else flat)


@command("work")
def set_axis(turn: Turn, card_id: int, axis: int, component: int) -> State:
    """Put a component on an axis. Choosing one that another axis shows swaps the two."""
    axes = list(turn.state.card(card_id).axes)
    if axis >= len(axes):
        raise UserError("That card no longer has a third axis.")
    if component in axes:
        axes[axes.index(component)] = axes[axis]
    axes[axis] = component
    return _changed(turn, card_id, axes=axes)


@command("work")
def fit_on_all(turn: Turn, card_id: int) -> State:
    return _changed(turn, card_id, fitted=None, fitted_name="")


@command("selection")
def fit_on_selection(turn: Turn, card_id: int) -> State:
    cells = edits.selected_cells(turn, turn.state)
    return _changed(turn, card_id, fitted=pack(cells), fitted_name="a selection")


@command("work")
def fit_on_balanced(turn: Turn, card_id: int) -> State:
    """Fit a card on as many cells of each class as the smallest has, but at least 20 if it can."""
    codes = turn.state.required_labels().codes
    sizes = np.bincount(codes[codes >= 0])
    rng = np.random.default_rng(0)
    cells = np.zeros(len(codes), dtype=bool)
    for code in range(len(sizes)):
        cells[rng.permutation(np.flatnonzero(codes == code))[: max(sizes.min(), 20)]] = True
    return _changed(turn, card_id, fitted=pack(cells), fitted_name="a balanced subset")


@command("work")
def fit_on_class(turn: Turn, card_id: int, name: str, class_id: str) -> State:
    labels = turn.need(column(turn.state.source, name))
    code = labels.code_of(class_id)
    cells = pack(labels.codes == code)
    return _changed(turn, card_id, fitted=cells, fitted_name=f"{name} {labels.classes[code]}")


@command("work")
def chain(turn: Turn, card_id: int, method: str | None) -> State:
    """Feed a card with another method's components, or for None with the features again.

    The link takes the settings of the card that shows its method, and then follows them.
    """
    if method is None:
        return _changed(turn, card_id, links=())
    shown = [card for card in turn.state.cards if card.method == method]
    source = shown[0] if shown else _new_card(turn, method)
    return _changed(turn, card_id, links=[Link(method=method, settings=source.settings)])


@command("work")
def set_chained_components(turn: Turn, card_id: int, count: str) -> State:
    links = [link.with_entry("components", count) for link in turn.state.card(card_id).links]
    return _changed(turn, card_id, links=links)


@command("work")
def chain_column(turn: Turn, card_id: int, name: str | None) -> State:
    first = turn.state.card(card_id).links[:1]
    second = [link.but(column=name) for link in first if name]
    return _changed(turn, card_id, links=[*first, *second])


def _parameter(card: Card, name: str) -> Parameter:
    if name not in card.values:
        raise UserError("That card shows another method now, so the setting was not changed.")
    return card.entry.parameter(name)


def switched(card: Card, *, published: bool) -> Card:
    """Take a card to its paper's settings or to the sharper ones, sparing the user's own."""
    sharper = card.entry.sharper
    paper = new_card(card.method, as_published=True).values
    own = dict(card.own_values)
    changes = {}
    for name in sharper:
        if card.values[name] not in (sharper[name], paper[name]):
            own[name] = card.values[name]
        start = paper[name] if published else sharper[name]
        # To choose the paper's option or the sharper one is only to work this switch by hand.
        is_choice = isinstance(card.entry.parameter(name), Choice)
        is_switch = is_choice and own.get(name) in (sharper[name], paper[name])
        changes[name] = start if is_switch else own.get(name, start)
    return card.with_values(changes).but(own_values=own.items())


def _extended(card: Card) -> Card:
    extension = card.entry.extended_with
    return card.with_values(dict([extension])) if extension else card


def _changed(turn: Turn, card_id: int, **changes: object) -> State:
    return turn.state.with_card(turn.state.card(card_id).but(**changes))


def _free_id(state: State) -> int:
    return max(card.id for card in state.cards) + 1


def _new_card(turn: Turn, method: str) -> Card:
    return starting_card(turn, method, as_published=turn.state.as_published)


def starting_card(turn: Turn, method: str, *, as_published: bool) -> Card:
    """Make a card at its defaults. A name that the data must supply is the first on offer."""
    picks = [p for p in catalogue.lookup(method).parameters if isinstance(p, Pick)]
    card = new_card(method, as_published=as_published).but(id=_free_id(turn.state))
    for number, pick in enumerate(picks):
        if pick.among == "picture":
            stored = matrices.stored_pictures(turn.need(dataset(turn.state.source)).adata)
            names = sorted(stored, key=lambda name: "pca" in name.lower())
        else:
            names = list(turn.need(features(turn.data)).chosen_names[:2])
        if not names:
            raise UserError("This file holds no embedding of its own.")
        card = card.with_values({pick.name: names[number % len(names)]})
    labels = turn.state.labels
    # Without classes of cells to show, a plot of two features is there for gating.
    if method == "features" and (labels is None or labels.of_samples):
        return card.but(colouring=BY_DENSITY)
    return card


def _with_cards(state: State, cards: list[Card]) -> State:
    if not cards:
        raise UserError("At least one card must stay.")
    if len(cards) > MAX_CARDS:
        raise UserError("Four cards is the most. Remove one, or change a card's method.")
    return state.with_cards(cards)


def _add_or_replace(turn: Turn, card: Card) -> Card:
    """Add a card, in the place of another if there is no room.

    The one to go is a method that the work began with, or else the oldest comparison.
    """
    # Ids past those of the first cards mark the comparisons, in the order of their adding.
    card = card.but(id=max(_free_id(turn.state), MAX_CARDS))
    cards = list(turn.state.cards)
    if len(cards) < MAX_CARDS:
        turn.commit(_with_cards(turn.state, [*cards, card]))
        return card
    first = [old for old in cards if old.id < MAX_CARDS and old.method in catalogue.HEADLINE]
    replaced = first[-1] if first else min(cards, key=lambda old: old.id)
    cards[cards.index(replaced)] = card
    turn.commit(_with_cards(turn.state, cards))
    turn.tell(f"{card.entry.name} took the place of {replaced.entry.name}. Undo brings it back.")
    return card
