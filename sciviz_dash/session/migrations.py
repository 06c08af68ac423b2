"""From each older stored format to the next, as plain JSON."""

from collections.abc import Callable, Iterator
from typing import Any

from sciviz_dash.dataset.labels import new_ids
from sciviz_dash.io.releases import Release
from sciviz_dash.methods.catalogue import lookup
from sciviz_dash.methods.extras import Loadings
from sciviz_dash.session.old_panels import panel_from_2

Json = dict[str, Any]


def document_from_1(document: Json) -> None:
    state = document["state"]
    screen = document.setdefault("screen", {})
    state["second_file"] = state.pop("guest", None)
    _allow_joins_by_position([state["source"], state["second_file"]], state.get("similarity"))
    _read_as_before(document, "basic")
    check = state.setdefault("check", {})
    check["cells"] = not check.get("groups")
    state["colouring"] = _colouring(state.get("colouring", "labels"))
    for labels in filter(None, [state.get("labels"), *state.get("own_labels", ())]):
        labels["ids"] = new_ids(labels["packed"].encode(), len(labels["classes"]))
    components = screen.pop("rs_components", 0)
    for position, card in enumerate(state["cards"]):
        card["id"] = position
        card["colouring"] = card.get("colouring") and _colouring(card["colouring"])
        if position == screen.get("focus", 0) and lookup(card["method"]).offers(Loadings):
            card["rs_components"] = components

    labels = state.get("labels") or {"classes": [], "ids": []}
    ids = dict(zip(labels["classes"], labels["ids"], strict=True))
    screen["versus"] = ids.get(screen.get("versus"))
    screen["detail"] = screen.pop("tab", "rs")
    screen["varied"] = screen.pop("sweep", ())
    screen.pop("figure", None)  # Which plot the Export drawer had chosen; it now lists them all.


def view_from_1(view: Json) -> None:
    """Migrate the view in a script that was exported in format 1."""
    _allow_joins_by_position([view["data"]["source"]], view.get("similarity"))
    _read_as_before(view, "basic")


def document_from_2(document: Json) -> None:
    _read_as_before(document, "0.2")
    _correct_as_before(document)
    _tell_sub_clusters_apart(document)
    for state in _records_under(document, "state"):
        # Format 2 compared the first two conditions, however many there were.
        state["plan"] = {"test": "pair"}
    for panel in document["state"].get("subfigures", ()):
        panel_from_2(panel)


def view_from_2(view: Json) -> None:
    _read_as_before(view, "0.2")
    _correct_as_before(view)


def unchanged(stored: Json) -> None:
    """Format 4 only adds to format 3: stamped files, and fields whose defaults mean "as before"."""


# The function at each format takes it to the next.
DOCUMENTS: dict[int, Callable[[Json], None]] = {
    1: document_from_1,
    2: document_from_2,
    3: unchanged,
}
VIEWS: dict[int, Callable[[Json], None]] = {1: view_from_1, 2: view_from_2, 3: unchanged}


def _allow_joins_by_position(sources: list[Json | None], similarity: Json | None) -> None:
    """Let tables without ids be joined by position, which format 1 did without asking."""
    joined = [similarity]
    for source in filter(None, sources):
        if source.get("files"):
            joined.append(source.setdefault("options", {}))
        joined.append(source.get("label_table"))
    for record in joined:
        if record is not None:
            record["join"] = "position"


def _read_as_before(stored: Json, release: Release) -> None:
    """Pin every source to its release, since later conventions could change its cells."""
    for source in _records_under(stored, "source", "second_file", "reference"):
        if source.get("files"):
            options = source.setdefault("options", {})
            if options.get("conventions") != "basic":
                options["conventions"] = release


def _correct_as_before(stored: Json) -> None:
    """Pin each batch correction to how format 2 made it.

    Format 2 kept no population apart and left the features alone. Its pictures must stay the same.
    """
    for recipe in _records_under(stored, "recipe"):
        if recipe.get("integrate"):
            recipe["keep_unmatched"] = False
            recipe["correct_features"] = False


def _tell_sub_clusters_apart(document: Json) -> None:
    """Mark sub-clusters as such.

    Format 2 marked them as it did clusters of all the cells, so only their name shows it.
    """
    for state in _records_under(document, "state"):
        label_sets = [state.get("labels"), state.get("labels_aside"), *state.get("own_labels", ())]
        for labels in filter(None, label_sets):
            if labels["name"].startswith("Sub-clusters"):
                labels["sub_clustering"] = labels.pop("clustering", None)


def _records_under(stored: object, *keys: str) -> Iterator[Json]:
    """Yield each record that is under one of the keys, at any depth.

    In format 2 the figure's panels held states of their own, so "state" finds those too.
    """
    if isinstance(stored, list):
        for item in stored:
            yield from _records_under(item, *keys)
    elif isinstance(stored, dict):
        for key, value in stored.items():
            if key in keys and isinstance(value, dict):
                yield value
            yield from _records_under(value, *keys)


def _colouring(text: str) -> Json:
    kind, _, name = text.partition(":")
    return {"kind": "column" if kind == "obs" else kind, "name": name}
