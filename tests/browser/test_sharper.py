"""The sharper methods, what is said of them, and choosing markers."""

import numpy as np

import sciviz_dash as sv
from sciviz_dash.dataset import examples


def markers(page):
    return page.one("#panel-2 .markers").get_attribute("title").split(", ")


def rings(page, card):
    return sum(ring.is_displayed() for ring in page.all(f"#plot-{card} .shapelayer path"))


def test_the_opening_holds_up_and_one_click_shows_types_that_do_not(page):
    assert len(page.all(".verdict .good")) == 4 and "tie" in page.text("#best")
    before = page.points(0)
    page.hold_slider("Label weight λ", 0).let_go()
    assert np.linalg.norm(page.points(0) - before, axis=1).mean() > 0.3
    page.press("Undo").press("Do finer types hold up?")
    assert not page.all(".verdict .good") and "not every pair" in page.text("#labels-verdict")
    page.press("ssPCA", "#methods").press("HSS-LDA", "#methods").press("tPCA", "#methods")
    page.choose("Compare with", "PCA")
    assert "supCPM separates these best" in page.text("#best")


def test_one_switch_gives_the_published_methods(page):
    assert len(page.all(".badge")) == 3
    paragraph = page.press("Export").download("Methods paragraph").read_text("utf-8")
    assert "This extends the paper" in paragraph
    assert "Extends the published method" in page.download("SVG").read_text("utf-8")
    page.press("Close").press("As published")
    adata = examples.blood_cells()
    expected = sv.HSSLDA().fit(sv.preprocess(adata).spaces.named, adata.obs["lineage"])
    assert set(markers(page)) == set(adata.var_names[expected.get_support()])
    page.choose("Method of card 4", "ssPCA")
    assert not page.all(".badge")
    assert len(page.press("As published").all(".badge")) == 4


def test_one_switch_turns_the_clusters_of_noise_into_a_cloud(page):
    page.press("Lessons").press("Can beautiful clusters")
    assert "Draws gaps that fail the test" in page.text("#verdict-1")
    apart = [np.std(trace["x"]) + np.std(trace["y"]) for trace in page.traces("plot-1")]
    page.press("Data").press("As published")
    mixed = [np.std(trace["x"]) + np.std(trace["y"]) for trace in page.traces("plot-1")]
    assert min(mixed) > 2 * max(apart)
    assert "No evidence" in page.text("#labels-verdict")
    assert "Draws gaps" not in page.text("#verdict-1")


def test_markers_can_be_pinned_banned_and_read_in_full(page):
    page.press("Enlarge", "#card-2").press("Loadings")
    first = page.all("#details-body td:first-child")[0].text
    assert first in markers(page) and first not in markers(page.press("Ban", "#details-body"))
    assert "LYZ" in markers(page.type("Pinned markers", "lyz, ms4a1"))
    assert page.input("Pinned markers").get_attribute("value") == "LYZ, MS4A1"
    page.type("Pinned markers", "nothing")
    assert "There is no feature" in page.text(".toast.error") and "MS4A1" in markers(page)

    [curve, _] = page.choose("Curve", "Test accuracy").traces("elbow-2")
    assert curve["y"][0] < 0.9 < max(curve["y"]) <= 1
    page.click_at("elbow-2", curve["x"][-1], curve["y"][-1])
    assert len(page.all("#details-body tbody tr")) == len(markers(page)) == curve["x"][-1] > 30


def test_islands_drawn_from_noise_are_ringed_but_not_during_a_drag(page):
    assert [rings(page, card) for card in range(4)] == [0] * 4
    page.choose("Examples", "Pure noise")
    assert rings(page, 1) == 0
    page.press("As published")
    assert rings(page, 1) == 4 and rings(page, 3) == 0 and "Ringed" in page.text("#notes-1")
    page.hold_slider("Label weight w", 0.9).until(lambda: rings(page, 1) == 0, 20)
    assert rings(page.let_go(), 1) == 4


def test_the_distance_filtration_shows_only_the_weights_that_it_uses(page):
    page.press("More settings", "#card-3").choose("Filtration", "Distance")
    assert len(page.all("#controls-3 .upright input")) == 7


def test_clusters_are_graded_by_how_well_each_picture_shows_them(page):
    # With finer clusters, HSS-LDA is within a point of the grade's edge.
    page.press("Find clusters", "#labels").type("Resolution, typed", 0.4, ".drawer").press("Close")
    assert "Loses" not in page.text("#verdict-2") and "best" in page.text("#best")
    page.press("As published")
    assert "Loses" in page.text("#verdict-2") and "Loses" not in page.text("#verdict-1")
    assert "supCPM" in page.text("#best") and "HSS-LDA" not in page.text("#best")


def test_clustered_noise_is_not_ranked(page):
    page.choose("Examples", "Pure noise")
    page.press("Find clusters", "#labels").press("Find clusters", ".drawer")
    assert "No picture" in page.text("#best") and "No evidence" in page.text("#labels-verdict .bad")
