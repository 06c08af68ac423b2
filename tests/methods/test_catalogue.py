"""The catalogue, and the extras that its methods offer."""

import pickle
import re
import subprocess
import sys
from dataclasses import FrozenInstanceError, fields
from pathlib import Path

import numpy as np
import pytest

from sciviz_dash import methods
from sciviz_dash.errors import UserError
from sciviz_dash.methods import catalogue
from sciviz_dash.methods.catalogue import METHODS, estimator
from sciviz_dash.methods.extras import (
    Curve,
    Elbow,
    Extra,
    Graphs,
    Loadings,
    PanelAccuracy,
    PhaseOne,
    RawWeights,
)

from .helpers import blobs

X, Y = blobs(120, 6)
OFFERS = {
    Loadings: "hsslda tpca pca supervised_pca lda sparse_lda spca glspca rglspca nmf",
    Elbow: "hsslda",
    PanelAccuracy: "hsslda",
    RawWeights: "tpca spca glspca rglspca",
    PhaseOne: "supcpm",
    Graphs: "tpca",
}


@pytest.mark.parametrize("kind", OFFERS)
def test_a_method_gives_the_extras_that_it_offers(kind):
    keys = [key for key, method in METHODS.items() if method.offers(kind)]
    assert keys == OFFERS[kind].split()
    for key in keys:
        extra = estimator(key).fit(X, Y).extra(kind)
        assert type(pickle.loads(pickle.dumps(extra))) is kind
        with pytest.raises(FrozenInstanceError):
            setattr(extra, fields(extra)[0].name, None)


def test_extras_hold_what_the_fitted_attributes_do():
    hss = estimator("hsslda", size=3).fit(X, Y)
    elbow = hss.extra(Elbow)
    assert elbow.chosen == tuple(hss.get_support(indices=True))
    assert {type(feature) for feature in elbow.chosen} == {int}
    assert (elbow.scores, elbow.size, elbow.elbow) == (hss.best_scores_, 3, hss.elbow_)
    np.testing.assert_array_equal(hss.extra(Loadings).shares, hss.explained_variance_ratio_)
    tpca = estimator("tpca", beta=0.2).fit(X)
    assert tpca.extra(RawWeights) == RawWeights(tpca.raw_beta_, tpca.raw_gamma_)
    assert tpca.extra(Loadings).weights.shape == (6, 2)
    assert [scale.name for scale in tpca.extra(Graphs).scales[:2]] == [
        "1 neighbour",
        "3 neighbours",
    ]
    supcpm = estimator("supcpm").fit(X, Y)
    np.testing.assert_array_equal(supcpm.extra(PhaseOne).coordinates, supcpm.phase_one_)
    assert {kind for kind in Extra.__subclasses__() if kind.costly} == {
        PanelAccuracy,
        PhaseOne,
        Graphs,
    }
    with pytest.raises(LookupError, match="does not offer Elbow"):
        tpca.extra(Elbow)


@pytest.mark.parametrize("key", [key for key, method in METHODS.items() if method.estimator])
def test_an_estimator_has_the_catalogues_defaults_and_takes_its_whole_range(key):
    own = estimator(key).get_params()
    for parameter in METHODS[key].parameters:
        # For these two, None in Python means what the catalogue's default does.
        unset = parameter.name in ("size", "zeta")
        assert own[parameter.name] == (None if unset else parameter.default)
        for value in parameter.grid(5, 30, {}):
            parameter.require(value)


@pytest.mark.parametrize("key", ["sspca", "hsslda"])
def test_the_sharper_settings_extend_the_paper_and_the_defaults_do_not(key):
    method = METHODS[key]
    published = method.settings({})
    sharper = method.settings(method.sharper)
    assert method.extends_paper(sharper)
    assert not method.extends_paper(published)
    assert "extends the paper" in method.extension
    assert method.equation_for(published) == method.equation
    assert "confusion" in method.equation_for(sharper).format(**sharper)
    assert estimator(key, **method.arguments(sharper, "abcdef")).fit(X, Y).embedding_.any()
    assert not METHODS["pca"].extends_paper({})


def test_pinned_and_banned_names_become_columns():
    method = METHODS["hsslda"]
    values = method.settings({"pinned": "CD4, CD3,CD4", "banned": ["Time", "CD8"]})
    assert values["pinned"] == ("CD4", "CD3")
    assert method.settings({"pinned": ""})["pinned"] == ()
    assert method.parameter("pinned").grid(5, 30, values) == []
    arguments = method.arguments(values, ["CD3", "CD8", "CD4"])
    assert arguments == values | {"pinned": (2, 0), "banned": (1,)}
    with pytest.raises(UserError, match="“CD4” is not among the features"):
        method.arguments(values, ["CD3", "CD8"])
    with pytest.raises(UserError, match="names of features"):
        method.settings({"banned": [3]})


def test_python_takes_values_beyond_a_sliders_track():
    assert estimator("supcpm", w=1, d=0.5, C=10).fit_transform(X, Y).shape == (120, 2)
    with pytest.raises(UserError, match=r"from 0 to 0\.95"):
        METHODS["supcpm"].settings({"w": 1})


def test_sspca_takes_a_new_similarity_at_once_and_every_method_lets_go_of_one():
    sspca = METHODS["sspca"]
    umap = METHODS["umap"]
    assert sspca.with_similarity(sspca.settings({}), True) == {"kernel": "precomputed"}
    assert sspca.with_similarity({"kernel": "precomputed"}, False) == {"kernel": "rbf"}
    assert sspca.with_similarity({"kernel": "poly"}, False) == {}
    assert umap.with_similarity(umap.settings({}), True) == {}
    assert umap.with_similarity({"metric": "precomputed"}, False) == {"metric": "euclidean"}
    assert umap.takes_similarity({"metric": "precomputed"})
    assert not umap.takes_similarity(umap.settings({}))
    assert not METHODS["features"].takes_similarity({"x": "precomputed"})
    assert estimator("tsne", metric="precomputed").takes_similarity
    assert not estimator("tsne", init=X).takes_similarity


def test_which_methods_take_a_start_or_cannot_be_refitted():
    for key, method in METHODS.items():
        assert method.refittable == (key != "stored")
        has_init = bool(method.estimator) and "init" in estimator(key).get_params()
        assert method.takes_start == has_init


def test_the_catalogue_loads_without_the_numerical_libraries():
    code = "import sys, sciviz_dash.methods.catalogue; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "sklearn", "numba", "pandas"} & set(loaded)


def test_the_documented_new_method_works_and_gives_its_curve(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "add-a-method.md").read_text(encoding="utf-8")
    module, entry = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "isomap.py").write_text(module, encoding="utf-8")
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path)])
    monkeypatch.setattr(catalogue, "METHODS", dict(METHODS))
    exec(entry, dict(vars(catalogue)))

    assert catalogue.lookup("isomap").offers(Curve)
    model = estimator("isomap", n_neighbors=50).fit(X)
    curve = model.extra(Curve)
    assert (curve.title, len(curve.x)) == ("Spectrum", 10)
    np.testing.assert_allclose(curve.y[:2], (model.embedding_**2).sum(axis=0))
    with pytest.raises(UserError, match="from 5 to 50"):
        estimator("isomap", n_neighbors=0).fit(X)
