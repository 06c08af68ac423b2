"""From a request for an exhibit to its subject: what a request leaves out, the work fills in.

The page's buttons and Python both ask so, and a button then means what is shown when it is pressed.
"""

from collections.abc import Callable
from typing import Any

from pydantic import Field, JsonValue
from pydantic_core import to_jsonable_python

from sciviz_dash.basis.cards import UNLISTED, Card, new_card
from sciviz_dash.basis.looks import BY_DENSITY, BY_LABELS, Colouring
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.catalogue import subject_type
from sciviz_dash.exhibits.changes import compared_classes
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.records import Record, user_values
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.shown import as_shown

_GENERAL_COLOURINGS = {"labels": BY_LABELS, "density": BY_DENSITY}


class ExhibitRequest(Record):
    """An exhibit's id, with plain values for any of its subject's fields."""

    exhibit: str
    options: dict[str, JsonValue] = Field(default_factory=dict)


def ask_for(exhibit: str, **options: object) -> ExhibitRequest:
    """Name an exhibit, as in `ask_for("changes", class_name="NK")`.

    A `card` is a card's id, a method's key, or a card's fields. A `colouring` is "labels",
    "density", the name of a column or a feature, or a colouring's fields. Classes go by name.
    """
    known = [_option_name(name) for name in subject_type(exhibit).model_fields if name != "exhibit"]
    if unknown := [name for name in options if name not in known]:
        offered = f"It takes: {', '.join(known)}." if known else "It takes none."
        raise UserError(f"“{exhibit}” has no option “{unknown[0]}”. {offered}")
    return ExhibitRequest(exhibit=exhibit, options=to_jsonable_python(options))


def subject_for(context: Context, request: ExhibitRequest) -> Subject:
    """Make the subject that a request means in this work, on this screen."""
    kind = subject_type(request.exhibit)
    with user_values():
        given = {}
        for option, value in request.options.items():
            field = "class_id" if option == "class_name" else option
            read = _READERS.get(field)
            given[field] = read(context, value) if read and value is not None else value
        return kind.model_validate(as_shown(context, kind, given) | given)


def options_of(context: Context, subject: Subject) -> dict[str, JsonValue]:
    """Give the options that ask for this subject in this work, whatever a screen may show."""
    kind = type(subject)
    usual = {name: field.default for name, field in kind.model_fields.items()}
    usual |= as_shown(Context(context.state, Screen(), context.results), kind, {})
    return {
        _option_name(field): _plain(context, field, value)
        for field, value in subject
        if field == "card" or value != usual[field]
    }


def _option_name(field: str) -> str:
    return "class_name" if field == "class_id" else field


def _card(context: Context, given: Any) -> Card:
    if isinstance(given, dict):
        return Card.model_validate({"id": UNLISTED} | given)
    if isinstance(given, str):
        own = [card for card in context.state.cards if card.method == given]
        return own[0] if own else new_card(given).but(id=UNLISTED)
    if given not in list(context.views):
        raise UserError(f"There is no card {given}. It may have been removed meanwhile.")
    return context.state.card(given)


def _cards(context: Context, given: Any) -> list[Card]:
    return [_card(context, card) for card in (given if isinstance(given, list) else [given])]


def _colouring(context: Context, given: Any) -> Colouring:
    if not isinstance(given, str):
        return Colouring.model_validate(given)
    if given in _GENERAL_COLOURINGS:
        return _GENERAL_COLOURINGS[given]
    if given in context.need(dataset(context.state.source)).adata.obs:
        return Colouring(kind="column", name=given)
    return Colouring(kind="feature", name=context.need(features(context.data)).find(given))


def _feature(context: Context, given: Any) -> str:
    """Find a feature by its symbol or id. Compare also tests some that the pictures do not use."""
    if str(given) in context.need(dataset(context.state.source)).adata.var_names:
        return str(given)
    return context.need(features(context.data)).find(str(given))


def _genes(context: Context, given: Any) -> list[str]:
    return [_feature(context, gene) for gene in (given if isinstance(given, list) else [given])]


def _class_names(context: Context) -> dict[str, str]:
    labels = context.state.labels
    return dict(zip(labels.ids, labels.classes, strict=True)) if labels else {}


def _types(context: Context, given: Any) -> list[str]:
    names = given if isinstance(given, list) else [given]
    return [_id_among(_class_names(context), name) for name in names]


def _id_among(names: dict[str, str], given: object) -> str:
    for class_id, name in names.items():
        if name == str(given):
            return class_id
    offered = f" There are: {', '.join(names.values())}." if names else ""
    raise UserError(f"There is no group “{given}” here.{offered}")


# By the field that each reads a plain value for. The subject itself checks any other.
_READERS: dict[str, Callable[[Context, Any], object]] = {
    "card": _card,
    "cards": _cards,
    "colouring": _colouring,
    "feature": _feature,
    "genes": _genes,
    "class_id": lambda context, name: _id_among(compared_classes(context), name),
    "types": _types,
    "among": lambda context, given: _genes(context, given) if isinstance(given, list) else given,
    "versus": lambda context, name: _id_among(_class_names(context), name),
    "marked": lambda context, name: _id_among(_class_names(context), name),
}


def _plain(context: Context, field: str, value: object) -> Any:
    """Write a field's value as a person would."""
    match value:
        case str() if field == "class_id":
            return compared_classes(context).get(value, value)
        case str() if field in ("versus", "marked", "types"):
            return _class_names(context).get(value)
        case Card() if value == _card(context, value.method):
            return value.method
        case Card() if value in context.state.cards:
            return value.id
        case Card():
            settings = {"id": value.id, "settings": to_jsonable_python(value.values)}
            return value.model_dump(mode="json", exclude_defaults=True) | settings
        case Colouring() if value in _GENERAL_COLOURINGS.values():
            return value.kind
        case Record():
            return value.model_dump(mode="json", exclude_defaults=True)
        case tuple():
            return [_plain(context, field, part) for part in value]
    return value
