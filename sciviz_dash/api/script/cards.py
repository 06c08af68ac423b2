"""The calls that set up the cards, their colours and their style."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sciviz_dash.api import arguments
from sciviz_dash.api.arguments import WhichCard
from sciviz_dash.api.cards import CARD_OPTIONS
from sciviz_dash.api.script.rehearsal import Rehearsal
from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.cards import Card, new_card
from sciviz_dash.basis.looks import Colouring, Style
from sciviz_dash.errors import UserError
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.queries.views import Link
from sciviz_dash.records import unpack_mask
from sciviz_dash.steps.limits import TITLES


def name_of(cards: Sequence[Card], place: int) -> WhichCard:
    """Name a card by its method, or by its place if an earlier one shows that too."""
    methods = [card.method for card in cards]
    return methods[place] if methods.index(methods[place]) == place else place


def alike(own: Card, card: Card, basis: Basis) -> bool:
    """Tell whether a card of the script's gives the same charts as another does on its basis."""
    history = {"id": 0, "own_values": (), "tuned": None, "fitted_name": ""}
    return own.but(**history) == card.but(**history, searched=card.seen_in_tuning(basis.labels))


def set_cards(script: Rehearsal, cards: Sequence[Card], basis: Basis) -> None:
    script.section("The pictures")
    methods = [card.method for card in cards]
    now = script.state.cards
    # Only a new card forgets the cells that it was tuned on.
    if methods != [card.method for card in now] or any(card.searched for card in now):
        script.call("set_cards", *methods)
    for place, card in enumerate(cards):
        set_card(script, place, card, basis)
    # After all the cards, since a chain follows any change of the card that it draws on.
    for place, card in enumerate(cards):
        set_chain(script, place, card)


def set_card(script: Rehearsal, place: int, card: Card, basis: Basis) -> None:
    """Give the script's card in that place the settings that another has on its basis."""
    script.section("The pictures")
    now = script.state.cards[place]
    which = name_of(script.state.cards, place)
    settings: dict[str, Any] = {
        name: value for name, value in card.settings if value != now.values[name]
    }
    for name in ("axes", *CARD_OPTIONS):
        if getattr(card, name) != getattr(now, name):
            settings[name] = getattr(card, name)
    if card.fitted != now.fitted:
        fitted = card.fitted and script.cells("Fitted", unpack_mask(card.fitted))
        settings["fit_on"] = fitted or "all"
    if (searched := card.seen_in_tuning(basis.labels)) and searched != now.searched:
        settings["tuned_on"] = script.cells("Tuned", unpack_mask(searched))
    if settings:
        script.call("set_card", which, **settings)
    if card.colouring != now.colouring:
        _colour(script, card.colouring, card=which)


def set_looks(script: Rehearsal, colouring: Colouring, style: Style) -> None:
    script.section("The pictures")
    if colouring != script.state.colouring:
        _colour(script, colouring)
    if changed := {name: own for name, own in style if own != getattr(script.state.style, name)}:
        script.call("set_style", **changed)


def set_chain(script: Rehearsal, place: int, card: Card) -> None:
    now = script.state.cards[place]
    if now.links == card.links and (now.links_as == card.links_as or not card.links):
        return
    which = name_of(script.state.cards, place)
    if not card.links:
        script.call("chain", which, None)
        return
    first, *second = card.links
    shown = arguments.shown_card(script.state, first.method) or new_card(first.method)
    keywords: dict[str, Any] = {
        name: value for name, value in first.settings if value != shown.values[name]
    }
    if first.components != Link.model_fields["components"].default:
        keywords["components"] = first.components
    if second:
        keywords["column"] = second[0].column
    if card.links_as == "start":
        keywords["as_start"] = True
    script.call("chain", which, first.method, **keywords)


def plain_name(script: Rehearsal, colouring: Colouring) -> str | list[str] | None:
    """Give the name that means this colouring, unless it would mean another or none."""
    name = _name(colouring)
    meant = outcome(lambda: arguments.colouring(script.context, name, None))
    return name if isinstance(meant, Ready) and meant.value == colouring else None


def _name(colouring: Colouring) -> str | list[str]:
    if colouring.kind == "score":
        return list(colouring.genes)
    return (
        TITLES[colouring.name] if colouring.kind == "quality" else colouring.name or colouring.kind
    )


def _colour(script: Rehearsal, colouring: Colouring | None, **keywords: Any) -> None:
    if colouring and not plain_name(script, colouring):
        keywords["kind"] = colouring.kind
    # A feature that has since been left out colours nothing, so it needs no call.
    with suppress(UserError):
        script.call("colour_by", colouring and _name(colouring), **keywords)
