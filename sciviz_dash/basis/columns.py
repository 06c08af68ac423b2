"""A column of the file as classes, under the names and colours that the user has given them."""

from functools import lru_cache

import numpy as np

from sciviz_dash.basis.basis import Basis
from sciviz_dash.dataset.labels import UNLABELLED, Labels
from sciviz_dash.queries.data import column
from sciviz_dash.queries.query import Results


def named_column(results: Results, basis: Basis, name: str) -> Labels:
    """Give a column's classes as the labels in use have them, or else as they were last edited.

    Names, colours and mergers carry over. Cells that were moved one by one stay as in the file.
    """
    classes = results.need(column(basis.source, name))
    edited = [labels for labels in reversed(basis.own_labels) if labels.edited]
    for labels in filter(None, [basis.labels, *edited]):
        if not set(labels.ids).isdisjoint(classes.ids):
            return _named_as(classes, labels)
    return classes


@lru_cache(maxsize=8)
def _named_as(classes: Labels, edited: Labels) -> Labels:
    names = list(classes.classes)
    colours = list(classes.colours)
    merged_into = np.array([*range(len(names)), UNLABELLED])
    for code, class_id in enumerate(classes.ids):
        if class_id in edited.ids:
            heirs = [edited.code_of(class_id)]
        else:
            heirs = np.unique(edited.codes[classes.codes == code]).tolist()
        if len(heirs) == 1 and heirs != [UNLABELLED]:
            [heir] = heirs
            names[code] = edited.classes[heir]
            colours[code] = edited.colours[heir]
            if edited.ids[heir] in classes.ids:
                merged_into[code] = classes.code_of(edited.ids[heir])
    named = classes.but(classes=names, colours=colours)
    return named.with_codes(merged_into[classes.codes]).but(column=classes.column)
