"""Data that is already on the server: choosing it, the first look at it, and losing it."""

import threading

import numpy as np
import pytest
from scipy import sparse

from benchmarks.atlas.journey import journey
from sciviz_dash.dataset.simulations import treated_and_control
from sciviz_dash.queries import data as data_queries
from sciviz_dash.session import first_look
from sciviz_dash.session.registry import Registry
from sciviz_dash.web.serving import Dashboard
from tests import data


@pytest.fixture
def shelf(tmp_path):
    (tmp_path / "shelf" / "blood").mkdir(parents=True)
    return tmp_path / "shelf"


@pytest.fixture
def registry(shelf, runtime, tmp_path):
    return Registry(tmp_path / "storage", library=shelf, runtime=runtime)


@pytest.fixture
def page(browser, registry):
    dashboard = Dashboard(registry, port=0)
    threading.Thread(target=dashboard.run, kwargs={"browser": False}, daemon=True).start()
    yield browser.visit(dashboard.url)
    errors = browser.errors()
    browser.driver.get("about:blank")
    dashboard.stop()
    assert errors == []


def test_ticked_samples_open_together_and_keep_their_labels_when_moved(page, shelf, registry):
    for seed in range(3):
        data.saved(data.table(seed=seed), shelf / "blood" / f"donor{seed}.csv")
    page.press("Open from the library").one(".shelved .entry").click()
    page.settle().press("blood/donor0.csv").press("blood/donor2.csv").press("Open these 2")
    assert "300 cells" in page.text("#summary") and not page.all(".drawer")
    page.press("NK", "#legend").type("Name the selection", "Mine")

    (shelf / "blood").rename(shelf / "older")
    page.until(lambda: "moved, renamed or deleted" in page.text(".toasts"))
    registry.close()  # As after a restart, only what is on disk is left.
    assert "are safe" in page.one(".tile.notice").text
    page.press("Find it in the library", ".tile")
    assert "Mine100" in page.text("#legend") and len(page.points(0)) == 300


def test_the_files_own_umap_shows_while_its_counts_are_read(page, shelf, monkeypatch):
    released = threading.Event()
    suggest = data_queries.suggest
    monkeypatch.setattr(
        data_queries, "suggest", lambda *a, **k: released.wait(60) and suggest(*a, **k)
    )
    monkeypatch.setattr(first_look, "FEWEST_TO_LOOK_AT", 200)
    adata = data.counts(297)
    adata.obsm["X_umap"] = np.random.default_rng(0).normal(size=(297, 2))
    data.saved(adata, shelf / "blood" / "atlas.h5ad")
    try:
        page.press("Open from the library").input("Search the library").send_keys("atl")
        page.button("atlas.h5ad", ".shelf").click()
        assert page.one(".own-picture canvas.cells").size["height"] > 600
        assert "NK99" in page.text(".own-key")
        page.pick("Colour by", "donor", ".own-key").until(lambda: "d3" in page.text(".own-key"))
    finally:
        released.set()
    assert len(page.settle().points(0)) == 297 and not page.all(".own-picture")


def test_counts_on_disk_lead_from_the_library_to_a_figure(page, shelf, runtime, small_blocks):
    earlier = {*runtime.computed.rglob("*.arrow")}
    adata = treated_and_control(1200)
    adata.X = sparse.csr_matrix(adata.X, dtype=np.float32)
    data.saved(adata, shelf / "atlas.h5ad")
    assert [*journey(page, "atlas.h5ad", patience=120)][-1] == "Back to all cells"
    assert {*runtime.computed.rglob("*.arrow")} - earlier
    assert 1000 < len(page.points(0)) < 1200
