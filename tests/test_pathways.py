"""Pathways: the test against limma's, what it must not report, and the forms of gene sets."""

import gzip
import importlib

import numpy as np
import pandas as pd
import pylimma
import pytest
from scipy import sparse, stats

import sciviz_dash as sv
from sciviz_dash.analysis import camera, differences, gene_matching
from sciviz_dash.analysis.model import Model
from sciviz_dash.dataset.simulations import RESPONSE_GENES, treated_and_control
from sciviz_dash.errors import UserError
from sciviz_dash.io import read_gene_sets
from tests import data

INTERFERON = "HALLMARK_INTERFERON_RESPONSE"
CONDITIONS = np.arange(8) % 2
DESIGN = np.column_stack([np.ones(8), np.arange(8) < 3, CONDITIONS])


def modules(rng, n_samples=8):
    """Levels of 1,600 genes, and 40 sets of them. Each set's genes correlate, by up to 0.15."""
    members = np.kron(np.eye(40), np.ones(40))[:, :1600] * (rng.random((40, 1600)) < 0.8)
    shared = rng.normal(size=(40, n_samples)) * rng.uniform(0, 0.42, (40, 1))
    return sparse.csr_array(members), rng.normal(size=(1600, n_samples)) + members.T @ shared


def by_limma(levels, terms, n_tested=1):
    model = Model(terms, 2 * terms[:, -n_tested:] - 1, np.zeros(len(terms), int))
    return differences.by_limma(pd.DataFrame(levels), model, robust=False)


def inflation_of(members, levels):
    residuals = camera.scaled_residuals(levels, DESIGN)
    return camera.moderated(camera.estimated_inflation(members, residuals), members)


def test_all_sets_at_once_get_what_limma_gives_each():
    members, levels = modules(np.random.default_rng(0))
    index = dict(enumerate(np.flatnonzero(row) for row in members.toarray()))
    scores = camera.gene_scores(by_limma(levels, DESIGN))[:, 0]
    # camera scales each gene's residuals by their own size.
    residuals = camera.scaled_residuals(levels, DESIGN)
    residuals /= np.sqrt(np.mean(residuals**2, axis=1, keepdims=True))
    own = camera.estimated_inflation(members, residuals)
    t, p_values = camera.camera(members, scores, own)
    expected = pylimma.camera(levels, index, DESIGN, inter_gene_cor=None, sort=False)
    np.testing.assert_allclose(p_values, expected["p_value"], rtol=1e-4)
    assert list(np.where(t > 0, "Up", "Down")) == list(expected["direction"])
    correlations = (own.factors - 1) / (members.sum(axis=1) - 1)
    np.testing.assert_allclose(correlations, expected["correlation"], atol=1e-9)


def test_correlated_sets_pass_by_chance_far_less_often_than_by_cameras_default():
    ours, default = [], []
    for seed in range(60):
        members, levels = modules(np.random.default_rng(seed))
        scores = camera.gene_scores(by_limma(levels, DESIGN))[:, 0]
        estimated = inflation_of(members, levels)
        fixed = camera.Inflation(1 + 0.01 * (members.sum(axis=1) - 1), np.full(40, np.inf))
        for inflation, passed in ((estimated, ours), (fixed, default)):
            p_values = camera.camera(members, scores, inflation)[1]
            passed.append(stats.false_discovery_control(p_values).min() < 0.05)
    assert np.mean(ours) < 0.15
    assert np.mean(default) > 0.5


def test_copies_of_one_set_do_not_vouch_for_each_other():
    members, levels = modules(np.random.default_rng(0))
    copies = members[[0] * 30]
    inflation = inflation_of(copies, levels)
    np.testing.assert_allclose(inflation.degrees_of_freedom, 5)


def test_each_term_of_a_joint_test_gets_normal_scores():
    terms = np.column_stack([np.ones(12), np.eye(3)[np.arange(12) % 3, 1:]])
    levels = np.random.default_rng(0).normal(size=(4000, 12))
    levels[:40] += 3 * terms[:, 2]
    scores = camera.gene_scores(by_limma(levels, terms, 2))
    np.testing.assert_allclose(scores[40:].std(axis=0), 1, atol=0.06)
    assert abs(scores[:40, 0].mean()) < 0.6 and scores[:40, 1].mean() > 3


@pytest.fixture(scope="module")
def study():
    return treated_and_control(2400, 0, n_donors=12)


def changed(table):
    rows = table[table["changed"]]
    return set(zip(rows["class"], rows["pathway"], rows["direction"], strict=True))


