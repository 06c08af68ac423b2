"""HSS-LDA's panels: pinned and banned features, the default size, and held-out accuracy."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import sciviz_dash as sv
from benchmarks.methods import RefittingScorer, remembering
from sciviz_dash.errors import UserError
from sciviz_dash.methods import settings
from sciviz_dash.methods.extras import Elbow, PanelAccuracy
from sciviz_dash.methods.hsslda import HSSLDA, moments, panel_accuracy
from sciviz_dash.methods.run import Cancelled, Run

from .helpers import blobs, planted

every_score = pytest.mark.parametrize("metric", settings.SEPARATION.options)


@every_score
@pytest.mark.parametrize("pinned", [(5,), (0, 5), (0, 1, 4, 5), tuple(range(8))], ids=str)
def test_every_panel_has_the_pinned_features(metric, pinned):
    model = HSSLDA(metric=metric, pinned=pinned).fit(*planted(120, 8))
    assert list(model.best_subsets_) == list(range(max(2, len(pinned)), 9))
    assert all(set(pinned) <= set(subset) for subset in model.best_subsets_.values())
    assert {2, 7} <= set(model.best_subsets_[min(len(pinned) + 2, 8)])


def test_pinned_panels_score_as_refitting_does():
    X, y = blobs(200, 6, 4)
    model = HSSLDA(pinned=[5, 3, 4]).fit(X, y)
    for size, subset in model.best_subsets_.items():
        expected = RefittingScorer(X, y).score(frozenset(subset))
        assert model.best_scores_[size] == pytest.approx(expected, rel=1e-6)


@every_score
def test_banning_a_feature_is_deleting_it(metric):
    X, y = blobs(120, 6)
    run = remembering()
    HSSLDA(metric=metric).fit(X, y, run=run)
    model = HSSLDA(metric=metric, banned=[0]).fit(X, y, run=run)
    expected = HSSLDA(metric=metric).fit_transform(X[:, 1:], y)
    np.testing.assert_allclose(model.embedding_, expected, atol=1e-4)
    assert not model.loadings_[0].any()


@pytest.mark.parametrize("metric", ["euclidean", "confusion", "pce"])
def test_pins_survive_the_shortlists_and_the_cap(metric, monkeypatch):
    monkeypatch.setattr(moments, "_MAX_FEATURES", 60)
    X, y = planted(120, 100)
    X[:, 90:93] -= pd.DataFrame(X[:, 90:93]).groupby(y).transform("mean").to_numpy()
    model = HSSLDA(metric=metric, pinned=[90, 91, 92], max_features=2).fit(X, y)
    assert list(model.get_support(indices=True)) == [90, 91, 92]


def test_a_table_takes_names_and_a_constant_pin_is_told_of():
    X, y = planted(120, 8)
    table = pd.DataFrame(X, columns=list("abcdefgh")).assign(flat=1.0)
    model = HSSLDA(metric="confusion", pinned=["a", 1, "flat"], banned=["c", "absent"], size=3)
    model.fit(table, y)
    assert list(table.columns[model.get_support()]) == ["a", "b", "h"]
    assert "constant" in model.notes_[0]
    assert min(model.extra(PanelAccuracy).accuracy) == 2


@pytest.mark.parametrize(
    ("given", "as_table", "message"),
    [
        ({"pinned": "CD3"}, True, "“CD3” is not among"),
        ({"banned": ["a"]}, False, "DataFrame"),
        ({"pinned": [3]}, False, "from 0 to 2"),
        ({"pinned": ["a"], "banned": [0]}, True, "both pinned and banned"),
        ({"banned": range(3)}, False, "allow at least one"),
    ],
)
def test_impossible_pins_and_bans_are_refused(given, as_table, message):
    X, y = blobs(60, 3)
    with pytest.raises(UserError, match=message):
        HSSLDA(**given).fit(pd.DataFrame(X, columns=list("abc")) if as_table else X, y)


def test_the_papers_elbow_can_be_held_to_the_peak(shared):
    theirs = json.loads((shared / "reference.json").read_text())["hss_lda"]
    table = pd.read_csv(shared / theirs["input"])
    y = table.pop("label")
    peak = int(max(theirs["best_score_by_size"], key=theirs["best_score_by_size"].get))
    assert HSSLDA(size=0).fit(table, y).size_ == len(theirs["markers"]) > peak
    elbow = HSSLDA(size=0, size_rule="peak_at_most").fit(table, y).extra(Elbow)
    assert elbow.size == elbow.elbow == elbow.peak == peak


@pytest.mark.parametrize("metric", ["euclidean", "confusion"])
def test_panel_accuracy_agrees_with_refitting_at_each_size(metric):
    X, y = blobs(600, 6, 7)
    model = HSSLDA(metric=metric).fit(sparse.csr_array(X), y)
    picture = model.embedding_.copy()
    curve = model.extra(PanelAccuracy)
    assert list(curve.accuracy) == [2, 3, 4, 5, 6]
    for size, accuracy in curve.accuracy.items():
        expected = sv.held_out_accuracy(HSSLDA(metric=metric, size=size), X, y, n_folds=4)
        assert accuracy == pytest.approx(expected, abs=0.03)
    np.testing.assert_array_equal(model.embedding_, picture)


def test_panel_accuracy_is_chance_on_noise_that_the_search_separates():
    X = np.random.default_rng(0).normal(size=(200, 1000))
    model = HSSLDA(metric="confusion").fit(X, np.arange(200) % 2)
    assert model.best_scores_[model.size_] > 0.75
    accuracy = model.extra(PanelAccuracy).accuracy
    assert model.elbow_ in accuracy
    assert max(accuracy.values()) < 0.6


def test_hiding_whole_donors_exposes_labels_that_only_tell_donors_apart(monkeypatch):
    monkeypatch.setattr(panel_accuracy, "_MOST_CELLS", 600)
    rng = np.random.default_rng(0)
    donors = np.arange(960) % 24
    X = rng.normal(size=(24, 30))[donors] + 0.3 * rng.normal(size=(960, 30))
    model = HSSLDA(metric="confusion", max_features=12).fit(X, donors % 2)
    by_donor = model.panel_accuracy(groups=[f"Donor {donor}" for donor in donors])
    assert model.panel_accuracy().accuracy[12] > 0.95
    assert by_donor.accuracy[12] < 0.7
    assert "600 cells" in by_donor.notes[0]
    with pytest.raises(UserError, match="only one sample"):
        model.panel_accuracy(groups=donors % 2)
    with pytest.raises(UserError, match="a group for each"):
        model.panel_accuracy(groups=donors[:5])


def test_panel_accuracy_takes_a_class_of_one_and_can_be_cancelled():
    def stop(fraction, message):
        raise Cancelled

    X, y = planted(120, 8)
    model = HSSLDA(metric="confusion").fit(X, np.r_[9, y[1:]])
    assert max(model.panel_accuracy().accuracy.values()) > 0.7
    with pytest.raises(Cancelled):
        model.panel_accuracy(run=Run(progress=stop))
