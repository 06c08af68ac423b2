"""The Cell types view: splitting and naming classes, plotting genes, and what suggests names."""

from collections.abc import Sequence

from sciviz_dash.analysis.verdict import first_few
from sciviz_dash.basis.looks import BY_LABELS, Colouring
from sciviz_dash.errors import UserError
from sciviz_dash.io.gene_sets import is_gmt
from sciviz_dash.io.marker_columns import Role, split_genes
from sciviz_dash.queries import cell_types as queries
from sciviz_dash.queries.data import column, dataset, features
from sciviz_dash.queries.results import Failed
from sciviz_dash.queries.views import File, MarkerFile, Origin, Source, StarterList
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.session import edits, restoring
from sciviz_dash.session.command import Command
from sciviz_dash.session.narrowing import narrowed
from sciviz_dash.session.state import State
from sciviz_dash.session.suggesting import is_free_to_name
from sciviz_dash.session.tab import Notice
from sciviz_dash.session.turn import Turn, command

# Outside the Cell types view, fewer markers than this are more likely the names of classes.
_FEWEST_IN_ANY_VIEW = 4


@command("screen")
def mark_class(turn: Turn, class_id: str | None) -> None:
    turn.show(marked_class=class_id)


@command("screen")
def choose_types_picture(turn: Turn, method_or_card: int | str) -> None:
    turn.show(types_picture=method_or_card)


@command("work", "Splitting")
def split_class(turn: Turn, class_id: str) -> State:
    return edits.with_class_split(turn, turn.state, class_id)


@command("work", "Re-embedding")
def re_embed_class(turn: Turn, class_id: str) -> None:
    """Turn to one class's cells, and cluster them. Back to all cells ends it."""
    labels = turn.state.required_labels()
    cells = labels.codes == labels.code_of(class_id)
    if turn.state.subset:
        cells &= unpack_mask(turn.state.subset)
    turn.commit(narrowed(turn, turn.state, pack(cells), by_condition=False))
    turn.show(marked_class=None)


@command("work")
def merge_class(turn: Turn, class_id: str, into_id: str) -> State:
    labels = turn.state.required_labels()
    merged = labels.renamed(class_id, labels.classes[labels.code_of(into_id)])
    return edits.with_edited_labels(turn, turn.state, merged)


@command("work")
def accept_names(turn: Turn, offers: tuple[tuple[str, str, str], ...]) -> None:
    """Name classes as was suggested. A name that was typed since stays.

    Each offer is a class's id, its name on the page, and its new one.
    """
    labels = turn.state.required_labels()
    names = {
        class_id: new
        for class_id, shown, new in offers
        if labels.classes[labels.code_of(class_id)] == shown
    }
    _name_classes(turn, names)


@command("work")
def accept_all(turn: Turn, offers: tuple[tuple[str, str], ...]) -> None:
    """Name numbered classes, by their ids. A class that has a name is left as it is."""
    labels = turn.state.required_labels()
    names = {key: name for key, name in offers if is_free_to_name(labels, key, name)}
    _name_classes(turn, names)
    if left := [name for key, name in offers if key not in names]:
        turn.tell(f"Names were typed meanwhile, so these were not used: {first_few(left)}.")


def _name_classes(turn: Turn, names: dict[str, str]) -> None:
    before = len(turn.state.required_labels().classes)
    state = edits.with_classes_named(turn, turn.state, names)
    after = len(state.required_labels().classes)
    turn.commit(state)
    if after < before:
        turn.tell(f"Clusters with the same name were merged: {before} became {after}.")


@command("work")
def plot_genes(turn: Turn, text: str) -> None:
    """Plot the genes that a text names, by class.

    No text brings the top markers back. A score that is on show follows the list.
    """
    genes = features_named(turn, text)
    colouring = turn.state.colouring
    if colouring.kind == "score":
        colouring = score_of(genes) if genes else BY_LABELS
    turn.commit(turn.state.but(plotted_genes=genes, colouring=colouring))


def features_named(turn: Turn, text: str) -> tuple[str, ...]:
    """Find the features in a pasted list."""
    names = turn.need(features(turn.data)).expression.names
    # A panel's names may hold spaces, so commas are tried alone first.
    pieces = [piece.strip() for piece in text.split(",")]
    words = [
        word for piece in pieces for word in ([piece] if piece in names else split_genes(piece))
    ]
    return features_among(turn, words)


def features_among(turn: Turn, words: Sequence[str]) -> tuple[str, ...]:
    """Find the features that these words name, and tell the user of any that name none."""
    used = turn.need(features(turn.data))
    columns = turn.need(queries.feature_columns(turn.data, tuple(words)))
    genes = tuple(dict.fromkeys(used.expression.names[columns[columns >= 0]]))
    absent = [word for word, at in zip(words, columns, strict=True) if at < 0]
    if absent and not genes:
        used.find(absent[0])  # which offers near spellings
        raise UserError(f"There is no {turn.state.recipe.noun} “{absent[0]}”.")
    if absent:
        turn.tab.notify(Notice(f"Not in this data, so left out: {first_few(absent)}.", "question"))
    return genes


