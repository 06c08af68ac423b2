""".rds and .rda files: Seurat, SingleCellExperiment, a matrix or a data frame, without R."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io import limits
from sciviz_dash.io.errors import ReadError, listed
from sciviz_dash.io.grid import Grid
from sciviz_dash.io.modalities import modality_of, side_by_side
from sciviz_dash.io.orientation import guess_features_in
from sciviz_dash.io.r_objects import RValue, saved_objects
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.roles import PANEL
from sciviz_dash.io.sources import PlainFile
from sciviz_dash.io.tidy import assemble

_ALL = "all, as samples"
_GENES = "Gene Expression"


def read_r(source: PlainFile, reading: Reading) -> AnnData | Grid | dict[str, AnnData]:
    """Read an R file: a data frame as a grid, and objects of different cells as named samples."""
    saved = saved_objects(source)
    usable = _usable(saved)
    if not usable:
        kinds = [kind for value in saved.values() for kind in value.classes[:1]] or ["no table"]
        raise ReadError(
            f"{source.name} holds {listed(kinds)}. From R, these can be read: Seurat objects of "
            "version 3 to 5, SingleCellExperiment, matrices and data frames."
        )
    names = sorted(usable, key=lambda name: _merit(usable[name]), reverse=True)
    if len(names) > 1 and all(value.is_matrix and modality_of(n) for n, value in usable.items()):
        # As Seurat's Read10X gives them.
        names.sort(key=lambda name: modality_of(name) != "rna")
        parts = {name: _matrix(usable[name], source.name, reading) for name in names}
        return side_by_side(parts, reading)
    samples = _samples_among(usable, names[0]) if reading.follows("lists of R objects") else []
    choices = [_ALL, *names] if samples else names
    name = reading.choose("object", choices, choices[0]) if len(names) > 1 else names[0]
    if name == _ALL:
        if others := [name for name in usable if name not in samples]:
            reading.note(f"Skipped the R objects {listed(others)}.")
        return {name: _read_object(usable[name], source.name, reading) for name in samples}
    if len(names) > 1:
        reading.note(f"Of the R objects {listed(names)}, only “{name}” is read.")
    return _read_object(usable[name], source.name, reading)


def _read_object(value: RValue, name: str, reading: Reading) -> Any:
    reader = _reader_of(value)
    assert reader
    return reader(value, name, reading)


def _samples_among(objects: dict[str, RValue], best: str) -> list[str]:
    """Name the objects that are of the best one's kind, if there are several and they are samples.

    They are not if they hold the same cells again, as counts and their logs do, or a subset.
    """
    reader = _reader_of(objects[best])
    alike = [name for name, value in objects.items() if _reader_of(value) is reader]
    if len(alike) < 2 or reader is _data_frame:
        return []
    if reader is _matrix:
        # Samples have their names in common along one side only.
        sides = [[set(objects[name].names(axis)) for name in alike] for axis in (0, 1)]
        one_side = any(
            _all_overlap(same) and _none_overlap(own) for same, own in (sides, sides[::-1])
        )
        return alike if one_side else []
    return alike if _none_overlap([_cells_of(objects[name]) for name in alike]) else []


def _cells_of(value: RValue) -> set[object]:
    """Give each cell's id with its depth, since samples may number their cells alike."""
    table = (value.slot("meta.data") or value.slot("colData")).frame()
    depths = table.filter(regex="^(nCount_|sum$|total)")
    return set(depths.iloc[:, :1].itertuples(name=None))


def _overlaps(sets: list[set[Any]]) -> list[bool]:
    return [2 * len(a & b) > min(len(a), len(b)) for a, b in combinations(sets, 2)]


def _all_overlap(sets: list[set[Any]]) -> bool:
    return all(_overlaps(sets))


def _none_overlap(sets: list[set[Any]]) -> bool:
    return all(sets) and not any(_overlaps(sets))


def _reader_of(value: RValue) -> Callable[[RValue, str, Reading], Any] | None:
    if value.slot("assays"):
        return _seurat if value.slot("meta.data") else _experiment
    if {"data.frame", "DFrame", "DataFrame"} & set(value.classes):
        return _data_frame
    return _matrix if value.is_matrix else None


def _usable(saved: dict[str, RValue]) -> dict[str, RValue]:
    """The objects that hold data, and those within a plain list."""
    usable = {}
    for name, value in saved.items():
        if _reader_of(value):
            usable[name] = value
        elif value.type == "VEC":
            inner = {key: item for key, item in value.entries().items() if _reader_of(item)}
            usable |= {k if len(saved) == 1 else f"{name}${k}": item for k, item in inner.items()}
    return usable


def _merit(value: RValue) -> tuple[bool, float]:
    table = value.slot("meta.data") or value.slot("colData") or value
    size = np.prod(value.shape) if value.is_matrix else table.frame().size
    return bool(value.slot("assays")), float(size)


