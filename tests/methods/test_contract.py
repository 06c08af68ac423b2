"""What every estimator promises: scikit-learn's conventions, stages, and untidy input."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sciviz_dash as sv
from benchmarks.methods import remembering
from sciviz_dash.errors import UserError
from sciviz_dash.methods.hsslda import HSSLDA, LDA, SparseLDA
from sciviz_dash.methods.linear import PCA
from sciviz_dash.methods.peers import NMF, KernelPCA, SupervisedPCA
from sciviz_dash.methods.quick_umap import QuickUMAP
from sciviz_dash.methods.run import Cancelled, Run
from sciviz_dash.methods.sspca import SSPCA
from sciviz_dash.methods.supcpm import CPM, SupCPM
from sciviz_dash.methods.tpca import GLSPCA, RGLSPCA, SPCA, TopologicalPCA

from .helpers import blobs, movement

ESTIMATORS = [
    PCA(),
    SSPCA(),
    SSPCA(kernel="linear", lam=1),
    SSPCA(kernel="poly", n_landmarks=20),
    SSPCA(label_term="confusion"),
    SSPCA(label_term="confusion", kernel="linear", lam=1),
    SSPCA(label_term="confusion", kernel="poly", n_landmarks=20),
    SSPCA(label_term="confusion", placing="blind"),
    SupCPM(),
    SupCPM(placing="blind"),
    SupCPM(placing="blind", metric="geodesic", n_landmarks=40),
    SupCPM(metric="geodesic", n_landmarks=20),
    CPM(),
    QuickUMAP(),
    HSSLDA(),
    HSSLDA(metric="silhouette"),
    HSSLDA(metric="pce"),
    HSSLDA(metric="pixel_density"),
    HSSLDA(metric="confusion"),
    LDA(),
    SparseLDA(n_features=3),
    TopologicalPCA(),
    TopologicalPCA(filtration="distance", beta=0.3),
    SPCA(),
    GLSPCA(),
    RGLSPCA(),
    KernelPCA(),
    SupervisedPCA(),
    NMF(),
]
every = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
supervised = pytest.mark.parametrize(
    "estimator", [e for e in ESTIMATORS if e.uses_labels], ids=repr
)
SHARPER = [
    SSPCA(label_term="confusion"),
    SSPCA(label_term="confusion", placing="blind"),
    SupCPM(placing="blind"),
    HSSLDA(metric="confusion"),
]
CARDS = [SSPCA(), SupCPM(), HSSLDA(), TopologicalPCA(), *SHARPER]
X, Y = blobs(120, 6)


@every
def test_works_in_a_pipeline_and_survives_pickling(estimator):
    table = pd.DataFrame(X, columns=list("abcdef"))
    names = np.array(["T", "B", "NK", "Mono"])[Y]
    pipeline = make_pipeline(StandardScaler(), clone(estimator), KNeighborsClassifier())
    assert pipeline.fit(table, names).score(table, names) > 0.6
    model = clone(estimator).fit(table, names, run=remembering())
    assert len(model.axis_names_) == 2
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(copy.transform(table[:5]), model.transform(X)[:5], atol=1e-3)


@every
def test_sparse_input_and_gaps_in_the_codes_change_nothing(estimator):
    counts = np.maximum(X, 0)
    expected = clone(estimator).fit_transform(counts, Y)
    got = clone(estimator).fit_transform(sparse.csr_matrix(counts), 7 * Y + 3)
    assert movement(got, expected) < 1e-3


@every
def test_the_input_is_left_alone(estimator):
    frozen = X.astype(np.float32)
    frozen.flags.writeable = False
    assert clone(estimator).set_params(n_components=3).fit_transform(frozen, Y).shape == (120, 3)


UNTIDY = {
    "a class of one cell": (X, np.r_[9, Y[1:]]),
    "two classes": (X, Y % 2),
    "one feature": (X[:, :1], Y),
    "two features": (X[:, :2], Y),
    "a constant feature": (np.c_[X, np.full(120, 0.1)], Y),
    "copies of a feature": (np.c_[X, X[:, :2], 3 * X[:, 0]], Y),
    "only copies of one feature": (X[:, [0, 0, 0]], Y),
    "a feature that is the label": (np.c_[X, Y], Y),
    "duplicate rows": (np.repeat(X[:6], 20, axis=0), np.repeat([0, 0, 1, 1, 2, 2], 20)),
    "all but one row alike": (np.r_[np.tile(X[0], (39, 1)), X[1:2]], Y[:40]),
    "four cells": (X[:4], [0, 0, 1, 1]),
    "more features than cells": blobs(20, 60),
    "whole numbers": (np.round(3 * X).astype(int), Y),
    "a large offset": ((X + 1e4).astype(np.float32), Y),
    "large values": ((X * 1e7).astype(np.float32), Y),
    "small values": ((X * 1e-7).astype(np.float32), Y),
    "one far outlier": (np.r_[X[:1] + 1e5, X[1:]].astype(np.float32), Y),
}


@every
@pytest.mark.parametrize("case", UNTIDY)
def test_untidy_input_gets_a_picture(estimator, case):
    cells, labels = UNTIDY[case]
    model = clone(estimator).set_params(n_components=3).fit(cells, labels)
    assert model.embedding_.shape == (len(cells), 3)
    assert np.isfinite(model.embedding_).all()
    assert np.ptp(model.embedding_[:, 0]) > 0
    assert np.isfinite(model.transform(cells[:3])).all()


@pytest.mark.parametrize("estimator", CARDS, ids=repr)
@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_the_units_of_the_data_do_not_matter(estimator, factor):
    expected = clone(estimator).fit_transform(X, Y)
    assert movement(clone(estimator).fit_transform(factor * X, Y), expected) < 0.02


@every
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (np.where(X > 5, np.nan, X), "missing"),
        (np.where(X > 5, np.inf, X), "infinite"),
        (np.ones_like(X), "same values"),
        (X * 1e25, "too large"),
        ((X * 1e-30).astype(np.float32), "too small"),
        (X[:2], "more cells"),
        (X[:, 0], "a row per cell"),
        (pd.DataFrame({"name": ["cell"] * 120, "CD4": X[:, 0]}), "numbers"),
    ],
)
def test_impossible_cells_are_refused_plainly(estimator, cells, message):
    with pytest.raises(UserError, match=message):
        clone(estimator).fit(cells, Y[: len(cells)])


@supervised
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "needs a label"),
        (np.zeros(120), "two groups"),
        (Y[:50], "one per cell"),
        (np.where(Y == 0, np.nan, Y), "missing"),
        (np.where(Y == 0, None, "T"), "missing"),
    ],
)
def test_impossible_labels_are_refused_plainly(estimator, labels, message):
    with pytest.raises(UserError, match=message):
        clone(estimator).fit(X, labels)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (PCA(0), "components"),
        (SSPCA(lam=1.5), "λ"),
        (SSPCA(lam=np.nan), "λ"),
        (SSPCA(width=0), "width"),
        (SSPCA(label_term="best"), "Label term"),
        (SSPCA(kernel="cosine"), "Kernel"),
        (SSPCA(kernel="precomputed"), "a row and a column"),
        (SupCPM(4), "components"),
        (SupCPM(w=-0.1), "weight w"),
        (SupCPM(d=0), "focus d"),
        (SupCPM(C=0.5), "gap C"),
        (SupCPM(metric="cosine"), "Distance"),
        (HSSLDA(metric="best"), "Separation score"),
        (HSSLDA(metric=lambda Z, y: np.nan), "finite"),
        (HSSLDA(size=-1), "Markers"),
        (HSSLDA(size_rule="best"), "Default size"),
        (SparseLDA(n_features=0), "Features"),
        (TopologicalPCA(gamma=-1), "γ"),
        (TopologicalPCA(beta="much"), "β"),
        (TopologicalPCA(zeta=[1, 2]), "8 ζ"),
        (TopologicalPCA(zeta=[-1] * 8), "ζ"),
    ],
)
def test_settings_out_of_range_are_named(estimator, message):
    with pytest.raises(UserError, match=message):
        estimator.fit(X, Y)


def test_new_cells_must_have_the_fitted_features():
    table = pd.DataFrame(X, columns=list("abcdef"))
    with pytest.raises(NotFittedError):
        PCA().transform(table)
    with pytest.raises(UserError, match="expecting 6"):
        PCA().fit(table).transform(X[:, :3])
    with pytest.raises(UserError, match="same order"):
        PCA().fit(table).transform(table[list("fedcba")])


def test_axes_that_the_data_cannot_fill_are_flat_and_say_so():
    model = PCA(3).fit(X[:, :2])
    assert model.axis_names_ == ["PC1", "PC2", "Axis 3 (flat)"]
    assert not model.embedding_[:, 2].any()
    assert "only 2" in model.notes_[0]


@pytest.mark.slow
@supervised
def test_held_out_noise_scores_at_chance(estimator):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(900, 24))
    labels = rng.integers(3, size=900)
    model = clone(estimator).fit(noise[:100], labels[:100])
    classifier = KNeighborsClassifier().fit(model.embedding_, labels[:100])
    predicted = classifier.predict(model.transform(noise[100:]))
    assert balanced_accuracy_score(labels[100:], predicted) == pytest.approx(1 / 3, abs=0.06)


SLIDERS = [
    (SSPCA(), "lam", np.linspace(0, 1, 30) ** 5),
    (SSPCA(label_term="confusion"), "lam", np.linspace(0, 1, 11)),
    (SSPCA(label_term="confusion"), "width", np.geomspace(0.5, 4, 12)),
    (SSPCA(), "width", np.geomspace(0.5, 4, 12)),
    (SupCPM(), "w", np.linspace(0, 0.95, 20)),
    (SupCPM(), "d", np.linspace(1, 4, 16)),
    (SupCPM(), "C", np.linspace(1, 2.5, 16)),
    (HSSLDA(), "size", range(3, 9)),
    (HSSLDA(metric="confusion"), "size", range(3, 9)),
    (TopologicalPCA(), "gamma", np.geomspace(0.1, 100, 20)),
    (TopologicalPCA(), "beta", np.linspace(0, 0.6, 10)),
    (TopologicalPCA(), "zeta", [(z, 0.5, 0.3, 0, 0, 0, 0, 0) for z in np.linspace(0, 1, 5)]),
]
sliders = pytest.mark.parametrize(
    ("estimator", "name", "values"), SLIDERS, ids=[slider[1] for slider in SLIDERS]
)


def drag(estimator, name, values, cells, labels, run):
    settings = [clone(estimator).set_params(**{name: value}) for value in values]
    return [model.fit_transform(cells, labels, run=run) for model in settings]


@pytest.mark.slow
@sliders
@pytest.mark.parametrize("seed", range(4))
def test_a_slider_moves_the_picture_without_flips(estimator, name, values, seed):
    frames = drag(estimator, name, values, *blobs(seed=seed), remembering())
    assert max(map(movement, frames, frames[1:])) < 0.5
    assert movement(frames[0], frames[-1]) > 1e-3


@pytest.mark.slow
@sliders
def test_the_picture_does_not_depend_on_the_way_there(estimator, name, values):
    cells, labels = blobs(2100)
    memory = {}
    last = values[-1:]
    for draft in (True, False):
        path = drag(
            estimator, name, values[:2], cells, labels, remembering(memory=memory, draft=draft)
        )
        for frame in path:
            frame[:] = 0  # a caller's edits must not reach the stages
    np.testing.assert_array_equal(
        drag(estimator, name, last, cells, labels, remembering(memory=memory)),
        drag(estimator, name, last, cells, labels, None),
    )


@pytest.mark.parametrize(("estimator", "name", "values"), [s for s in SLIDERS if s[1] != "width"])
def test_a_slider_step_does_not_read_the_cells_again(estimator, name, values):
    run = remembering()
    clone(estimator).fit(X, Y, run=run)
    np.testing.assert_array_equal(
        drag(estimator, name, values[:1], None, None, run),
        drag(estimator, name, values[:1], X, Y, None),
    )


@pytest.mark.parametrize("estimator", CARDS, ids=repr)
def test_a_fit_can_be_cancelled_part_way(estimator):
    def stop_late(fraction, message):
        assert 0 <= fraction <= 1
        if fraction > 0.55:
            raise Cancelled

    with pytest.raises(Cancelled):
        clone(estimator).fit(*blobs(4500), run=Run(progress=stop_late))


@pytest.mark.slow
def test_fits_on_several_threads_agree_with_one():
    cells, labels = blobs(4500)
    estimators = [SSPCA(), SupCPM(), HSSLDA(), TopologicalPCA()]

    def fit(estimator):
        return clone(estimator).fit_transform(cells, labels)

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(fit, estimators))
    for picture, estimator in zip(together, estimators, strict=True):
        assert movement(picture, fit(estimator)) < 0.01


@pytest.mark.parametrize("kind", [SSPCA, SupCPM, HSSLDA, TopologicalPCA])
def test_an_anndata_is_refused_with_what_to_give_instead(kind):
    X, y = blobs()
    adata = AnnData(X)
    for call in (
        lambda: kind().fit_transform(adata, y),
        lambda: kind().fit(X, y).transform(adata),
        lambda: sv.held_out_accuracy(kind(), adata, y),
        lambda: sv.tune(kind(), adata, y, [{"n_components": 2}]),
    ):
        with pytest.raises(UserError, match=r"not the whole AnnData.*adata\.obsm"):
            call()