def test_pathways_follow_the_question(study):
    def tested(adata, **question):
        return sv.compare(adata, sample="donor", **question).pathways(data.gene_sets())

    up, down = ({("Monocyte", INTERFERON, way)} for way in ("up", "down"))
    pair = tested(study, batch="batch")
    assert list(pair)[:6] == ["class", "pathway", "direction", "p_value", "p_adjusted", "changed"]
    assert changed(pair) == up and pair["n_genes"][0] == 10
    assert pair.attrs["unmatched"] == "ABSENT1"
    assert changed(tested(study, conditions=("treated", "control"))) == down

    donors = study.obs["donor"].cat.codes.to_numpy()
    doses = study.copy()
    doses.obs["condition"] = np.array(["0 nM", "1 nM", "8 nM", "9 nM"])[donors // 3]
    assert changed(tested(doses, test="trend")) == changed(tested(doses, test="any")) == up
    assert tested(doses, test="any")["comparing"][0] in ("8 nM against 0 nM", "9 nM against 0 nM")
    assert not changed(tested(doses, conditions=("8 nM", "9 nM")))

    paired = study.copy()
    paired.obs["patient"] = (donors % 6).astype(str)
    assert changed(tested(paired, donor="patient")) == up


def test_an_interaction_finds_a_response_of_one_group_only():
    adata = treated_and_control(3200, 1, n_donors=16)
    # Donors 8 to 15 respond. Half of those that do not are called treated too.
    donors = adata.obs["donor"].cat.codes.to_numpy()
    adata = adata[donors < 12].copy()
    arms = donors[donors < 12] // 2
    adata.obs["condition"] = np.where(arms >= 3, "treated", "control")
    adata.obs["genotype"] = np.where(np.isin(arms, [0, 1, 3]), "WT", "KO")
    compared = sv.compare(adata, sample="donor", between="genotype", groups=("WT", "KO"))
    assert changed(compared.pathways(data.gene_sets())) == {("Monocyte", INTERFERON, "up")}


def test_a_list_of_genes_is_tested_whatever_its_case(study):
    compared = sv.compare(study, sample="donor", batch="batch")
    table = compared.pathways(genes=[gene.capitalize() for gene in RESPONSE_GENES])
    assert changed(table) == {("Monocyte", "Pasted list", "up")}
    with pytest.raises(UserError, match="a set needs 5"):
        compared.pathways(genes=RESPONSE_GENES[:3])
    with pytest.raises(UserError, match="no gene sets"):
        compared.pathways()


def test_another_classs_rna_makes_no_pathway(study):
    adata = study.copy()
    for donor in adata.obs["donor"].unique():
        cells = (adata.obs["donor"] == donor).to_numpy()
        soup = np.asarray(adata.X[cells].mean(axis=0)).ravel()
        adata.X[cells] += np.random.default_rng(0).poisson(0.25 * soup, adata.X[cells].shape)
    table = sv.compare(adata, sample="donor", batch="batch").pathways(data.gene_sets())
    assert changed(table) == {("Monocyte", INTERFERON, "up")}
    assert "Monocyte" in set(table["contamination"])


@pytest.mark.slow
def test_interferon_leads_in_the_planted_monocytes(shared, monkeypatch):
    monkeypatch.syspath_prepend(shared)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    planted = importlib.import_module("plant_study")
    adata = planted.good_cells(planted.plant(0))
    adata.obs_names_make_unique()
    table = sv.compare(adata, "cell_type", batch="batch").pathways(
        shared / "gene_sets/hallmark.gmt"
    )
    first = table[table["class"] == "CD14+ Mono"].iloc[0]
    assert "INTERFERON" in first["pathway"] and first["direction"] == "up"


SETS = {"T, activated | 5' end": ["CD3E", "CD69"], "β cells": ["INS", "MAFA", "PDX1"]}
PLAIN = data.as_gmt(SETS)
SAVED = {
    "windows.gmt": ("\ufeff" + PLAIN.replace("\n", "\t\t\r\n") + "\t\t\r\n").encode(),
    "old mac.gmt": PLAIN.replace("\n", "\r").encode(),
    "unicode.gmt.txt": PLAIN.encode("utf-16"),
    "packed.gmt.gz": gzip.compress(PLAIN.encode()),
    "quoted.GMT": ('"' + PLAIN.strip().replace("\t", '"\t"').replace("\n", '"\n"') + '"').encode(),
    "open quote.gmt": PLAIN.replace("\tna", '\t"a; b').encode(),
    "enrichr.gmt": PLAIN.replace("\tna", "\t").replace("\n", ",1.0\n").encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_gmt_as_people_save_it(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name])
    assert read_gene_sets(tmp_path / name) == SETS


@pytest.mark.parametrize(
    ("text", "cause"), [("<!DOCTYPE html>\n<p>Log in", "web page"), ("A\nB\n", "tabs between")]
)
def test_what_is_no_gmt_says_so(text, cause, tmp_path):
    (tmp_path / "h.gmt").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_gene_sets(tmp_path / "h.gmt")


NAMES = {
    "symbols": [f"Ifit{n}" for n in range(6)],
    "Ensembl ids": [f"ENSG0000018574{n}" for n in range(6)],
    "Entrez numbers": [f"343{n}" for n in range(6)],
}


@pytest.mark.parametrize("theirs", NAMES)
@pytest.mark.parametrize("ours", NAMES)
def test_genes_match_by_any_name_that_the_data_has_or_the_cause_is_named(ours, theirs):
    words = [f"{name}.7" if "ENS" in name else name.upper() for name in NAMES[theirs]]
    sets = {"set": [*words, words[0].lower()]}
    bare = pd.DataFrame(index=NAMES[ours])
    columns = ["gene_symbols", "gene_ids", "ENTREZID"]
    whole = bare.assign(**dict(zip(columns, NAMES.values(), strict=True)))
    whole["ENTREZID"] = whole["ENTREZID"].astype(float)
    matched = gene_matching.matched(sets, whole)
    assert list(matched.genes_of("set")) == NAMES[ours] and matched.members.sum() == 6
    if ours != theirs:
        with pytest.raises(UserError, match=f"are {theirs}, .* has {ours},"):
            gene_matching.require_enough(gene_matching.matched(sets, bare), "a.gmt")
