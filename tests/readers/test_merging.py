import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sciviz_dash.io import ReadError, read


def test_samples_are_matched_by_gene_and_keep_their_annotations(cells, tmp_path, notes):
    other = cells[:2, ::-1][:, 1:].copy()
    other.X = sparse.csr_matrix(other.X)
    other.var_names = other.var_names.str.lower()
    other.obs = other.obs.assign(cell_type=["Mono", "NK"], sample="x", depth=[1, 2])
    cells.uns["cell_type_colors"], other.uns["cell_type_colors"] = ["b", "g", "r"], ["k", "g"]
    other.obs["cell_type"] = other.obs["cell_type"].astype("category")
    cells.write_h5ad(tmp_path / "a.h5ad")
    other.write_h5ad(tmp_path / "b.h5ad")

    adata = read([tmp_path / "a.h5ad", tmp_path / "b.h5ad"])
    np.testing.assert_array_equal(adata.X.toarray(), np.vstack([cells.X, cells.X[:2]])[:, :6])
    assert list(adata.obs["sample"]) == ["a"] * 12 + ["b"] * 2
    assert list(adata.obs["cell_type"].cat.categories) == ["B cell", "Mono", "NK", "T cell"]
    assert adata.uns["cell_type_colors"] == ["b", "k", "g", "r"]
    assert adata.obs["depth"].count() == adata.obs["original_sample"].count() == 2
    assert adata.obs_names[-1] == f"{cells.obs_names[1]}_b"
    assert "“ACTB”" in notes(adata)
    adata.write_h5ad(tmp_path / "merged.h5ad")


def test_files_with_equal_names_stay_apart_and_labels_of_mixed_types_join(write, tmp_path):
    adata = read([write("CD3,label\n1,1\n2,2\n", "1/x.csv"), write("CD3,label\n3,T\n", "2/x.csv")])
    assert list(adata.obs["sample"]) == ["1", "1", "2"]
    assert list(adata.obs["label"]) == ["1", "2", "T"]
    adata.write_h5ad(tmp_path / "merged.h5ad")


@pytest.mark.parametrize(
    ("own_levels", "ordered", "expected", "stays_ordered"),
    [
        (["zab", "zab"], True, "zab", True),
        (["ab", "zab"], True, "zab", True),
        (["ab", "za"], True, "zab", True),
        (["b", "zb", "a"], False, "zba", False),
        # Each file has kept only its own level, or the files contradict each other.
        (["z", "a"], True, "az", False),
        (["za", "az"], True, "az", False),
    ],
)
def test_levels_keep_the_order_that_the_files_state(
    cells, tmp_path, own_levels, ordered, expected, stays_ordered
):
    for number, levels in enumerate(own_levels):
        values = np.resize(list(levels), cells.n_obs)
        cells.obs["dose"] = pd.Categorical(values, list(levels), ordered)
        cells.write_h5ad(tmp_path / f"{number}.h5ad", convert_strings_to_categoricals=False)
    merged = read(tmp_path).obs["dose"].cat
    assert ("".join(merged.categories), merged.ordered) == (expected, stays_ordered)


def test_samples_with_nothing_in_common_are_refused(write):
    with pytest.raises(ReadError, match="no features in common"):
        read([write("CD3\n1\n", "a.csv"), write("CD4\n1\n", "b.csv")])
