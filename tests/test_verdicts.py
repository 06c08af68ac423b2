"""A verdict passes noise at most once in twenty, and never vouches for what it did not judge."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA, KernelPCA
from sklearn.pipeline import make_pipeline

import sciviz_dash as sv
from benchmarks.verdicts import NAMES, Design, escaped, judged
from sciviz_dash.analysis import significance, validation, verdict
from sciviz_dash.errors import UserError


def far_apart(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(y), 20))
    X[:, 0] += 15 * y
    return X, y


@pytest.mark.parametrize("unequal", [False, True])
@pytest.mark.parametrize("groups", [None, pytest.param("mixed", marks=pytest.mark.slow)])
def test_noise_rarely_escapes_however_many_classes(unequal, groups):
    designs = [Design(300, n_classes, unequal, groups) for n_classes in (2, 5, 25, 100)]
    assert np.mean(escaped(None, designs, range(10))) <= 0.05


@pytest.mark.slow
def test_noise_rarely_escapes_through_a_method_that_sees_the_labels():
    designs = [Design(300, 15), Design(300, 25, unequal=True), Design(2000, 50)]
    outcomes = escaped(sv.SSPCA(), designs, range(4)) + escaped(sv.HSSLDA(), designs, range(4))
    assert np.mean(outcomes) <= 0.05


@pytest.mark.slow
def test_donors_that_differ_at_random_rarely_pass_for_a_condition():
    designs = [Design(300, n_classes, groups="pure", donor_effect=1) for n_classes in (2, 3)]
    assert np.mean(escaped(None, designs, range(40))) <= 0.05


@pytest.mark.parametrize(
    "design", [Design(300, 2), Design(300, 100), Design(300, 5, True, "mixed")], ids=str
)
def test_a_real_effect_is_found(design):
    assert all(escaped(PCA(2), [design], range(3), effect=5))


def test_a_condition_holds_up_with_three_donors_a_side_but_two_cannot_tell():
    X, y = far_apart([300, 300])
    three = judged(None, X, y, groups=np.arange(600) // 100)
    assert verdict.in_words(three, "AB")[0] == "good"
    two = judged(None, X, y, groups=np.arange(600) // 150)
    words = "The separation is not supported. Too few groups to judge: A; B."
    assert verdict.in_words(two, "AB") == ("bad", words)


def test_a_tiny_class_that_fails_does_not_sink_the_others_across_donors():
    X, y = far_apart([200, 200])
    y[:2] = 2
    found = judged(None, X, y, groups=np.arange(400) % 4)
    assert verdict.in_words(found, "ABC") == ("mixed", "Too few cells to judge: C.")


@pytest.mark.parametrize("size", [1, 2, 4])
def test_a_tick_does_not_cover_a_class_too_small_to_judge(size):
    X, y = far_apart([100, 100, size])
    assert verdict.in_words(judged(None, X, y), "ABC") == ("mixed", "Too few cells to judge: C.")
    tone, words = significance.in_words(significance.check_splits(X, y), "ABC")
    assert tone == "mixed"
    assert words.endswith("Too few cells to judge: C.")


def test_a_tiny_cluster_does_not_hide_the_split_that_it_lies_in():
    X, y = far_apart([100, 2, 100])
    supported = [(s.a, s.b) for s in significance.check_splits(X, y) if s.supported]
    assert supported == [(0, 2)]


def test_clusters_that_are_all_tiny_are_not_supported():
    X, y = far_apart([1, 1, 3])
    words = "These are not supported as separate populations. Too few cells to judge: A; B; C."
    assert significance.in_words(significance.check_splits(X, y), "ABC") == ("bad", words)


def test_classes_that_are_never_hidden_do_not_lower_chance():
    y = np.append(np.arange(600) % 2, np.arange(2, 10))
    found = judged(None, np.random.default_rng(0).normal(size=(608, 20)), y)
    assert found.chance == 0.5
    assert found.too_small == list(range(2, 10))
    assert "not supported:" in verdict.in_words(found, NAMES)[1]


def test_a_picture_judged_on_fewer_cells_is_not_blamed_for_that():
    X, y = far_apart([200, 200, 200])
    folds = validation.make_folds(y)
    full = validation.hold_out_as_is(X, y, folds)
    unseen = [replace(folds[0], hidden=folds[0].hidden[:102])]
    found = verdict.judge(validation.hold_out_as_is(X, y, unseen), [full], X, y)
    assert found.full_accuracy == full.accuracy()
    assert verdict.in_words(found, "ABC") == ("mixed", "Too few cells to judge: C.")


def test_a_similarity_is_known_by_the_estimators_tag():
    X, y = far_apart([40, 40])
    chained = make_pipeline(KernelPCA(2, kernel="precomputed"), PCA(2))
    assert sv.held_out_accuracy(chained, X @ X.T, y) == 1


@pytest.mark.parametrize(
    "analyse",
    [
        lambda X, y: validation.make_folds(y),
        lambda X, y: validation.make_folds(np.arange(len(y))),
        lambda X, y: validation.make_folds(np.arange(len(y)), groups=np.arange(len(y)) % 4),
        lambda X, y: significance.check_splits(X, y),
        lambda X, y: sv.class_map(X, y, X),
        lambda X, y: sv.tune(sv.SSPCA(), X, y, [{"lam": 0}]),
    ],
)
def test_labels_that_cannot_be_analysed_get_a_message_for_people(analyse):
    with pytest.raises(UserError, match=r"two groups|only one (cell|sample)"):
        analyse(*far_apart([20]))
