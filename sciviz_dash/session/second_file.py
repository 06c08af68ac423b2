"""The classes of a second file's cells, in the terms of the first file's labels."""

import numpy as np

from sciviz_dash.dataset.labels import Labels
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.queries.data import column, dataset
from sciviz_dash.queries.query import Results
from sciviz_dash.session.state import State


def label_column(results: Results, state: State) -> str | None:
    """The one that was chosen; or else the first file's, or the likeliest."""
    assert state.second_file
    other = results.need(dataset(state.second_file))
    origin = _origin(results, state)
    for name in state.second_file.options.label, origin and origin.column:
        if name in other.label_columns:
            return name
    return guess_label(other.adata.obs)


def second_labels(results: Results, state: State, other_colour: str) -> Labels | None:
    """For every cell of the second file. A class that the first file has too takes its colour,
    and follows it through renaming and merging. The rest take `other_colour`."""
    assert state.second_file
    name = label_column(results, state)
    if name is None:
        return None
    theirs = results.need(column(state.second_file, name))
    now = _names_now(results, state)
    codes, classes = _coded([now.get(name, name) for name in theirs.classes])
    ours = state.labels
    colours = dict(zip(ours.classes, ours.colours, strict=True)) if ours else {}
    renamed = theirs.but(
        classes=classes,
        ids=theirs.ids[: len(classes)],
        colours=[colours.get(name, other_colour) for name in classes],
    )
    return renamed.with_codes(np.append(codes, -1)[theirs.codes])


def _coded(names: list[str]) -> tuple[list[int], list[str]]:
    distinct = list(dict.fromkeys(names))
    return [distinct.index(name) for name in names], distinct


def _origin(results: Results, state: State) -> Labels | None:
    """The column of the first file that the labels are, or were edited from."""
    if state.labels is None:
        return None
    name = state.labels.name
    columns = results.need(dataset(state.source)).label_columns
    found = [own for own in columns if name == own or name.startswith(f"{own} (")]
    return results.need(column(state.source, max(found, key=len))) if found else None


def _names_now(results: Results, state: State) -> dict[str, str]:
    """What each class of the first file is called now. A merged one went where its cells did."""
    labels, origin = state.labels, _origin(results, state)
    if labels is None or origin is None:
        return {}
    now = {}
    for code, (name, class_id) in enumerate(zip(origin.classes, origin.ids, strict=True)):
        if class_id in labels.ids:
            now[name] = labels.classes[labels.code_of(class_id)]
        elif most := np.bincount(labels.codes[origin.codes == code] + 1).argmax():
            now[name] = labels.classes[most - 1]
    return now
