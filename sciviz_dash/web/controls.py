"""Small controls. Each carries the command that it gives, which the page's script sends back.

A control for a value takes a function from that value to its command.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, TypeAlias, TypeVar

import numpy as np
from dash import dcc, html
from dash.development.base_component import Component

from sciviz_dash.charts.colours import on_dark
from sciviz_dash.methods.parameters import value_text
from sciviz_dash.queries.views import File
from sciviz_dash.session.command import Command, with_blank

# A note's first statement ends at a full stop, or where a list of quoted names begins.
_LEAD = re.compile(r"(.{15,}?(?:(?<!\bal)\.(?= [A-Z])|:(?= “)))(.{30,})", re.DOTALL)

V = TypeVar("V")
# Whatever Dash takes as children.
Markup: TypeAlias = "Component | str | Sequence[Markup] | None"


def attributes(command: Command | None = None, **others: object) -> dict[str, Any]:
    """Write HTML attributes. `aria_label="x"` becomes `aria-label="x"`; None leaves one out."""
    named = {name.replace("_", "-"): value for name, value in others.items() if value is not None}
    return named | ({"data-command": command.json} if command else {})


def block(kind: str, *children: Markup, **others: object) -> html.Div:
    # Dash takes no list within a list.
    parts: Any = [
        part for child in children for part in (child if isinstance(child, list) else [child])
    ]
    return html.Div(parts, className=kind, **attributes(None, **others))


def button(
    label: Any, command: Command | None, help: str = "", kind: str = "", **others: object
) -> html.Button:
    return html.Button(label, className=kind, title=help or None, **attributes(command, **others))


def link(label: str, command: Command, help: str = "") -> html.Button:
    return button(label, command, help, "link")


def icon(sign: str, command: Command, help: str, **others: object) -> html.Button:
    return button(sign, command, help, "icon", aria_label=help, **others)


def toggle(
    label: Markup, command: Command, on: bool, help: str = "", kind: str = ""
) -> html.Button:
    """One of several buttons, of which one is on."""
    return button(label, command, help, kind, aria_pressed=json.dumps(on))


def tick(label: Markup, on: bool, change: Callable[[bool], Command], help: str = "") -> html.Button:
    state = json.dumps(on)
    marks = {"role": "checkbox", "aria_checked": state, "data_value": state}
    return button(label, with_blank(change), help, "tick", **marks)


def upload(
    label: Markup,
    use: Callable[[tuple[File, ...]], Command],
    help: str = "",
    kind: str = "",
    *,
    several: bool = False,
) -> html.Button:
    marks = {"data_upload": with_blank(use).json, "data_several": "" if several else None}
    return button(label, None, help, kind, **marks)


def options(
    names: Mapping[V, str | None], choose: Callable[[V], Command | None]
) -> dict[Command | None, str]:
    """A menu's entries by the command that each gives. Values without a name are left out."""
    return {choose(value): name for value, name in names.items() if name}


def command_menu(
    name: str,
    entries: Mapping[Command | None, str],
    current: Command | None,
    groups: Mapping[str, Mapping[Command | None, str]] | None = None,
    help: str = "",
) -> html.Select:
    def items(listed: Mapping[Command | None, str]) -> list[Any]:
        return [html.Option(words, value=text(command)) for command, words in listed.items()]

    def text(command: Command | None) -> str:
        return command.json if command else ""

    titled = [html.Optgroup(items(g), label=title) for title, g in (groups or {}).items() if g]
    marks = attributes(aria_label=name, data_value=text(current))
    return html.Select([*items(entries), *titled], title=help or None, **marks)


def menu(
    name: str, names: Mapping[V, str | None], current: V, choose: Callable[[V], Command | None]
) -> html.Select:
    return command_menu(name, options(names, choose), choose(current))


def field(label: str, control: Markup, help: str = "") -> html.Div:
    return block(
        "field", html.Span(label, className="label"), control, html.Small(help) if help else None
    )


def choice(
    label: str,
    names: Mapping[V, str | None],
    current: V,
    choose: Callable[[V], Command | None],
    help: str = "",
) -> html.Div:
    return field(label, menu(label, names, current, choose), help)


