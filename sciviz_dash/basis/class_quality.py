"""Each class's counts, genes and mitochondrial share: a cluster may be only poor cells."""

import pandas as pd

from sciviz_dash.basis import study_settings
from sciviz_dash.basis.scene import Scene
from sciviz_dash.queries.data import class_codes, features


def measures_by_class(scene: Scene) -> pd.DataFrame:
    """Give a column for each measure, and a row for each cell in use with its class's code.

    A file without counts of genes gives no column.
    """
    codes = scene.need(class_codes(scene.data, scene.basis.required_labels().packed))
    rows = scene.need(features(scene.data)).rows
    values = {own.title: own.values[rows] for own in study_settings.quick_measures(scene)}
    return pd.DataFrame(values, index=codes)[codes >= 0]
