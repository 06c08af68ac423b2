import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist, squareform

import sciviz_dash as sv
from benchmarks.methods import remembering
from sciviz_dash import metrics
from sciviz_dash.dataset import simulations
from sciviz_dash.methods import settings
from sciviz_dash.methods.run import Run
from sciviz_dash.methods.supcpm import CPM, SupCPM
from sciviz_dash.methods.supcpm.distances import CapacityDistances
from sciviz_dash.methods.supcpm.grid import GRID, ObjectiveWeights, corners
from sciviz_dash.methods.supcpm.layout import gradient
from sciviz_dash.methods.supcpm.stages import Stages
from sciviz_dash.metrics.blas import one_blas_thread
from tests import data

from .helpers import blobs, movement


def adjusted_distances(X, s):
    """D̃ pair by pair, with the running maximum taken literally."""
    D = pdist(X) / np.ptp(X)
    near = np.sort(squareform(D), axis=1)[:, 1:10]
    a = np.median(near)
    b = near.max()
    m = np.clip(np.log(np.mean(b >= D) / np.mean(a >= D)) / np.log(b / a), s, 10 * (s - 1))
    B = np.hypot(np.quantile(D, 0.01), D)
    order = np.argsort(D)
    excess = np.maximum(B ** (np.where(b >= D, m, s) / s) - B, 0)
    B[order] += np.maximum.accumulate(excess[order])
    return B


def test_capacity_distances_follow_their_definition():
    X = np.random.default_rng(0).random((80, 30))  # wide enough for the adjustment to act
    distances = CapacityDistances(X, np.ptp(X), "euclidean", 2)
    got = np.exp(squareform(distances.log_adjusted(distances.between), checks=False))
    expected = adjusted_distances(X, 2)
    assert expected.max() > 3 * (pdist(X) / np.ptp(X)).max()
    np.testing.assert_allclose(got / got.mean(), expected / expected.mean(), rtol=1e-3)


def test_geodesics_follow_a_curve_and_bridge_a_gap_at_twice_its_length():
    angles = np.linspace(0, np.pi, 100)
    arc = np.c_[np.cos(angles), np.sin(angles)]
    distances = CapacityDistances(np.r_[arc, arc + np.array([5, 0])], 1.0, "geodesic", 2)
    assert distances.between[0, 99] == pytest.approx(np.pi, rel=0.01)
    assert distances.between[0, 199] == pytest.approx(2 * 3, rel=1e-4)
    np.testing.assert_allclose(distances.from_cells(arc[:3]), distances.between[:3], atol=0.01)


@pytest.mark.parametrize("s", [2, 3])
@pytest.mark.parametrize("w", [0, 0.7])
@pytest.mark.parametrize("n", [30, 200], ids=["all cells", "weighted landmarks"])
def test_the_gradient_matches_finite_differences(s, w, n):
    X, y = blobs(n)
    weights = ObjectiveWeights(w, 2.5, 1.4)
    affinities = Stages(X, y, Run(), weights, "euclidean", s, 30, 0).layout(weights).affinities
    u = affinities.geometry.mass.astype(float)
    codes = affinities.geometry.codes
    pairs = ~np.eye(30, dtype=bool)
    stretched = np.exp(affinities.geometry.log_distances) * np.where(
        codes[:, None] == codes, 1, 1.4
    )
    P = (np.outer(u, u) * stretched**-3.5)[pairs]
    P /= P.sum()

    def objective(flat):
        Y = flat.reshape(30, s)
        Q = (np.outer(u, u) / (1 + cdist(Y, Y, "sqeuclidean")))[pairs]
        means = np.array([np.average(Y[codes == c], 0, u[codes == c]) for c in codes])
        ratio = (u @ (Y - means) ** 2).sum() / (u @ (means - u @ Y) ** 2).sum()
        return (1 - w) * P @ np.log(P / (Q / Q.sum())) + w * ratio / 2

    Y = np.random.default_rng(1).normal(size=(30, s)).astype(np.float32)
    expected = approx_fprime(Y.ravel().astype(float), objective, 1e-7).reshape(30, s)
    np.testing.assert_allclose(u[:, None] * gradient(Y, affinities, w), expected, atol=2e-5)


@pytest.mark.slow
@pytest.mark.parametrize("number", range(4))
def test_is_as_good_as_the_authors_program(shared, number):
    case = json.loads((shared / "reference.json").read_text())["supcpm"]["cases"][number]
    table = pd.read_csv(shared / case["input"])
    y = table.pop("label")
    X = table.to_numpy()
    theirs = case["scores"]
    Z = SupCPM(**{name: case[name] for name in ("w", "d", "C", "metric")}).fit_transform(X, y)
    assert metrics.knc(X, Z, y, k=case["knc_k"]) >= theirs["knc"] - 0.12
    assert metrics.knn(X, Z) >= theirs["knn"] - 0.05
    assert metrics.cpd(X, Z) >= theirs["cpd"] - 0.04
    assert metrics.csm(Z, y) <= theirs["csm"] * 1.25
    assert theirs["corv"] <= 0.75 or metrics.corv(X, Z, y) >= theirs["corv"] - 0.15


