"""What the folders that hold the samples say about them: ctrl/a.fcs and stim/a.fcs differ."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.io import conventions
from sciviz_dash.io.annotations import plain
from sciviz_dash.io.errors import listed
from sciviz_dash.io.reading import Reading
from sciviz_dash.ordering import by_name


def add_folder_columns(
    adata: AnnData, places: Sequence[Sequence[str]], sizes: Sequence[int], reading: Reading
) -> list[str]:
    """Add a column for each level of folders that groups samples, or parts those of one name.

    `places` has each sample's folders and then its own name. Returns the new columns' names.
    """
    equal_names = len({place[-1] for place in places}) < len(places)
    added = []
    for level in zip_longest(*(place[:-1] for place in places)):
        folders = pd.Categorical(level, by_name(set(filter(None, level))))
        n_folders = len(folders.categories)
        if n_folders > 1 and (n_folders < folders.notna().sum() or equal_names):
            name = _heading(list(folders.categories), adata.obs)
            adata.obs[name] = folders[np.repeat(range(len(places)), sizes)]
            reading.note(f"The folders {listed(folders.categories)} are the column “{name}”.")
            added.append(name)
    return added


def _heading(folders: list[str], obs: pd.DataFrame) -> str:
    roles = [
        role
        for role, pattern in conventions.FOLDER_ROLES.items()
        if all(re.fullmatch(pattern, plain(folder)) for folder in folders)
    ]
    spare = ["folder", *(f"folder {number}" for number in range(2, obs.shape[1] + 3))]
    return next(name for name in (*(roles or ["condition"]), *spare) if name not in obs)
