"""The control for any parameter that a method declares."""

from functools import partial
from typing import cast

import numpy as np
from dash import html

from sciviz_dash.basis.cards import Card
from sciviz_dash.dataset import matrices
from sciviz_dash.methods.parameters import (
    Choice,
    FeatureNames,
    Parameter,
    Pick,
    Slider,
    Value,
    Weights,
)
from sciviz_dash.queries.data import cells_per_class, dataset, features
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.cards import set_parameter, set_weight
from sciviz_dash.session.commands.tuning import play
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, block, icon, menu, slider, text_box, track

_LISTED_FEATURES = 200
_WEIGHTS = [step / 20 for step in range(21)]


def control(context: Context, card: Card, parameter: Parameter, playable: bool = False) -> Markup:
    def change(value: Value) -> Command:
        return set_parameter(card.id, parameter.name, value)

    value = card.values[parameter.name]
    live = not card.entry.slow
    if isinstance(parameter, Slider):
        class_size = context.need(cells_per_class(context.data, context.state.packed_labels))
        help = f"Play {parameter.label} from end to end, and plot the scores"
        player = icon("▸", play(card.id, parameter.name), help, data_play="")
        return slider(
            parameter.label,
            parameter.stops(class_size, card.values),
            float(np.asarray(value)),
            change,
            parameter.help,
            moves_card=card.id if live else None,
            beside_track=player if playable and live else None,
        )
    if isinstance(parameter, Weights):
        value = cast(tuple[float, ...], value)
        presets = {weights: name for name, weights in parameter.presets.items()}
        presets.setdefault(value, "Custom")
        chooser = menu(f"{parameter.label}, presets", presets, value, change)
        in_use = card.entry.weights_in_use(parameter, card.values)
        tracks = _weight_tracks(card, parameter, value[:in_use])
        return block("weights", _labelled(parameter, chooser), block("upright", *tracks))
    if isinstance(parameter, FeatureNames):
        listed = ", ".join(parameter.checked(value))
        return _labelled(parameter, text_box(parameter.label, listed, change, "CD3E, MS4A1, …"))
    names = parameter.options if isinstance(parameter, Choice) else _on_offer(context, parameter)
    if names:
        return _labelled(parameter, menu(parameter.label, names, str(value), change))
    return _labelled(parameter, text_box(parameter.label, str(value), change))


def _labelled(parameter: Parameter, chooser: Markup) -> html.Div:
    label = html.Span(parameter.label, className="label")
    return block("choice", label, chooser, title=parameter.help)


def _weight_tracks(card: Card, parameter: Weights, weights: tuple[float, ...]) -> list[html.Div]:
    tracks = []
    for position, weight in enumerate(weights):
        name = f"{parameter.symbol} {position + 1}"
        move = partial(set_weight, card.id, parameter.name, position)
        handle = track(name, _WEIGHTS, weight, move, None if card.entry.slow else card.id)
        tracks.append(html.Div(handle, title=f"{name} = {weight:.2g}. {parameter.help}"))
    return tracks


def _on_offer(context: Context, parameter: Parameter) -> dict[str, str]:
    """The names that the data has for a `Pick`, unless they are too many for a menu."""
    if isinstance(parameter, Pick) and parameter.among == "picture":
        adata = context.need(dataset(context.state.source)).adata
        return {name: name for name in matrices.stored_pictures(adata)}
    names = context.need(features(context.data)).expression.names
    return {name: name for name in names} if len(names) <= _LISTED_FEATURES else {}
