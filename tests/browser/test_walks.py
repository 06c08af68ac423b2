"""Three people, each from opening the app to leaving with what they came for, and one at random."""

import re

import anndata
import numpy as np
import pytest
from flowio import create_fcs
from scipy import io
from selenium.webdriver import Keys

from sciviz_dash.dataset.simulations import PANEL
from tests import data
from tests.browser.hasty_walk import HastyWalk
from tests.browser.tabs import other_tab


def marked_cluster(page, gene):
    """The cluster whose cells look darkest when the plots are coloured by a gene."""
    members = {trace["name"]: trace["text"] for trace in page.traces("plot-3")}
    page.type("Find a gene or marker", gene)
    shade = {cell: at for at, trace in enumerate(page.traces("plot-3")) for cell in trace["text"]}
    page.press("Colour by labels")
    return {name: np.mean([shade[cell] for cell in cells]) for name, cells in members.items()}


@pytest.mark.every_engine
def test_an_immunologist_gets_a_small_panel_and_a_figure(page, tmp_path):
    rng, paths = np.random.default_rng(0), []
    for condition, raised in {
        "rest": None,
        "IL-2": "CD25",
        "PMA": "CD69",
        "CD3 beads": "Ki67",
    }.items():
        levels = rng.normal(1.5, 0.5, (400, len(PANEL))) + 2 * (np.array(PANEL) == raised)
        events = np.column_stack([np.arange(400) + 400 * len(paths), 150 * np.sinh(levels)])
        paths.append(tmp_path / f"{condition}.fcs")
        with paths[-1].open("wb") as target:
            channels = ["Time", *(f"FL{at}-A" for at in range(len(PANEL)))]
            create_fcs(target, events.ravel().tolist(), channels, ["", *PANEL])
    page.drop(*paths)
    assert "each channel's own cofactor" in page.text("#features")
    panel = set(page.one("#panel-2 .markers").get_attribute("title").split(", "))
    assert {"CD25", "CD69", "Ki67"} <= panel and len(panel) <= 4
    verdict = page.text("#labels-verdict .unsure")
    assert "Cannot tell" in verdict and "cannot be told apart" in verdict
    figure = page.press("Export").download("SVG of HSS-LDA").read_text("utf-8")
    assert "<image" not in figure and figure.count("<use") >= 1600 and "CD3 beads" in figure
    assert page.download("PDF of HSS-LDA").read_bytes().startswith(b"%PDF")


def test_an_analyst_names_cell_types_and_gets_an_h5ad_back(page, tmp_path):
    adata = data.counts(450)
    folder = tmp_path / "filtered_feature_bc_matrix"
    folder.mkdir()
    io.mmwrite(folder / "matrix.mtx", adata.X.T.astype(int))
    (folder / "barcodes.tsv").write_text("\n".join(adata.obs_names))
    (folder / "genes.tsv").write_text("\n".join(adata.var["gene_ids"] + "\t" + adata.var_names))
    assert "10x matrix 450 cells × 240 genes" in page.drop(folder).text("#summary > *")
    page.press("Find clusters", "#card-0")
    for gene, name in [("MS4A1", "B"), ("GENE10", "NK"), ("GENE20", "T")]:
        shades = marked_cluster(page, gene)
        page.press(max(shades, key=shades.get), "#legend").type("Name the selection", name)
    assert "are distinct" in page.text("#labels-verdict .good")
    result = anndata.read_h5ad(page.press("Export").download("Everything as h5ad"))
    assert result.obs["Clusters (edited)"].tolist() == adata.obs["cell_type"].tolist()
    assert (result.X != adata.X).nnz == 0 and result.obsm["X_supcpm"].shape == (450, 2)


@pytest.mark.every_engine
def test_a_lecturer_gives_a_lesson_on_a_small_projector(page):
    page.resize(1024, 768)
    size = page.settle().traces("plot-0")[0]["size"]
    assert page.press("Present").traces("plot-0")[0]["size"] > size
    page.press("Lessons").press("Can beautiful clusters")
    for step in range(1, 4):
        assert f"{step} of 3" in page.text("#lesson")
        card = 1 if step == 1 else 0
        before = page.points(card)
        weight = f"min (1 − {0.7 if step < 3 else 0})"
        assert weight in page.one(f"#equation-{card}").text
        page.press("Show me")
        assert np.abs(page.points(card) - before).max() > 0.01
        assert weight not in page.one(f"#equation-{card}").text
        page.press("Next" if step < 3 else "Finish")
    page.press("Which few markers")
    assert page.chosen("Method of card 3", ".card.focused") == "HSS-LDA"


@pytest.mark.parametrize("seed", range(2))
def test_nothing_that_a_hasty_user_types_or_draws_is_lost(page, served, tmp_path, seed):
    HastyWalk(seed, page, other_tab(page, served), tmp_path).walk(rounds=1)


def test_real_blood_cells_from_clusters_to_supported_sub_clusters(shared, page):
    page.upload(shared / "data" / "pbmc3k.h5ad").choose("Labels", "No labels")
    page.press("Find clusters", "#card-0")
    shades = marked_cluster(page, "MS4A1")
    page.press(max(shades, key=shades.get), "#legend").type("Name the selection", "B cells")
    truth = anndata.read_h5ad(shared / "data" / "pbmc3k.h5ad").obs["label"]
    [named] = [trace["text"] for trace in page.traces("plot-3") if trace["name"] == "B cells"]
    assert (truth[named] == "B").mean() > 0.95 and len(named) > 320
    shades = marked_cluster(page, "CD3E")
    for name in [name for name, shade in shades.items() if shade > 0.7 * max(shades.values())]:
        page.press(name, "#legend", holding=Keys.SHIFT)
    page.press("Markers", "#selection")
    assert "CD3D" in [cell.text for cell in page.all("#details-body td:first-child")][:5]
    page.press("Re-embed").press("Find clusters", "#labels").press("Find clusters", ".drawer")
    assert len(page.points(0)) == pytest.approx(1450, abs=150)
    fine = page.press("Is it real?").text("#details-body table")
    assert "Sub-cluster" in fine and "no clear gap" in fine
    assert "clear gap" in page.type("Resolution, typed", 0.2).text("#details-body table .good")
    smaller = min(page.traces("plot-0"), key=lambda trace: len(trace["x"]))
    assert (truth[smaller["text"]] == "CD8 T").mean() > 0.75


def test_real_cytometry_draws_the_authors_markers(shared, page):
    page.upload(shared / "data" / "hartmann_tcell.csv.gz").press("As published")
    assert [len(page.points(card)) for card in range(4)] == [6000] * 4
    assert page.text("#panel-2").startswith("10 markers: GLUT1, HK2")
    assert all(
        int(re.search(r"(\d+)%", page.text(f"#verdict-{card}"))[1]) > 50 for card in range(4)
    )
