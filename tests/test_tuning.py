import os

import numpy as np
import pytest

import sciviz_dash as sv
from sciviz_dash.dataset import simulations
from sciviz_dash.methods.run import Cancelled, Run

CANDIDATES = [{"lam": lam} for lam in (0, 1e-4, 0.5)]


@pytest.fixture(scope="module")
def tree():
    adata = simulations.branching_tree(nuisance=1.6)
    return adata.X, adata.obs["label"].cat.codes.to_numpy().astype(int)


@pytest.fixture(scope="module")
def local(tree):
    return sv.tune(sv.SSPCA(kernel="linear"), *tree, CANDIDATES)


def test_tuning_finds_the_label_weight_that_removes_the_nuisance(local):
    assert local.best == 2
    assert local.final["recall"] > local.results[0]["recall"] + 0.15


def test_the_search_never_sees_the_cells_that_score_its_winner(tree, local):
    X, y = tree
    spoiled = X.copy()
    spoiled[local.unseen] = np.random.default_rng(0).permutation(X[local.unseen])
    again = sv.tune(sv.SSPCA(kernel="linear"), spoiled, y, CANDIDATES)
    assert again.results == local.results
    assert again.final["recall"] < 0.2


def test_a_sweep_can_be_cancelled_and_the_next_one_works(tree, local):
    def stop(fraction, message):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        sv.tune(sv.SSPCA(kernel="linear"), *tree, CANDIDATES * 4, run=Run(progress=stop))
    assert sv.tune(sv.SSPCA(kernel="linear"), *tree, CANDIDATES).results == local.results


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
