"""A whole analysis with the counts on disk, against the same analysis in memory."""

import gc
import os
import weakref

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import sciviz_dash as sv
from sciviz_dash.analysis import clustering
from sciviz_dash.dataset.simulations import treated_and_control
from sciviz_dash.io import sizing
from sciviz_dash.io.in_file import InFile
from sciviz_dash.methods import linear
from sciviz_dash.methods.on_disk.matrix import OnDisk
from sciviz_dash.queries import data as data_queries
from sciviz_dash.queries.data import features
from tests.on_disk.layouts import LAYOUTS, write_tenx

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("small_blocks")]


@pytest.fixture(scope="module")
def study():
    adata = treated_and_control(1200)
    adata.X = sparse.csr_matrix(adata.X, dtype=np.float32)
    return adata


@pytest.fixture
def both_ways(monkeypatch):
    """Open files twice: on disk, and in memory."""

    def open_twice(paths, **options):
        on_disk = sv.open(paths, quiet=True, **options)
        with monkeypatch.context() as patch:
            patch.setattr(sizing, "MOST_VALUES_IN_MEMORY", 10**9)
            in_memory = sv.open(paths, quiet=True, **options)
        assert is_on_disk(on_disk)
        assert not is_on_disk(in_memory)
        return on_disk, in_memory

    return open_twice


def is_on_disk(work):
    context = work._driver.context
    return isinstance(context.need(features(context.data)).expression.values, OnDisk)


def assert_same(works, ask, tolerance=1e-3):
    ours, theirs = (pd.DataFrame(ask(work)) for work in works)
    assert len(ours) > 0
    pd.testing.assert_frame_equal(ours, theirs, rtol=tolerance, atol=tolerance)


def assert_same_picture(works, method):
    ours, theirs = (work.embed(method).to_numpy() for work in works)
    assert np.median(np.abs(ours - theirs)) < 0.02 * theirs.std()


def test_every_result_is_that_of_the_data_in_memory(study, both_ways, tmp_path):
    works = both_ways(LAYOUTS["by cell"](study, tmp_path), steps={"n_genes": 300})
    for work in works:
        work.apply_suggested_limits()
    assert_same(works, lambda work: work.quality())
    assert len(works[0].labels) < study.n_obs
    for method in "sspca", "supcpm", "hsslda", "tpca", "nmf", "supervised_pca":
        assert_same_picture(works, method)
    assert_same(works, lambda work: work.values("MS4A1", "Gene 7"))
    assert_same(works, lambda work: work.markers())
    assert_same(works, lambda work: work.markers("B cell").sort_index())
    assert_same(works, lambda work: work.compare().features)
    assert_same(works, lambda work: work.compare().response)
    assert_same(works, lambda work: work.design_panel("B cell").table)
    assert works[0].verdict("hsslda").grade == works[1].verdict("hsslda").grade
    for work in works:
        work.correct_batches("batch")
    assert_same_picture(works, "hsslda")
    for work in works:
        work.cluster()
    assert_same(works, lambda work: work.labels)
    assert_same(works, lambda work: work.support())
    works[0].report(tmp_path / "report.html")


def test_a_small_subset_is_re_embedded_in_memory_and_exactly(study, both_ways, tmp_path):
    works = both_ways(LAYOUTS["by gene"](study, tmp_path))
    for work in works:
        work.re_embed(cells=study.obs_names[::20])
    assert not is_on_disk(works[0])
    assert_same(works, lambda work: work.embed("pca"), tolerance=0)


@pytest.mark.parametrize("slot", ["raw", "layer"])
def test_counts_beside_log_values_are_compared_and_exported(study, both_ways, tmp_path, slot):
    adata = study.copy()
    if slot == "raw":
        adata.raw = study.copy()
    else:
        adata.layers["counts"] = study.X.tocsc()
    adata.X = sparse.csr_matrix(study.X.multiply(1e4 / study.X.sum(axis=1))).log1p()
    adata.obsp["links"] = sparse.eye(adata.n_obs, format="csr")
    works = both_ways(LAYOUTS["by cell, compressed"](adata, tmp_path))
    assert_same(works, lambda work: work.quality())
    assert_same(works, lambda work: work.compare().features)
    works[0].set_cards("pca")
    works[0].write_h5ad(tmp_path / "out.h5ad")
    for exported in anndata.read_h5ad(tmp_path / "out.h5ad"), works[0].to_anndata():
        counts = exported.raw.X if slot == "raw" else exported.layers["counts"]
        assert (counts != study.X).nnz == 0
        assert (exported.X != adata.X).nnz == 0
        assert exported.obsp["links"].nnz == adata.n_obs
        assert "X_pca" in exported.obsm


def test_many_10x_samples_open_clustered_and_take_a_second_file(study, both_ways, tmp_path):
    donors = study.obs.groupby("donor", observed=True).indices
    paths = [write_tenx(study[rows], tmp_path / f"{name}.h5") for name, rows in donors.items()]
    works = both_ways(paths[:6])
    assert_same(works, lambda work: work.labels)
    for work in works:
        work.remove_doublets()
        work.set_cards("pca")
        work.attach("second_file", paths[6])
    assert_same(works, lambda work: work.table("second file"), tolerance=0.02)


