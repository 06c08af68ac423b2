"""The left panel: data, labels, features, methods and colour."""

from typing import Any

from dash import html

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.samples import SAMPLES
from sciviz_dash.methods import catalogue
from sciviz_dash.steps.recipe import KINDS
from sciviz_dash.ui.controls import button, do, hint, row, section, select, text_box, tick, upload
from sciviz_dash.workspace.scene import Scene


def opens(label: str, drawer: str, help: str) -> html.Button:
    return button(label, do("drawer", name=drawer), help, "link")


def data(scene: Scene) -> html.Div:
    sample = scene.state.source.sample
    drop = [html.Strong("Drop files, or choose"), html.Small("h5ad, 10x, FCS, CSV, loom…")]
    options = {"": None if sample else "Samples…"} | {key: s.title for key, s in SAMPLES.items()}
    return section(
        "Data",
        upload(drop, "data", "Open your own data, or a saved workspace", "drop"),
        select("Samples", options, sample, do("open_sample")),
        hint(SAMPLES[sample].source) if sample else None,
        opens("More files", "files", "A label table, a second file, a similarity matrix"),
    )


def labels(scene: Scene) -> html.Div:
    own, current = [labels.name for labels in scene.state.own_labels], scene.labels
    options = {
        "": "No labels",
        "In the file": {f"obs:{name}": name for name in scene.label_columns},
        "Made here": {f"own:{name}": name for name in own},
    }
    value = current and f"{'own' if current.name in own else 'obs'}:{current.name}"
    return section(
        "Labels",
        select("Labels", options, value, do("use_labels"), "The classes that the methods separate"),
        hint("Made from these features, so they separate by construction.")
        if current and current.derived
        else None,
        row(
            opens("Find clusters", "clusters", "Leiden or k-means"),
            opens("Edit classes", "classes", "Rename, merge and hide") if current else None,
        ),
    )


def features(scene: Scene) -> html.Div:
    steps, recipe = scene.features.steps, scene.state.recipe
    matrix = matrices.matrix_choices(scene.adata)[recipe.matrix]
    read_as = KINDS[recipe.kind] + ("" if recipe.matrix == "X" else f" ({matrix})")
    notes = list(scene.adata.uns.get("sciviz", {}).get("notes", ()))
    return section(
        "Features",
        html.Ul([html.Li(step) for step in (read_as, *steps)], className="steps"),
        *(hint(note, "caution") for note in scene.features.left_out),
        *(hint(str(note)) for note in notes[-3:]),
        hint(f"{len(notes) - 3} more notes in the review.", "caution") if len(notes) > 3 else None,
        opens("Review and change", "review", "What was understood, the filters and the steps"),
    )


def method_options(scene: Scene) -> dict[str, Any]:
    entries = catalogue.available()
    stored = bool(matrices.stored_pictures(scene.adata))
    names = {key: entry.name for key, entry in entries.items() if key != "stored" or stored}
    headline = {key: names.pop(key) for key in catalogue.HEADLINE}
    return {"Methods": headline, "Compare with": names}


def methods(scene: Scene) -> html.Div:
    shown = [card.method for card in scene.state.cards]
    entries = {key: catalogue.lookup(key) for key in (*catalogue.HEADLINE, *shown)}
    ticks = [
        tick(entry.name, do("tick_method", method=key), key in shown, entry.summary)
        for key, entry in entries.items()
    ]
    more = {"": "Compare with…", **method_options(scene)}
    return section(
        "Methods",
        html.Div(ticks, className="ticks"),
        select("Compare with", more, None, do("compare"), "Adds a card, or replaces the last"),
    )


def colouring_options(scene: Scene, current: str | None) -> dict[str, Any]:
    obs, kind, name = scene.adata.obs, *(current or "").partition(":")[::2]
    numeric = obs.select_dtypes("number").columns
    columns = [column for column in obs if column in scene.label_columns or column in numeric]
    return {
        "labels": "Labels",
        "confidence": scene.labels and scene.labels.confidence and "Confidence of prediction",
        "pseudotime": kind == "pseudotime" and "Cell-cycle pseudotime",
        "Feature": {current: name} if kind == "feature" else {},
        "Annotations": {f"obs:{column}": column for column in columns},
    }


def colour(scene: Scene) -> html.Select:
    current = scene.state.colouring
    return select("Colour by", colouring_options(scene, current), current, do("colour_by"))


def search_box() -> html.Label:
    name, action = "Find a gene or marker", do("search")
    return text_box(name, "", action, name, data_instant="", data_enter="search-results")


def search_results(scene: Scene) -> list[Any]:
    if not scene.screen.search.strip():
        return []
    found = scene.features.search(scene.screen.search)
    choices = [button(name, do("colour_by", value=f"feature:{name}")) for name in found]
    return choices or [hint("No feature has that in its name or id.")]
