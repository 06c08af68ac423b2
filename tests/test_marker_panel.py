"""Designing a panel: against scikit-learn, a search of every box, and noise."""

import runpy
from contextlib import chdir
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import f1_score, precision_score, recall_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

import sciviz_dash as sv
from sciviz_dash.analysis.marker_panel.gate import best_box
from sciviz_dash.dataset.simulations import INFORMATIVE_MARKERS, cytometry_panel, pure_noise
from sciviz_dash.dataset.surface import on_surface
from sciviz_dash.errors import UserError
from tests import data


@pytest.fixture
def work():
    return sv.open(cytometry_panel(1500), quiet=True)


def test_purity_and_yield_are_those_of_an_independent_discriminant():
    adata = cytometry_panel(3000)
    noise = np.random.default_rng(0).normal(0, 0.7, adata.shape)
    adata.X = 5 * np.sinh(np.abs(np.arcsinh(adata.X / 5) + noise))
    work = sv.open(adata, quiet=True)
    panel = work.design_panel("CD4 T", "CD8 T", n_markers=3)
    assert set(panel.markers) == {"CD3", "CD4", "CD8"} and panel.gate is None

    X, y = work.values(*panel.markers), work.labels.astype(str)
    folds = {"groups": adata.obs["donor"], "cv": LeaveOneGroupOut()}
    guessed = cross_val_predict(LinearDiscriminantAnalysis(), X, y, **folds)
    for name, row in panel.table.set_index("class").iterrows():
        assert row["held_out"] == "donors" and row["purity"] < 0.96
        assert row["purity"] == pytest.approx(precision_score(y == name, guessed == name), abs=0.04)
        assert row["yield"] == pytest.approx(recall_score(y == name, guessed == name), abs=0.04)


def test_noise_is_no_purer_for_being_sorted():
    table = sv.open(pure_noise(400, 1000), quiet=True).design_panel("Group A", n_markers=12).table
    assert list(table["by"]) == ["panel", "gate"]
    assert np.allclose(table["purity"], 0.25, atol=0.1)


def test_a_marker_that_holds_only_within_each_donor_fails_on_held_out_donors():
    rng = np.random.default_rng(0)
    donors, wanted = np.arange(1200) % 4, rng.random(1200) < 0.3
    X = rng.normal(size=(1200, 8))
    X[wanted, donors[wanted]] += 6
    obs = pd.DataFrame({"label": np.where(wanted, "A", "B"), "donor": [f"P{n}" for n in donors]})
    work = sv.open(AnnData(X, obs.rename(index=str)), quiet=True)
    assert work.design_panel("A").table["yield"][0] < 0.2
    work.hold_out("cells")
    assert work.design_panel("A").table["yield"][0] > 0.8


def test_a_few_stray_cells_claim_no_marker():
    adata = cytometry_panel(1500)
    strays = adata.obs.index[adata.obs["label"] == "CD4 T"][:3]
    adata.obs["label"] = adata.obs["label"].astype(str).mask(adata.obs.index.isin(strays), "rest")
    panel = sv.open(adata, quiet=True).design_panel("CD4 T", "CD8 T", "B", n_markers=4)
    assert set(panel.markers) <= set(INFORMATIVE_MARKERS)


def test_a_marker_is_signed_against_the_cells_that_it_rules_out():
    types = np.repeat(["T", "NK", "B"], [300, 60, 900])
    # T cells have more GNLY than the average other cell, but it is there to rule out NK cells.
    levels = pd.DataFrame({"CD7": [6, 6, 0], "GNLY": [1, 7, 0]}, ["T", "NK", "B"])
    X = np.random.default_rng(0).normal(levels.loc[types], 1)
    obs = pd.DataFrame({"label": types}).rename(index=str)
    work = sv.open(AnnData(X, obs, pd.DataFrame(index=levels.columns)), quiet=True)
    panel = work.design_panel("T", n_markers=2)
    assert panel.markers == ["CD7", "GNLY"]
    assert panel.table["markers"][0] == "CD7+, GNLY-" and "CD7+, GNLY−" in panel.methods
    assert work.design_panel("T", n_markers=1).table["markers"][0] == "CD7+"
    assert "+" not in work.design_panel("T", "B", n_markers=2).table["markers"][0]


def test_types_with_too_few_cells_are_left_out_by_name():
    adata = cytometry_panel(600)
    adata.obs["label"] = adata.obs["label"].astype(str).mask(np.arange(600) < 9, "Rare")
    work = sv.open(adata, quiet=True)
    panel = work.design_panel("B", "Rare", "NK")
    assert list(panel.table["class"]) == ["B", "NK"] and "“Rare”" in panel.notes[0]
    with pytest.raises(UserError, match="Too few cells for a panel: “Rare”"):
        work.design_panel("Rare")


