import tracemalloc

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io import ReadError, read


@pytest.fixture
def reread(tmp_path):
    def reread(adata):
        with anndata.settings.override(allow_write_nullable_strings=True):
            adata.write_h5ad(tmp_path / "data.h5ad", convert_strings_to_categoricals=False)
        return read(tmp_path / "data.h5ad")

    return reread


def test_h5ad_keeps_its_slots_and_can_be_exported_again(cells, reread):
    cells.raw = cells.copy()
    cells.X = sparse.csc_matrix(cells.X)
    cells.layers["counts"], cells.obsm["X_umap"] = cells.X * 2, np.ones((12, 2))
    cells.obs["cell_type"] = cells.obs["cell_type"].cat.reorder_categories(
        ["T cell", "NK", "B cell"]
    )
    cells.obs["donor"] = pd.array(["NA", None, ""] * 4, "string")
    cells.uns["cell_type_colors"] = ["red", "green", "blue"]
    adata = reread(reread(cells))
    assert adata.X.format == adata.layers["counts"].format == "csr"
    np.testing.assert_array_equal(adata.X.toarray(), adata.raw.X)
    assert list(adata.obs["cell_type"].cat.categories) == ["T cell", "NK", "B cell"]
    assert (list(adata.obs["donor"].cat.categories), adata.obs["donor"].count()) == (["NA"], 4)
    assert list(adata.uns["cell_type_colors"]) == ["red", "green", "blue"]
    record = {"format": "h5ad", "notes": [], "options": {}, "choices": {}}
    assert record.items() <= adata.uns["sciviz"].items()


@pytest.mark.parametrize("slot", ["layer", "raw", "obsm"])
def test_h5ad_without_x_uses_what_it_has(cells, reread, notes, slot):
    slots = {
        "layer": {"var": cells.var, "layers": {"a": -cells.X, "counts": cells.X}},
        "raw": {"raw": {"X": cells.X, "var": cells.var}},
        "obsm": {"obsm": {"X_umap": cells.X[:, :2], "X_pca": cells.X}},
    }
    adata = reread(AnnData(obs=cells.obs, **slots[slot]))
    np.testing.assert_array_equal(adata.X, cells.X)
    assert slot in notes(adata) and "cell_type" in adata.obs


def test_h5ad_without_values_is_refused(cells, reread):
    with pytest.raises(ReadError, match="no values"):
        reread(AnnData(obs=cells.obs))


def test_symbols_replace_ids_in_x_and_raw(cells, reread):
    symbols = list(cells.var_names)
    cells.var = pd.DataFrame({"feature_name": symbols}, cells.var["gene_ids"].to_numpy())
    cells.raw = cells.copy()
    adata = reread(cells)
    assert list(adata.var_names) == list(adata.raw.var_names) == symbols
    assert list(adata.var["gene_ids"]) == list(cells.var_names)


def test_a_sparse_matrix_is_not_copied(tmp_path):
    matrix = sparse.random(2000, 2000, 0.25, "csr", np.float32, np.random.default_rng(0))
    AnnData(matrix).write_h5ad(tmp_path / "data.h5ad")
    tracemalloc.start()
    read(tmp_path / "data.h5ad")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * (matrix.data.nbytes + matrix.indices.nbytes)


def test_tenx_v2_asks_which_genome(cells, write_tenx_h5):
    path = write_tenx_h5({"hg19": cells, "mm10": cells[:5]})
    with pytest.raises(ReadError) as refusal:
        read(path)
    assert refusal.value.choices == {"genome": ["hg19", "mm10"]}
    pd.testing.assert_frame_equal(read(path, genome="mm10").to_df(), cells[:5].to_df().astype(int))


def test_tenx_v3_keeps_every_type_and_genome_unless_asked(cells, write_tenx_h5):
    cells.var["feature_type"] = ["Gene Expression"] * 5 + ["Antibody Capture"] * 2
    cells.var["genome"] = ["hg"] * 3 + ["mm"] * 2 + [""] * 2
    path = write_tenx_h5({"matrix": cells})
    assert list(read(path).var["feature_types"]) == list(cells.var["feature_type"])
    np.testing.assert_array_equal(read(path, genome="mm").X.toarray(), cells.X[:, 3:])


def test_loom_gives_names_labels_layers_and_embeddings(cells, tmp_path):
    with h5py.File(path := tmp_path / "data.loom", "w") as file:
        file["matrix"], file["layers/spliced"] = cells.X.T, 2 * cells.X.T
        file["row_attrs/Gene"] = np.array(cells.var_names, "S")
        file["row_attrs/Accession"] = np.array(cells.var["gene_ids"], "S")
        file["col_attrs/CellID"] = list(cells.obs_names)
        file["col_attrs/Class"] = np.array(["na&#239;ve"] * 12, "S")
        file["col_attrs/tsne"] = cells.X[:, :2]
    adata = read(path)
    pd.testing.assert_frame_equal(adata.to_df(), cells.to_df())
    pd.testing.assert_frame_equal(adata.var, cells.var)
    np.testing.assert_array_equal(adata.layers["spliced"], 2 * cells.X)
    assert (set(adata.obs["Class"]), adata.obsm["tsne"].shape) == ({"naïve"}, (12, 2))
