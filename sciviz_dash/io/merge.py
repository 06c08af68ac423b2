"""Several samples as one data set, with a "sample" column."""

import warnings
from typing import Any

import anndata
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io import channels, cytometry, limits
from sciviz_dash.io.cytometry import SETTINGS
from sciviz_dash.io.errors import ReadError, counted, listed
from sciviz_dash.io.levels import joint_levels
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.tidy import set_aside
from sciviz_dash.methods.on_disk.joining import Stacked, as_on_disk
from sciviz_dash.methods.on_disk.matrix import Narrowed, OnDisk

_NAME = "The merged data"


def merge(samples: dict[str, AnnData], reading: Reading) -> AnnData:
    """Join several samples into one data set.

    It keeps the features that every sample has: a value that was not measured is not a zero.
    """
    parts = list(samples.values())
    if len({SETTINGS in part.uns for part in parts}) > 1:
        raise ReadError("FCS files cannot be merged with other kinds of file. Load them apart.")
    limits.check_shape(_NAME, sum(part.n_obs for part in parts), 0)
    in_memory = [part for part in parts if not isinstance(part.X, OnDisk)]
    limits.check_memory(_NAME, sum(part.__sizeof__() for part in in_memory))
    _align_names(parts, "channel" if SETTINGS in parts[0].uns else "gene_ids", reading)
    of_fcs = SETTINGS in parts[0].uns and reading.follows("cytometry channels")
    if of_fcs:
        _align_markers(parts, reading)
    names = _common([part.var_names for part in parts], "feature", reading)
    if of_fcs:
        _require_one_panel(samples, names)
    if not len(names):
        examples = "; ".join(f"{key} has {listed(p.var_names[:2])}" for key, p in samples.items())
        raise ReadError(
            f"These files have no features in common, so cannot be merged ({examples[:400]}). "
            "If one of them holds labels, load the data first and add it as a label table."
        )
    _common([pd.Index(part.layers) for part in parts], "layer", reading)
    _common([pd.Index(part.obsm) for part in parts], "stored embedding", reading)
    _common([pd.Index([".raw"] if part.raw else []) for part in parts], "matrix", reading)
    if graphs := {key for part in parts for key in part.obsp}:
        reading.note(f"Skipped the samples' own neighbour graphs: {listed(sorted(graphs))}.")

    obs = _obs(samples, reading)
    palettes = _colours(parts, obs)
    for part in parts:
        part.obs = part.obs[[]]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # repeated ids and lone .raw have notes
        merged = _joined(parts) if len(in_memory) == len(parts) else _joined_on_disk(parts)
    merged.obs = obs
    merged.uns = {key: value for key, value in merged.uns.items() if not key.endswith("_colors")}
    merged.uns |= palettes
    if SETTINGS in parts[0].uns:
        merged.uns[SETTINGS] = _cytometer_settings(samples)
    reading.note(f"Merged {len(parts)} samples, named in the column “sample”: {listed(samples)}.")
    return merged


def _joined(parts: list[AnnData]) -> AnnData:
    if any(sparse.issparse(part.X) for part in parts):
        for part in parts:
            if not sparse.issparse(part.X):
                part.X = sparse.csr_matrix(part.X)
    return anndata.concat(parts, join="inner", merge="first", uns_merge="same")


def _joined_on_disk(parts: list[AnnData]) -> AnnData:
    """Join the annotations as usual, and leave each sample's matrices where they are."""
    bare = _joined([AnnData(obs=p.obs, var=p.var, uns=p.uns, obsm=dict(p.obsm)) for p in parts])
    own_names = [part.var_names for part in parts]
    X = _stacked([part.X for part in parts], own_names, bare.var_names)
    layers = {
        key: _stacked([part.layers[key] for part in parts], own_names, bare.var_names)
        for key in parts[0].layers
        if all(key in part.layers for part in parts)
    }
    raw = None
    if all(part.raw for part in parts):
        var = _joined([AnnData(obs=part.obs, var=part.raw.var) for part in parts]).var
        raw_names = [part.raw.var_names for part in parts]
        raw = {"X": _stacked([part.raw.X for part in parts], raw_names, var.index), "var": var}
    return AnnData(X, bare.obs, bare.var, bare.uns, obsm=dict(bare.obsm), layers=layers, raw=raw)


def _stacked(matrices: list[Any], own_names: list[pd.Index], shared: pd.Index) -> OnDisk:
    parts = zip(as_on_disk(matrices), own_names, strict=True)
    return Stacked([Narrowed(part, None, names.get_indexer(shared)) for part, names in parts])


def _align_names(parts: list[AnnData], key: str, reading: Reading) -> None:
    """Give a gene id one symbol everywhere, and a channel its marker where a file left it out."""
    if not all(key in part.var and part.var[key].is_unique for part in parts):
        return
    known: dict[str, str] = {}
    for part in reversed(parts):
        known |= {id_: name for name, id_ in part.var[key].items() if name != id_}
    for part in parts:
        names = pd.Index(
            known.get(id_, name) if key == "gene_ids" or name == id_ else name
            for name, id_ in part.var[key].items()
        )
        _rename(part, names, reading)