def test_the_box_is_as_good_as_the_best_of_a_grid():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4))
    wanted = (np.abs(X[:, 1] + rng.normal(0, 0.2, 600)) < 0.6) & (X[:, 3] > 0.2)
    box = best_box(X, wanted, np.ones(600))
    assert box.columns == (1, 3) and box.spans[1][1] == np.inf

    spans = list(combinations([-np.inf, *np.arange(-1, 1.1, 0.2), np.inf], 2))
    across, up = ([(low < X[:, at]) & (X[:, at] < high) for low, high in spans] for at in (1, 3))
    boxes = (np.array(across)[:, None] & np.array(up)).reshape(-1, 600)
    best = (2 * (boxes & wanted).sum(axis=1) / (boxes.sum(axis=1) + wanted.sum())).max()
    assert f1_score(wanted, box.holds(X)) > best - 0.01


@pytest.mark.parametrize("within", [(), ("CD4 T", "CD8 T", "NK")])
def test_the_real_gate_holds_the_cells_of_the_designed_one(work, within):
    if within:
        work.re_embed(*within)
    panel = work.design_panel("CD8 T")
    values = work.values(*panel.gate)
    inside = np.all([values[name].between(*span) for name, span in panel.gate.items()], axis=0)
    assert f1_score(work.labels == "CD8 T", inside) > 0.9
    work.gate_panel()
    work.enter_gate("CD8 T gate")
    assert list(work.labels.index) == list(values.index[inside])


def test_a_list_limits_the_markers_and_bad_wishes_change_nothing(work):
    panel = work.design_panel("B", n_markers=5, among=["cd19", "CD3", "Nothing"])
    assert panel.markers == ["CD19", "CD3"] and "only 2 markers" in panel.notes[0]
    assert "Nothing" in work.messages[-1]
    for bad in ({"n_markers": 0}, {"among": []}, {"among": "CD3"}, {"among": ["Nothing"]}):
        with pytest.raises(UserError):
            work.design_panel("NK", **bad)
    assert list(work.table("panel").index) == ["B", "B"]


def test_surface_proteins_are_the_files_antibodies_if_it_has_any():
    adata = data.counts()
    work = sv.open(adata, quiet=True)
    assert work.design_panel("B", among="surface").markers == ["MS4A1"]
    types = work.labels
    rates = np.column_stack([5 + 200 * (types == name) for name in ("B", "T", "NK")])
    counts = np.random.default_rng(0).poisson(rates)
    adata.obsm["protein"] = pd.DataFrame(counts, adata.obs_names, ["CD19", "CD3", "CD56"])
    work = sv.open(adata, quiet=True)
    assert work.design_panel("B", n_markers=1, among="surface").markers == ["CD19"]
    work.gate_panel("Mine")
    assert work.gates["cells"].sum() == (types == "B").sum()


def test_antibodies_are_known_by_a_word_of_their_names():
    names = pd.Index(["CD45RA B525-FITC-H", "PD-1 BV421", "141Pr_HLA-DR", "Ki67", "FoxP3", "CD68"])
    assert list(on_surface(names, of_genes=False)) == [True] * 3 + [False] * 3


def test_it_is_saved_and_reaches_the_figure_the_report_and_the_script(tmp_path):
    work = sv.open(data.saved(cytometry_panel(600), tmp_path / "cells.h5ad"), quiet=True)
    work.figure.add("panel_types", types=["B", "NK"], n_markers=2)
    table = work.design_panel("CD8 T", n_markers=3, among=["CD3", "CD4", "CD8", "CD19"]).table
    work.figure.add("panel_sizes")
    work.figure.add("panel_gate")
    work.gate_panel()
    work.save(tmp_path / "saved.sciviz")
    work = sv.open(tmp_path / "saved.sciviz", quiet=True)
    work.report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "Markers for B, NK" in report and table["markers"][0].replace("-", "−") in report

    work.script(tmp_path / "again.py")
    with chdir(tmp_path):
        again = runpy.run_path("again.py")["work"]
    assert len(again.figure.panels) == 3 and again.gates.equals(work.gates)
    assert np.allclose(pd.read_csv(tmp_path / "results" / "panel.csv")["purity"], table["purity"])

    work.rename({"CD8 T": "CD4 T"})
    work.figure.save(tmp_path / "figure.png")