def _data_frame(value: RValue, name: str, reading: Reading) -> Grid:
    reading.format = "R data frame"
    frame = value.frame()
    limits.check_columns(name, frame.shape[1])
    if skipped := [key for key in value.entries() if key not in frame]:
        reading.note(f"Skipped columns that hold lists or matrices: {listed(skipped)}.")
    columns = [pa.array(column, from_pandas=True) for _, column in frame.items()]
    columns = [c.cast(pa.string()) if c.type == pa.null() else c for c in columns]
    headings = list(frame.columns)
    if frame.index.dtype == object:
        columns.insert(0, pa.array(frame.index))
        headings.insert(0, "")
    if frame.empty:
        raise ReadError(f"{name} is empty.")
    batch = pa.record_batch(columns, names=[str(i) for i in range(len(columns))])
    return Grid(name, headings, batch, lambda: iter([batch]))


def _matrix(value: RValue, name: str, reading: Reading) -> AnnData:
    reading.format = "R matrix"
    limits.check_shape(name, max(value.shape), min(value.shape))
    matrix = value.matrix()
    rows, columns = value.names(0), value.names(1)
    # R has genes in rows, but a cytometer's events too.
    usual = "rows" if sparse.issparse(matrix) or value.shape[1] > PANEL else "columns"
    guess = guess_features_in([""], rows, columns) or usual
    in_rows = reading.choose("features_in", ["columns", "rows"], guess) == "rows"
    if not reading.asked.get("features_in"):
        reading.note(f"Guessed that each {'column' if in_rows else 'row'} is a cell.")
    if in_rows:
        return _assembled({"X": matrix.T}, columns, rows)
    return _assembled({"X": matrix}, rows, columns)


def _assembled(layers: dict[str, Any], cells: list[Any], features: list[Any]) -> AnnData:
    """Make an AnnData whose X is the first matrix. All have their cells in rows."""
    matrix = layers.pop(next(iter(layers)))
    obs = pd.DataFrame(index=cells or range(matrix.shape[0]))
    var = pd.DataFrame(index=features or [f"feature {i + 1}" for i in range(matrix.shape[1])])
    return assemble(matrix, obs, var, layers=layers)


def _seurat(value: RValue, name: str, reading: Reading) -> AnnData:
    reading.format = "Seurat"
    assays = value.slot("assays").entries()
    active = value.slot("active.assay").strings()
    # "integrated" and "SCT" are made from the RNA assay, which has the counts.
    main = max(assays, key=lambda key: (modality_of(key) == "rna", key in active))
    others = [key for key in assays if key != main and modality_of(key) not in (None, "rna")]
    if skipped := [key for key in assays if key not in (main, *others)]:
        reading.note(f"Read the assay “{main}”, and skipped {listed(skipped)}.")
    parts = {key: _seurat_assay(assays[key], name) for key in others}
    if types := _feature_types(assays[main]):
        parts = {kind: _seurat_assay(assays[main], name, kind) for kind in types} | parts
        main = _GENES
    else:
        parts = {main: _seurat_assay(assays[main], name)} | parts
    obs = value.slot("meta.data").frame()
    if len(parts[main].obs_names) == len(obs) and parts[main].obs_names.isin(obs.index).all():
        parts[main] = _in_order(parts[main], obs.index)
    adata = side_by_side(parts, reading)

    identities = value.slot("active.ident")
    if identities:
        stated = pd.Series(identities.column(), identities.slot("names").strings() or obs.index)
        stated = stated.reindex(obs.index)
        # Renamed clusters are often kept nowhere else.
        if not any(stated.astype(str).equals(column.astype(str)) for _, column in obs.items()):
            obs["active_ident"] = stated
    adata.obs = obs.reindex(adata.obs_names)
    for key, reduction in value.slot("reductions").entries().items():
        space = reduction.slot("cell.embeddings")
        placed = pd.DataFrame(space.matrix(), space.names(0)).reindex(adata.obs_names)
        adata.obsm[f"X_{key.lower()}"] = placed.to_numpy()
    return adata


def _in_order(adata: AnnData, cells: pd.Index) -> AnnData:
    return adata if adata.obs_names.equals(cells) else adata[cells].copy()


def _feature_types(assay: RValue) -> list[str]:
    """List the types that split the layers of an assay made from Read10X's list, genes first."""
    endings = [key.split(".")[1:2] for key in assay.slot("layers").entries()]
    types = dict.fromkeys(kind for ending in endings for kind in ending)
    return sorted(types, key=lambda kind: kind != _GENES) if _GENES in types else []