@pytest.mark.parametrize("modality", ["rna+protein", "protein", "peaks"])
def test_other_modalities(study, both_ways, tmp_path, modality):
    adata = study.copy()
    kinds = {"Antibody Capture": 12, "Peaks": 150, "Gene Expression": adata.n_vars - 162}
    adata.var["feature_types"] = np.repeat(list(kinds), list(kinds.values()))
    works = both_ways(LAYOUTS["by cell"](adata, tmp_path))
    for work in works:
        work.set_steps(modality=modality)
    assert_same_picture(works, "hsslda")
    assert_same(works, lambda work: work.markers())


def test_cells_with_gaps_are_left_out(study, both_ways, tmp_path):
    adata = study.copy()
    adata.X.data[adata.X.indptr[[5, 900]]] = np.nan
    works = both_ways(LAYOUTS["by cell"](adata, tmp_path))
    assert list(study.obs_names.difference(works[0].labels.index)) == [*study.obs_names[[5, 900]]]
    assert_same_picture(works, "pca")


def test_a_second_opening_reads_no_counts_and_fits_nothing(study, tmp_path, monkeypatch):
    path = LAYOUTS["by cell"](study, tmp_path)

    def analysed():
        work = sv.open(path, quiet=True)
        return work.embed("tpca"), work.markers(), work.compare().features

    first = analysed()
    monkeypatch.setattr(InFile, "read", None)
    monkeypatch.setattr(sv.TopologicalPCA, "fit", None)
    for again, before in zip(analysed(), first, strict=True):
        pd.testing.assert_frame_equal(again, before)


def test_new_cells_of_an_atlas_free_the_earlier_ones_and_undo_brings_those_back(
    study, tmp_path, monkeypatch
):
    monkeypatch.setattr(data_queries, "_CELLS_WORTH_MAKING_ROOM", 500)
    work = sv.open(LAYOUTS["by cell"](study, tmp_path), quiet=True)
    picture = work.embed("sspca")
    context = work._driver.context
    earlier = weakref.ref(context.need(features(context.data)).spaces.wide)
    del context
    work.re_embed(cells=study.obs_names[::4])
    assert earlier() is not None
    work.undo()
    work.apply_suggested_limits()
    work.embed("sspca")
    gc.collect()
    assert earlier() is None
    work.undo()
    pd.testing.assert_frame_equal(work.embed("sspca"), picture)


def test_a_rare_type_is_found_although_the_fits_are_on_samples(tmp_path, monkeypatch):
    # Its 15 cells among 12,000 have about as little variance as 100 among a million do.
    monkeypatch.setattr(linear, "_MOST_CELLS_REFINED", 0)
    monkeypatch.setattr(linear, "_affordable_cells", lambda n_features: 1000)
    monkeypatch.setattr(clustering, "_MOST_CELLS_IN_LEIDEN", 5000)
    monkeypatch.setattr(clustering, "_CELLS_OF_A_SUBSET", 2000)
    adata = treated_and_control(12_000)
    rng = np.random.default_rng(0)
    rare = np.flatnonzero(adata.obs["label"] == "T cell")[::400]
    own_genes = np.zeros((adata.n_obs, 10))
    own_genes[rare] = rng.poisson(3, (len(rare), 10))
    X = sparse.hstack([sparse.csr_matrix(adata.X), own_genes], format="csr", dtype=np.float32)
    work = sv.open(anndata.AnnData(X, adata.obs[[]]), quiet=True)
    work.cluster()
    clusters = work.labels.to_numpy()
    assert list(np.flatnonzero(clusters == clusters[rare[0]])) == list(rare)
    said = " ".join(work.notes)
    assert "Principal components are fitted on 1," in said
    assert "Clusters were found among 2,000 of 12,000 cells" in said


def test_dask_workers_give_the_same_results_although_one_is_killed(study, tmp_path, monkeypatch):
    from distributed import LocalCluster

    path = LAYOUTS["by cell, compressed"](study, tmp_path)
    epitaph = tmp_path / "died"
    readers = tmp_path / "readers"
    readers.mkdir()

    def die_once_while_reading():
        from sciviz_dash.io.in_file import InFile

        read = InFile.read

        def read_or_die(X, rows, columns):
            (readers / str(os.getpid())).touch()
            if rows[0] > 600 and not epitaph.exists():
                epitaph.write_text(str(os.getpid()))
                os._exit(1)
            return read(X, rows, columns)

        InFile.read = read_or_die

    def analysed(storage, **options):
        monkeypatch.setenv("SCIVIZ_STORAGE", str(tmp_path / storage))
        work = sv.open(path, quiet=True, **options)
        work.index_genes()
        return work.embed("hsslda"), work.markers(), work.values("MS4A1")

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        with cluster.get_client() as client:
            client.run(die_once_while_reading)
        on_cluster = analysed("shared", scheduler=cluster.scheduler_address)
    assert int(epitaph.read_text()) != os.getpid()
    assert len(list(readers.iterdir())) == 2
    for theirs, ours in zip(on_cluster, analysed("own"), strict=True):
        pd.testing.assert_frame_equal(theirs, ours, check_exact=True)
