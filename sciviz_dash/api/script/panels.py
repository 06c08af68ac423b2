"""The calls that put the figure's panels on its sheet."""

from typing import Any

from sciviz_dash.api import arguments
from sciviz_dash.api.arguments import WhichCard
from sciviz_dash.api.figure import PANEL_SETTINGS
from sciviz_dash.api.script import cards
from sciviz_dash.api.script.rehearsal import Rehearsal
from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.cards import Card, new_card
from sciviz_dash.charts.sheet import Sheet
from sciviz_dash.exhibits.subject import OfCard, OfCards, Subject
from sciviz_dash.session.context import Context
from sciviz_dash.session.subfigure import Subfigure
from sciviz_dash.session.subjects import options_of


def add(script: Rehearsal, panel: Subfigure, basis: Basis, subject: Subject) -> bool:
    """Add a panel, once the script's work has its basis."""
    named: list[WhichCard] = []
    if isinstance(subject, OfCards):
        cards.set_cards(script, subject.cards, basis)
    if isinstance(subject, OfCard):
        named.append(_with_card(script, subject.card, basis))
    if sweep := getattr(subject, "sweep", None):
        script.call("tune", *named, *sweep.names, target=sweep.target, apply=False)
    # Classes go by the names that they have in the panel's own basis.
    then = Context(script.state.but(**dict(basis)), script.tab.screen, script.results())
    options: dict[str, Any] = options_of(then, subject)
    for name in ("exhibit", "card", "cards", "sweep"):
        options.pop(name, None)
    if colouring := getattr(subject, "colouring", None) if "colouring" in options else None:
        options["colouring"] = cards.plain_name(script, colouring) or options["colouring"]
    options |= {name: getattr(panel, name) for name in PANEL_SETTINGS if getattr(panel, name)}
    script.section("The figure")
    script.call("figure.add", subject.exhibit, *named, **options)
    return True


def arrange(script: Rehearsal, added: list[int], wanted: list[int], sheet: Sheet) -> None:
    """Put the panels, whose ids are in the order of their adding, in the order that is wanted."""
    script.section("The figure")
    order = list(added)
    for place, panel_id in enumerate(wanted):
        if order[place] != panel_id:
            script.call("figure.move", *map(Sheet().letter, (order.index(panel_id), place)))
            order.insert(place, order.pop(order.index(panel_id)))
    if changed := sheet.model_dump(mode="json", exclude_defaults=True):
        script.call("figure.set_sheet", **changed)


def _with_card(script: Rehearsal, card: Card, basis: Basis) -> WhichCard:
    """Give the work a card like a panel's, and name it."""
    shown = script.state.cards
    for place, own in enumerate(shown):
        if cards.alike(own, card, basis):
            return cards.name_of(shown, place)
    if not arguments.shown_card(script.state, card.method):
        if cards.alike(new_card(card.method), card, basis):
            return card.method
        script.section("The pictures")
        script.call("set_cards", card.method)
    place = [own.method for own in script.state.cards].index(card.method)
    cards.set_card(script, place, card, basis)
    cards.set_chain(script, place, card)
    return card.method
