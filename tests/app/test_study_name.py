"""A study has a sensible name, which its user can change and which all its outputs carry."""

import json

import pytest

import sciviz_dash as sv
from sciviz_dash.exports import exporting
from sciviz_dash.queries.views import File, Source
from sciviz_dash.session.commands import navigation, works
from sciviz_dash.session.document import Document
from sciviz_dash.session.study_name import name_from_files
from tests import data

TRIO = ["barcodes.tsv.gz", "features.tsv.gz", "matrix.mtx.gz"]


@pytest.mark.parametrize(
    ("paths", "name"),
    [
        (["liver.v2.h5ad"], "liver.v2"),
        (["cells.csv.gz"], "cells"),
        (["liver.h5ad", "sheet.csv"], "liver"),
        (["filtered_feature_bc_matrix.h5"], "filtered_feature_bc_matrix"),
        (TRIO, "10x matrix"),
        ([f"outs/filtered_feature_bc_matrix/{part}" for part in TRIO], "10x matrix"),
        ([f"GSE1_{part}" for part in TRIO], "GSE1"),
        ([f"Lupus 2.0/{sample}/{part}" for sample in "ab" for part in TRIO], "Lupus 2.0"),
        ([f"GSM{n}_aged_lung_{n}_{part}" for n in (1, 2) for part in TRIO], "aged lung"),
        (["spleen_wt.fcs", "spleen_ko.fcs", "samples.xlsx"], "spleen"),
        (["sample_1.fcs", "sample_2.fcs"], "Unnamed study"),
    ],
)
def test_the_files_suggest_a_name(paths, name):
    places = [path.split("/") for path in paths]
    files = [File(name=place[-1], folder=place[:-1]) for place in places]
    assert name_from_files(Source(files=files)) == name


def test_a_files_own_title_comes_first_and_comes_back(user, tmp_path):
    adata = data.counts()
    adata.uns["title"] = "Blood of\nfour donors"
    user.upload(data.saved(adata, tmp_path / "0b75c598.h5ad"))
    assert user.state.title == "Blood of four donors"
    assert user.do(works.name_study("Mine")).state.title == "Mine"
    assert user.do(works.name_study(" ")).state.title == "Blood of four donors"


def test_samples_whose_names_share_nothing_are_counted(user, tmp_path):
    paths = [data.saved(data.table(), tmp_path / f"{name}.csv") for name in ("wt", "ko")]
    assert user.upload(*paths).state.title == "Study of 2 samples"


def test_a_name_is_listed_downloaded_and_undone(counts):
    counts.do(works.name_study("IFN 2.5 h: a/b"), navigation.toggle_drawer("save"))
    assert [work.title for work in counts.workspace.autosave.works()] == ["IFN 2.5 h: a/b"]
    assert "IFN 2.5 h: a/b" in counts.text("summary")
    assert counts.export(exporting.export_workspace()).name == "IFN 2.5 h_ a_b.sciviz"
    assert "too long" in counts.attempt(works.name_study("x" * 201)).notice
    assert counts.attempt(works.undo()).state.title == "counts"


def test_stored_work_without_a_name_opens(counts):
    fields = json.loads(Document(state=counts.state).model_dump_json())
    del fields["state"]["name"]
    assert Document.parse(json.dumps(fields).encode()).state.title == "counts"


@pytest.mark.slow
def test_python_saves_reports_and_replays_the_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = '<b>"Mine"\\'
    work = sv.open(data.saved(data.table(), tmp_path / "panel.csv"), quiet=True)
    work.set_cards("pca")
    work.name = name
    work.save("a.sciviz")
    work.report("a.html")
    work.script("a.py")
    replayed = {}
    exec((tmp_path / "a.py").read_text("utf-8"), replayed)
    assert sv.open("a.sciviz").name == replayed["work"].name == name
    assert "<title>&lt;b&gt;&quot;Mine&quot;\\" in (tmp_path / "a.html").read_text("utf-8")
