"""R's objects, written here byte by byte as "R Internals" describes their serialisation."""

import gzip
import json
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sciviz_dash.dataset import matrices
from sciviz_dash.io import ReadError, read
from sciviz_dash.io.annotations import guess_label

NA = -(2**31)


@dataclass
class R:
    """A value with attributes; without a value, an S4 object."""

    value: object = None
    attributes: dict = field(default_factory=dict)


def ints(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def chars(text):
    return ints(9 | 8 << 12, len(text.encode())) + text.encode()


def pairs(named):
    links = (ints(2 | 1 << 10, 1) + chars(name) + packed(item) for name, item in named.items())
    return b"".join(links) + ints(254)


def packed(item):
    if isinstance(item, bytes):
        return item
    item = item if isinstance(item, R) else R(item)
    value, attributes = item.value, item.attributes
    if isinstance(value, dict):
        value, attributes = tuple(value.values()), {"names": list(value), **attributes}
    if value is None:
        kind, body = 25, b""
    elif isinstance(value, tuple):
        kind, body = 19, ints(len(value)) + b"".join(map(packed, value))
    elif isinstance(value, list):
        kind, body = 16, ints(len(value)) + b"".join(map(chars, value))
    else:
        kind, layout = {"f": (14, ">f8"), "i": (13, ">i4"), "b": (10, ">i4")}[value.dtype.kind]
        body = ints(value.size) + value.astype(layout).tobytes("F")
    return ints(kind | bool(attributes) << 9) + body + (pairs(attributes) if attributes else b"")


def rds(body, magic=b""):
    return gzip.compress(magic + b"X\n" + ints(2, 0x40300, 0x20300) + body)


def s4(**slots):
    return R(None, {name.replace("_", "."): value for name, value in slots.items()})


def dense(table):
    names = (list(table.index), list(table.columns))
    return R(table.to_numpy(), {"dim": np.array(table.shape), "dimnames": names})


def compressed(table):
    held = sparse.csc_matrix(table.to_numpy(float))
    names = (list(table.index), list(table.columns))
    return s4(i=held.indices, p=held.indptr, x=held.data, Dim=np.array(held.shape), Dimnames=names)


def factor(column):
    codes = np.where(column.cat.codes < 0, NA, column.cat.codes.astype(int) + 1)
    classes = ["ordered", "factor"] if column.cat.ordered else ["factor"]
    return R(codes, {"levels": list(column.cat.categories), "class": classes})


def columns(table):
    return {k: factor(c) if c.dtype == "category" else c.to_numpy() for k, c in table.items()}


def frame(table):
    return R(columns(table), {"class": ["data.frame"], "row.names": list(table.index)})


def seurat(cells, rna):
    protein = pd.DataFrame([np.arange(12.0), np.ones(12)], ["CD4", "CD8"], cells.obs_names)
    assays = {"integrated": s4(data=dense(protein)), "RNA": rna, "ADT": s4(counts=dense(protein))}
    return s4(
        assays=assays,
        meta_data=frame(cells.obs),
        active_assay=["integrated"],
        active_ident=factor(pd.Series(["Tγδ", None] * 6, dtype="category")),
        reductions={"umap": s4(cell_embeddings=dense(protein.T[::-1]))},
    )


def split_assay(counts):
    """Version 5, with the odd cells first, and without the last gene in the even ones."""
    odd = np.arange(12) % 2 == 1
    layers = {"counts.b": counts.loc[:, odd], "counts.a": counts.iloc[:-1, ~odd]}
    cells = pd.DataFrame({"counts.b": odd, "counts.a": ~odd}, counts.columns)
    genes = pd.DataFrame({"counts.b": True, "counts.a": np.arange(7) < 6}, counts.index)
    layers = {name: compressed(layer) for name, layer in layers.items()}
    return s4(layers=layers, cells=dense(cells), features=dense(genes))


@pytest.mark.parametrize("version", [3, 5])
def test_seurat(cells, write, tmp_path, version):
    cells.X[::2, -1] = 0
    counts = cells.to_df().T
    rna = split_assay(counts) if version == 5 else s4(counts=compressed(counts))
    adata = read(write(rds(packed(seurat(cells, rna))), "a.rds"))
    pd.testing.assert_frame_equal(adata.to_df()[cells.var_names], cells.to_df())
    assert matrices.modality_sizes(adata, "X") == {"rna": 7, "protein": 2}
    assert list(adata.obs["cell_type"]) == list(cells.obs["cell_type"])
    assert list(adata.obs["active_ident"].cat.codes) == [0, -1] * 6
    assert list(adata.obsm["X_umap"][:, 0]) == list(range(12))
    adata.write_h5ad(tmp_path / "export.h5ad")


def test_single_cell_experiment(cells, write):
    counts = cells.to_df().T

    def experiment(assays, **slots):
        return R(None, {"assays": s4(data=s4(listData=assays)), **slots})

    spikes = s4(se=experiment({"counts": dense(counts[:2].set_axis(["a", "b"]))}))
    internal = {"reducedDims": {"TSNE": dense(counts[:2].T)}, "altExps": {"ERCC": spikes}}
    whole = experiment(
        {"logcounts": dense(np.log1p(counts)), "counts": compressed(counts)},
        colData=s4(listData=columns(cells.obs), rownames=list(cells.obs_names)),
        int_colData=s4(listData={key: s4(listData=part) for key, part in internal.items()}),
    )
    adata = read(write(rds(packed(whole)), "a.rds"))
    pd.testing.assert_frame_equal(adata.to_df()[cells.var_names], cells.to_df())
    np.testing.assert_allclose(adata.layers["logcounts"][:, :7], np.log1p(cells.X))
    assert matrices.modality_sizes(adata, "X") == {"rna": 7, "spike-in": 2}
    assert (guess_label(adata.obs), list(adata.obsm)) == ("cell_type", ["X_tsne"])


def test_an_rda_gives_its_largest_object_or_the_one_asked_for(cells, write):
    table = cells.to_df().join(cells.obs)
    saved = {"note": ["hello"], "few": frame(table[:4]), "all": compressed(cells.to_df().T)}
    path = write(rds(pairs(saved), b"RDX2\n"), "a.RData")
    pd.testing.assert_frame_equal(read(path).to_df(), cells.to_df())
    few = read(path, object="few")
    pd.testing.assert_frame_equal(few.to_df(), cells.to_df()[:4])
    assert list(few.obs["cell_type"]) == list(cells.obs["cell_type"][:4])
    together = read([path, write(rds(packed(frame(cells.obs[::-1]))), "meta.rds")])
    assert list(together.obs["cell_type"]) == list(cells.obs["cell_type"])


def plain_seurat(cells, **slots):
    assays = {"RNA": s4(counts=compressed(cells.to_df().T))}
    obs = cells.obs.assign(nCount_RNA=cells.X.sum(axis=1))
    return s4(**slots, assays=assays, meta_data=frame(obs))


def test_an_ordered_factor_keeps_its_order(cells, write):
    cells.obs["condition"] = pd.Categorical(["BCRXL", "Ref"] * 6, ["Ref", "BCRXL"], ordered=True)
    for value in plain_seurat(cells), frame(cells.to_df().join(cells.obs)):
        condition = read(write(rds(packed(value)), "a.rds")).obs["condition"]
        pd.testing.assert_series_equal(condition, cells.obs["condition"])


def test_layers_split_by_feature_type_are_modalities(cells, write):
    counts = cells.to_df().T
    is_gene = np.arange(7) > 1
    split = {"counts.Antibody Capture": ~is_gene, "counts.Gene Expression": is_gene}
    assay = s4(
        layers={key: compressed(counts[rows]) for key, rows in split.items()},
        cells=dense(pd.DataFrame(dict.fromkeys(split, True), counts.columns)),
        features=dense(pd.DataFrame(split, counts.index)),
    )
    adata = read(write(rds(packed(s4(assays={"RNA": assay}, meta_data=frame(cells.obs)))), "a.rds"))
    pd.testing.assert_frame_equal(adata.to_df()[cells.var_names], cells.to_df())
    assert matrices.modality_sizes(adata, "X") == {"rna": 5, "protein": 2}


@pytest.mark.parametrize("make", [plain_seurat, lambda cells: compressed(cells.to_df().T)])
def test_objects_of_different_cells_are_samples(cells, write, make):
    path = write(rds(packed({"stim": make(cells[:4]), "ctrl": make(cells[4:])})), "a.rds")
    adata = read(path)
    pd.testing.assert_frame_equal(adata.to_df(), cells.to_df())
    assert list(adata.obs["sample"]) == ["stim"] * 4 + ["ctrl"] * 8
    assert read(path, object="stim").n_obs == 4
    assert read(path, conventions="0.2").n_obs == 8
    subset = write(rds(packed({"all": make(cells), "some": make(cells[4:])})), "b.rds")
    assert read(subset).n_obs == 12


@pytest.mark.parametrize(
    "part",
    [
        ints(24, 3) + b"abc",  # raw bytes
        ints(3 | 1 << 10, 250, 254, 254),  # a function of the base namespace
        ints(2, 252, 254),  # an unbound value
        ints(248, 0, 1) + chars("package:stats"),
    ],
)
def test_parts_that_hold_no_data_are_passed_over(cells, write, part):
    adata = read(write(rds(packed(plain_seurat(cells, misc={"x": part}))), "a.rds"))
    pd.testing.assert_frame_equal(adata.to_df(), cells.to_df())


def test_compiled_functions_are_passed_over():
    """R 4 saved a list of two compiled functions, raw bytes and matrix(1:6, 3)."""
    adata = read(Path(__file__).with_name("with_functions.rds"))
    assert adata.X.tolist() == [[1, 4], [2, 5], [3, 6]]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_object_saved_as_text(write, newline):
    """matrix(1:6, 3), as saveRDS(ascii = TRUE) writes it."""
    words = "A 2 262912 131840 525 6 1 2 3 4 5 6 1026 1 262153 3 dim 13 2 3 2 254 "
    adata = read(write(words.replace(" ", newline), "a.rds"))
    assert adata.X.tolist() == [[1, 4], [2, 5], [3, 6]]


def test_other_objects_and_broken_matrices_are_refused(cells, write):
    with pytest.raises(ReadError, match="holds “lm”"):
        read(write(rds(packed(R({"a": ["x"]}, {"class": ["lm"]}))), "a.rds"))
    broken = compressed(cells.to_df().T)
    broken.attributes["i"] = broken.attributes["i"] + 1000
    with pytest.raises(ReadError, match="damaged"):
        read(write(rds(packed(broken)), "a.rds"))


@pytest.mark.slow
def test_files_that_r_wrote_give_its_own_answers(shared, tmp_path):
    for name, answer in json.loads((shared / "formats/r/answers.json").read_text()).items():
        adata = read(shared / "formats/r" / name)
        assert adata.shape == (answer["cells"], answer["features"]), name
        assert adata.obs_names[0] == answer["first_cell"]
        assert adata.var_names[0] == answer["first_feature"]
        totals = np.ravel(adata.X.astype(float).sum(axis=1))
        assert totals.sum() == answer["sum_counts"]
        assert list(totals[:5]) == answer["first_five_cell_sums"]
        assert guess_label(adata.obs) == answer["label_column"]
        if answer["label_column"]:
            assert dict(adata.obs[answer["label_column"]].value_counts()) == answer["label_counts"]
        for key, row in dict(answer["embeddings_first_row"]).items():
            np.testing.assert_allclose(adata.obsm[f"X_{key.lower()}"][0], row, rtol=1e-6)
        adata.write_h5ad(tmp_path / "export.h5ad")
