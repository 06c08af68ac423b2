"""Non-linear cards face one way, stay so through a drag, and are exported as they are shown."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import sciviz_dash as sv
from sciviz_dash.dataset.examples import blood_cells
from sciviz_dash.queries.pictures import draft, phase_one


@pytest.fixture(scope="module")
def work():
    return sv.open(blood_cells()[::2].copy())


def agreement(first, second):
    """Give 1 for pictures that lie alike, and 0 for two that lie across each other."""
    first, second = (np.asarray(Z) - np.asarray(Z).mean(axis=0) for Z in (first, second))
    return np.sum(first * second) / np.linalg.norm(first) / np.linalg.norm(second)


def best_agreement(first, second):
    first, second = (np.asarray(Z) - np.asarray(Z).mean(axis=0) for Z in (first, second))
    return np.linalg.norm(first.T @ second, "nuc") / np.linalg.norm(first) / np.linalg.norm(second)


def test_cards_agree_nearly_as_well_as_any_turn_could_make_them(work):
    methods = ["sspca", "supcpm", "cpm", "quick_umap"]
    work.set_cards(*methods)
    first, *others = turned = [work.embed(method) for method in methods]
    plain = [work.embed(method, turned=False) for method in methods]
    assert min(agreement(plain[0], other) for other in plain[1:]) < 0.5
    for other in others:
        assert agreement(first, other) > best_agreement(first, other) - 0.05
    for before, after in zip(plain, turned, strict=True):
        np.testing.assert_allclose(pdist(after), pdist(before), atol=1e-4 * pdist(before).max())


@pytest.mark.parametrize(("method", "name"), [("supcpm", "w"), ("sspca", "lam")])
def test_every_frame_of_a_drag_and_its_end_have_the_same_turn(work, method, name):
    work.set_cards(method)
    turns = []
    for value in (0, 0.3, 0.95):
        shown = work.embed(method, **{name: value}).to_numpy()
        context = work._driver.context
        view = context.views[0]
        frame = context.need(draft(view)).coordinates
        assert agreement(frame, shown) > 0.999
        plain = context.need(draft(view.but(turned=False))).coordinates
        turns.append(np.linalg.lstsq(plain, frame)[0])
    np.testing.assert_allclose(turns[1:], [turns[0]] * 2, atol=1e-3)


def test_exports_and_details_face_as_the_card_does(work):
    work.set_cards("supcpm")
    shown = work.embed("supcpm", as_published=True, w=0)
    np.testing.assert_array_equal(work.to_anndata().obsm["X_supcpm"], shown)
    context = work._driver.context
    assert agreement(context.need(phase_one(context.views[0])).coordinates, shown) > 0.9
