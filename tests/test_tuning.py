import os

import numpy as np
import pytest

import sciviz_dash as sv
from sciviz_dash.analysis.sensitivity import N_PARTS, makes_a_difference
from sciviz_dash.dataset import simulations
from sciviz_dash.errors import UserError
from sciviz_dash.methods.folds import nested_folds
from sciviz_dash.methods.run import Cancelled, Run

CANDIDATES = [{"lam": lam} for lam in (0, 1e-4, 0.5)]


@pytest.fixture(scope="module")
def tree():
    adata = simulations.branching_tree(nuisance=1.6)
    return adata.X, adata.obs["label"].cat.codes.to_numpy().astype(int)


@pytest.fixture(scope="module")
def local(tree):
    return sv.tune(sv.SSPCA(kernel="linear"), *tree, CANDIDATES)


@pytest.mark.slow
def test_tuning_finds_the_label_weight_that_removes_the_nuisance(local):
    assert local.best == 2
    assert local.matters == {"lam": True}
    assert local.final["recall"] > local.results[0]["recall"] + 0.15


@pytest.mark.slow
def test_the_search_never_sees_the_cells_that_score_its_winner(tree, local):
    X, y = tree
    spoiled = X.copy()
    spoiled[local.unseen] = np.random.default_rng(0).permutation(X[local.unseen])
    again = sv.tune(sv.SSPCA(kernel="linear"), spoiled, y, CANDIDATES)
    assert again.results == local.results
    assert again.final["recall"] < 0.2


@pytest.mark.slow
def test_a_sweep_can_be_cancelled_and_the_next_one_works(tree, local):
    def stop(fraction, message):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        sv.tune(sv.SSPCA(kernel="linear"), *tree, CANDIDATES * 4, run=Run(progress=stop))
    assert sv.tune(sv.SSPCA(kernel="linear"), *tree, CANDIDATES).results == local.results


@pytest.mark.slow
def test_a_parameter_that_makes_no_difference_stays_nearest_its_value(tree):
    # A linear kernel has no degree.
    estimator = sv.SSPCA(kernel="linear", lam=0, degree=4)
    flat = sv.tune(estimator, *tree, [{"degree": degree} for degree in (2, 5, 7)])
    assert flat.matters == {"degree": False}
    assert flat.best == 1
    grid = [{"lam": lam, "degree": degree} for lam in (0, 0.5) for degree in (2, 5, 7)]
    both = sv.tune(estimator, *tree, grid)
    assert both.matters == {"lam": True, "degree": False}
    assert grid[both.best] == {"lam": 0.5, "degree": 5}


def test_a_flat_curve_is_rarely_said_to_matter_although_neighbours_move_together():
    rng = np.random.default_rng(0)
    candidates = [{"lam": lam} for lam in range(9)]
    curves = rng.normal(scale=0.05, size=(300, 9, N_PARTS)).cumsum(axis=1)
    assert np.mean([makes_a_difference("lam", candidates, curve) for curve in curves]) < 0.08
    rising = curves[:50] + np.linspace(0, 0.3, 9)[:, None]
    assert np.mean([makes_a_difference("lam", candidates, curve) for curve in rising]) > 0.9


def test_settings_that_change_together_are_judged_together():
    candidates = [{"lam": 0, "kernel": "rbf"}, {"lam": 1, "kernel": "linear"}]
    assert makes_a_difference("lam", candidates, np.repeat([[0.2], [0.9]], N_PARTS, axis=1))


@pytest.mark.slow
def test_tuning_hides_whole_donors():
    rng = np.random.default_rng(0)
    donors = np.arange(1600) % 40
    X = 3 * rng.normal(size=(40, 60))[donors] + rng.normal(size=(1600, 60))
    search = (sv.SSPCA(kernel="linear", n_components=10), X, donors % 2, [{"lam": 0.5}])
    assert sv.tune(*search).final["recall"] > 0.95
    found = sv.tune(*search, groups=[f"Donor {donor}" for donor in donors])
    assert not set(donors[found.searched]) & set(donors[found.unseen])
    assert max(found.results[0]["recall"], found.final["recall"]) < 0.8


@pytest.mark.parametrize("n_donors", [6, 7, 12])
def test_no_donor_is_in_two_parts_of_a_nested_split(n_donors):
    donors = np.arange(600) % n_donors
    y = donors % 2
    y[np.flatnonzero(donors == 0)[:10]] = 2
    search, final = nested_folds(y, donors)
    parts = [search.seen, search.hidden, final.hidden]
    assert sum(len(set(donors[rows])) for rows in parts) == n_donors
    assert all({0, 1} <= set(y[rows]) for rows in parts)


@pytest.mark.parametrize(("n_donors", "block"), [(2, 1), (4, 1), (2, 2)])
def test_too_few_donors_for_a_nested_split_is_said_plainly(n_donors, block):
    cells = np.arange(400)
    X = np.random.default_rng(0).normal(size=(400, 5))
    with pytest.raises(UserError, match="three or more groups"):
        sv.tune(sv.SSPCA(), X, cells // block % 2, CANDIDATES, groups=cells % n_donors)


@pytest.mark.slow
def test_only_messages_for_people_reach_the_results(tree):
    class Fussy(sv.SSPCA):
        def fit(self, X, y=None, *, run=None):
            if self.lam == 0:
                raise UserError("λ is too small.")
            if self.lam == 1:
                raise ValueError("array must not contain infs or NaNs")
            return super().fit(X, y, run=run)

    found = sv.tune(Fussy(kernel="linear"), *tree, CANDIDATES)
    assert found.results[0]["recall"] == "λ is too small."
    with pytest.raises(ValueError, match="infs") as bug:
        sv.tune(Fussy(kernel="linear"), *tree, [{"lam": 0.5}, {"lam": 1}])
    assert not isinstance(bug.value, UserError)


@pytest.mark.slow
def test_a_similarity_is_cut_to_the_labelled_cells_on_both_sides(tree):
    X, y = tree
    partly = np.where(np.arange(len(y)) % 3, -1, y)
    candidates = [{"lam": 0}]
    found = sv.tune(sv.SSPCA(kernel="precomputed"), X @ X.T, partly, candidates, reference=X)
    linear = sv.tune(sv.SSPCA(kernel="linear"), X, partly, candidates)
    assert found.final["cpd"] == pytest.approx(linear.final["cpd"], abs=0.01)
    assert (partly[found.unseen] >= 0).all()


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_answer_although_a_worker_dies(tree, local, tmp_path):
    from distributed import LocalCluster

    epitaph = tmp_path / "died"

    class DiesOnce(sv.SSPCA):
        def fit(self, X, y=None, *, run=None):
            if self.lam == 0.5 and not epitaph.exists():
                epitaph.write_text(str(os.getpid()))
                os._exit(1)
            return super().fit(X, y, run=run)

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        address = cluster.scheduler_address
        found = sv.tune(DiesOnce(kernel="linear"), *tree, CANDIDATES, scheduler=address)
    assert int(epitaph.read_text()) != os.getpid()
    assert found.best == local.best
    assert found.final == pytest.approx(local.final, abs=0.01)
