import csv
import runpy
import xml.etree.ElementTree as ElementTree

import anndata
import matplotlib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sciviz_dash.ui import details
from tests import data

AWKWARD = ("=cmd|' /C calc'!A0", '"""); import os #\'\\', "<b>$x^$</b> & é")


@pytest.fixture
def awkward(user, tmp_path):
    adata = data.counts()
    adata.obs["cell_type"] = adata.obs["cell_type"].cat.rename_categories(AWKWARD)
    adata.var_names = ["@SUM(A1)", *adata.var_names[1:]]
    adata.obs_names = ["+first", *adata.obs_names[1:]]
    return user.upload(data.saved(adata, tmp_path / "it's {mine}.h5ad"))


def words(svg):
    return " ".join(
        "".join(e.itertext()) for e in ElementTree.parse(svg).iter() if e.tag.endswith("}text")
    )


def test_figures_are_vectors_with_their_legend_and_parameters(awkward):
    awkward.do("set_3d", card=3, value=True)
    svg = awkward.export("export_figure", what="cards", kind="svg")
    assert "<image" not in svg.read_text() and svg.read_text().count("<use") >= 3 * 300
    assert all(part in words(svg) for part in (AWKWARD[2], AWKWARD[0], "Label weight λ = 0.75"))
    assert "Held-out" in words(svg) and "GENE" in words(svg)
    awkward.do("colour_by", value="feature:GENE1")
    pdf = awkward.export("export_figure", what="card:1", kind="pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Subtype /Image" not in pdf
    assert min(Image.open(awkward.export("export_figure", what="scores", kind="png")).size) > 2000
    assert "Markers" in words(awkward.export("export_figure", what="elbow:2", kind="svg"))


@pytest.mark.parametrize("tab", [tab for tab in details.TABS if tab != "verdict"])
def test_every_details_chart_can_be_exported(user, tab):
    user.do("open_sample", value="cycle")
    user.select("Early")
    user.do("show", focus=1 if tab == "phases" else 3, tab=tab)
    if tab == "tuning":
        user.do("show", sweep=["gamma", "filtration"])
        user.do("tune")
    svg = user.export("export_figure", what="details", kind="svg")
    assert details.TABS[tab].title in words(svg) and svg.read_text().count("<path") > 10


def test_no_cell_of_any_table_is_a_formula(awkward):
    awkward.select(AWKWARD[0])
    for what in ("cells", "selection", "markers", "loadings", "scores"):
        with awkward.export("export_table", what=what).open(encoding="utf-8-sig") as text:
            fields = [field for row in csv.reader(text) for field in row]
        risky = [field for field in fields if field.startswith(("=", "+", "-", "@"))]
        assert len(fields) > 20 and np.isfinite(np.array(risky, dtype=float)).all()
    path = awkward.export("export_table", what="cells")
    assert path.read_text("utf-8").startswith("\ufeff")
    table = pd.read_csv(path, index_col="cell")
    np.testing.assert_allclose(table[["supcpm_1", "supcpm_2"]], awkward.coordinates(1), rtol=1e-6)
    assert (
        set(table["cell_type"]) == {"'" + AWKWARD[0], *AWKWARD[1:]} and table.selected.sum() == 100
    )


def test_the_h5ad_keeps_everything_and_scanpy_plots_it(awkward, tmp_path):
    import scanpy as sc

    awkward.do("find_clusters")
    awkward.do("step", name="min_counts", value=200)
    path = awkward.export("export_h5ad")
    result, scene = anndata.read_h5ad(path), awkward.scene
    assert (result.X != scene.adata.X).nnz == 0 and set(result.obs["cell_type"]) == set(AWKWARD)
    np.testing.assert_array_equal(
        result.obsm["X_tpca"][scene.features.rows], awkward.coordinates(3)
    )
    assert np.isnan(result.obsm["X_tpca"][:, 0]).sum() == 300 - len(scene.features.rows) > 0
    assert result.uns["sciviz_views"]["X_supcpm"]["parameters"]["w"] == 0.7
    matplotlib.use("agg")
    axes = sc.pl.embedding(result, "sspca", color="Clusters", show=False)
    assert len(axes.collections[0].get_offsets()) == 300
    awkward.upload(path)
    awkward.do("use_labels", value="obs:Clusters")
    assert awkward.state.labels.derived
    assert "X_sspca_2" in anndata.read_h5ad(awkward.export("export_h5ad")).obsm


@pytest.mark.parametrize("card", range(4))
def test_the_script_gives_the_same_coordinates(awkward, tmp_path, monkeypatch, card):
    awkward.do("rename_class", name=AWKWARD[0], value="Renamed")
    awkward.do("step", name="n_genes", value=100)
    awkward.do("step", name="min_counts", value=150)
    awkward.do("fit_on", card=card, value="0:donor")
    awkward.do("show", focus=card)
    monkeypatch.chdir(tmp_path)
    coordinates = runpy.run_path(str(awkward.export("export_script")))["coordinates"]
    np.testing.assert_allclose(coordinates, awkward.coordinates(card), rtol=1e-4, atol=1e-5)


def test_the_methods_paragraph_has_parameters_seed_versions_and_paper(awkward):
    awkward.do("show", focus=1)
    text = awkward.export("export_methods").read_text()
    for part in (
        "w = 0.7",
        "seed 0",
        f"numpy {np.__version__}",
        "capacity preserving",
        "log(1 + x)",
    ):
        assert part in text
