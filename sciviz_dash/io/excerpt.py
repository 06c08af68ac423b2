"""Some cells of an h5ad file, from a small part of its bytes."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem
from scipy import sparse

from sciviz_dash.io import hdf5
from sciviz_dash.io.annotations import STATED_LABEL, guess_label, is_id_name, label_rank
from sciviz_dash.io.h5ad import check_size
from sciviz_dash.io.patchy import PatchyFile
from sciviz_dash.io.tidy import assemble

# Given each cell's class code, the runs of cells to take.
Chooser = Callable[[np.ndarray], list[slice]]


def read_excerpt(
    name: str, content: PatchyFile | Path, choose: Chooser
) -> tuple[AnnData, int] | None:
    """The cells that are chosen, with their label alone, and how many cells the file has.

    None if the file does not lend itself to that. OSError while parts are wanted.
    """
    # With a cache, HDF5 would read whole chunks for the sake of a few rows.
    with h5py.File(content, "r", rdcc_nbytes=0) as file:
        hdf5.check_self_contained(name, file)
        check_size(name, file)
        if file["X"].attrs.get("encoding-type") not in ("csr_matrix", "array"):
            return None
        obs, uns = _labels(file)
        if obs is None:
            return None
        codes = pd.factorize(obs.iloc[:, 0])[0] if obs.shape[1] else np.zeros(len(obs), int)
        runs = choose(codes)
        if not runs:
            return None
        X = _rows(file["X"], runs)
        return assemble(X, obs.iloc[np.r_[*runs]], read_elem(file["var"]), uns=uns), len(obs)


def _labels(file: h5py.File) -> tuple[pd.DataFrame | None, dict[str, Any]]:
    """The column that will be the label, if any, and what keeps it so and gives its colours.

    None if the label may be among the columns that are too long to fetch.
    """
    stored = file["obs"]
    uns = file.get("uns", {})
    obs = pd.DataFrame(index=range(len(stored[stored.attrs["_index"]])))
    has_unread_text = False
    for name in stored.attrs["column-order"]:
        is_coded = isinstance(stored[name], h5py.Group) or stored[name].dtype.kind in "biu"
        if is_coded or label_rank(name) is not None:
            obs[name] = read_elem(stored[name])
        elif stored[name].dtype.kind != "f" and not is_id_name(name):
            has_unread_text = True
    if "sciviz_labels" in uns:
        obs.attrs[STATED_LABEL] = read_elem(uns["sciviz_labels"])
    label = guess_label(obs)
    if label is None:
        return None if has_unread_text else obs[[]], {}
    colours = {key: read_elem(uns[key]) for key in uns if key == f"{label}_colors"}
    return obs[[label]], {"sciviz_labels": label, **colours}


def _rows(X: h5py.Group | h5py.Dataset, runs: list[slice]) -> Any:
    if isinstance(X, h5py.Dataset):
        return np.vstack(_each([(X, run) for run in runs]))
    starts = _each([(X["indptr"], slice(run.start, run.stop + 1)) for run in runs])
    held = [slice(own[0], own[-1]) for own in starts]
    parts = _each([(array, run) for array in (X["data"], X["indices"]) for run in held])
    data = np.concatenate(parts[: len(runs)])
    indices = np.concatenate(parts[len(runs) :])
    indptr = np.cumsum(np.concatenate([[0], *map(np.diff, starts)]))
    return sparse.csr_matrix((data, indices, indptr), shape=(len(indptr) - 1, X.attrs["shape"][1]))


def _each(reads: list[tuple[h5py.Dataset, slice]]) -> list[np.ndarray]:
    """Read each of these runs of rows.

    All are tried before any fails, so that one round fetches what each of them lacks.
    """
    arrays = []
    for dataset, run in reads:
        with suppress(OSError):
            arrays.append(dataset[run])
    if len(arrays) < len(reads):
        raise OSError("Some of these cells are not here yet.")
    return arrays
