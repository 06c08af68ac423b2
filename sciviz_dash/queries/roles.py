"""The roles that a study's markers start with."""

import numpy as np
import pandas as pd

from sciviz_dash.analysis.marker_roles import state_markers
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.dataset import Dataset
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.io import channels, cytometry
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import Source
from sciviz_dash.steps.preprocess import preprocess
from sciviz_dash.steps.recipe import Recipe
from sciviz_dash.steps.roles import StateMarkers

_LARGEST_PANEL = 200
_CELLS_LOOKED_AT = 30_000
_MOST_ARMS = 16


def has_roles(loaded: Dataset, recipe: Recipe) -> bool:
    """Tell whether these are markers of several samples, which may come to be compared."""
    adata = loaded.adata
    if recipe.kind not in StateMarkers.kinds or recipe.matrix.startswith("obsm/"):
        return False
    names = list(matrices.block(adata[:1], recipe.matrix, recipe.modality).names)
    if len(names) > _LARGEST_PANEL or len(loaded.study.table) < 2:
        return False
    return bool(recipe.kind != "plain" or cytometry.instrument(adata) or channels.is_panel(names))


@query("data", after=dataset)
def suggested_state_markers(solver: Solving, source: Source, recipe: Recipe) -> tuple[str, ...]:
    """Suggest a panel's state markers, from their names and from a seeded sample of the cells."""
    loaded = solver.need(dataset(source))
    cells = np.random.default_rng(0).permutation(loaded.adata.n_obs) < _CELLS_LOOKED_AT
    try:
        used = preprocess(loaded.adata, recipe.uncorrected.but(state_markers=()), cells=cells)
    except UserError:
        return ()  # The work's own features will give the reason.
    values = pd.DataFrame(matrices.dense(used.expression.values), columns=used.expression.names)
    conditions = _arms(loaded.study)[used.rows]
    return tuple(sorted(state_markers(values[used.chosen_names], conditions)))


def _arms(study: Study) -> np.ndarray:
    """Give each cell's condition, parted by a few other factors: a drug may block the response."""
    arms = study.table[["condition"]]
    for number, name in enumerate(study.covariates):
        finer = arms.assign(**{f"factor {number}": study.groups_in(name)})
        if len(finer.drop_duplicates()) <= min(_MOST_ARMS, len(arms) / 2):
            arms = finer
    return arms.groupby(list(arms)).ngroup().fillna(-1).to_numpy(int)[study.samples]