def _seurat_assay(assay: RValue, name: str, feature_type: str = "") -> AnnData:
    """Read an assay, or only its features of one type."""
    ending = f".{feature_type}" if feature_type else ""
    if assay.slot("layers"):
        cells, features = assay.slot("cells").names(0), assay.slot("features").names(0)
        layers = {
            key: _joined_layer(assay, key + ending, name)
            for key in ("counts", "data", "scale.data")
        }
        layers = {key: matrix for key, matrix in layers.items() if matrix is not None}
    else:
        stored = {key: assay.slot(key) for key in ("counts", "data", "scale.data")}
        stored = {key: v for key, v in stored.items() if v.is_matrix and min(v.shape)}
        first = next(iter(stored.values()), RValue())
        cells, features = first.names(1), first.names(0)
        layers = {key: v.matrix().T for key, v in stored.items() if v.names(0) == features}
    if not layers:
        raise ReadError(f"{name} holds no values for all of its cells.")
    if len(layers) > 1:
        layers.pop("scale.data", None)
    adata = _assembled(layers, cells, features)
    _annotate(adata.var, (assay.slot("meta.features") or assay.slot("meta.data")).frame())
    if not feature_type:
        return adata
    in_layers = assay.slot("features")
    own = [key.split(".")[1:2] == [feature_type] for key in in_layers.names(1)]
    return adata[:, (in_layers.matrix()[:, own] > 0).any(axis=1)].copy()


def _joined_layer(assay: RValue, kind: str, name: str) -> Any:
    """Read one layer of a Seurat assay as a single matrix.

    Version 5 may split a layer by sample, as "counts.a" and "counts.b", each with its genes.
    """
    stored = assay.slot("layers").entries()
    keys = [key for key in stored if key == kind] or [k for k in stored if k.startswith(f"{kind}.")]
    maps = [assay.slot("cells"), assay.slot("features")]
    flags = [flagged.matrix() > 0 for flagged in maps]
    pieces, rows = [], []
    for key in keys:
        if not stored[key].is_matrix:
            raise _on_disk(name, 'x[["RNA"]]$counts <- as(x[["RNA"]]$counts, "dgCMatrix")')
        cells, genes = (
            np.flatnonzero(flag[:, names.names(1).index(key)])
            for flag, names in zip(flags, maps, strict=True)
        )
        piece = sparse.csr_matrix(stored[key].matrix().T)
        shape = (len(cells), len(flags[1]))
        pieces.append(sparse.csr_matrix((piece.data, genes[piece.indices], piece.indptr), shape))
        rows.append(cells)
    if not rows or not np.array_equal(np.sort(np.concatenate(rows)), range(len(flags[0]))):
        return None
    return sparse.vstack(pieces, format="csr")[np.argsort(np.concatenate(rows))]


def _experiment(value: RValue, name: str, reading: Reading) -> AnnData:
    reading.format = "SingleCellExperiment"
    internal = value.slot("int_colData")
    parts = {"main": _experiment_assays(value, name)}
    for key, other in internal.entry("altExps").entries().items():
        parts[key] = _experiment_assays(other.slot("se"), name)
        parts[key].obs_names = parts["main"].obs_names
    [stated] = value.slot("int_metadata").entry("mainExpName").strings() or ["rna"]
    parts = {
        (modality_of(stated) or "rna") if key == "main" else key: p for key, p in parts.items()
    }
    adata = side_by_side(parts, reading)
    _annotate(adata.obs, value.slot("colData").frame())
    spaces = (internal.entry("reducedDims") or value.slot("reducedDims")).entries()
    for key, space in {**spaces, "spatial": internal.entry("spatialCoords")}.items():
        if space.is_matrix:
            adata.obsm[f"X_{key.lower()}"] = space.matrix()
    return adata


def _experiment_assays(value: RValue, name: str) -> AnnData:
    holder = value.slot("assays")
    assays = (holder.slot("data") or holder.entry("data")).entries()
    keys = [key for key, assay in assays.items() if assay.is_matrix]
    if not keys:
        raise _on_disk(name, 'counts(x) <- as(counts(x), "dgCMatrix")')
    keys.sort(key=lambda key: (key != "counts", key != "logcounts"))
    ranges = value.slot("rowRanges")
    holders = [value, ranges.slot("partitioning"), ranges.slot("ranges")]
    features = next(filter(None, (holder.slot("NAMES").strings() for holder in holders)), [])
    cells = value.slot("colData").slot("rownames").strings()
    first = assays[keys[0]]
    layers = {key: assays[key].matrix().T for key in keys}
    adata = _assembled(layers, cells or first.names(1), features or first.names(0))
    _annotate(adata.var, (ranges or value).slot("elementMetadata").frame())
    return adata


def _annotate(frame: pd.DataFrame, columns: pd.DataFrame) -> None:
    if len(columns) == len(frame):
        for key, column in columns.items():
            gaps = column.dtype == object and column.isna().any()
            frame[key] = column.astype("category").array if gaps else column.array


def _on_disk(name: str, remedy: str) -> ReadError:
    return ReadError(
        f"{name} keeps its values in other files. In R, run {remedy} and save it again."
    )
