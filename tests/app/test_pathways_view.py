"""Gene sets on the page: dropping them, choosing a pathway, and taking it all away."""

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.dataset.simulations import RESPONSE_GENES, treated_and_control
from sciviz_dash.exports import exporting
from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands import figure, navigation, pathways, works
from sciviz_dash.session.subjects import ask_for, subject_for
from sciviz_dash.web import tasks
from tests import data

HOSTILE = "=1+<b>signalling</b>"


@pytest.fixture
def gmt(tmp_path):
    sets = data.gene_sets()
    sets[HOSTILE] = sets.pop("HALLMARK_INTERFERON_RESPONSE")
    (tmp_path / "sets.gmt").write_text(data.as_gmt(sets))
    return tmp_path / "sets.gmt"


@pytest.fixture
def study(user):
    return user.attempt(works.open_source(Source(sample="study"))).do(navigation.dismiss())


def drawn(user, exhibit):
    return subject_for(user.context, ask_for(exhibit)).draw(user.context, (400, 400))


def test_from_a_drop_to_the_figure_the_report_and_the_script(study, gmt, tmp_path):
    study.do(navigation.go_to("compare"), navigation.open_tab("pathways"))
    assert any("MSigDB" in study.settle().text(at) for at in tasks.tile_regions())
    study.do(navigation.go_to("explore")).upload(gmt)
    n_genes = len({gene for genes in data.gene_sets().values() for gene in genes})
    assert (
        study.tab.screen.task == "compare"
        and f"{n_genes - 1} of the {n_genes} genes" in study.notice
    )

    volcano = drawn(study, "pathway_genes")
    assert volcano.title == f"{HOSTILE} in Monocyte"
    lit = {gene for mark in volcano.chart.marks[4:] for gene in mark.values}
    assert lit == {*RESPONSE_GENES, "Gene 499", "Gene 500"}
    study.do(pathways.choose_pathway(("NK", "HALLMARK_OTHER_2")))
    assert drawn(study, "pathway_scores").title == "OTHER 2 in NK"
    study.do(pathways.find_pathway("SIGNAL"))
    exhibits = ("pathways", "pathway_genes", "pathway_scores")
    study.do(figure.add_to_figure(tuple(map(ask_for, exhibits))))

    csv = study.export(exporting.export_table("pathways"))
    first = pd.read_csv(csv).iloc[0]
    assert (first["pathway"], first["effect_is"]) == (f"'{HOSTILE}", "treated minus control")
    genes = pd.read_csv(study.export(exporting.export_table("changes")))
    levels = genes[(genes["class"] == "Monocyte") & genes["feature"].isin(lit)].filter(like="CPM")
    scores = first.filter(like="score in").to_numpy(float)
    np.testing.assert_allclose(scores, levels.mean() - levels.mean(axis=None), atol=1e-6)

    saved = study.export(exporting.export_workspace())
    gmt.rename(tmp_path / "moved.gmt")
    work = sv.open(saved)
    work.report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;signalling" in report and HOSTILE not in report and "camera" in report

    folder = tmp_path / "script"
    folder.mkdir()
    (tmp_path / "moved.gmt").rename(folder / "sets.gmt")
    study.run_script(folder)
    assert (folder / "results" / "pathways.csv").read_text() == csv.read_text()
    assert (folder / "results" / "figure.pdf").exists()


def test_a_panel_keeps_its_list_and_the_report_compares_once(study, tmp_path):
    for genes in (RESPONSE_GENES, ("CD3D", "CD3E", "IL7R", "LTB", "CCR7", "NKG7")):
        study.do(pathways.paste_gene_list(", ".join(genes)))
        study.do(figure.add_to_figure((ask_for("pathway_genes"),)))
    assert drawn(study, "pathway_scores").caption.startswith("Not significant: adjusted p")
    first = study.do(figure.update_subfigure(1)).state.subfigures[0]
    assert first.basis.pathways.genes == tuple(RESPONSE_GENES)

    sv.open(study.export(exporting.export_workspace())).report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert report.count("<h3>treated against control") == 1
    assert "Pathways, test 1" in report and "Pathways, test 2" in report


def test_a_gmt_has_two_uses_and_neither_displaces_the_other(study, gmt, tmp_path):
    markers = tmp_path / "types.gmt"
    markers.write_text(data.as_gmt({"Stimulated": RESPONSE_GENES}))

    def uses():
        naming = study.state.marker_lists
        return naming and naming.name, [file.name for file in study.state.pathways.files]

    study.do(navigation.go_to("types")).upload(gmt)
    assert uses() == (None, ["sets.gmt"])
    study.answer("Suggest names from it instead")
    assert uses() == ("sets.gmt", []) and study.tab.screen.task == "types"
    study.upload(markers)
    assert uses() == ("types.gmt", [])
    study.do(navigation.go_to("compare"), navigation.open_tab("pathways")).settle()
    assert any("Test the sets of types.gmt" in study.text(at) for at in tasks.tile_regions())
    study.upload(gmt)
    assert uses() == ("types.gmt", ["sets.gmt"])


def test_sets_dropped_with_their_data_wait_for_it_and_useless_ones_replace_nothing(user, gmt):
    adata = treated_and_control(600)
    user.attempt(works.open_files(user.stored(gmt, data.saved(adata, gmt.with_name("a.h5ad")))))
    kept = user.state.pathways
    assert user.state.title == "a" and kept.files[0].name == "sets.gmt"
    gmt.write_text(data.as_gmt({"KEGG_A": [str(number) for number in range(100, 120)]}))
    assert "Entrez numbers" in user.attempt(works.open_files(user.stored(gmt))).notice
    assert user.state.pathways == kept
    user.attempt(pathways.paste_gene_list("isg15\nifi6\nmx1\noas1\nirf7\nnothing"))
    assert "left out: nothing" in user.notice and user.state.pathways.files == kept.files
