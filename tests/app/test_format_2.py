"""Work that release 0.2 stored opens whole. That release made the files in tests/format-2."""

import json
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.exports import exporting
from sciviz_dash.exports.figure import all_exhibits
from sciviz_dash.session.commands import navigation, works
from sciviz_dash.session.document import FORMAT, Document
from tests import data
from tests.user import User

FORMAT_2 = Path(__file__).parents[1] / "format-2"


def opened(user, path):
    """Whatever is said about corrected defaults is dismissed."""
    user.attempt(works.open_files(user.stored(path)))
    assert [notice.text for notice in user.tab.notices if notice.tone == "error"] == []
    return user.do(navigation.dismiss())


def test_a_workspace_keeps_its_labels_gates_limits_and_panels(user):
    cells = pd.read_csv(FORMAT_2 / "study-cells.csv.gz", index_col=0)
    opened(user, FORMAT_2 / "study.sciviz")
    assert user.names == list(cells["class"])
    assert list(user.features.rows) == list(np.flatnonzero(cells["kept"]))
    assert user.state.marker_lists.name == "markers.csv"

    obs = sv.read(FORMAT_2 / "study.sciviz").obs
    assert list(obs.index) == list(cells.index)
    assert list(obs["in gate High"]) == list(cells["High"] == 1)
    assert list(obs["in gate Low"]) == list(cells["Low"] == 1)
    assert set(obs.loc[obs["sample"] == "s0", "batch"]) == {"C"}

    titles = [panel.title for panel in all_exhibits(user.context)]
    assert len(titles) == 5 and titles[0] == "My picture" and titles[4].startswith("Mine")


def test_the_user_is_told_which_results_a_corrected_default_changes(user):
    user.attempt(works.open_files(user.stored(FORMAT_2 / "study.sciviz")))
    assert "Compare marks fewer false changes" in user.notice and "tPCA" not in user.notice
    user.do(navigation.dismiss()).upload(user.export(exporting.export_workspace()))
    assert "earlier release" not in user.notice


def test_a_storage_folder_keeps_the_cells_that_a_reader_now_skips(registry):
    """Its CosMx table has three cells numbered 0, and fov was a feature."""
    shutil.copytree(FORMAT_2 / "storage", registry.options.folder / ("a" * 32))
    user = User(registry)
    assert user.names == ["B", "Mine", "T"] * 14 and user.adata.shape == (42, 33)
    np.testing.assert_allclose(user.coordinates(), np.loadtxt(FORMAT_2 / "picture.txt"), atol=1e-2)


def test_a_link_keeps_its_labels_and_its_panel(user):
    user.attempt(works.open_link((FORMAT_2 / "link.txt").read_text().strip()))
    assert np.array_equal(np.array(user.names) == "Mine", user.adata.obs["lineage"] == "T cell")
    assert user.state.cards[1].values["w"] == 0.4 and len(all_exhibits(user.context)) == 1


# What release 0.2 wrote on these charts, and today's words for the same.
REWORDED = {
    "Top markers of each class": "Top markers of each cell type",
    "Markers by class": "Markers by cell type",
    "Classes in each sample": "Cell types in each sample",
    "Class": "Cell type",
    "Share of each class": "Cell type proportions",
    "% of cells (root scale)": "% of cells (√ scale)",
    "RS plot: ssPCA": "Cell fit: ssPCA",
    "RS plot: supCPM": "Cell fit: supCPM",
    "Far from others (R, 0.5 to 1)": "Farther from other groups →",
    "Far from others (R, 0.6 to 1)": "Farther from other groups →",
    "Near its own (S, 0.4 to 1)": "Closer to its own →",
    "Near its own (S, 0.8 to 1)": "Closer to its own →",
    "Class map: ssPCA": "Distance map: ssPCA",
    "Held-out cells: ssPCA": "Test cells: ssPCA",
    "Phase 1: supCPM": "First stage: supCPM",
    "Score on held-out cells": "Score on test cells",
}


@pytest.mark.slow
def test_every_kind_of_panel_shows_the_chart_that_it_did(user):
    """Each link has the title, legend and axes that release 0.2 gave each of its panels."""
    explore, tiles = json.loads((FORMAT_2 / "panels.json").read_text("utf-8"))
    for saved in (tiles, explore):
        panels = all_exhibits(user.attempt(works.open_link(saved["link"])).context)
        assert [[REWORDED.get(words, words) for words in own] for own in saved["panels"]] == [
            [own.title, own.legend and own.legend.title, own.chart.x.title, own.chart.y.title]
            for own in panels
        ]
    assert panels[0].chart.x.span == (-1, 0) and panels[11].caption.count("ζ2 = ") == 1
    assert "across from 0.5 to 1, and similarity up from 0.4 to 1" in panels[3].caption
    assert "across from 0.6 to 1, and similarity up from 0.8 to 1" in panels[13].caption
    assert len(panels[5].chart.x.named) == 30 and panels[7].chart.x.named[0] == "Selected"


def test_the_third_measure_was_the_doublet_score_without_mitochondrial_genes(user, tmp_path):
    adata = data.counts()
    user.upload(data.saved(adata[:, ~adata.var_names.str.startswith("MT-")], tmp_path / "a.h5ad"))
    state = json.loads(user.state.model_dump_json())
    place = {"kind": "tile", "tile": "quality", "number": 2}
    panel = {"id": 1, "subject": place, "state": state, "screen": {"task": "samples"}}
    stored = json.dumps({"format": 2, "state": state | {"subfigures": [panel]}})
    context = replace(user.context, state=Document.parse(stored.encode()).state)
    assert [own.title for own in all_exhibits(context)] == ["Doublet score"]


def test_a_script_gives_the_same_picture(tmp_path, monkeypatch):
    for path in FORMAT_2.glob("storage/files/*/*"):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    coordinates = runpy.run_path(str(FORMAT_2 / "script.txt"))["coordinates"]
    np.testing.assert_allclose(coordinates, np.loadtxt(FORMAT_2 / "picture.txt"), atol=1e-2)


def test_a_document_knows_its_old_format_until_it_is_saved_again():
    [path] = FORMAT_2.glob("storage/work/*.json")
    document = Document.parse(path.read_bytes())
    assert (document.format, document.as_copy().saved_format) == (FORMAT, 2)
    again = Document.parse(document.model_dump_json().encode())
    assert again.saved_format == FORMAT and again.state == document.state


def test_workspaces_saved_by_the_second_release_name_the_same_cells(shared, user):
    answers = json.loads((shared / "format-2" / "answers.json").read_text())
    for name, answer in answers.items():
        path = shared / "format-2" / f"{name}.sciviz"
        obs = sv.read(path).obs
        opened(user, path)
        assert len(obs) == user.adata.n_obs == answer["cells"]
        for gate, n_cells in answer.get("gates", {}).items():
            assert obs[gate].sum() == n_cells
        if "column" in answer:
            column = obs[answer["column"]]
            assert list(column.index[column == "Mine"]) == answer["named Mine"]
            assert user.names == list(column)
        if "figure" in answer:
            assert len(all_exhibits(user.context)) == len(answer["figure"])
            assert set(obs.loc[obs["sample"] == "ctrl1", "batch (edited)"]) == {"C"}
