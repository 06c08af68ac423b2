import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import anndata
import grimp
import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.cli import main
from sciviz_dash.dataset.simulations import RESPONSE_GENES, treated_and_control
from tests import data

ROOT = Path(__file__).parents[1]


@pytest.fixture
def table(tmp_path):
    return data.saved(data.table(), tmp_path / "panel.csv")


def embed(*arguments):
    return main(["embed", *map(str, arguments)])


@pytest.mark.parametrize(
    ("flags", "settings"),
    [([], {"label_term": "confusion", "placing": "blind"}), (["--as-published"], {})],
)
def test_embed_equals_the_estimator(table, tmp_path, capsys, flags, settings):
    out = tmp_path / "out.csv"
    changed = ["--set", "lam=0.1", "--set", "turned=false"]
    assert embed(table, "--label", "LABEL", *changed, *flags, "--out", out) == 0
    assert ("extends the paper" in capsys.readouterr().err) == (not flags)
    frame = data.table()
    expected = sv.SSPCA(lam=0.1, **settings).fit_transform(frame.filter(like="CD"), frame.label)
    found = pd.read_csv(out)
    assert out.read_bytes().isascii()
    assert list(found) == ["cell", "label", "sspca_1", "sspca_2"]
    np.testing.assert_allclose(found[["sspca_1", "sspca_2"]], expected, atol=1e-4)


def test_embed_writes_h5ad_and_reports_its_steps(tmp_path, capsys):
    source, out = data.saved(data.counts(), tmp_path / "counts.h5ad"), tmp_path / "out.h5ad"
    options = ["--method", "tpca", "--dimensions", 5, "--step", "min_counts=200"]
    assert embed(source, *options, "--out", out) == 0
    assert anndata.read_h5ad(out).obsm["X_tpca"].shape == (300, 5)
    assert "cells under 200 counts" in capsys.readouterr().err


def test_a_numeric_label_with_any_name_never_becomes_a_feature(tmp_path):
    frame = data.table().assign(label=lambda t: t.index % 3).rename(columns={"label": "xq"})
    source, out = data.saved(frame, tmp_path / "t.csv"), tmp_path / "out.h5ad"
    assert embed(source, "--label", "xq", "--out", out) == 0
    assert "xq" not in anndata.read_h5ad(out).var_names


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "nope"], "There is no column “nope”"),
        (["--set", "lam=2"], "must be a number from 0 to 1"),
        (["--set", "w=2"], "It has: lam, kernel"),
        (["--step", "n_pcs=-1"], "n_pcs"),
        (["--step", "kind=odd"], "kind"),
        (["--out", "panel.csv"], "would be overwritten"),
        (["--out", "out.txt"], ".csv or .h5ad"),
    ],
)
def test_mistakes_get_one_clear_line(table, monkeypatch, capsys, options, message):
    monkeypatch.chdir(table.parent)
    before = table.read_bytes()
    assert embed(table, "--out", "out.csv", *options) == 1
    assert message in capsys.readouterr().err
    assert table.read_bytes() == before and not Path("out.csv").exists()


@pytest.mark.parametrize("name", ["cytometry.csv", "counts.h5ad"])
def test_the_sample_files_embed(name, tmp_path):
    assert (
        embed(ROOT / "sample_data" / name, "--method", "hsslda", "--out", tmp_path / "o.csv") == 0
    )
    assert pd.read_csv(tmp_path / "o.csv").notna().all(axis=None)


def test_the_python_interface_imports_neither_dash_nor_umap():
    code = "import sys, sciviz_dash as sv; sv.read, sv.SSPCA, sv.SupCPM, sv.held_out_accuracy; "
    code += "print({'dash', 'umap', 'scanpy', 'plotly'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


def test_the_layers_hold():
    linter = Path(sys.executable).with_name("lint-imports")
    result = subprocess.run([linter, "--no-cache"], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0 and " 0 broken" in result.stdout, result.stdout


def test_no_two_modules_import_each_other():
    graph = grimp.build_graph("sciviz_dash", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 100


@pytest.fixture
def study(tmp_path):
    return data.donors_files(treated_and_control(1200), tmp_path)


@pytest.mark.slow
def test_compare_takes_files_and_a_sheet_to_tables_and_a_report(study, tmp_path, capsys):
    *files, sheet = study
    lists = tmp_path / "markers.gmt"
    lists.write_text("Monocytes\t\tCD14\tLYZ\tS100A8\nB cells\t\tMS4A1\tCD79A\tCD79B")
    options = ["--sheet", sheet, "--markers", lists, "--suggested-limits"]
    assert main(["compare", *map(str, [*files, *options, "--out", tmp_path / "out"])]) == 0
    assert "From control to treated" in capsys.readouterr().err
    changes = pd.read_csv(tmp_path / "out" / "changes.csv").query("changed")
    planted = (changes["class"] == "Monocytes") & changes["feature"].isin(RESPONSE_GENES)
    assert planted.sum() == len(RESPONSE_GENES) and (~planted).sum() <= 2
    assert pd.read_csv(tmp_path / "out" / "abundance.csv", index_col=0)["effect"]["B cells"] > 0.4
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert all(words in report for words in ("<img", "Monocytes", RESPONSE_GENES[0], "edgeR"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--conditions", "control", "sick"], "no condition “sick”"),
        (["--condition", "arm"], "no column “arm”"),
        (["--condition", ""], "two conditions"),
        (["--out", "study.h5ad"], "must be a folder"),
    ],
)
def test_a_mistake_in_a_comparison_writes_nothing(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    data.saved(treated_and_control(400), tmp_path / "study.h5ad")
    assert main(["compare", "study.h5ad", "--out", "out", *options]) == 1
    assert message in capsys.readouterr().err and not Path("out").exists()


def test_embed_clusters_unlabelled_files_as_the_page_does(study, user, tmp_path):
    assert embed(*study, "--out", tmp_path / "out.csv") == 0
    found = pd.read_csv(tmp_path / "out.csv")
    assert list(found["Clusters"]) == user.upload(*study).names
    np.testing.assert_allclose(found[["sspca_1", "sspca_2"]], user.coordinates(), atol=1e-5)
