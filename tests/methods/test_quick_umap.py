"""Quick UMAP against umap-learn, and what it does with more cells than it lays out."""

import numpy as np
import pytest
from sklearn.manifold import trustworthiness
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from benchmarks import inputs
from sciviz_dash.methods import catalogue
from sciviz_dash.methods.neighbours import nearest
from sciviz_dash.methods.quick_umap import QuickUMAP
from sciviz_dash.methods.quick_umap.graph import fuzzy_graph


def accuracy(Z, y):
    return cross_val_score(KNeighborsClassifier(10), Z, y, cv=3).mean()


@pytest.mark.slow
def test_the_graph_is_umap_learns_and_the_picture_is_as_good():
    X, y = inputs.blood(700, 15)
    theirs = catalogue.estimator("umap", min_dist=0.2).fit(X)
    graph = fuzzy_graph(*nearest(X, 14))
    assert abs(graph - theirs._model.graph_).sum() < 0.005 * graph.sum()
    ours = QuickUMAP().fit_transform(X)
    assert accuracy(ours, y) > accuracy(theirs.embedding_, y) - 0.04
    assert trustworthiness(X, ours) > trustworthiness(X, theirs.embedding_) - 0.015


def test_a_type_that_dominates_the_first_component_does_not_squeeze_the_others():
    X = np.random.default_rng(0).normal(size=(2000, 10))
    X[:24] += 100
    Z = QuickUMAP().fit_transform(X)
    assert (np.ptp(Z[24:], axis=0) > 0.38 * np.ptp(Z, axis=0)).all()


def test_a_path_is_not_torn_into_islands():
    random = np.random.default_rng(0)
    time = np.sort(random.uniform(0, 30, 1500))
    X = np.c_[time, 5 * np.sin(time / 5), random.normal(size=(1500, 8))]
    Z = QuickUMAP().fit_transform(X)
    steps = np.linalg.norm(np.diff(Z.reshape(15, 100, 2).mean(axis=1), axis=0), axis=1)
    assert steps.max() < 2.5 * np.median(steps)


@pytest.mark.parametrize("n_landmarks", [400, 10_000])
def test_a_rare_and_distant_type_gets_an_island_but_not_the_picture(n_landmarks):
    X, y = inputs.simulated(6000, 20)
    rare = y == y.max()
    X[rare] += 40
    model = QuickUMAP(n_landmarks=n_landmarks).fit(X)
    Z = model.embedding_
    assert rare[nearest(Z, 10)[0][rare]].mean() > 0.9
    assert np.ptp(Z[~rare], axis=0).max() > 0.55 * np.ptp(Z, axis=0).max()
    assert accuracy(Z, y) > accuracy(X, y) - 0.1
    assert ("400 cells were laid out" in " ".join(model.notes_)) == (n_landmarks == 400)
