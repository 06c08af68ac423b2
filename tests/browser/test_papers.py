"""The analyses of the four papers, by point and click."""

import time

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from sciviz_dash.dataset import simulations
from tests import data


def test_a_similarity_matrix_replaces_the_kernel(page, tmp_path):
    frame = data.table(90)
    page.upload(data.saved(frame, tmp_path / "panel.csv"))
    values, before = frame.filter(like="CD").to_numpy(), page.points(0)
    similarity = pd.DataFrame(np.exp(-cdist(values, values)), frame.cell_id, frame.cell_id)
    similarity.iloc[::-1, ::-1].to_csv(tmp_path / "similarity.csv")
    page.press("More files").upload(tmp_path / "similarity.csv", into="Similarity matrix")
    page.press("Close")
    assert page.chosen("Kernel") == "Uploaded similarity" and "accuracy" in page.text("#verdict-0")
    assert np.abs(page.points(0) - before).max() > 0.05
    page.choose("Method of card 2", "t-SNE").press("More settings", "#card-1")
    plain = page.points(1)
    page.choose("Distances from", "Uploaded similarity")
    assert np.abs(page.points(1) - plain).max() > 0.05 and "accuracy 100%" in page.text(
        "#verdict-1"
    )


def test_playing_a_slider_animates_it_and_plots_the_scores(page):
    page.choose("Examples", "Tree with nuisance")
    for card, name in enumerate(["Label weight λ", "Label weight w"]):
        before, seen = page.points(card), set()
        page.button(f"Play {name}").click()
        page.until(lambda: seen.add(page.points(card).tobytes()) or len(seen) > 5, 60)  # noqa: B023
        page.until(lambda: not page.all("[data-moving]"))
        curves = {trace["name"]: trace for trace in page.settle().traces("details-plot")}
        assert len(curves["Test accuracy"]["y"]) >= 9 and "CPD" in curves
        np.testing.assert_array_equal(page.points(card), before)
        page.press("All cards")


def test_class_map_phases_loadings_and_graphs(page):
    page.choose("Labels", "cell type").press("Enlarge", "#card-1").press("Distance map")
    [circles] = page.traces("details-plot")
    assert len(circles["x"]) == len(set(circles["size"])) == 10
    page.press("First stage")
    early = page.traces("details-plot")
    page.type("Label weight w, typed", 0)
    assert np.corrcoef(early[0]["x"], page.traces("plot-1")[0]["x"])[0, 1] > 0.999

    page.press("All cards").press("Enlarge", "#card-2").press("Loadings").press("Draw as arrows")
    ld1, _ = page.traces("details-plot")
    markers = [name.removeprefix("feature:") for name in ld1["customdata"]]
    assert ld1["name"].startswith("LD1 (") and markers[0] in page.annotations("plot-2")
    assert {cell.text for cell in page.all("#details-body td:first-child")} >= set(markers)
    before = page.points(2)
    page.press("More settings", "#card-2").choose("X axis", "Component 3")
    np.testing.assert_allclose(np.corrcoef(before[:, 1], page.points(2)[:, 1])[0, 1], 1, atol=1e-5)
    assert page.text("#plot-2 .xtitle").startswith("LD3")
    page.choose("Fit on", "Equal numbers from each cell type").press("Join the groups")
    assert "Fitted on 180 cells; 520 more were placed" in page.text("#notes-2")
    assert len(page.traces("plot-2")[-1]["x"]) == 10
    page.choose("Fit on", "G1")
    assert "fitted on phase G1" in page.text("#about-2")

    page.press("Close").press("All cards").press("Enlarge", "#card-3").press("Graphs")
    pieces = [int(b.text.split()[2]) for b in page.all("#details-tools button")]
    assert len(pieces) == 8 and pieces == sorted(pieces, reverse=True) and pieces[0] > pieces[-1]
    fine = len(page.traces("details-plot")[0]["x"])
    assert len(page.press("Graph 3").traces("details-plot")[0]["x"]) > 3 * fine
    flat = page.press("Cell fit").traces("details-plot")
    assert (
        page.choose("Computed on", "100 components").traces("details-plot")[0]["x"] != flat[0]["x"]
    )


