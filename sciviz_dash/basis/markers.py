"""The markers of the selected cells."""

import numpy as np
import pandas as pd

from sciviz_dash.analysis.replicates import share_samples
from sciviz_dash.basis.scene import Scene
from sciviz_dash.errors import UserError
from sciviz_dash.queries import findings
from sciviz_dash.queries.data import class_codes, selected
from sciviz_dash.queries.studies import study
from sciviz_dash.records import pack


def selection_markers(scene: Scene, versus: str | None) -> pd.DataFrame:
    """Rank the selection's features against the class with the id `versus`, or all other cells.

    There are p-values only for whole classes that came with the file,
    and only where both sides are from the same samples: cells are not replicates of a condition.
    """
    basis = scene.basis
    chosen = scene.need(selected(scene.data, basis.selection))
    if chosen is None or basis.selection is None:
        raise UserError("Select cells first: draw around some, or click a name in the legend.")
    others = None
    test = False
    if labels := basis.labels:
        if versus in labels.ids:
            others = pack(labels.codes == labels.code_of(versus))
        y = scene.need(class_codes(scene.data, labels.packed))
        touched = np.flatnonzero(np.bincount(y[chosen] + 1)) - 1
        whole = touched.min() >= 0 and np.array_equal(np.isin(y, touched), chosen)
        rivals = ~chosen if others is None else y == labels.code_of(versus)
        together = share_samples(scene.need(study(scene.data)), chosen, rivals & ~chosen)
        test = bool(whole) and together and not labels.derived
    return scene.need(findings.markers(scene.data, basis.selection, others, test))
