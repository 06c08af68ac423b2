import csv
import runpy
import xml.etree.ElementTree as ElementTree

import anndata
import matplotlib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sciviz_dash.api.script.download import export_script
from sciviz_dash.errors import UserError
from sciviz_dash.exports import exporting
from sciviz_dash.exports.exporting import export_charts
from sciviz_dash.queries.data import column
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.views import Source
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cards, labels, navigation, selecting, tuning, works
from sciviz_dash.session.commands.data import set_step
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.details import tabs
from sciviz_dash.web.explore.plots import card_chart
from sciviz_dash.web.figure.listing import on_screen
from tests import data

AWKWARD = ("=cmd|' /C calc'!A0", '"""); import os #\'\\', "<b>$x^$</b> & é")


@pytest.fixture
def awkward(user, tmp_path):
    adata = data.counts()
    adata.obs["cell_type"] = adata.obs["cell_type"].cat.rename_categories(AWKWARD)
    adata.var_names = ["@SUM(A1)", *adata.var_names[1:]]
    adata.obs_names = ["+first", *adata.obs_names[1:]]
    return user.upload(data.saved(adata, tmp_path / "it's {mine}.h5ad"))


def figure(user, format, kind="cards", card=0):
    subjects = [ask_for("picture", card=card.id) for card in user.state.cards]
    if kind != "cards":
        subjects = [ask_for(kind) if kind == "scores" else ask_for(kind, card=card)]
    return user.export(export_charts(tuple(subjects), kind, format))


def words(svg):
    return " ".join(
        "".join(e.itertext()) for e in ElementTree.parse(svg).iter() if e.tag.endswith("}text")
    )


@pytest.mark.slow
def test_figures_are_vectors_with_their_legend_and_parameters(awkward):
    awkward.do(cards.set_3d(3, True))
    svg = figure(awkward, "svg")
    assert "<image" not in svg.read_text() and svg.read_text().count("<use") >= 3 * 300
    assert all(part in words(svg) for part in (AWKWARD[2], AWKWARD[0], "Label weight λ = 0.9"))
    assert "Test accuracy" in words(svg) and "GENE" in words(svg)
    awkward.do(selecting.colour_by_feature("GENE1"))
    pdf = figure(awkward, "pdf", "picture", 1).read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Subtype /Image" not in pdf
    assert min(Image.open(figure(awkward, "png", "scores")).size) > 2000
    assert "Markers" in words(figure(awkward, "svg", "elbow", 2))


@pytest.mark.parametrize("tab", [tab for tab in tabs.DETAILS if tab not in ("verdict", "curve")])
@pytest.mark.slow
def test_every_details_chart_can_be_exported(user, tmp_path, tab):
    user.do(works.open_source(Source(sample="cycle")))
    user.select("Early")
    if tab == "gates":
        user.upload(*data.blood_tubes(tmp_path))
    user.do(navigation.enlarge(1 if tab == "phases" else 3, tab))
    if tab == "gates":
        user.do(cards.set_method(0, "features"))
        lasso = card_chart(
            user.context, user.state.card(0), user.context.need(picture(user.context.views[0]))
        ).on_lasso
        user.do(Command(lasso.json.replace('{"blank":true}', "[[-9,-9],[9,-9],[9,9]]")))
        user.do(labels.name_selection("Gated"))
    if tab == "tuning":
        user.do(tuning.vary(0, "gamma"), tuning.vary(1, "filtration"), tuning.auto_tune())
    _, request = on_screen(user.context)[-1]
    svg = user.export(export_charts((request,), tab, "svg"))
    assert tabs.DETAILS[tab].title in words(svg) and svg.read_text().count("<path") > 10


def test_no_cell_of_any_table_is_a_formula(awkward):
    awkward.select(AWKWARD[0])
    for what in ("cells", "selection", "markers", "loadings", "scores"):
        with awkward.export(exporting.export_table(what)).open(encoding="utf-8-sig") as text:
            fields = [field for row in csv.reader(text) for field in row]
        risky = [field for field in fields if field.startswith(("=", "+", "-", "@"))]
        assert len(fields) > 20 and np.isfinite(np.array(risky, dtype=float)).all()
    path = awkward.export(exporting.export_table("cells"))
    assert path.read_text("utf-8").startswith("\ufeff")
    table = pd.read_csv(path, index_col="cell")
    np.testing.assert_allclose(table[["supcpm_1", "supcpm_2"]], awkward.coordinates(1), rtol=1e-6)
    assert (
        set(table["cell_type"]) == {"'" + AWKWARD[0], *AWKWARD[1:]} and table.selected.sum() == 100
    )


@pytest.mark.slow
def test_the_h5ad_keeps_everything_and_scanpy_plots_it(awkward, tmp_path):
    import scanpy as sc

    awkward.do(labels.find_clusters(None))
    awkward.do(set_step("min_counts", "200"))
    path = awkward.export(exporting.export_h5ad())
    result = anndata.read_h5ad(path)
    assert (result.X != awkward.adata.X).nnz == 0 and set(result.obs["cell_type"]) == set(AWKWARD)
    np.testing.assert_array_equal(
        result.obsm["X_tpca"][awkward.features.rows], awkward.coordinates(3)
    )
    assert np.isnan(result.obsm["X_tpca"][:, 0]).sum() == 300 - len(awkward.features.rows) > 0
    assert result.uns["sciviz_views"]["X_supcpm"]["parameters"]["w"] == 0.7
    matplotlib.use("agg")
    axes = sc.pl.embedding(result, "sspca", color="Clusters", show=False)
    assert len(axes.collections[0].get_offsets()) == 300
    awkward.upload(path)
    awkward.do(labels.use_column("Clusters"))
    assert awkward.state.labels.derived
    assert "X_sspca_2" in anndata.read_h5ad(awkward.export(exporting.export_h5ad())).obsm


@pytest.mark.parametrize("card", range(4))
def test_the_script_gives_the_same_coordinates(awkward, tmp_path, card):
    awkward.do(labels.rename_class(awkward.class_id(AWKWARD[0]), "Renamed"))
    awkward.do(set_step("n_genes", "100"))
    awkward.do(set_step("min_counts", "150"))
    first = awkward.context.need(column(awkward.state.source, "donor")).ids[0]
    awkward.do(cards.fit_on_class(card, "donor", first))
    awkward.do(navigation.set_screen("focus", card))
    coordinates = awkward.run_script(tmp_path)["coordinates"]
    np.testing.assert_allclose(coordinates, awkward.coordinates(card), rtol=1e-4, atol=1e-5)


def test_the_methods_paragraph_has_parameters_seed_versions_and_paper(awkward):
    awkward.do(navigation.set_screen("focus", 1))
    text = awkward.export(exporting.export_methods()).read_text()
    for part in (
        "w = 0.7",
        "seed 0",
        f"numpy {np.__version__}",
        "capacity preserving",
        "log(1 + x)",
    ):
        assert part in text


def test_a_script_refuses_a_file_whose_rows_have_moved(user, tmp_path, monkeypatch):
    path = data.saved(data.table(), tmp_path / "panel.csv")
    script = user.upload(path).export(export_script())
    data.saved(data.table()[::-1], path)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="not the original file"):
        runpy.run_path(str(script))
    assert not (tmp_path / "coordinates.csv").exists()