def test_label_weight_separates_classes_starting_from_phase_one():
    X, y = blobs()
    pictures = [SupCPM(w=w).fit_transform(X, y) for w in (0, 0.5, 0.9)]
    assert (np.diff([metrics.csm(Z, y) for Z in pictures]) < 0).all()
    np.testing.assert_array_equal(SupCPM().fit(X, y).phase_one_, pictures[0])


def test_cpm_is_supcpm_without_its_label_terms():
    X, y = blobs()
    plain = SupCPM(w=0, d=1, C=1).fit_transform(X, y)
    assert np.corrcoef(pdist(CPM().fit_transform(X)), pdist(plain))[0, 1] > 0.99


def test_a_placed_cell_lands_where_it_would_have_been_laid_out():
    X = blobs(500)[0]
    model = CPM().fit(X)
    assert movement(model.transform(X), model.embedding_) < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"w": 0.2}, {"w": 0.95}, {"d": 3.5}, {"C": 2.2}], ids=str)
def test_a_draft_is_near_the_final_picture(change):
    X, y = blobs(10_500)
    memory = {}
    before = SupCPM().fit_transform(X, y, run=remembering(memory=memory))
    draft = SupCPM(**change).fit(X, y, run=remembering(memory=memory, draft=True))
    final = SupCPM(**change).fit(X, y)
    assert "draft" in draft.notes_[-1]
    error = movement(draft.embedding_, final.embedding_)
    assert error < min(0.15, movement(before, final.embedding_))
    assert movement(draft.transform(X[:200]), final.transform(X[:200])) < 0.2


Blended = partial(SupCPM, solving="blended")
SLIDERS = [settings.LABEL_WEIGHT, settings.NEAR_FOCUS, settings.CLASS_GAP]


@pytest.mark.parametrize("slider", SLIDERS, ids=lambda slider: slider.name)
def test_the_grid_holds_each_sliders_ends_and_default(slider):
    assert {slider.low, slider.default, slider.high} <= set(GRID[slider.name])


def test_the_corners_average_to_the_setting():
    for values in np.random.default_rng(0).uniform([0, 0.5, 1], [1, 6, 4], (50, 3)):
        shares = corners(ObjectiveWeights(*values))
        assert min(shares.values()) > 0
        np.testing.assert_allclose(np.array(list(shares.values())) @ np.array(list(shares)), values)


@pytest.mark.parametrize("others", [{}, {"w": 0.62, "d": 1.7, "C": 1.05}], ids=["default", "moved"])
@pytest.mark.parametrize("slider", [SLIDERS[0], SLIDERS[2]], ids=lambda slider: slider.name)
def test_one_stop_moves_the_picture_little_even_where_classes_overlap(slider, others):
    cells = simulations.pure_noise(120, 10)
    run = remembering()
    pictures = [
        Blended(**others | {slider.name: value}).fit_transform(cells.X, cells.obs["label"], run=run)
        for value in slider.stops(30, {})
    ]
    # Random classes have no right arrangement, so a swap of two must be spread over many stops.
    assert max(map(movement, pictures, pictures[1:])) < 0.2


def test_near_focus_moves_the_picture_by_degrees_on_a_hidden_tree():
    cells = simulations.branching_tree(nuisance=1.6)[::8]
    run = remembering()
    pictures = [
        Blended(d=d).fit_transform(cells.X, cells.obs["label"], run=run)
        for d in np.linspace(1, 3, 81)
    ]
    assert max(map(movement, pictures, pictures[1:])) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"w": 0.05}, {"d": 4.4}, {"C": 1.08}], ids=str)
def test_on_thousands_of_cells_a_draft_is_the_final_picture(change):
    X, y = blobs(2100)
    draft = Blended(**change).fit_transform(X, y, run=remembering(draft=True))
    np.testing.assert_array_equal(draft, Blended(**change).fit_transform(X, y))


def test_after_preparing_no_drag_has_anything_left_to_solve():
    X, y = blobs(100)
    view = {"w": 0.62, "d": 2.2, "C": 1.7}
    memory = {}
    run = remembering(memory=memory, draft=True)
    Blended(**view).fit(X, y, run=run).prepare_drags(run)
    prepared = set(memory)
    for slider in SLIDERS:
        for value in slider.stops(30, {}):
            Blended(**view | {slider.name: value}).fit(X, y, run=run)
    assert set(memory) == prepared


def test_a_blend_is_announced_and_is_never_the_default():
    X, y = blobs(100)
    assert SupCPM(w=0.6).fit(X, y).notes_ == []
    assert Blended(w=0.6).fit(X, y).notes_ == ["A blend of the solutions at 2 nearby settings."]


def test_the_picture_does_not_depend_on_another_fit_limiting_blas():
    adata = data.counts()
    X, y = sv.preprocess(adata).spaces.reduced, adata.obs.iloc[:, 0]
    alone = sv.SupCPM(w=0.4, solving="blended").fit_transform(X, y)
    with one_blas_thread():
        beside_another = sv.SupCPM(w=0.4, solving="blended").fit_transform(X, y)
    np.testing.assert_array_equal(alone, beside_another)