def test_auto_tune_curves_and_heat_maps_are_clickable(page, tmp_path):
    """Each of 80 markers says a little, so more are far better. Confusion ignores the rule."""
    treated = np.arange(1500) % 2
    values = np.random.default_rng(0).normal(size=(1500, 80)) + 0.5 * treated[:, None]
    frame = pd.DataFrame(values).add_prefix("CD").assign(label=np.where(treated, "B", "T"))
    page.upload(data.saved(frame, tmp_path / "panel.csv")).press("Enlarge", "#card-2").press(
        "Tuning"
    )
    page.choose("Vary", "Default size").choose("and", "Markers").press("Auto-tune")
    assert page.traces("details-plot")[0]["type"] == "heatmap"
    assert "cells that the search never saw" in page.text("#details-body")
    best = page.text("#details-body")
    assert "Default size makes no clear difference" in best

    def settings():
        page.press("More settings", "#card-2")
        values = page.chosen("Default size"), page.input("Markers, typed").get_attribute("value")
        page.press("Close")
        return values

    page.click_at("details-plot", 0, 1)
    assert settings() == ("The elbow, as published", "12")
    page.press("Apply the best")
    rule, size = settings()
    assert rule == "The elbow, as published" and f"Markers = {size}." in best and int(size) > 40

    page.choose("Examples", "Blood cells").press("Enlarge", "#card-3").press("Tuning")
    page.choose("and", "Nothing else").choose("Vary", "Number of components").press("Auto-tune")
    curves = {trace["name"]: trace["y"] for trace in page.traces("details-plot")}
    assert all(len(curves[name]) == 9 for name in ("ARI", "NMI", "F1"))
    page.click_at("details-plot", 3, curves["Test accuracy"][3])
    assert page.chosen("Computed on") == "10 components"


def test_umap_can_be_cancelled_and_chained_to_discriminants(page, tmp_path, monkeypatch):
    def until_cancelled(*_, run, message):
        for _ in range(600):
            run.progress(0, message)
            time.sleep(0.05)

    # Cells of its own, so that no other test has left their UMAP in the cache.
    page.upload(data.saved(data.counts(seed=41), tmp_path / "counts.h5ad"))
    with monkeypatch.context() as patch:
        # A warm worker can finish before the button is drawn.
        patch.setattr("sciviz_dash.queries.pictures.in_process", until_cancelled)
        page.pick("Method of card 2", "UMAP")
        page.button("Cancel", "#card-1").click()
        assert "Cancelled" in page.settle().text("#status-1")
    seen = [page.press("Run again").points(1)]
    page.press("More settings", "#card-1")
    for menu, option in [
        ("Components from", "HSS-LDA"),
        ("Join the discriminants of", "donor"),
        ("Use them as", "The starting layout"),
    ]:
        seen.append(page.choose(menu, option).points(1))
        assert np.abs(seen[-1] - seen[-2]).max() > 0.05 and not page.text("#status-1")
    assert "UMAP from HSS-LDA" in page.text("#about-1")


def test_cell_cycle(page):
    page.choose("Examples", "Cycling cells").choose("More details", "Cell cycle")
    assert {trace["name"] for trace in page.traces("details-plot")} == {
        "G1/S",
        "S",
        "G2/M",
        "M",
        "M/G1",
    }
    assert len(page.all("#details-plot .legendtext")) == 5
    [genes] = page.choose("Show", "Gene heatmap").traces("details-plot")
    assert np.shape(genes["z"])[0] == 40 and "40 of the" in page.text("#details-tools")
    [agreement] = page.choose("Show", "Phase correlations").traces("details-plot")
    assert agreement["z"][0][1] > agreement["z"][0][2]
    page.choose("Show", "Trends").choose("Divisions", "divisions").type(
        "Find a gene or marker", "PLK1"
    )
    trend = page.traces("details-plot")[-1]
    assert trend["name"] == "PLK1" and max(trend["x"]) > 1000
    assert np.corrcoef(trend["y"][:120], trend["y"][120:240])[0, 1] > 0.6
    page.press("Colour by pseudotime")
    assert page.traces("plot-0")[0]["name"].startswith("Pseudotime")
    assert len(page.press("Use phases as labels").traces("plot-0")) == 5


def test_protein_and_peaks_are_offered_as_modalities(page, tmp_path):
    adata = simulations.cycling_cells(200)
    adata.var["feature_types"] = np.repeat(
        ["Gene Expression", "Antibody Capture", "Peaks"], [600, 18, 340]
    )
    page.upload(data.saved(adata, tmp_path / "multiome.h5ad")).press("Review and change")
    for modality, step in [("Protein", "CLR"), ("RNA and protein", "Join"), ("ATAC peaks", "LSI")]:
        before = page.points(0)
        page.choose("Modality", modality)
        assert step in page.text("#features") and np.abs(page.points(0) - before).max() > 0.05
