"""The methods with scanpy's habits."""

import anndata
import matplotlib
import numpy as np
import pytest

import sciviz_dash as sv
from tests import data

METHODS = ("sspca", "supcpm", "hsslda", "tpca")


@pytest.mark.parametrize("method", METHODS)
def test_each_gives_its_cards_picture_and_can_be_written(method, counts, tmp_path):
    adata = data.counts()
    assert getattr(sv.tl, method)(adata, "cell_type") is None
    expected = counts.coordinates(METHODS.index(method))
    np.testing.assert_allclose(adata.obsm[f"X_{method}"], expected, atol=1e-4)
    assert (adata.X != data.counts().X).nnz == 0 and list(adata.obs) == ["cell_type", "donor"]
    again = anndata.read_h5ad(data.saved(adata, tmp_path / "out.h5ad"))
    assert again.uns[method]["method"] == method


@pytest.mark.slow
def test_scanpy_draws_them_after_its_own_steps():
    sc = pytest.importorskip("scanpy")
    matplotlib.use("agg")
    adata = data.counts()
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    sc.pp.pca(adata, 10)
    sv.tl.sspca(adata, "cell_type", use_rep="X_pca", as_published=True, lam=0.5, turned=False)
    expected = sv.SSPCA(lam=0.5).fit_transform(adata.obsm["X_pca"], adata.obs["cell_type"])
    axes = sc.pl.embedding(adata, "sspca", color="cell_type", show=False)
    np.testing.assert_allclose(axes.collections[0].get_offsets(), expected, atol=1e-3)


def test_a_copy_another_key_and_cells_that_are_left_out(capsys):
    adata = data.counts()
    adata.layers["counts"] = adata.X.tocsc()
    adata.X = adata.X * 0
    steps = {"min_counts": 200}
    copy = sv.tl.tpca(adata, layer="counts", steps=steps, n_components=3, key_added="t", copy=True)
    shallow = np.ravel(adata.layers["counts"].sum(axis=1)) < 200
    assert not adata.obsm and not adata.uns and adata.layers["counts"].format == "csc"
    assert copy.obsm["t"].shape == (300, 3) and list(np.isnan(copy.obsm["t"][:, 0])) == list(
        shallow
    )
    assert f"Left out {shallow.sum()} cells" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs a column of classes: “cell_type”"),
        ({"label": "type"}, "no column “type”.*cell_type"),
        ({"label": "cell_type", "layer": "raw"}, "no layer “raw”"),
        ({"label": "cell_type", "w": 1}, "no parameter “w”"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(arguments, message):
    adata = data.counts()
    with pytest.raises(sv.UserError, match=message):
        sv.tl.sspca(adata, **arguments)
    assert not adata.obsm and not adata.uns
