"""The classes of a second file's cells, in the terms of the first file's labels."""

import numpy as np

from sciviz_dash.basis.basis import Basis
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.queries.data import column, dataset
from sciviz_dash.queries.query import Results


def label_column(results: Results, basis: Basis) -> str | None:
    """Name the second file's labels: as chosen, or else as in the first, or the likeliest."""
    assert basis.second_file
    other = results.need(dataset(basis.second_file))
    origin = _origin(results, basis)
    for name in basis.second_file.options.label, origin and origin.column:
        if name in other.label_columns:
            return name
    return guess_label(other.adata.obs)


def second_labels(results: Results, basis: Basis, other_colour: str) -> Labels | None:
    """Give every cell of the second file its class.

    One that the first file has too takes its colour, and follows it through renaming and merging.
    The rest take `other_colour`.
    """
    assert basis.second_file
    name = label_column(results, basis)
    if name is None:
        return None
    theirs = results.need(column(basis.second_file, name))
    now = _names_now(results, basis)
    codes, classes = _coded([now.get(name, name) for name in theirs.classes])
    ours = basis.labels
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


def _origin(results: Results, basis: Basis) -> Labels | None:
    """Find the column of the first file that the labels are, or were edited from."""
    if basis.labels is None:
        return None
    name = basis.labels.name
    columns = results.need(dataset(basis.source)).label_columns
    matches = [own for own in columns if name == own or name.startswith(f"{own} (")]
    return results.need(column(basis.source, max(matches, key=len))) if matches else None


def _names_now(results: Results, basis: Basis) -> dict[str, str]:
    """Give each class of the first file its name now. A merged one went where its cells did."""
    labels, origin = basis.labels, _origin(results, basis)
    if labels is None or origin is None:
        return {}
    now = {}
    for code, (name, class_id) in enumerate(zip(origin.classes, origin.ids, strict=True)):
        if class_id in labels.ids:
            now[name] = labels.classes[labels.code_of(class_id)]
        elif most := np.bincount(labels.codes[origin.codes == code] + 1).argmax():
            now[name] = labels.classes[most - 1]
    return now
