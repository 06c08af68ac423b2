"""The right panel: one legend for all plots, and the selection."""

from typing import Any

import numpy as np
from dash import html

from sciviz_dash.ui.controls import button, do, hint, row, section, swatch, text_box
from sciviz_dash.ui.plots import groups_for
from sciviz_dash.workspace.scene import Scene

_COMBINING = {"new": "New", "add": "Add", "subtract": "Subtract"}


def legend(scene: Scene) -> list[Any]:
    groups, labels = groups_for(scene, scene.state.colouring), scene.labels
    if not groups.title:
        return [html.H2("Legend"), hint("These cells have no labels yet.")]
    parts: list[Any] = [html.H2(groups.title, className="verbatim")]
    if groups.span:
        gradient = f"linear-gradient(90deg, {', '.join(groups.colours)})"
        ends = html.Div([html.Span(f"{end:.3g}") for end in groups.span], className="ends")
        parts += [html.Div(className="ramp", style={"background": gradient}), ends]
        if labels is None:
            return parts
        parts.append(button("Colour by labels", do("colour_by", value="labels"), kind="link"))
        groups = groups_for(scene, "labels")
        parts.append(html.H2(groups.title, className="verbatim"))
    sizes = np.bincount(groups.codes + 1)
    source = "labels" if labels and groups.title == labels.name else scene.state.colouring
    entries = [
        button(
            [
                swatch(groups.colour(code)),
                html.Span(groups.name(code), className="name"),
                html.Span(f"{sizes[code + 1]:,}", className="count"),
            ],
            do("select_class", colouring=source, code=code),
            f"Select {groups.name(code)}. Shift adds; Alt subtracts.",
            "entry",
        )
        for code in sorted((np.flatnonzero(sizes) - 1).tolist(), key=lambda code: code < 0)
    ]
    parts.append(html.Div(entries, className="entries"))
    if labels and labels.hidden:
        words = f"{len(labels.hidden)} hidden: show all"
        parts.append(button(words, do("show_all_classes"), kind="link"))
    if labels and (scene.y < 0).any():
        help = "Give each unlabelled cell the class of its neighbours, with a confidence"
        parts.append(button("Predict missing labels", do("predict_labels"), help, "link"))
    return parts


def selection(scene: Scene) -> html.Div:
    if scene.selected is None:
        return section("Selection", hint("Draw around cells in any plot, or click a class."))
    count, labels = int(scene.selected.sum()), scene.labels
    makeup = []
    if labels:
        groups, sizes = groups_for(scene, "labels"), np.bincount(scene.y[scene.selected] + 1)
        codes = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)] - 1
        makeup = [
            html.Li(
                [
                    swatch(groups.colour(code)),
                    html.Span(groups.name(code), className="name"),
                    html.Span(f"{sizes[code + 1] / count:.0%}", className="count"),
                ]
            )
            for code in codes[:4]
        ] + [html.Li(f"and {len(codes) - 4} more")] * (len(codes) > 4)
    modes = [
        button(
            name,
            do("show", combine=key),
            "What the next lasso or click does. Shift adds; Alt subtracts.",
            aria_pressed=str(scene.screen.combine == key).lower(),
        )
        for key, name in _COMBINING.items()
    ]
    total = html.Strong(f"{count:,} cell{'s' * (count != 1)}", className="total")
    return section(
        "Selection",
        row(total, button("Clear", do("clear_selection"), "Escape", "link")),
        html.Ul(makeup, className="makeup"),
        html.Div(modes, className="segments"),
        row(
            button("Markers", do("inspect", tab="markers"), "What sets these apart", "primary"),
            button("Re-embed", do("re_embed"), "Start again from only these cells"),
        ),
        text_box(
            "Name the selection", "", do("name_selection"), "Name them, then Enter", data_submit=""
        ),
    )
