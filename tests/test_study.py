"""A study's design, and what it lets the cells prove."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

import sciviz_dash as sv
from sciviz_dash.analysis import replicates
from sciviz_dash.dataset.design import Design, recognise
from sciviz_dash.dataset.simulations import treated_and_control
from sciviz_dash.dataset.study import Study
from sciviz_dash.methods.run import Cancelled, Run
from sciviz_dash.steps import harmony
from sciviz_dash.steps.projection import project


def cells_of(n_each=40, **columns):
    """Annotations from a value for each sample."""
    table = pd.DataFrame({name: list(values) for name, values in columns.items()})
    return table.loc[table.index.repeat(n_each)].reset_index(drop=True).rename(index=str)


def study_of(obs):
    return Study.of(obs, recognise(obs))


def shifted(obs, effect=0, seed=0):
    """Eight markers, on which each sample sits somewhere of its own."""
    rng = np.random.default_rng(seed)
    samples = obs.groupby(list(obs)).ngroup().to_numpy()
    X = rng.normal(size=(len(obs), 8)) + 2 * rng.normal(size=(samples.max() + 1, 8))[samples]
    X[:, 0] += effect * (obs["condition"] == "t")
    return AnnData(X.astype("f4"), obs)


@pytest.fixture(scope="module")
def simulated():
    return treated_and_control(1600)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"sample": "abcdef", "arm": "xxxyyy"}, {"sample": "sample", "condition": "arm"}),
        (
            {"sample": "abcdef", "arm": "xxxyyy", "who": "pqrpqr", "sex": "mfmmfm"},
            {"sample": "sample", "condition": "arm", "donor": "who"},
        ),
        ({"sample": "abcdef", "one": "xxxyyy", "two": "uvuvuv"}, {"sample": "sample"}),
        ({"stim": "xxxyyy", "tube": "abcdef"}, {"sample": "tube", "condition": "stim"}),
        ({"stim": "xxxyyy", "cell_type": "abcdef"}, {"condition": "stim"}),
        ({"donor": "abcd", "tissue": "xxyy"}, {"donor": "donor", "condition": "tissue"}),
        ({"donor": "aabb", "tissue": "xyxy"}, {"donor": "donor"}),
        (
            {"sample": "abcdef", "condition": "xxxyyy", "replicate": "123123"},
            {"sample": "sample", "condition": "condition"},
        ),
    ],
)
def test_columns_are_recognised_by_how_they_nest(columns, expected):
    assert recognise(cells_of(**columns)) == Design(**expected)


def test_a_pool_of_donors_is_several_samples_and_missing_values_are_kept_apart():
    obs = cells_of(sample="PPQQQ", donor=["d1", "d10", "d1", "d2", None], condition="cctt" + "t")
    study = study_of(obs)
    assert list(study.table.index) == ["P · d1", "P · d10", "Q · d1", "Q · d2", "Q · unknown"]
    assert list(study.table["donor"].iloc[study.samples].fillna("")) == list(obs.donor.fillna(""))
    assert (study.codes("donor")[-40:] == -1).all()


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"condition": "ct"}, "no donors are known"),
        ({"sample": "ab", "condition": "ct"}, "cannot be told apart"),
        ({"sample": "abcd", "condition": "cctt"}, "too few donors"),
        ({"sample": "abcdef", "condition": "cttttt"}, "too few donors"),
        ({"donor": "abab", "condition": "cctt"}, "too few donors"),
        ({"sample": "abcdefgh", "donor": "ppqqrrss", "condition": "cccctttt"}, "too few donors"),
        ({"sample": "abcdef", "condition": "cccttt", "batch": "AAABBB"}, "cannot be told apart"),
        ({"sample": "abcdef", "condition": "cccttt", "batch": "AABCCD"}, "cannot be told apart"),
    ],
)
def test_a_study_that_cannot_tell_says_so_however_large_the_effect(columns, words):
    found = sv.verdict(shifted(cells_of(**columns), effect=40), "condition", "pca")
    assert (found.supported, found.tone) == (False, "unsure")
    assert found.text.startswith("Cannot tell") and words in found.text


@pytest.mark.slow
@pytest.mark.parametrize(
    "columns",
    [
        {"sample": "abcdef", "condition": "cccttt"},
        {"sample": "abcdef", "condition": "cccttt", "batch": "uvwxyz"},
        {"donor": "abcdabcd", "condition": "cccctttt"},
    ],
)
def test_donors_that_differ_are_no_effect_but_one_that_they_share_is(columns):
    obs = cells_of(**columns)
    null = [sv.verdict(shifted(obs, seed=seed), "condition", "pca") for seed in range(40)]
    assert sum(found.supported for found in null) <= 2
    by_cells = sv.held_out_accuracy(sv.estimator("pca"), shifted(obs).X, obs["condition"])
    assert by_cells > 0.85
    found = sv.verdict(shifted(obs, effect=40), "condition", "pca")
    assert found.supported and found.tone == "good" and "on unseen donors" in found.text


def test_a_column_can_be_named_as_the_donor():
    adata = shifted(cells_of(condition="cccttt", x=range(6)), effect=40)
    assert not sv.verdict(adata, "condition", "pca").supported
    assert sv.verdict(adata, "condition", "pca", donor="x").supported
    with pytest.raises(sv.UserError, match="no column “y”"):
        sv.verdict(adata, "condition", "pca", donor="y")


@pytest.mark.parametrize(
    ("homes", "origin"),
    [
        ("abcdefgh", None),
        ("aceg", replicates.Origin("batch A", is_batch=True)),
        ("b", replicates.Origin("batch B", is_batch=True)),
        ("ab", replicates.Origin("2 of 8 samples")),
        ("efgh", None),  # all the treated donors
        ("ef", replicates.Origin("2 of 8 samples")),
    ],
)
def test_a_class_from_one_batch_or_a_few_samples_is_flagged(homes, origin):
    obs = cells_of(200, sample="abcdefgh", condition="cccctttt", batch="AB" * 4)
    y = ((np.arange(len(obs)) % 4 == 0) & obs["sample"].isin(list(homes))).to_numpy(int)
    assert replicates.confined_classes(study_of(obs), y).get(1) == origin


def test_a_class_with_fewer_cells_than_there_are_samples_is_not_flagged_for_that():
    study = study_of(cells_of(20, sample=[f"s{number}" for number in range(200)]))
    y = np.random.default_rng(0).integers(60, size=4000)
    assert replicates.confined_classes(study, y) == {}


def test_classes_whose_shares_merely_vary_are_not_flagged():
    study = study_of(cells_of(300, sample="abcdef", batch="AAABBB"))
    rng = np.random.default_rng(0)
    flagged = 0
    for _ in range(30):
        shares = np.geomspace(1, 0.01, 10) * rng.lognormal(0, 0.4, (6, 10))
        y = np.concatenate([rng.choice(10, 300, p=own / own.sum()) for own in shares])
        flagged += len(replicates.confined_classes(study, y))
    assert flagged <= 3


def neighbours_share(Z, values):
    values = np.asarray(values)
    nearest = NearestNeighbors(n_neighbors=15).fit(Z).kneighbors(return_distance=False)
    return np.mean(values[nearest] == values[:, None])


@pytest.mark.parametrize("most_fitted", [harmony.MOST_FITTED, 500])
def test_harmony_mixes_the_batches_and_keeps_the_types(simulated, most_fitted, monkeypatch):
    monkeypatch.setattr(harmony, "MOST_FITTED", most_fitted)
    np.random.seed(5)
    before = sv.preprocess(simulated)
    after = sv.preprocess(simulated, sv.suggest(simulated).but(integrate="donor"))
    assert np.random.random() == np.random.RandomState(5).random()
    obs = simulated.obs
    assert neighbours_share(before.spaces.reduced, obs["batch"]) > 0.9
    assert neighbours_share(after.spaces.reduced, obs["batch"]) < 0.6
    assert neighbours_share(after.spaces.reduced, obs["label"]) > 0.97
    assert (after.measured != before.spaces.named).nnz == 0
    assert "Harmony" in after.steps[-1]
    assert after.space_name == f"{after.spaces.reduced.shape[1]} corrected PCs"
    assert any("Symphony" in note for note in after.left_out) == (most_fitted == 500)


def test_a_second_file_from_a_new_batch_is_placed_among_its_own_types(simulated):
    first = simulated[simulated.obs["batch"] == "A"].copy()
    second = simulated[simulated.obs["batch"] == "B"].copy()
    del second.obs["donor"]
    rng = np.random.default_rng(0)
    second.X = rng.binomial(second.X.astype(int), rng.uniform(0.2, 1, second.n_vars)).astype("f4")
    is_second = np.repeat([False, True], [first.n_obs, second.n_obs])
    alike = {}
    for integrate in (None, "donor"):
        features = sv.preprocess(first, sv.suggest(first).but(integrate=integrate))
        placed = project(features, second).spaces.reduced
        alike[integrate] = neighbours_share(np.vstack([features.spaces.reduced, placed]), is_second)
    assert alike["donor"] < min(0.65, alike[None] - 0.1)
    types = KNeighborsClassifier().fit(features.spaces.reduced, first.obs["label"])
    assert types.score(placed, second.obs["label"]) > 0.97


def test_correction_reports_its_progress_and_can_be_cancelled(simulated, capsys):
    def progress(fraction, message):
        if message == "Correcting batches" and fraction > 0.1:
            raise Cancelled

    recipe = sv.suggest(simulated).but(integrate="batch")
    with pytest.raises(Cancelled):
        sv.preprocess(simulated, recipe, run=Run(progress=progress))
    assert capsys.readouterr().err == ""


def test_what_cannot_be_corrected_is_said(simulated):
    recipe = sv.suggest(simulated)
    with pytest.raises(sv.UserError, match="no column “lane”"):
        sv.preprocess(simulated, recipe.but(integrate="lane"))
    one = (simulated.obs["batch"] == "A").to_numpy()
    found = sv.preprocess(simulated, recipe.but(integrate="batch"), cells=one)
    assert "all of one batch" in found.left_out[-1] and "Harmony" not in " ".join(found.steps)


def test_types_that_each_fill_a_batch_of_their_own_stay_apart(shared):
    adata = read_h5ad(shared / "studies" / "harmony_cell_lines.h5ad")
    Z = sv.preprocess(adata, sv.suggest(adata).but(integrate="batch")).spaces.reduced
    assert neighbours_share(Z, adata.obs["label"]) > 0.99
    assert neighbours_share(Z, adata.obs["batch"]) < 0.62
