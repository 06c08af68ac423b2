"""Small controls. Each carries the action that it sends, which one listener in the page reads."""

import json
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from dash import dcc, html

from sciviz_dash.methods.parameters import Choice, Parameter, Slider, Weights
from sciviz_dash.workspace.reports import shown

Action = dict[str, Any]
GRAPH_CONFIG: Any = {"displayModeBar": False, "showSendToCloud": False, "displaylogo": False}


def do(action: str, /, **arguments: Any) -> Action:
    return {"do": action, **arguments}


def attributes(action: Action | None = None, **others: Any) -> dict[str, Any]:
    """`aria_label="x"` becomes `aria-label="x"`; None leaves an attribute out."""
    found = {name.replace("_", "-"): value for name, value in others.items() if value is not None}
    return found | ({"data-action": json.dumps(action)} if action else {})


def button(
    label: Any, action: Action | None, help: str = "", kind: str = "", **others: Any
) -> html.Button:
    return html.Button(label, className=kind, title=help or None, **attributes(action, **others))


def icon(sign: str, action: Action, help: str, **others: Any) -> html.Button:
    return button(sign, action, help, "icon", aria_label=help, **others)


def tick(label: Any, action: Action, on: bool, help: str = "") -> html.Button:
    action = action | {"value": not on}
    return button(label, action, help, "tick", role="checkbox", aria_checked=str(on).lower())


def upload(label: Any, role: str, help: str = "", kind: str = "") -> html.Button:
    return button(label, None, help, kind, data_upload=role)


def select(
    name: str, options: Mapping[Any, Any], value: Any, action: Action, help: str = ""
) -> html.Select:
    """An option whose label is a mapping is a titled group. The value "" stands for None."""

    def items(choices: Mapping[Any, Any]) -> list[Any]:
        return [
            html.Optgroup(items(label), label=key)
            if isinstance(label, Mapping)
            else html.Option(label, value=str(key))
            for key, label in choices.items()
            if label
        ]

    current = "" if value is None else str(value)
    marks = attributes(action, aria_label=name, data_value=current)
    return html.Select(items(options), title=help or None, **marks)


def field(label: str, control: Any, help: str = "") -> html.Div:
    parts = [html.Span(label, className="label"), control]
    return html.Div([*parts, html.Small(help)] if help else parts, className="field")


def choice(
    label: str, options: Mapping[Any, Any], value: Any, action: Action, help: str = ""
) -> html.Div:
    return field(label, select(label, options, value, action), help)


def text_box(
    name: str, value: str, action: Action, placeholder: str = "", kind: str = "", **others: Any
) -> html.Label:
    box = dcc.Input(value=value, placeholder=placeholder, autoComplete="off", spellCheck=False)
    parts = [html.Span(name, className="unseen"), box]
    return html.Label(parts, className=f"box {kind}", **attributes(action, **others))


def number(label: str, value: float, action: Action, help: str = "") -> html.Div:
    return field(label, text_box(label, shown(value), action, kind="number"), help)


def track(
    name: str, stops: Sequence[float], value: float, action: Action, live: bool
) -> html.Label:
    """A range input over any list of values. A `live` one sends frames while it is dragged."""
    at = int(np.abs(np.array(stops) - value).argmin())
    handle = dcc.Input(type="range", min=0, max=len(stops) - 1, step=1, value=at)
    marks = attributes(action, data_stops=json.dumps(stops), data_live="" if live else None)
    parts = [html.Span(name, className="unseen"), handle]
    return html.Label(parts, className="track", **marks)


def slider(
    label: str,
    stops: Sequence[float],
    value: float,
    action: Action,
    help: str = "",
    *,
    live: bool = False,
    extra: Any = None,
) -> html.Div:
    typed = text_box(f"{label}, typed", shown(value), action, kind="number")
    top = html.Div([html.Span(label, className="label"), extra], className="top")
    parts = [top, track(label, stops, value, action, live), typed]
    return html.Div(parts, className="slider", title=help)


def parameter_control(
    parameter: Parameter,
    value: Any,
    card: int,
    *,
    cells_per_class: float,
    live: bool,
    playable: bool = False,
    names: Sequence[str] = (),
) -> Any:
    """The control for any catalogue parameter. `names` are a `Pick`'s options, if few."""
    label, help = parameter.label, parameter.help
    action = do("set_parameter", card=card, name=parameter.name)
    if isinstance(parameter, Slider):
        play = do("play", card=card, name=parameter.name)
        extra = icon("▸", play, f"Play {label}, and plot the scores", data_play="")
        stops = parameter.stops(cells_per_class)
        return slider(
            label, stops, value, action, help, live=live, extra=(playable and extra) or None
        )
    if isinstance(parameter, Weights):
        return _weights(parameter, value, action, live)
    options = parameter.options if isinstance(parameter, Choice) else {n: n for n in names}
    control = select(label, options, value, action) if options else text_box(label, value, action)
    return html.Div([html.Span(label, className="label"), control], className="choice", title=help)


def _weights(parameter: Weights, value: tuple[float, ...], action: Action, live: bool) -> html.Div:
    stops = [step / 20 for step in range(21)]
    tracks = [
        html.Div(
            track(f"ζ {at + 1}", stops, weight, action | {"part": at}, live),
            title=f"ζ {at + 1} = {weight:.2g}. {parameter.help}",
        )
        for at, weight in enumerate(value)
    ]
    presets = {",".join(map(str, weights)): name for name, weights in parameter.presets.items()}
    current = ",".join(map(str, value))
    presets.setdefault(current, "Custom")
    menu = select(f"{parameter.label}, presets", presets, current, action, parameter.help)
    named = html.Div([html.Span(parameter.label, className="label"), menu], className="choice")
    return html.Div([named, html.Div(tracks, className="upright")], className="weights")


def swatch(colour: str) -> html.Span:
    return html.Span(className="swatch", style={"background": colour})


def section(title: str, *children: Any) -> html.Div:
    return html.Div([html.H2(title), *children], className="section")


def row(*children: Any) -> html.Div:
    return html.Div(list(children), className="row")


def hint(words: Any, kind: str = "") -> html.P:
    return html.P(words, className=f"hint {kind}")


def table(
    headings: Sequence[Any], rows: Sequence[Sequence[Any]], clicks: Sequence[Action] = ()
) -> html.Table:
    body = [
        html.Tr([html.Td(cell) for cell in cells], **attributes(click))
        for cells, click in zip_longest(rows, clicks)
    ]
    return html.Table([html.Thead(html.Tr([html.Th(h) for h in headings])), html.Tbody(body)])
