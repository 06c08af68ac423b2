"""The settings behind a card's menu, and the appearance of all plots."""

from typing import Any

from dash import html

from sciviz_dash.methods import catalogue
from sciviz_dash.ui.controls import (
    button,
    choice,
    do,
    hint,
    number,
    row,
    section,
    slider,
    text_box,
    tick,
)
from sciviz_dash.ui.panels import cards
from sciviz_dash.ui.panels.sidebar import colouring_options
from sciviz_dash.ui.plots import MAX_FACETS
from sciviz_dash.workspace.scene import NotReady, Scene

_AXES_OFFERED = 12


def settings(scene: Scene) -> list[Any]:
    index = scene.screen.focus
    entry = scene.state.cards[index].entry
    folded = [
        html.Div([cards.control(scene, index, parameter), html.Small(parameter.help)])
        for parameter in entry.in_use(scene.state.cards[index].values)
        if parameter.folded
    ]
    return [
        section(
            "Method",
            html.P([html.Strong(f"{entry.name}. "), entry.summary]),
            *folded,
            _raw_weights(scene, index),
        ),
        _plot(scene, index),
        _fit(scene, index) if entry.estimator else None,
        _chain(scene, index) if "start" in entry.offers else None,
        row(
            button("Duplicate", do("duplicate_card", card=index)),
            button("Reset", do("set_method", card=index, value=scene.state.cards[index].method)),
            button("Remove", do("remove_card", card=index)),
        ),
    ]


def _raw_weights(scene: Scene, index: int) -> Any:
    try:
        facts = scene.picture(scene.views[index]).facts
    except NotReady:
        return None
    if "raw_gamma_" not in facts:
        return None
    return hint(
        f"On the paper's scale, γ = {facts['raw_gamma_']:.3g} and β = {facts['raw_beta_']:.3g}."
    )


def _plot(scene: Scene, index: int) -> html.Div:
    card, parts = scene.state.cards[index], list[Any]()
    if card.method != "features":
        parts.append(tick("Three dimensions", do("set_3d", card=index), len(card.axes) == 3))
    if "loadings" in card.entry.offers:
        count = min(len(scene.features.names), _AXES_OFFERED)
        options = {axis: f"Component {axis + 1}" for axis in range(max(count, 3))}
        parts += [
            choice(f"{name} axis", options, axis, do("set_axis", card=index, at=at))
            for at, (name, axis) in enumerate(zip("XYZ", card.axes, strict=False))
        ]
        parts.append(
            tick("Loadings as arrows", do("set_card", card=index, name="arrows"), card.arrows)
        )
    if scene.labels:
        action = do("set_card", card=index, name="path")
        parts.append(tick("Join the class centres in order", action, card.path))
    colourings = {"": "The same as all plots", **colouring_options(scene, card.colouring)}
    recolour = do("set_card", card=index, name="colouring")
    by_feature = do("colour_card", card=index)
    return section(
        "Plot",
        *parts,
        choice("Colour this card by", colourings, card.colouring, recolour),
        text_box(
            "Colour this card by a feature", "", by_feature, "…or type a feature", data_submit=""
        ),
    )


def _fit(scene: Scene, index: int) -> html.Div:
    card = scene.state.cards[index]
    options: dict[str, Any] = {
        "": "All cells",
        "kept": card.fitted and card.fitted_name.capitalize(),
        "balanced": scene.labels and "As many of each class",
        "selection": scene.selected is not None and "The selected cells",
    }
    for column in _small_columns(scene):
        values = scene.column(column).classes
        options[f"Only one {column}"] = {f"{at}:{column}": name for at, name in enumerate(values)}
    help = "The other cells are then placed without their labels."
    return section(
        "Fit",
        choice("Fit on", options, card.fitted and "kept", do("fit_on", card=index), help),
        number("Seed", card.seed, do("set_card", card=index, name="seed"), "For what is sampled."),
    )


def _chain(scene: Scene, index: int) -> html.Div:
    card = scene.state.cards[index]
    linear = {key: m.name for key, m in catalogue.available().items() if "loadings" in m.offers}
    first = card.links[0] if card.links else None
    help = "It takes that method's settings from its card, as they are now."
    chain = do("chain", card=index)
    parts = [choice("Components from", {"": "None", **linear}, first and first.method, chain, help)]
    if first:
        uses = {"input": "The input", "start": "The starting layout"}
        action = do("set_card", card=index, name="links_as")
        parts.append(choice("Use them as", uses, card.links_as, action))
    if first and card.links_as == "input":
        parts.append(number("At most", first.components, do("chain_components", card=index)))
        if first.entry.uses_labels:
            columns = {"": "Nothing"} | {name: name for name in scene.label_columns}
            second = card.links[-1].column
            action = do("chain_column", card=index)
            parts.append(choice("Join the discriminants of", columns, second, action))
    return section("Chain", *parts)


def appearance(scene: Scene) -> list[Any]:
    look = scene.state.style
    columns = {"": "Do not split"} | {name: name for name in _small_columns(scene)}
    return [
        slider("Point size", [n / 10 for n in range(3, 31)], look.size, do("style", name="size")),
        slider(
            "Opacity", [n / 20 for n in range(1, 21)], look.opacity, do("style", name="opacity")
        ),
        tick("Class names on the clusters", do("style", name="names"), look.names),
        choice(
            "Split each plot by",
            columns,
            look.split_by,
            do("style", name="split_by"),
            f"A copy of the plot for each value of a column, up to {MAX_FACETS}.",
        ),
    ]


def _small_columns(scene: Scene) -> list[str]:
    return [name for name in scene.label_columns if len(scene.column(name).classes) <= MAX_FACETS]
