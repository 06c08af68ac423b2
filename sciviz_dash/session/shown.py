"""What the work and the screen have chosen for each exhibit."""

from collections.abc import Mapping

from sciviz_dash.basis.cards import UNLISTED, Card, new_card
from sciviz_dash.basis.marker_panel import PanelWish
from sciviz_dash.dataset.matrices import stored_pictures
from sciviz_dash.exhibits.changes import ChangesInClass, OfClass, all_changes, compared_classes
from sciviz_dash.exhibits.pathways import OfPathway, all_pathways
from sciviz_dash.exhibits.pictures import CardPicture, ClassPicture
from sciviz_dash.exhibits.response import OfResponse
from sciviz_dash.exhibits.subject import OfCard, Subject
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.views import Link
from sciviz_dash.session.context import Context

# These never see the labels, so classes that lie apart in them do so on their own account.
UNSUPERVISED = ("quick_umap", "cpm", "umap", "tsne")
# The tPCA paper's own picture.
_ON_TPCA = "quick_umap on tpca"
# What follows the name of a picture that came with the file, among `class_pictures`.
IN_THE_FILE = " in the file"
# How many loadings there is room for beside an enlarged card.
_LOADINGS_WHEN_ENLARGED = 30


def as_shown(
    context: Context, kind: type[Subject], given: Mapping[str, object]
) -> dict[str, object]:
    """Give the values that a subject's fields have on the page, to go with those `given`."""
    state = context.state
    screen = context.screen
    values: dict[str, object] = {
        "cards": state.cards,
        "colouring": state.colouring,
        "style": state.style,
        "genes": state.plotted_genes,
        "feature": state.colouring.name if state.colouring.kind == "feature" else None,
        "versus": screen.versus,
        "marked": screen.marked_class,
        "scale": screen.graph_scale,
        "chart": screen.cycle_chart,
        "sweep": screen.sweep,
        "drawn_by": UNSUPERVISED[0],
        "page": dict(screen.pages).get(kind.model_fields["exhibit"].default, 1),
    }
    if screen.enlarged:
        values["most"] = _LOADINGS_WHEN_ENLARGED
    if issubclass(kind, ClassPicture):
        values["card"] = class_pictures(context)[chosen_class_picture(context)]
    elif issubclass(kind, OfCard):
        values["card"] = next(filter(kind.suits, [context.focus, *state.cards]), context.focus)
    if issubclass(kind, CardPicture):
        values["zoom"] = _zoom(context, given.get("card", values["card"]))
    if issubclass(kind, PanelWish):
        values |= dict(panel_wish(context))
    if issubclass(kind, OfResponse):
        ids = {name: key for key, name in compared_classes(context).items()}
        values |= {"class_id": ids.get(screen.compared_class or ""), "feature": None}
    elif issubclass(kind, OfClass):
        values |= {"feature": None} if "class_id" in given else _compared(context)
    if issubclass(kind, OfPathway):
        is_there = screen.compared_pathway in all_pathways(context).sets.names
        values |= {"feature": None, "pathway": screen.compared_pathway if is_there else None}
    return {name: value for name, value in values.items() if name in kind.model_fields}


def panel_wish(context: Context) -> PanelWish:
    """Give the panel that the user asked for, less any class that is gone.

    Until they choose a type, it is for the class that they clicked.
    """
    wish = context.state.marker_panel or PanelWish()
    known = context.state.labels.ids if context.state.labels else ()
    chosen = [class_id for class_id in wish.types if class_id in known]
    marked = [class_id for class_id in known if class_id == context.screen.marked_class]
    return wish.but(types=chosen or marked)


def class_pictures(context: Context) -> dict[int | str, Card]:
    """List what Cell types can draw: by method, by a picture in the file, or by a card's id."""
    cards: dict[int | str, Card] = {key: new_card(key).but(id=UNLISTED) for key in UNSUPERVISED}
    cards[_ON_TPCA] = cards["quick_umap"].but(links=[Link(method="tpca")])
    stored = Card(method="stored", id=UNLISTED)
    for name in stored_pictures(context.need(dataset(context.state.source)).adata):
        cards[name + IN_THE_FILE] = stored.with_values({"name": name})
    listed = [context.state.view(card) for card in cards.values() if card.method == stored.method]
    for card in context.state.cards:
        if card.method in UNSUPERVISED and not card.links:
            cards[card.method] = card
        elif context.views[card.id] not in listed:
            cards[card.id] = card
            listed.append(context.views[card.id])
    return cards


def chosen_class_picture(context: Context) -> int | str:
    """Give the key of the user's choice among `class_pictures`, or else of the first."""
    wanted = context.screen.types_picture
    is_offered = wanted in UNSUPERVISED or wanted in class_pictures(context)
    return wanted if is_offered else UNSUPERVISED[0]


def _zoom(context: Context, card: object) -> tuple[float, ...] | None:
    zooms = context.lasting(context.screen.zooms)
    return next((zoom.seen for zoom in zooms if context.state.card(zoom.card) == card), None)


def _compared(context: Context) -> dict[str, object]:
    """Give the class and the feature that the user chose in Compare, if they are still there."""
    screen = context.screen
    changes = all_changes(context)
    listed = {*changes.tested, *changes.skipped}
    ids = {name: key for key, name in compared_classes(context).items() if name in listed}
    class_id = ids.get(screen.compared_class or "")
    if screen.compared_feature is None:
        return {"class_id": class_id, "feature": None}
    tested = changes.tested.get(ChangesInClass(class_id=class_id).class_name(context))
    is_tested = tested is not None and screen.compared_feature in tested.tests.index
    return {"class_id": class_id, "feature": screen.compared_feature if is_tested else None}
