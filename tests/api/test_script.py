"""An exported script reads as an analysis, and repeats it."""

import ast
import runpy
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from tests import data
from tests.study_walk import StudyWalk

NASTY = ['"); import os #', "it's\n# a 'line'", "=SUM(A1)", "'=1", "\\N{x} \u202e{0}", "NA"]


def run(work, folder):
    """The script's calls of the work, and the work that running it makes."""
    work.script(folder / "study.py")
    text = (folder / "study.py").read_text("utf-8")
    with chdir(folder):
        again = runpy.run_path("study.py")["work"]
    assert "does not reproduce" not in text and "leaves out" not in text, text
    pd.testing.assert_series_equal(again.labels, work.labels, check_names=False)
    pd.testing.assert_frame_equal(again.classes, work.classes)
    statements = [ast.unparse(statement) for statement in ast.parse(text).body]
    calls = [line[5:] for line in statements if line.startswith("work.")]
    return [call for call in calls if not call.startswith(("export", "figure.save"))], again


def drawing(work, path):
    work.figure.save(path)
    return path.read_bytes()


def test_it_has_plain_calls_in_the_order_of_an_analysis(work, tmp_path):
    work.set_card("sspca", lam=0.5)
    work.correct_batches("donor")
    work.set_steps(n_genes=100)
    work.set_limits(min_counts=150)
    work.set_sample("d0", condition="ctrl")
    sizes = work.cluster(n_clusters=3).value_counts(sort=False).tolist()
    work.rename({"Cluster 1": "One", "Cluster 2": "Rest", "Cluster 3": "Rest"})
    work.figure.add("sspca", title="Mine", colouring="MS4A1")
    calls, again = run(work, tmp_path)
    assert calls == [
        "set_sample('d0', condition='ctrl')",
        "set_steps(n_genes=100)",
        "set_limits(min_counts=150.0)",
        "correct_batches('donor')",
        f"cluster(n_clusters=3, expect={sizes})",
        "rename({'Cluster 1': 'One', 'Cluster 2': 'Rest', 'Cluster 3': 'Rest'})",
        "set_card('sspca', lam=0.5)",
        "figure.add('picture', 'sspca', colouring='MS4A1', title='Mine')",
    ]
    assert not (tmp_path / "study drawn cells.csv").exists()
    assert drawing(again, tmp_path / "a.png") == drawing(work, tmp_path / "b.png")


def test_clusters_that_were_named_before_a_limit_come_before_it(work, tmp_path):
    work.cluster(n_clusters=4)
    work.rename({"Cluster 1": "One"})
    work.set_limits(min_counts=200)
    calls, _ = run(work, tmp_path)
    assert [call.split("(")[0] for call in calls] == ["cluster", "rename", "set_limits"]


def test_splits_and_sub_clusters_are_steps_and_need_no_table(work, tmp_path):
    work.split("B")
    assert run(work, tmp_path)[0] == ["use_labels('cell_type')", "split('B')"]
    work.undo()
    work.rename({"B": "B cell"})
    work.re_embed("NK", "T")
    work.cluster(n_clusters=2)
    work.rename({"Sub-cluster 1": "One"})
    work.use_all_cells()
    calls, _ = run(work, tmp_path)
    assert calls[2:5] == [
        "re_embed('NK', 'T')",
        "cluster(n_clusters=2, expect=[100, 100])",
        "rename({'Sub-cluster 1': 'One'})",
    ]
    assert not (tmp_path / "study drawn cells.csv").exists()


def test_lassoed_cells_go_in_a_table_and_text_stays_text(tmp_path):
    adata = data.counts()
    adata.obs_names = [*NASTY, *adata.obs_names[len(NASTY) :]]
    adata.obs[NASTY[0]] = adata.obs.pop("cell_type")
    work = sv.open(data.saved(adata, tmp_path / "it's #1.h5ad"), label=NASTY[0])
    for at, name in enumerate(NASTY):
        work.name_cells([name, f"c{10 + at}"], name)
        work.gate(name, cells=[name, "c50"])
    calls, again = run(work, tmp_path)
    assert sum("drawn[" in call for call in calls) == 2 * len(NASTY)
    pd.testing.assert_frame_equal(again.gates, work.gates)
    table = pd.read_csv(tmp_path / "study drawn cells.csv", keep_default_na=False)
    assert len(table) == 4 * len(NASTY) and not table.stack().str.startswith("=").any()