def score_of(genes: tuple[str, ...]) -> Colouring:
    title = ", ".join(genes) if len(genes) <= 3 else f"{len(genes)} genes"
    return Colouring(kind="score", name=f"Score of {title}", genes=genes)


@command("work")
def suggest_from_starter_list(turn: Turn) -> State:
    return guided_by(turn, StarterList())


@command("work", "Reading")
def suggest_from_files(turn: Turn, files: tuple[File, ...]) -> Command | State:
    turn.need(restoring.intact(turn.state.source, files))
    if _lists_markers(turn, files, 1):
        return guided_by(turn, MarkerFile(**dict(files[0])))
    reference = Source(files=files)
    if len(files) == 1 and isinstance(unread := turn.get(dataset(reference)), Failed):
        # A table that is neither was more likely meant to list markers.
        is_table = (
            files[0].name.lower().endswith((".csv", ".tsv", ".txt", ".xlsx", ".json", ".yaml"))
        )
        if is_table and not unread.choices:
            return guided_by(turn, MarkerFile(**dict(files[0])))
    return suggest_from_reference(reference)


@command("work", "Reading")
def suggest_from_reference(turn: Turn, reference: Source) -> State:
    turn.need(restoring.intact(turn.state.source, tuple(reference.all_files)))
    turn.need_or_ask(
        dataset(reference), lambda *answer: suggest_from_reference(reference.read_with(*answer))
    )
    return guided_by(turn, reference)


@command("work")
def set_marker_role(turn: Turn, column: int, role: Role) -> State:
    file = _marker_file(turn)
    others = [choice for choice in file.roles if choice[0] != column]
    return turn.state.but(marker_lists=file.but(roles=[*others, (column, role)]))


@command("work")
def choose_marker_rows(turn: Turn, role: Role, value: str) -> State:
    file = _marker_file(turn)
    only = {**dict(file.only), role: value}
    return turn.state.but(marker_lists=file.but(only=tuple(only.items())))


@command("work", "Reading")
def choose_marker_sheet(turn: Turn, sheet: str | None) -> State:
    file = _marker_file(turn).but(sheet=sheet, roles=())
    turn.need(queries.marker_table(turn.data, file))
    return turn.state.but(marker_lists=file)


def _marker_file(turn: Turn) -> MarkerFile:
    if turn.state.marker_lists is None:
        raise UserError("The list of markers was removed meanwhile, so nothing was changed.")
    return turn.state.marker_lists


@command("work")
def stop_suggesting(turn: Turn) -> State:
    return turn.state.but(marker_lists=None, reference=None, starter_list=False)


def taken_as_guide(turn: Turn, files: tuple[File, ...], open_instead: Command) -> bool:
    """Use dropped files to suggest names: markers in any view, and in this one a reference too."""
    in_this_view = turn.screen.task == "types"
    if files == turn.state.source.files or not (in_this_view or len(files) == 1):
        return False
    if not (in_this_view or _may_list_markers(turn, files[0])):
        return False
    turn.need(restoring.intact(turn.state.source, files))
    if _lists_markers(turn, files, 1 if in_this_view else _FEWEST_IN_ANY_VIEW):
        turn.commit(guided_by(turn, MarkerFile(**dict(files[0]))))
        turn.show(task="types", drawer=None)
        return True
    reference = Source(files=files)
    if not in_this_view or isinstance(turn.get(queries.guide(turn.data, reference)), Failed):
        return False
    state = guided_by(turn, reference)
    name = turn.need(queries.reference_column(reference))
    if turn.need(column(reference, name)).of_samples:
        return False
    turn.commit(state)
    words = f"Names are suggested from “{name}” in {files[0].name}, as a reference."
    turn.tab.notify(Notice(words, "question", (("Open it as data instead", open_instead),)))
    return True


def guided_by(turn: Turn, origin: Origin) -> State:
    turn.need(queries.guide(turn.data, origin))
    return turn.state.but(
        marker_lists=origin if isinstance(origin, MarkerFile) else None,
        reference=origin if isinstance(origin, Source) else None,
        starter_list=isinstance(origin, StarterList),
    )


def _may_list_markers(turn: Turn, file: File) -> bool:
    """Tell whether a dropped file is worth trying as markers.

    It is not where the open data cannot be prepared, since other data must still open.
    """
    if not turn.need(queries.may_list_markers(turn.state.source, file)):
        return False
    return not isinstance(turn.get(features(turn.data)), Failed)


def _lists_markers(turn: Turn, files: tuple[File, ...], fewest: int) -> bool:
    if len(files) != 1:
        return False
    file = MarkerFile(**dict(files[0]))
    return is_gmt(file.name) or turn.need(queries.lists_markers(turn.data, file, fewest))
