"""From a dropped GMT file to a pathway's genes, and a study of many types, in a real browser."""

from tests import data
from tests.browser.test_legibility import faults

GRID = ".tile.pathways .dash-graph"


def test_a_dropped_gmt_shows_pathways_and_a_click_lights_one(page, tmp_path):
    page.choose("Examples", "Eight-donor study").press("Compare", "#views").press("Pathways")
    page.until(lambda: "MSigDB" in page.text(".tile.changes"))
    (tmp_path / "sets.gmt").write_text(data.as_gmt(data.gene_sets()))
    page.drop(tmp_path / "sets.gmt")
    page.until(lambda: "INTERFERON RESPONSE in Monocyte" in page.text(".tile.lit"))

    discs = page.until(lambda: page.traces(GRID))[0]
    at = next(at for at, (name, _) in enumerate(discs["customdata"]) if name == "B cell")
    page.js("document.querySelector(arguments[0]).id = 'grid'", GRID)
    page.click_at("grid", discs["x"][at], discs["y"][at])
    page.until(lambda: "in B cell" in page.text(".tile.lit"))
    assert faults(page, "Pathways") == []


def test_many_types_and_samples_are_legible_a_page_at_a_time(page, tmp_path):
    page.upload(data.saved(data.many_types(36, 50, 720), tmp_path / "atlas.h5ad"))
    page.press("Cell types", "#views").press("Next page", ".tile.dots")
    page.until(lambda: "Type 36" in page.text(".tile.dots .ytick"))
    found = faults(page, "Cell types", [(1024, 768)])
    for view in ("Samples", "Compare"):
        found += faults(page.press(view, "#views"), view, [(1024, 768)])
    assert found == []
