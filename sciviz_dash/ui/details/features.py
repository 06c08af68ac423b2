"""Tabs on features: a method's loadings, and a selection's markers."""

import numpy as np
from dash import html

from sciviz_dash.ui.controls import button, choice, do, table, tick
from sciviz_dash.ui.details.panel import Panel
from sciviz_dash.ui.figures import classes as charts
from sciviz_dash.ui.figures import style
from sciviz_dash.ui.plots import axis_titles, groups_for
from sciviz_dash.workspace.scene import Scene

_LISTED = 40
_VIOLINS, _VIOLIN_CELLS = 16, 1000
_COLUMNS = {
    "feature": ("Feature", "Click one to colour every plot by it"),
    "effect": ("Effect", "Cohen's d: the difference of means, in standard deviations"),
    "difference": ("Difference", "Of the means, after normalising"),
    "detected": ("Detected", "Share above zero: in the selection, and in the others"),
    "adjusted_p": ("Adjusted p", "Welch's t-test, adjusted by Benjamini–Hochberg"),
}


def loadings(scene: Scene, panel: Panel) -> None:
    index = scene.screen.focus
    view, card = scene.views[index], scene.state.cards[index]
    picture, names = scene.picture(view), scene.features.names
    weights = picture.facts["loadings_"][:, list(view.axes)]
    arrows = do("set_card", card=index, name="arrows")
    panel.tools = [tick("Draw as arrows on the plot", arrows, card.arrows)]
    panel.caption = "The features that weigh most on the axes."
    top = 20 if scene.screen.enlarged else 12
    panel.figure = charts.loading_bars(weights, names, axis_titles(view, picture), top)
    if "elbow" in view.entry.offers and scene.screen.enlarged:
        chosen = tuple(map(int, picture.facts["best_subsets_"][picture.facts["size_"]]))
        correlates = scene.result(scene.findings.correlated, scene.data, chosen)
        rows = [[_colour_button(name), words] for name, words in correlates.items()]
        panel.body = [table(["Chosen marker", "Most correlated with it (r)"], rows)]


def markers(scene: Scene, panel: Panel) -> None:
    screen, labels = scene.screen, scene.labels
    if labels:
        rivals = {"": "All other cells"} | {name: name for name in labels.classes}
        versus = None if scene.versus is None else screen.versus
        panel.tools = [choice("The selection against", rivals, versus, do("show", name="versus"))]
    found = scene.markers()
    tested = "adjusted_p" in found
    order = screen.marker_order if screen.marker_order in (*found, "feature") else "effect"
    rising = (order in ("feature", "adjusted_p")) != screen.marker_reversed
    # Sorting by name is for finding one among the best, not for listing the alphabet.
    pool = found.head(_LISTED) if order == "feature" else found
    listed = pool.sort_values(order, ascending=rising, kind="stable").head(_LISTED)
    headings = [
        button(
            title + (" ↑" if rising else " ↓") * (key == order),
            do(
                "show",
                marker_order=key,
                marker_reversed=key == order and not screen.marker_reversed,
            ),
            help,
            "sort",
        )
        for key, (title, help) in _COLUMNS.items()
        if tested or key != "adjusted_p"
    ]
    rows = [
        [
            _colour_button(marker.Index),
            f"{marker.effect:.2f}",
            f"{marker.difference:.2f}",
            f"{marker.detected:.0%} / {marker.detected_in_others:.0%}",
            *([_p_value(marker.adjusted_p)] if tested else []),
        ]
        for marker in listed.itertuples()
    ]
    clicks = [do("colour_by", value=f"feature:{name}") for name in listed.index]
    panel.body = [table(headings, rows, clicks)]
    panel.caption = f"The first {len(listed)} of {len(found):,} features; Export has all."
    if not tested:
        panel.caption += " No p-values, because this group was drawn from these same features."
    kind, _, name = scene.state.colouring.partition(":")
    panel.figure = _violins(
        scene, name if kind == "feature" and name in found.index else found.index[0]
    )


def _violins(scene: Scene, name: str) -> style.Figure:
    values, selected = scene.result(scene.findings.feature_values, scene.data, name), scene.selected
    assert selected is not None
    parts = [("Selected", style.INK, values[selected])]
    groups = groups_for(scene, "labels")
    rest = groups.at(np.flatnonzero(~selected)).layers()
    if scene.labels is None or len(rest) > _VIOLINS:
        parts.append(("Others", style.MUTED, values[~selected]))
    else:
        parts += [
            (groups.name(code), groups.colour(code), values[~selected][cells])
            for code, cells in sorted(rest, key=lambda layer: layer[0])
        ]
    # Evenly spaced quantiles keep a violin's shape at any size.
    steps = np.linspace(0, 1, _VIOLIN_CELLS)
    thinned = [(n, c, np.quantile(v, steps) if len(v) > _VIOLIN_CELLS else v) for n, c, v in parts]
    return charts.violins(name, thinned)


def _colour_button(name: str) -> html.Button:
    return button(name, do("colour_by", value=f"feature:{name}"), "Colour by it", "link")


def _p_value(p: float) -> str:
    return "< 1e-300" if p < 1e-300 else f"{p:.1e}" if p < 0.001 else f"{p:.3f}"
