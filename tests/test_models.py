"""Models of several conditions: their scales, their terms, and the columns that clash in them."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import stats

import sciviz_dash as sv
from sciviz_dash.analysis import differences, pseudobulk
from sciviz_dash.analysis.contrast import contrast
from sciviz_dash.analysis.model import Model
from sciviz_dash.analysis.plan import Plan
from sciviz_dash.charts.conditions import share_points
from sciviz_dash.dataset.scales import scale_of
from sciviz_dash.errors import UserError
from sciviz_dash.steps.recipe import Recipe
from tests import data, misleading
from tests.test_study import cells_of, shifted, study_of

DAYS = ["day 0", "day 2", "day 10"]


@pytest.mark.parametrize(
    ("names", "places", "unit"),
    [
        (["3m", "18m", "24m"], [3, 18, 24], "m"),
        (["day -1", "day 2", "day 10"], [-1, 2, 10], "day"),
        (["day-1", "day-2", "day-10"], [1, 2, 10], "day"),
        (["untreated", "6h", "1d"], [0, 6, 24], "h"),
        (["0", "500 nM", "2 µM"], [0, 500, 2000], "nM"),
        (["OVA_0", "OVA_0.005", "OVA_0.05", "OVA_0.5"], [0, 1, 2, 3], "step"),
    ],
)
def test_amounts_are_read_from_names_and_put_in_order(names, places, unit):
    scale = scale_of(names[::-1])
    assert (list(scale.places), list(scale.places.values()), scale.unit) == (names, places, unit)


@pytest.mark.parametrize(
    ("names", "column", "words"),
    [
        (["5m", "15m", "30m"], "time", "unit of time"),
        (["D1", "D3", "D7"], "time", "day"),
        (["2 hrs", "4 hrs", "8 hrs"], "time", "hour"),
        (["1 mM", "2 mM", "4 mM"], "dose", "mM"),
    ],
)
def test_a_slopes_unit_is_spelt_out_where_it_is_known(names, column, words):
    assert scale_of(names).unit_in_words(column) == words


def test_an_m_is_a_month_only_in_ages():
    mice = {"donor": "abcdef", "condition": ["3m", "3m", "18m", "18m", "24m", "24m"]}
    of_ages = study_of(cells_of(**mice, age=[3, 3, 18, 18, 24, 24]))
    assert contrast(of_ages, plan=Plan(test="trend")).per == " per month"
    of_times = study_of(cells_of(**mice, age=[50, 61, 44, 58, 47, 52]))
    assert contrast(of_times, plan=Plan(test="trend")).per == " per unit of condition"


@pytest.mark.parametrize(
    "names",
    [
        ["ctrl", "IL2", "CD3"],
        ["a", "b", "c"],
        ["1h", "2h"],
        ["WT", "sham", "KO1"],
        ["1h", "2nM", "3h"],
    ],
)
def test_other_names_have_no_scale_unless_they_are_an_ordered_factor(names):
    assert scale_of(names) is None
    if len(names) > 2:
        assert list(scale_of(names, ordered=True).places) == names


@pytest.mark.parametrize(
    ("column", "values"),
    [("time.point", DAYS), ("Timepoint", ["T1", "T2", "T3"]), ("dose_uM", [0, 0.25, 0.5])],
)
def test_a_column_of_times_or_doses_is_the_condition(column, values):
    obs = cells_of(sample="abcdef", sex="FMFMFM", **{column: np.repeat(values[::-1], 2)})
    study = study_of(obs)
    assert study.design.condition == column
    assert list(study.scale.places) == study.values("condition") == [*map(str, values)]


def test_a_donor_at_several_time_points_is_several_paired_samples():
    study = study_of(cells_of(patient="pppqqqrrr", **{"time.point": DAYS * 3}))
    assert len(study.table) == 9 and contrast(study, None, Plan(test="trend")).paired


def twelve_samples(paired):
    ages = np.array([31, 64, 45, 52, 28, 70, 39, 58, 61, 33, 47, 55])
    return cells_of(
        sample="abcdefghijkl",
        donor=np.repeat([*"pqrs"], 3) if paired else "mnopqrstuvwx",
        condition=DAYS * 4,
        sex=np.repeat(["F", "M"], 6),
        weight=ages,
    )


def dummies(column):
    return pd.get_dummies(pd.Categorical(column, column.unique()), drop_first=True).to_numpy(float)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("question", ["pair", "any", "trend", "any by sex", "trend by sex"])
def test_each_question_is_that_of_least_squares(paired, question):
    obs = twelve_samples(paired)
    samples = obs.drop_duplicates()
    test, _, between = question.partition(" by ")
    rng = np.random.default_rng(0)
    # Variances so unlike each other that limma borrows next to nothing between markers.
    medians = rng.normal(size=(12, 8)) * 10.0 ** np.arange(-3, 5)
    adata = AnnData(np.repeat(medians, 40, axis=0).astype("f4"), obs)
    asked = {"conditions": DAYS[::2]} if test == "pair" else {"test": test}
    found = sv.compare(
        adata,
        None,
        donor="donor",
        covariates=["weight"],
        between=between or None,
        recipe=Recipe(),
        **asked,
    ).features.set_index("feature")

    days = samples["condition"].str[4:].astype(float).to_numpy()[:, None]
    tested = days if test == "trend" else dummies(samples["condition"])
    rest = [np.ones(12), samples["weight"], *([dummies(samples["donor"])] if paired else [])]
    if test == "pair":
        rest, tested = [*rest, tested[:, :1]], tested[:, 1:]
    if between:
        male = dummies(samples["sex"])
        rest, tested = [*rest, male, tested], tested * male
    null, full = np.column_stack(rest), np.column_stack([*rest, tested])
    fits = [np.linalg.lstsq(terms, medians, rcond=None)[0] for terms in (null, full)]
    without = np.square(medians - null @ fits[0]).sum(axis=0)
    residual = np.square(medians - full @ fits[1]).sum(axis=0)
    n_tested, n_left = tested.shape[1], 12 - np.linalg.matrix_rank(full)
    p_values = stats.f.sf((without - residual) / n_tested / (residual / n_left), n_tested, n_left)
    effects = fits[1][-n_tested:]
    found = found.loc[adata.var_names]
    largest = effects[np.abs(effects).argmax(axis=0), range(8)]
    np.testing.assert_allclose(found["effect"], largest, rtol=1e-3)
    np.testing.assert_allclose(found["p_value"][3:], p_values[3:], atol=0.03)


@pytest.mark.parametrize(
    ("columns", "asked", "message"),
    [
        ({"site": "AABBCC"}, {"covariates": ["sex", "site"]}, "apart from “site”:"),
        ({"age": [0, 0, 2, 2, 10, 10]}, {"covariates": ["age"]}, "apart from “age”"),
        ({"batch": "AAAABB"}, {"batch": "batch"}, "apart from batch"),
        ({"diet": "ABABAA"}, {"between": "diet"}, "“diet” clash.*“day 10” and “B”"),
        ({}, {"between": "sex"}, "asks too much of 6 samples"),
        ({}, {"covariates": ["height"]}, "No column “height”"),
        ({}, {"between": "condition"}, "holds the conditions"),
        ({}, {"between": "sex", "groups": ["F", "X"]}, "no group “X”"),
        ({"condition": "aabbcc"}, {"test": "trend"}, "A trend needs conditions that are"),
        ({}, {"conditions": DAYS[:2]}, "Two conditions make a pair"),
    ],
)
def test_a_model_that_cannot_be_estimated_says_why(columns, asked, message):
    sheet = {"sample": "abcdef", "condition": np.repeat(DAYS, 2), "sex": "FMFMFM"} | columns
    with pytest.raises(sv.UserError, match=message):
        sv.compare(shifted(cells_of(**sheet)), None, **{"test": "any"} | asked)


def test_a_condition_may_not_rest_on_the_one_donor_that_a_covariate_leaves():
    conditions = ["ctrl"] * 4 + ["treated"] * 2
    donors = [f"mouse {7 * at}" for at in range(6)]
    columns = {"donor": donors, "condition": conditions}
    plan = Plan(test="pair", covariates=("sex",))
    assert contrast(study_of(cells_of(**columns, sex="MMMFMF")), plan=plan).test == "pair"
    with pytest.raises(UserError, match="leaves a condition with one donor"):
        contrast(study_of(cells_of(**columns, sex="MMMMMF")), plan=plan)


def test_the_trend_of_variances_gives_limma_trends_answer_in_little_memory():
    import pylimma

    rng = np.random.default_rng(0)
    condition = np.arange(8) % 2
    model = Model(np.column_stack([np.ones(8), condition]), 2 * condition[:, None] - 1, condition)

    def genes(n):
        means = rng.uniform(0, 8, (n, 1))
        spreads = np.exp(-means / 4) * np.sqrt(10 / rng.chisquare(10, (n, 1)))
        return pd.DataFrame(means + spreads * rng.standard_normal((n, 8)))

    levels = genes(1500)
    ours = differences.by_limma(levels, model, robust=False, trend=True).tests["p_value"]
    theirs = pylimma.e_bayes(pylimma.lm_fit(levels.to_numpy(), model.terms), trend=True)
    assert np.corrcoef(np.log(ours), np.log(np.asarray(theirs["p_value"])[:, 1]))[0, 1] > 0.999

    tracemalloc.start()
    differences.by_limma(genes(8000), model, robust=False, trend=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_a_noisier_group_seldom_passes_for_an_interaction():
    sheet = cells_of(sample=range(24), condition=DAYS * 8, sex=["F"] * 6 + ["M"] * 18)
    model = contrast(study_of(sheet), None, Plan(between="sex")).model(np.ones(24, bool))
    spreads = np.where(model.groups == model.groups[0], 4, 1)
    levels = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 24)) * spreads)
    tested = differences.by_limma(levels, model, robust=False)
    assert (tested.tests["p_value"] < 0.05).mean() > 0.2 > 0.12 > (tested.cautious_p < 0.05).mean()


def test_a_refused_model_leaves_the_work_as_it_was():
    work = sv.open(shifted(twelve_samples(False)), quiet=True)
    before = work.compare(covariates=["sex"])
    with pytest.raises(sv.UserError, match="cannot be told apart"):
        work.compare(covariates=["donor"])
    assert work.compare().methods == before.methods


def test_numbers_are_allowed_for_as_numbers_but_codes_are_not():
    obs = twelve_samples(False)
    obs["plate_no"] = obs["weight"] % 3
    obs["age"] = (obs["weight"] % 17).map("{} years".format).mask(obs["sample"] == "a", "unknown")
    tested = contrast(study_of(obs.drop(columns="plate_no")), None, Plan(covariates=("age",)))
    assert "“age” as a number" in tested.in_words and "they lack “age”: “a”" in tested.notes[0]
    assert study_of(obs).covariate("plate_no").dtype == object


def test_only_the_conditions_that_are_compared_decide_the_pairing():
    conditions = ["healthy"] * 3 + ["before"] * 3 + ["after"] * 3
    study = study_of(cells_of(sample="abcdefghi", donor="xyzpqrpqr", condition=conditions))
    assert contrast(study, ("before", "after")).paired
    for apart in (contrast(study, ("healthy", "after")), contrast(study)):
        assert not apart.paired and apart.replicates["donor"].is_unique
        assert "each donor counts once" in apart.notes[0]
    sizes = contrast(study, ("healthy", "after")).replicates["condition"].value_counts()
    assert sizes.to_dict() == {"healthy": 3, "after": 3}


def test_a_second_factor_within_donors_is_no_source_of_replicates():
    sheet = {"donor": np.repeat([*"pqrstu"], 2), "condition": "c" * 6 + "t" * 6}
    study = study_of(cells_of(sample="abcdefghijkl", tissue=["blood", "lung"] * 6, **sheet))
    assert len(contrast(study, None, Plan(covariates=("tissue",))).replicates) == 6
    within = contrast(study, None, Plan(between="tissue"))
    assert within.paired and within.model(np.ones(12, bool)).with_donors().shape == (12, 8)


def test_a_column_that_renames_the_conditions_is_neither_offered_nor_advised():
    obs = cells_of(sample="abcdef", condition=np.repeat(DAYS, 2), stage="xxyyzz", sex="FMFMFM")
    study = study_of(obs)
    assert study.model_columns == study.covariates == ["sex"]
    for plan in (Plan(test="any", between="stage"), Plan(test="any", covariates=("stage",))):
        with pytest.raises(UserError, match="“stage”") as refusal:
            contrast(study, None, plan)
        assert "instead" not in str(refusal.value) and "two conditions" not in str(refusal.value)
    ages = cells_of(sample="abcd", condition=[23, 31, 38, 44], weight=[70, 55, 81, 62])
    assert study_of(ages).covariates == ["weight"]


def test_the_line_of_shares_joins_their_plain_means():
    study = study_of(cells_of(sample="abcdef", condition=np.repeat(DAYS, 2)))
    asked = contrast(study, None, Plan(test="any"))
    shares = pd.DataFrame([[0, 0.4, 0.1, 0.1, 0.2, 0.1]], ["B"], asked.replicates.index)
    line = share_points(shares, pd.DataFrame({"changed": [False]}), asked, "cells").marks[0]
    np.testing.assert_allclose(line.positions[:3, 1] ** 2, [0.2, 0.1, 0.15])


def test_ages_that_no_two_donors_share_open_on_a_trend():
    obs = cells_of(sample="abcdefgh", condition=[23, 31, 38, 44, 52, 60, 67, 79])
    adata = shifted(obs)
    adata.X[:, 0] += obs["condition"].to_numpy()
    work = sv.open(adata, quiet=True)
    surest = work.compare().features.iloc[0]
    assert surest["feature"] == "0" and surest["changed"]
    assert surest["effect"] == pytest.approx(1, abs=0.15)


def test_a_dose_response_and_its_inhibitor_are_found_in_markers_and_gates(tmp_path):
    work = sv.open(data.phospho_panel(n_cells=600), quiet=True)
    responding = {(name, marker) for name in ("CD4 T", "CD8 T") for marker in ("pSTAT5", "CD25")}
    for test in ("trend", "any"):
        found = work.compare(test=test, between="drug")
        changed = found.features.query("changed and abs(effect) > 0.1 and feature != 'CD57'")
        assert set(zip(changed["class"], changed["feature"], strict=True)) == responding
        assert not found.abundance["changed"].any()
    assert "~ dose * drug" in found.methods and "F-test" in found.methods

    work.gate("Responding", cells=work.values("pSTAT5")["pSTAT5"] > 2.2)
    gates = work.compare(("0", "10"), within="gates", groups=("inhibitor", "none"))
    assert gates.abundance["changed"].all() and gates.abundance["effect"].item() > 2
    work.set_comparison(within="classes")
    for name in ("abundance", "changes"):
        work.export(name, tmp_path / "table.csv")
        row = pd.read_csv(tmp_path / "table.csv").iloc[0]
        assert row["effect_is"] == "the change from 0 to 10 in none, minus that in inhibitor"
        assert row["model"].endswith("~ dose * drug")


@pytest.mark.slow
def test_stray_rna_is_set_aside_in_any_model_and_counts_are_summed_once(monkeypatch):
    halves = [misleading.make("ambient", seed) for seed in (0, 1)]
    for number, half in enumerate(halves):
        is_control = half.obs["condition"] == "control"
        half.obs["condition"] = np.where(is_control, "0 h", f"{number + 1} h")
        half.obs["sample"] = half.obs["sample"].astype(str) + f" of {number}"
    work = sv.open(data.concat(halves, index_unique="-"), quiet=True)
    passes = []
    tally = pseudobulk.Tally
    monkeypatch.setattr(pseudobulk, "Tally", lambda *parts: passes.append(1) or tally(*parts))
    for asked in ({"test": "any"}, {"test": "trend"}, {"conditions": ("0 h", "2 h")}):
        features = work.compare(**asked).features
        in_lymphocytes = features[features["class"].isin(["CD4 T", "B", "NK"])]
        assert (in_lymphocytes["contamination"] != "").sum() >= 5
        assert in_lymphocytes["changed"].sum() <= 1
    assert len(passes) == work.labels.nunique() + 1