def test_each_panel_is_added_where_the_analysis_then_stood(work, tmp_path):
    work.figure.add("quality")
    work.set_limits(min_counts=200)
    work.re_embed("B", "NK")
    work.embed("sspca", lam=0.2, fit_on=work.labels.index[::2])
    work.figure.add("sspca")
    work.use_all_cells()
    work.set_card("sspca", lam=0.6, fit_on="all")
    work.recolour({"T": "red"})
    work.figure.add("rs_plot", "sspca", width=6)
    work.figure.move("c", "a")
    work.figure.set_sheet(font=8, letters="upper")
    _, again = run(work, tmp_path)
    pd.testing.assert_frame_equal(again.figure.panels, work.figure.panels)
    assert drawing(again, tmp_path / "a.png") == drawing(work, tmp_path / "b.png")


def test_a_gate_keeps_its_share_of_the_cells_that_it_saw(work, tmp_path):
    work.set_limits(min_counts=250)
    work.gate("Half", cells=work.labels.index[::2])
    work.remove_limits()
    _, again = run(work, tmp_path)
    pd.testing.assert_frame_equal(again.gates, work.gates)
    assert again.gates["cells in parent"].sum() < 250


def test_data_from_memory_goes_beside_the_script(tmp_path):
    sheet = pd.DataFrame({"donor": ["d0", "d1", "d2", "d3"], "condition": list("aabb")})
    table = pd.Series(list("xy" * 150), data.counts().obs_names, name="kind").to_frame()
    work = sv.open(data.counts(), sample_sheet=sheet, label_table=table.rename_axis("cell"))
    _, again = run(work, tmp_path)
    pd.testing.assert_frame_equal(again.samples, work.samples)
    assert "was copied to" in work.messages[-1]


def test_what_it_cannot_reproduce_is_said(work, tmp_path):
    work.unlabel("T")
    work.predict_labels()
    # These cells had a vote, and would now cast it differently.
    work.name_cells(work.labels.index[::2], "Other")
    work.script(tmp_path / "study.py")
    assert "does not reproduce the confidence" in work.messages[-1]
    assert f"# {work.messages[-1]}" in (tmp_path / "study.py").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_it_repeats_wherever_a_random_walk_has_led(user, tmp_path, seed):
    walk = StudyWalk(seed, user, tmp_path)
    for _ in range(3):
        for _ in range(20):
            walk.take_a_step()
        for file in user.state.source.all_files:
            (tmp_path / file.name).write_bytes(user.workspace.uploads.locate(file).read_bytes())
        again = user.run_script(tmp_path)["work"]
        names = np.array(user.names, dtype=object)[user.features.rows]
        assert list(map(str, again.labels)) == list(map(str, names))
        np.testing.assert_array_equal(again.embed(0), user.coordinates(0))
        assert len(again.figure.panels) == len(user.state.subfigures)


def test_a_model_and_markers_roles_are_repeated_and_each_panel_keeps_its_own(tmp_path):
    data.phospho_panel(n_cells=100).write_h5ad(tmp_path / "doses.h5ad")
    work = sv.open(tmp_path / "doses.h5ad", quiet=True)
    work.set_marker_roles(state="CD57")
    work.set_comparison(test="trend", covariates=["drug"])
    work.figure.add("shares")
    compared = work.compare(("0", "10"), covariates=[], between="drug")
    work.figure.add("levels", class_name="CD4 T", feature="pSTAT5")
    _, again = run(work, tmp_path)
    pd.testing.assert_frame_equal(again.compare().features, compared.features)
    pd.testing.assert_series_equal(again.marker_roles, work.marker_roles)
    assert drawing(again, tmp_path / "again.png") == drawing(work, tmp_path / "first.png")
    work.report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "a trend from 0 to 10" in report and "differs between inhibitor and none" in report