def or_none(none: str, names: Mapping[V, str]) -> dict[V | None, str]:
    """The names of some values, after the name for choosing none of them."""
    return dict([(None, none), *names.items()])


def column_names(columns: Sequence[str], none: str) -> dict[str | None, str]:
    return or_none(none, {name: name for name in columns})


def text_box(
    name: str,
    value: str | None,
    enter: Callable[[str], Command],
    placeholder: str = "",
    kind: str = "",
    **others: object,
) -> html.Label:
    """Make a box to type in.

    A box with a value sends it when it is left. One without sends on Enter, and empties. The page's
    script adds the input. Dash's own would put its old text back between two keys.
    """
    parts = [html.Span(name, className="unseen")]
    marks = attributes(with_blank(enter), data_value=value, data_placeholder=placeholder, **others)
    return html.Label(parts, className=f"box {kind}", tabIndex=-1, **marks)


def number(label: str, value: float, enter: Callable[[str], Command], help: str = "") -> html.Div:
    # With all the digits that anyone types: a seed of 1234567 must not come back as 1.23457e+06.
    return field(label, text_box(label, f"{value:.12g}", enter, kind="number"), help)


def track(
    name: str,
    stops: Sequence[float],
    value: float,
    move: Callable[[float], Command],
    moves_card: int | None = None,
) -> html.Label:
    """A range input over any list of values. One that `moves_card` does so while it is held."""
    at = int(np.abs(np.array(stops) - value).argmin())
    handle = dcc.Input(type="range", min=0, max=len(stops) - 1, step=1, value=at)
    marks = attributes(
        with_blank(move), data_stops=json.dumps(stops), data_value=at, data_moves=moves_card
    )
    return html.Label([html.Span(name, className="unseen"), handle], className="track", **marks)


def slider(
    label: str,
    stops: Sequence[float],
    value: float,
    move: Callable[[float | str], Command],
    help: str = "",
    *,
    moves_card: int | None = None,
    beside_track: Markup = None,
) -> html.Div:
    typed = text_box(f"{label}, typed", value_text(value), move, kind="number")
    return block(
        "slider",
        block("top", html.Span(label, className="label"), typed),
        track(label, stops, value, move, moves_card),
        beside_track,
        title=help,
    )


def swatch(colour: str) -> html.Span:
    return html.Span(className="swatch", style={"background": in_either_theme(colour)})


def in_either_theme(colour: str) -> str:
    return f"light-dark({colour}, {on_dark(colour)})"


def as_gradient(colours: Sequence[str]) -> str:
    return f"linear-gradient(90deg, {', '.join(map(in_either_theme, colours))})"


def colour_well(name: str, colour: str, choose: Callable[[str], Command]) -> html.Button:
    """A swatch that opens the system's colour picker."""
    marks = {"aria_label": name, "data_colour": colour, "data_choose": with_blank(choose).json}
    return button(swatch(colour), None, name, "icon", **marks)


def folded(mark: str, name: str, sentences: Sequence[str]) -> html.Div:
    """A small mark that shows its sentences when it is pointed at, or has the keyboard."""
    return block(
        "folded",
        html.Span(mark, className="mark"),
        block("unfolded", *map(html.P, sentences)),
        tabIndex=0,
        role="note",
        aria_label=name,
    )


def section(title: str, *children: Markup) -> html.Div:
    return block("section", html.H2(title), *children)


def row(*children: Markup) -> html.Div:
    return block("row", *children)


def hint(words: str, kind: str = "") -> html.P:
    return html.P(words, className=f"hint {kind}")


def note(words: str, kind: str = "") -> Markup:
    """Make a hint that shows its first statement, and unfolds the rest on a click."""
    parts = _LEAD.fullmatch(words)
    if parts is None:
        return hint(words, kind)
    return html.Details([html.Summary(parts[1]), html.Span(parts[2])], className=f"hint {kind}")


def table(
    headings: Sequence[Any], rows: Sequence[Sequence[Any]], clicks: Sequence[Command] = ()
) -> html.Table:
    body = [
        html.Tr([html.Td(cell) for cell in cells], **attributes(click))
        for cells, click in zip_longest(rows, clicks)
    ]
    return html.Table([html.Thead(html.Tr([html.Th(h) for h in headings])), html.Tbody(body)])
