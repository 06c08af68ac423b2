"""What counts as a replicate, a pair, a reference level and a change."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, concat
from scipy import stats

import sciviz_dash as sv
from sciviz_dash.analysis import differences
from sciviz_dash.analysis.clustering import cluster
from sciviz_dash.analysis.contrast import contrast
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.analysis.shares import abundance
from sciviz_dash.analysis.significance import check_splits
from tests import data, misleading
from tests.test_study import cells_of, shifted, study_of


def contrast_of(**columns):
    return contrast(study_of(cells_of(**columns)))


def sizes(tested):
    return [int((tested.replicates["condition"] == name).sum()) for name in tested.conditions]


@pytest.mark.parametrize("pattern", ["{}_S1_L00{}", "{} lane {}", "{}-techrep{}"])
def test_lanes_are_no_replicates(pattern):
    names = [pattern.format(side, lane) for side in ("WT", "KO") for lane in (1, 2, 3)]
    with pytest.raises(sv.UserError, match=r"has 1 donor.*only in the lane"):
        contrast_of(sample=names, condition=["WT"] * 3 + ["KO"] * 3)


def test_the_user_can_say_that_lanes_are_donors():
    names = [f"{side}_L00{lane}" for side in "ct" for lane in (1, 2, 3)]
    work = sv.open(shifted(cells_of(sample=names, condition="cccttt")), quiet=True)
    [[answer]] = work.questions.values()
    work.answer(answer)
    assert work.samples["donor"].nunique() == 6


@pytest.mark.parametrize("column", ["mouse", "replicate", "animal"])
def test_mice_that_are_numbered_within_each_genotype_are_no_pairs(column):
    tested = contrast_of(
        sample="abcdefgh", genotype=["WT"] * 3 + ["KO"] * 5, **{column: "12312345"}
    )
    assert not tested.paired and sizes(tested) == [3, 5]


def test_patients_who_are_numbered_alike_before_and_after_are_pairs():
    assert contrast_of(
        sample="abcdef", patient="123123", condition=["pre"] * 3 + ["post"] * 3
    ).paired


@pytest.mark.parametrize("nobody", ["doublet", "unassigned", "NA", "Negative"])
def test_a_placeholder_is_no_donor(nobody):
    tested = contrast_of(donor=["P", "Q", nobody] * 2, condition="cccttt")
    assert sizes(tested) == [2, 2] and "they lack a donor" in " ".join(tested.notes)


def test_batches_are_no_donors():
    with pytest.raises(sv.UserError, match="cells are not replicates"):
        contrast_of(batch="ABCABC", condition="cccttt")


def test_a_donor_on_both_sides_of_an_unpaired_test_counts_once():
    tested = contrast_of(sample="abcdefgh", donor="pqrsptuv", condition="cccctttt")
    assert not tested.paired and tested.replicates["donor"].is_unique
    assert "each donor counts once" in " ".join(tested.notes)


@pytest.mark.parametrize(
    ("trait", "follows"),
    [
        ({"sex": "FFFMMM"}, True),
        ({"sex": "FMFMFM"}, False),
        ({"sex": "cccttt"}, False),
        ({"age": [24, 31, 28, 66, 70, 59]}, True),
        ({"age": [24, 66, 59, 31, 70, 28]}, False),
    ],
)
def test_a_sex_or_age_that_follows_the_condition_is_named_and_gets_no_tick(trait, follows):
    obs = cells_of(sample="abcdef", condition="cccttt", **trait)
    assert ("follows the condition" in " ".join(contrast(study_of(obs)).notes)) == follows
    assert sv.verdict(shifted(obs, 40), "condition", "pca").tone == ("mixed" if follows else "good")


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (["BCRXL", "Ref"], ("Ref", "BCRXL")),
        (["young", "aged"], ("young", "aged")),
        (["treated", "control"], ("control", "treated")),
    ],
)
def test_a_reference_comes_first_and_otherwise_the_files_own_order_holds(levels, expected):
    obs = cells_of(sample="abcdef", condition=np.repeat(levels, 3))
    obs["condition"] = pd.Categorical(obs["condition"], levels)
    assert contrast(study_of(obs)).conditions == expected


def test_fpkm_is_not_tested_as_counts():
    study = misleading.make("no_effect", seed=0)
    counts = study.X.toarray()
    lengths = np.random.default_rng(0).lognormal(0.7, 0.7, study.n_vars)
    study.X = 1e6 * counts / counts.sum(axis=1, keepdims=True) / lengths
    with pytest.raises(sv.UserError, match="not counts"):
        _ = sv.compare(study).features


def changed_shares(sizes):
    """The classes that get a star, from their numbers of cells in three donors a side."""
    samples = cells_of(1, sample="abcdef", condition="cccttt")
    parts = [
        samples.loc[samples.index.repeat(own)].assign(label=name) for name, own in sizes.items()
    ]
    obs = pd.concat(parts, ignore_index=True)
    codes, names = pd.factorize(obs["label"])
    tested = contrast(study_of(obs.drop(columns="label")))
    tests = abundance(tested, Populations.of_classes(codes, list(names))).tests
    return sorted(tests.index[tests["changed"]])


def test_a_share_that_doubles_does_not_follow_from_a_small_one_that_falls():
    sizes = {
        "T": [600] * 6,
        "M": [300] * 6,
        "B": [110, 90, 60, 190, 150, 240],
        "N": [90] * 3 + [20] * 3,
    }
    sizes |= {name: [100] * 6 for name in "UVW"}
    assert changed_shares(sizes) == ["B", "N"]


@pytest.mark.parametrize(("n_parts", "n_cells"), [(1, 300), (1, 2400), (12, 100)])
def test_a_type_that_rises_is_the_cause_however_large_or_finely_cut(n_parts, n_cells):
    rng = np.random.default_rng(0)
    rising = {f"M{part:02}": n_cells * np.repeat([0.5, 1.5], 3) for part in range(n_parts)}
    means = rising | {name: np.full(6, 500) for name in "TUVWX"}
    sizes = {name: rng.poisson(own) for name, own in means.items()}
    changed = changed_shares(sizes)
    assert changed and set(changed) <= set(rising)


def test_conditions_whose_cells_have_no_class_are_refused():
    obs = cells_of(sample="abcdefg", condition="ccctttu", label=[None] * 6 + ["T"])
    obs.iloc[-20:, -1] = "B"
    adata = AnnData(np.random.default_rng(0).normal(size=(len(obs), 8)).astype("f4"), obs)
    with pytest.raises(sv.UserError, match="nothing to compare"):
        sv.compare(adata, conditions=("c", "t"))


def test_holms_weights_share_out_the_level():
    p_values = np.array([0.04, 0.01, 0.03])
    np.testing.assert_allclose(differences.holm(p_values), [0.06, 0.03, 0.06])
    weights = np.array([8.0, 1, 1])
    np.testing.assert_allclose(differences.holm(p_values, weights), [0.05, 0.05, 0.05])


@pytest.mark.slow
def test_stray_cells_of_a_type_that_becomes_commoner_are_contamination():
    study = misleading.make("one_type_rises", seed=0)
    monocytes = np.flatnonzero(study.obs["label"] == "CD14+ Mono")
    study.obs.iloc[monocytes[::25], study.obs.columns.get_loc("label")] = "Naive CD4 T"
    compared = sv.compare(study)
    passing = compared.features.query("p_adjusted < 0.05")
    assert (passing["contamination"] == "CD14+ Mono").sum() >= 5 and not passing["changed"].any()
    shares = compared.abundance.set_index("class")
    assert list(shares.index[shares["changed"]]) == ["CD14+ Mono"]
    assert shares.loc["B", "p_adjusted"] < 0.05 and shares.loc["B", "follows"] == "CD14+ Mono"


@pytest.mark.slow
def test_a_new_population_does_not_differ_from_the_strays_that_stand_in_for_it():
    study = misleading.make("new_population", seed=0)
    monocytes = study.obs.query("label == 'CD14+ Mono' and condition == 'control'")
    study.obs.loc[monocytes.groupby("sample").head(10).index, "label"] = "FCGR3A+ Mono"
    study = concat([study, misleading.make("new_population", seed=1)], index_unique="+")
    passing = sv.compare(study).features.query("p_adjusted < 0.05")
    assert (passing["contamination"] == "CD14+ Mono").sum() >= 25 and passing["changed"].sum() <= 1


@pytest.mark.slow
def test_a_type_that_both_expands_and_responds_keeps_its_genes():
    study = concat([misleading.make("no_effect", seed) for seed in (0, 1)], index_unique="+")
    of_nk = study.obs["label"] == "NK"
    treated = study.obs["condition"] == "treated"
    counts = study.to_df()
    counts.loc[of_nk & treated, misleading.RAISED] *= 8
    study.X = counts.to_numpy()
    changed = sv.compare(
        study[~of_nk | treated | (np.arange(study.n_obs) % 4 == 0)].copy()
    ).features
    assert (
        changed.query("changed and `class` == 'NK'")["feature"].isin(misleading.RAISED).sum() >= 8
    )


@pytest.mark.slow
def test_a_gene_that_one_cell_of_each_donor_has_much_of_is_not_a_change():
    study = misleading.make("no_effect", seed=0)
    counts = study.to_df()
    treated = study.obs.query("condition == 'treated' and label == 'B'")
    counts.loc[treated.drop_duplicates("sample").index, "GENE3"] = 2000
    counts.loc[treated.index, "GENE4"] = 50
    study.X = counts.to_numpy()
    tests = sv.compare(study).features.set_index(["class", "feature"]).loc["B"]
    assert tests.loc["GENE3", "p_adjusted"] < 0.05 and tests.loc["GENE3", "few_cells"]
    assert list(tests.index[tests["changed"]]) == ["GENE4"]


@pytest.mark.slow
def test_genes_with_an_outlying_cell_cost_the_others_no_power():
    study = misleading.make("no_effect", seed=0)
    counts = study.to_df()
    counts.loc[study.obs["condition"] == "treated", misleading.RAISED] *= 3
    p_values = []
    for n_spiky in (0, 50):
        for number in range(n_spiky):
            counts.iloc[29 * number, -1 - number] = 1500
        study.X = counts.to_numpy()
        tests = sv.compare(study, None).features.set_index("feature")
        p_values.append(np.log(tests.loc[misleading.RAISED, "p_value"]).mean())
    assert p_values[1] < 0.75 * p_values[0]


@pytest.mark.slow
def test_many_pairs_are_tested_on_their_differences():
    rng = np.random.default_rng(0)
    n_pairs = 200
    rates = np.tile(rng.lognormal(1, 0.5, (n_pairs, 150)), (2, 1))
    rates[n_pairs:, :5] *= 1.3
    obs = cells_of(
        10, donor=[f"P{n:03}" for n in range(n_pairs)] * 2, condition="c" * n_pairs + "t" * n_pairs
    )
    adata = AnnData(rng.poisson(np.repeat(rates, 10, axis=0)).astype("f4"), obs)
    compared = sv.compare(adata, None, "donor", donor="donor")
    tests = compared.features.set_index("feature").loc[adata.var_names]
    assert (
        "limma-trend" in compared.methods
        and tests["changed"][:5].all()
        and tests["changed"].sum() <= 7
    )
    sums = np.log2(adata.X.reshape(2, n_pairs, 10, -1).sum(axis=2) + 0.5)
    sums -= sums[:, :, 5:].mean(axis=2, keepdims=True)
    t = stats.ttest_rel(sums[1], sums[0]).statistic
    ours = np.sign(tests["effect"]) * stats.t.isf(tests["p_value"] / 2, 400)
    assert np.corrcoef(t, ours)[0, 1] > 0.98


def test_cells_that_differ_only_in_depth_are_shallow_and_not_distinct():
    deep = data.counts(900, 1500)
    shallow = data.counts(900, 1500, seed=1)
    shallow = shallow[shallow.obs["cell_type"] == "T"].copy()
    shallow.X.data = (
        np.random.default_rng(0).binomial(shallow.X.data.astype(int), 0.15).astype("f4")
    )
    both = concat([deep, shallow], index_unique="-")
    y = np.r_[deep.obs["cell_type"].cat.codes, np.full(shallow.n_obs, 3)]
    spaces = sv.preprocess(both).spaces
    splits = {(s.a, s.b): s for s in check_splits(spaces.reduced, y, genes=spaces.named)}
    assert splits[2, 3].p_value < 0.05 and splits[2, 3].shallow == 3
    assert [pair for pair, split in splits.items() if not split.supported] == [(2, 3)]


def test_a_type_with_fewer_cells_than_neighbours_gets_a_cluster_and_no_cell_is_alone():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(3000, 10)), rng.normal(6, 1, (7, 10))])
    codes = cluster(X)
    assert list(np.flatnonzero(codes == codes[-1])) == list(range(3000, 3007))
    assert np.bincount(codes).min() == 7


def test_repeated_cells_are_no_rare_types():
    rng = np.random.default_rng(0)
    originals = rng.integers(350, size=2800)
    X = rng.normal(size=(350, 10))[originals] + rng.normal(0, 0.05, (2800, 10))
    assert cluster(X, genes=rng.poisson(0.1, (350, 300))[originals]).max() < 50


def test_a_rare_type_at_the_edge_of_another_gets_a_cluster_only_by_genes_of_its_own():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2400, 4))
    X[:1800, 0] += np.repeat([20, 40, 60], 600)
    X[-30:] = X[-30:] / 2 + [0, 2.5, 0, 0]
    counts = rng.poisson(0.1, (2400, 300))
    plain = cluster(X)
    assert np.bincount(plain).min() > 200 and (cluster(X, genes=counts) == plain).all()
    counts[-30:, :5] += 2
    codes = cluster(X, genes=counts)
    rarest = codes == codes.max()
    assert rarest[-30:].sum() >= 20 and rarest.sum() < 100


def test_the_reference_files_get_their_right_designs(shared):
    def compared(name):
        return sv.open(shared / "cases" / name, quiet=True).compare()

    assert "paired within 2 donors" in compared("demux_doublet_as_donor").methods
    assert "(6 donors) against WT (3)" in compared("replicate_numbers_restart").methods
    assert compared("reference_level").conditions == ("Ref", "BCRXL")
    assert "not counts" in " ".join(compared("fpkm").notes)
