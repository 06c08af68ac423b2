"""Format 2's panels as exhibits. Each held a whole state and screen, and a place on that screen.

The names of tiles and details here are those of release 0.2, whatever the page now calls them.
"""

from typing import Any

from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.cards import UNLISTED
from sciviz_dash.exhibits.catalogue import subject_type
from sciviz_dash.exhibits.subject import OfCard
from sciviz_dash.methods.catalogue import lookup

Json = dict[str, Any]
_OF_EXPLORE = {"card": "picture", "elbow": "elbow", "scores": "scores"}
_OF_DETAILS = {
    "rs": "rs_plot",
    "scores": "all_scores",
    "loadings": "loadings",
    "curve": "curve",
    "map": "class_map",
    "tuning": "tuning",
    "markers": "selection_marker",
    "shuffled": "shuffled",
    "held_out": "held_out",
    "phases": "phase_one",
    "graphs": "graph",
    "gates": "gates",
    "cycle": "cell_cycle",
}
_OF_TILES = {
    "quality": "quality",
    "correction": "correction",
    "picture": "class_picture",
    "dots": "class_markers",
    "stacked": "composition",
    "shares": "shares",
    "changes": "changes",
    "levels": "levels",
}
_MEASURES = ("min_counts", "min_genes", "max_mito", "max_doublet")
_UNSUPERVISED = ("cpm", "umap", "tsne")


def panel_from_2(panel: Json) -> None:
    """Replace a panel's state, screen and place by a subject and a basis."""
    state = panel.pop("state")
    screen = panel.pop("screen")
    place = panel["subject"]
    number = place.get("number", 0)
    cards = {card["id"]: card for card in state["cards"]}
    card = cards.get(screen.get("focus"), state["cards"][0])
    if place["kind"] == "tile":
        exhibit = _OF_TILES[place["tile"]]
        card = _class_picture(cards, screen.get("types_picture", "cpm"))
    elif place["kind"] == "details":
        exhibit = _detail(screen, card, len(cards))
    else:
        exhibit = _OF_EXPLORE[place["kind"]]
        card = cards.get(number, card)
    colouring = state["colouring"]
    zooms = {zoom["card"]: zoom["seen"] for zoom in screen.get("zooms", ())}
    values = {
        "exhibit": exhibit,
        "card": card,
        "cards": state["cards"],
        "colouring": colouring,
        "style": state["style"],
        "zoom": zooms.get(card["id"]),
        "most": 30 if screen.get("enlarged") else 12,
        "sweep": panel.pop("sweep", None),
        "scale": screen.get("graph_scale", 0),
        "chart": screen.get("cycle_chart", "trends"),
        "versus": screen.get("versus"),
        "marked": screen.get("marked_class"),
        "genes": state.get("plotted_genes", []),
        "feature": colouring["name"] if colouring["kind"] == "feature" else None,
        "stage": "after" if number else "before",
    }
    if exhibit == "quality":
        values |= {"measure": _MEASURES[number], "or_doublets": number == 2}
    if exhibit in ("changes", "levels"):
        values["class_id"] = _class_ids(state).get(screen.get("compared_class"))
        values["feature"] = screen.get("compared_feature")
    fields = subject_type(exhibit).model_fields
    panel["subject"] = {name: value for name, value in values.items() if name in fields}
    panel["basis"] = {name: value for name, value in state.items() if name in Basis.model_fields}


def _detail(screen: Json, card: Json, n_cards: int) -> str:
    """Find the exhibit that the details showed. Beside four cards, they had only the RS plot."""
    if screen.get("large") or (n_cards == 4 and not screen.get("enlarged")):
        return "rs_plot"
    exhibit = _OF_DETAILS[screen.get("detail", "rs")]
    kind = subject_type(exhibit)
    needs = kind.needs if issubclass(kind, OfCard) else None
    return exhibit if needs is None or lookup(card["method"]).offers(needs) else "rs_plot"


def _class_picture(cards: dict[int, Json], choice: int | str) -> Json:
    """Find what Cell types drew: a card by its id, a picture in the file, or a method."""
    if isinstance(choice, int) and choice in cards:
        return cards[choice]
    if isinstance(choice, str) and choice not in _UNSUPERVISED:
        name = choice.removesuffix(" in the file")
        return {"id": UNLISTED, "method": "stored", "settings": [["name", name]]}
    method = choice if choice in _UNSUPERVISED else "cpm"
    own = [card for card in cards.values() if card["method"] == method and not card["links"]]
    return own[-1] if own else {"id": UNLISTED, "method": method}


def _class_ids(state: Json) -> dict[str | None, str]:
    """Give the id of each class or gate that Compare tested, by its name."""
    labels = state.get("labels")
    if labels and not labels.get("of_samples") and labels["name"] != "Gates":
        return dict(zip(labels["classes"], labels["ids"], strict=True))
    return {gate["name"]: f"gate-{gate['id']}" for gate in state.get("gates", ())}
