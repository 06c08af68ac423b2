"""Response: what it finds, what it must not find, and its measures against independent ones."""

import runpy
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, concat
from sklearn.metrics import roc_auc_score

import sciviz_dash as sv
from sciviz_dash.analysis.markers import Sums
from sciviz_dash.analysis.response.axis import Samples, held_out_axis
from sciviz_dash.analysis.response.levels import Levels
from sciviz_dash.basis.response import all_responses
from sciviz_dash.charts.printing.lettering import whole
from sciviz_dash.charts.response import ranking
from tests import misleading

MONOCYTES = {"CD14+ Mono", "FCGR3A+ Mono"}


def responses(adata):
    return all_responses(sv.open(adata, quiet=True)._driver.context)


def supported(found):
    return set(found.table().query("supported")["class"])


def markers(n_donors=6, *, paired=True, moved=lambda donor: 1.0, shift=4.0, n_cells=100):
    """Two types on 12 markers. In treated T cells, a share of each donor's cells raises M0."""
    rng = np.random.default_rng(0)
    levels = rng.normal(0, 1 if paired else 0.2, (2 * n_donors, 12))
    parts = []
    for sample in range(2 * n_donors):
        treated, donor = divmod(sample, n_donors)
        donor = donor if paired else sample
        X = rng.normal(levels[donor] + rng.normal(0, 0.1, 12), 1, (2 * n_cells, 12))
        X[: round(moved(donor) * n_cells) * treated, 0] += shift
        facts = {"donor": f"P{donor}", "condition": ["control", "treated"][treated]}
        parts.append((X, pd.DataFrame({"label": np.repeat(["T", "B"], n_cells), **facts})))
    values, obs = zip(*parts, strict=True)
    names = pd.DataFrame(index=[f"M{number}" for number in range(12)])
    return AnnData(np.vstack(values), pd.concat(obs, ignore_index=True).rename(index=str), names)


@pytest.mark.parametrize("name", ["paired_response", "ambient"])
def test_monocytes_respond_and_no_other_type_does(name):
    found = responses(misleading.make(name, 0))
    assert "CD14+ Mono" in supported(found) <= MONOCYTES
    strongest = found.tested["CD14+ Mono"].features.index[:2]
    assert strongest.str.startswith(("ISG", "MYELOID")).all()


def test_genes_that_follow_the_ambient_rna_are_named_and_kept_off_the_axis():
    lymphocytes = responses(misleading.make("ambient", 0)).tested["Naive CD4 T"]
    assert sum(gene.startswith("MYELOID") for gene in lymphocytes.ambient) >= 5
    assert not lymphocytes.features.index.str.startswith("MYELOID").any()


@pytest.mark.parametrize("logged", [False, True])
def test_depth_that_follows_the_condition_is_no_response(logged):
    study = misleading.make("no_effect", 1)
    counts = study.X.toarray().astype(int)
    kept = np.where(study.obs["condition"] == "treated", 0.25, 1)[:, None]
    counts = np.random.default_rng(0).binomial(counts, kept)
    study.X = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True)) if logged else counts
    found = responses(study)
    assert len(found.tested) >= 5 and supported(found) == set()
    assert logged or abs(found.table()["score"].mean() - 0.5) < 0.08


@pytest.mark.parametrize("paired", [True, False])
def test_the_score_and_the_share_that_responds(paired):
    found = responses(markers(paired=paired, moved=lambda donor: 0.4, shift=6))
    assert supported(found) == {"T"}
    own = found.tested["T"]
    assert own.features.index[0] == "M0"
    assert own.separation.responding == pytest.approx(0.4, abs=0.13)

    cells = own.samples.iloc[own.cells["sample"]].assign(place=own.cells["place"].to_numpy())
    groups = [part for _, part in cells.groupby("donor")] if paired else [cells]
    areas = [roc_auc_score(part["condition"] == "treated", part["place"]) for part in groups]
    assert own.separation.score == pytest.approx(np.mean(areas))


def test_a_donor_that_responds_the_other_way_is_counted():
    study = markers(8)
    contrary = study.obs.eval("donor == 'P3' and condition == 'treated' and label == 'T'")
    study.X[contrary.to_numpy(), 0] -= 5
    own = responses(study).tested["T"]
    assert own.supported and (own.separation.n_agreeing, own.separation.n_donors) == (7, 8)


def test_a_starred_name_is_whole_on_paper():
    name = "Non-classical monocyte of the lung"
    chart = ranking({name: responses(markers()).tested["T"]}, None)
    assert whole(chart.y.named[0]) == f"*** {name}"


def test_two_donors_a_side_cannot_tell():
    table = responses(markers(2)).table()
    assert not table["supported"].any() and table["p_adjusted"].isna().all()
    assert table["not_tested"].str.contains("3 donors in each condition").all()


def test_a_hidden_donors_conditions_have_no_say_in_where_its_cells_lie():
    rng = np.random.default_rng(0)
    cells = np.repeat(np.arange(8), 30)
    X = rng.normal(size=(240, 60))
    levels = Levels.of_markers([Sums.of(X, np.flatnonzero(cells == own)) for own in range(8)])
    donors = np.arange(8) % 4

    def places(sides):
        design = np.column_stack([np.eye(4)[donors], sides])
        samples = Samples(np.array(sides), donors, design, True, cells)
        return held_out_axis(samples, levels, lambda columns: X[:, columns]).places

    before, after = places([0, 0, 0, 0, 1, 1, 1, 1]), places([1, 0, 0, 0, 0, 1, 1, 1])
    swapped = donors[cells] == 0
    assert np.allclose(before[swapped], after[swapped], atol=1e-5)
    assert not np.allclose(before[~swapped], after[~swapped], atol=0.1)


def test_it_follows_the_pair_and_reaches_the_figure_the_report_and_the_script(tmp_path):
    study = markers(4)
    rested = study[study.obs["condition"] == "control"].copy()
    rested.obs["condition"] = "rested"
    rested.X = rested.X + np.random.default_rng(1).normal(0, 0.1, rested.shape)
    concat([study, rested], index_unique="-").write_h5ad(tmp_path / "study.h5ad")
    work = sv.open(tmp_path / "study.h5ad", quiet=True)
    unchanged = work.compare(("control", "rested"))
    table = work.compare(("control", "treated")).response
    assert list(table["class"]) == ["T", "B"] and list(table["supported"]) == [True, False]
    assert not unchanged.response["supported"].any()

    work.figure.add("response")
    work.figure.add("response_donors", class_name="T")
    work.figure.add("response_features")
    work.report(tmp_path / "report.html")
    assert ("Responds: a signature learnt from other donors fits 4 of 4 donors") in (
        tmp_path / "report.html"
    ).read_text("utf-8")
    work.script(tmp_path / "again.py")
    with chdir(tmp_path):
        assert len(runpy.run_path("again.py")["work"].figure.panels) == 3
    again = pd.read_csv(tmp_path / "results" / "response.csv")
    assert np.allclose(again["score"], table["score"])

    work.explore_response("T")
    assert work.labels.value_counts()[lambda n: n > 0].to_dict() == {"control": 400, "treated": 400}
    work.use_all_cells()
    assert set(work.labels) == {"T", "B"}