def _align_markers(parts: list[AnnData], reading: Reading) -> None:
    """Give a marker the first file's spelling. Another marker in the same channel stays apart."""
    known: dict[object, str] = {}
    for part in parts:
        detectors = cytometry.detectors(part.var)
        keys = pd.Index(map(channels.marker_key, part.var_names, detectors))
        names = []
        for name, detector, key, repeated in zip(
            part.var_names, detectors, keys, keys.duplicated(keep=False), strict=True
        ):
            # A marker's area and height are told apart by their channels.
            anywhere = name if repeated else known.setdefault(key, name)
            names.append(known.setdefault((key, detector), anywhere))
        _rename(part, pd.Index(names), reading)


def _rename(part: AnnData, names: pd.Index, reading: Reading) -> None:
    if not names.is_unique or names.equals(part.var_names):
        return
    changes = {old: new for old, new in zip(part.var_names, names, strict=True) if old != new}
    for settings in part.uns.get(SETTINGS, {}).values():
        for entry in {"names", "spillover_names"} & set(settings):
            settings[entry] = np.array([changes.get(old, old) for old in settings[entry]], object)
    reading.note(f"Renamed {listed(changes)} as in the other samples.")
    part.var_names = names


def _require_one_panel(samples: dict[str, AnnData], shared: pd.Index) -> None:
    """Refuse FCS files that share no marker, or that mix raw and transformed values.

    Time and scatter are in every file, so having them in common says nothing.
    """
    panels = {name: p.var_names[cytometry.marker_channels(p.var)] for name, p in samples.items()}
    if any(map(len, panels.values())) and not any(p.isin(shared).any() for p in panels.values()):
        examples = "; ".join(f"{name} has {listed(panel, 3)}" for name, panel in panels.items())
        raise ReadError(
            f"These files have no marker in common, so cannot be merged ({examples[:400]}). "
            "Open each panel's files on their own."
        )
    scales = {cytometry.scale(part): name for name, part in samples.items() if part.n_obs >= 50}
    if {"raw", "transformed"} <= set(scales):
        raise ReadError(
            f"“{scales['transformed']}” holds transformed values and “{scales['raw']}” raw ones, "
            "so they cannot be merged. Export them all in the same way."
        )


def _common(names: list[pd.Index], noun: str, reading: Reading) -> pd.Index:
    counts = names[0].append(names[1:]).value_counts(sort=False)
    if len(lost := counts.index[counts < len(names)]):
        reading.note(
            f"Skipped {counted(len(lost), noun)} that not every sample has: {listed(lost)}."
        )
    return counts.index[counts == len(names)]


def _obs(samples: dict[str, AnnData], reading: Reading) -> pd.DataFrame:
    frames = [part.obs for part in samples.values()]
    columns = dict.fromkeys(key for frame in frames for key in frame)
    obs = pd.DataFrame(
        {key: _column(frames, key) for key in columns}, index=range(sum(map(len, frames)))
    )
    if "sample" in obs:
        reading.note(f"The files' own column “sample” is now “{set_aside(obs, 'sample')}”.")
    codes = np.repeat(range(len(frames)), [len(frame) for frame in frames])
    obs.insert(0, "sample", pd.Categorical.from_codes(codes, list(samples)))
    ids = frames[0].index.append([frame.index for frame in frames[1:]])
    if not ids.is_unique:
        ids = ids + "_" + obs["sample"].to_numpy()
        reading.note("Cell ids repeat between samples, so each ends with its sample's name.")
    return obs.set_axis(ids.rename(None))


def _column(frames: list[pd.DataFrame], key: str) -> pd.Series:
    """One annotation across the samples, missing where a sample lacks it."""
    starts = np.cumsum([0, *map(len, frames)])
    pieces = [
        frame[key].set_axis(range(start, start + len(frame)))
        for frame, start in zip(frames, starts, strict=False)
        if key in frame
    ]
    if any(piece.dtype == "category" for piece in pieces):
        if len({getattr(p.dtype, "categories", p).dtype for p in pieces}) > 1:
            pieces = [_as_text(piece) for piece in pieces]
        pieces = [piece.astype("category") for piece in pieces]
        kind = joint_levels([piece.dtype for piece in pieces])
        pieces = [piece.cat.set_categories(kind.categories, kind.ordered) for piece in pieces]
    return pd.concat(pieces).reindex(range(starts[-1]))


def _as_text(piece: pd.Series) -> pd.Series:
    if piece.dtype == "category":
        return piece.cat.rename_categories(str)
    return piece.astype("string").astype(object)


def _colours(parts: list[AnnData], obs: pd.DataFrame) -> dict[str, list[str]]:
    """Each stored palette that covers all the merged classes, in their new order."""
    palettes = {}
    for key in obs.select_dtypes("category").columns.drop("sample"):
        colours: dict[str, str] = {}
        for part in reversed(parts):
            if key in part.obs and part.obs[key].dtype == "category":
                stored = part.uns.get(f"{key}_colors", ())
                colours |= zip(part.obs[key].cat.categories, stored, strict=False)
        if all(name in colours for name in obs[key].cat.categories):
            palettes[f"{key}_colors"] = [colours[name] for name in obs[key].cat.categories]
    return palettes


def _cytometer_settings(samples: dict[str, AnnData]) -> dict[str, dict[str, object]]:
    if any(len(part.uns[SETTINGS]) > 1 for part in samples.values()):
        raise ReadError(
            "Data that was merged from FCS files cannot be merged again. Give the files."
        )
    return {
        str(i): {**settings, "sample": name}
        for i, (name, part) in enumerate(samples.items())
        for settings in part.uns[SETTINGS].values()
    }
