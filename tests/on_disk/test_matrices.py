"""Matrices on disk, against the same values in a dense array."""

import os
import time

import h5py
import numpy as np
import pytest
from anndata import AnnData
from scipy import sparse

from sciviz_dash import io
from sciviz_dash.dataset import passes
from sciviz_dash.errors import FileGone, Interrupted, UserError
from sciviz_dash.io.in_file import InFile
from sciviz_dash.methods import algebra
from sciviz_dash.methods.linear import principal_components
from sciviz_dash.methods.on_disk import folder, matrix
from sciviz_dash.methods.on_disk.joining import SideBySide, Stacked
from sciviz_dash.methods.on_disk.matrix import Narrowed, OnDisk
from sciviz_dash.methods.on_disk.surroundings import Surroundings, within
from sciviz_dash.methods.run import Cancelled
from tests.on_disk.layouts import LAYOUTS, write_tenx

pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.fixture
def full(monkeypatch, small_blocks):
    """Counts with empty cells and genes, and one too large for the narrowest type."""
    monkeypatch.setattr(matrix, "VALUES_IN_A_BLOCK", 900)
    monkeypatch.setattr(matrix, "MOST_VALUES_LOADED", 1500)
    full = np.random.default_rng(0).poisson(0.4, (150, 120)).astype(np.float32)
    full[[0, 1, 70, 149]] = 0
    full[:, [0, 50, 119]] = 0
    full[20, 7] = 70_000
    full[90, 7] = 300
    return full


@pytest.fixture
def read(tmp_path):
    return lambda paths: io.read(paths, computed=io.Computed(tmp_path / "computed"))


@pytest.fixture
def path(full, tmp_path):
    return LAYOUTS["by cell"](AnnData(full), tmp_path)


@pytest.fixture
def reads(monkeypatch):
    """The number of rows of each read from the user's file."""
    sizes = []
    read = InFile.read
    monkeypatch.setattr(
        InFile, "read", lambda X, rows, columns: sizes.append(len(rows)) or read(X, rows, columns)
    )
    return sizes


def assert_indexed_alike(X, full, rng):
    for share in (0.02, 0.3, 1):
        rows = np.flatnonzero(rng.random(len(full)) < share)
        for columns in ([7], [90, 7, 8], [3, 3, 50], rng.permutation(full.shape[1])[:100]):
            np.testing.assert_array_equal(X[rows, columns].toarray(), full[np.ix_(rows, columns)])
    shuffled = rng.integers(len(full), size=20)
    np.testing.assert_array_equal(X[shuffled].toarray(), full[shuffled])
    np.testing.assert_array_equal(X[5:][::2][:, 4:].toarray(), full[5::2, 4:])
    assert X[:0].shape == (0, full.shape[1])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_rows_and_columns_are_those_of_the_file(layout, full, read, tmp_path):
    X = read(LAYOUTS[layout](AnnData(full), tmp_path)).X
    assert isinstance(X, OnDisk)
    assert len(X.edges) > 5
    rng = np.random.default_rng(1)
    assert_indexed_alike(X, full, rng)
    X.build_index()
    assert X.is_indexed
    assert_indexed_alike(X, full, rng)


def test_joined_matrices_are_those_of_numpy(full, read, path):
    X = read(path).X
    rng = np.random.default_rng(2)
    below = Stacked([X, full[:9].astype(int), X[3:]])
    beside = SideBySide([X, full[:, 5:9] / 2])
    for _ in range(2):
        assert_indexed_alike(below, np.vstack([full, full[:9], full[3:]]), rng)
        assert_indexed_alike(beside, np.hstack([full, full[:, 5:9] / 2]), rng)
        below.build_index()


@pytest.mark.parametrize("first", [0, 10])
def test_the_genes_of_normalised_cells_are_measured_as_in_dense_arithmetic(full, read, path, first):
    X = passes.normalised(Narrowed(read(path).X, np.arange(first, len(full)), None))
    expected = 10_000 * full[first:] / np.maximum(full[first:].sum(axis=1, keepdims=True), 1e-9)
    mean, variance, positives = passes.column_statistics(X)
    np.testing.assert_allclose(X.toarray(), expected, rtol=1e-5)
    np.testing.assert_allclose(mean, expected.mean(axis=0), rtol=1e-4)
    np.testing.assert_allclose(variance, expected.var(axis=0, ddof=1), rtol=1e-4)
    np.testing.assert_array_equal(positives, (expected > 0).sum(axis=0))


def test_passes_equal_dense_arithmetic(full, read, path):
    X = passes.mapped(read(path).X, passes.each_value, np.sqrt)[10:]
    full = np.sqrt(full)[10:].astype(float)
    rng = np.random.default_rng(3)
    close = lambda ours, theirs: np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)  # noqa: E731
    close(passes.survey(X).totals, full.sum(axis=1))
    close(passes.survey(X).n_nonzero, (full != 0).sum(axis=1))
    close(passes.column_statistics(X)[1], full.var(axis=0, ddof=1))
    V = rng.normal(size=(120, 20))
    close(algebra.product(X, V), full @ V)
    close(algebra.transposed_product(X, full[:, :2]), full.T @ full[:, :2])
    close(passes.at_hand(X[:, 5:]).toarray(), full[:, 5:])
    groups = [rng.permutation(140)[:size] for size in (0, 1, 60, 90)]
    for own in X, full, sparse.csr_matrix(full):
        for rows, totals in zip(groups, passes.group_totals(own, groups), strict=True):
            terms = [full[rows], full[rows] ** 2, full[rows] > 0]
            close(totals, np.sum(terms, axis=1).T)


def test_samples_with_other_genes_are_merged_where_they_lie(full, read, tmp_path):
    first = AnnData(full[:80])
    second = AnnData(full)[80:, np.r_[119:4:-1]]
    paths = [write_tenx(own, tmp_path / name) for own, name in ((first, "a.h5"), (second, "b.h5"))]
    merged = read(paths)
    assert isinstance(merged.X, Stacked)
    assert merged.obs["sample"].value_counts().to_dict() == {"a": 80, "b": 70}
    np.testing.assert_array_equal(merged.X.toarray(), full[:, merged.var_names.astype(int)])
    assert merged.n_vars == 115


def test_opening_reads_no_matrix(full, read, reads, tmp_path):
    X = sparse.csr_matrix(full)
    adata = AnnData(X, layers={"counts": X}, obsp={"links": sparse.csr_matrix(full @ full.T)})
    adata.raw = adata.copy()
    opened = read(LAYOUTS["by cell"](adata, tmp_path))
    for own in opened.X, opened.layers["counts"], opened.raw.X, opened.obsp["links"]:
        assert isinstance(own, OnDisk)
    assert reads == []


def test_a_gene_comes_from_the_index_and_a_second_opening_has_that(full, read, reads, path):
    read(path).X.build_index()
    totals = passes.survey(read(path).X).totals
    reads.clear()
    again = read(path).X
    np.testing.assert_array_equal(again[:, 7].toarray().ravel(), full[:, 7])
    np.testing.assert_array_equal(passes.survey(again).totals, totals)
    assert reads == []


def test_components_that_are_in_use_are_not_loaded_a_second_time(read, path):
    first = principal_components(read(path).X, 3)
    assert principal_components(read(path).X, 3) is first


def test_a_compressed_file_is_unpacked_once(full, read, reads, tmp_path):
    X = read(LAYOUTS["by cell, compressed"](AnnData(full), tmp_path)).X
    passes.survey(X)
    passes.column_statistics(X)
    X.build_index()
    assert sum(reads) == len(full)


def test_an_index_that_was_cancelled_goes_on_from_there(full, read, reads, path, monkeypatch):
    monkeypatch.setattr(matrix, "VALUES_IN_A_BLOCK", 60)

    def cancel(fraction, message):
        if fraction > 0.3:
            raise Cancelled

    X = read(path).X
    with within(Surroundings(cancel)), pytest.raises(Cancelled):
        X.build_index()
    assert not X.is_indexed
    reads.clear()
    X.build_index()
    assert 0 < sum(reads) < len(full)
    np.testing.assert_array_equal(X[:, 7].toarray().ravel(), full[:, 7])


def test_a_changed_file_is_reported_and_nothing_of_the_old_one_is_kept(full, read, path, tmp_path):
    X = read(path).X
    passes.survey(X)
    old_folder = X.folder
    with h5py.File(path, "r+") as file:
        file["X/data"][0] += 1
    with pytest.raises(FileGone, match=r"atlas\.h5ad has been moved or changed"):
        X[:5]
    assert passes.survey(read(path).X).totals.sum() == full.sum() + 1
    assert not old_folder.exists()
    path.unlink()
    folder.forget_lost_files(tmp_path / "computed")
    assert list((tmp_path / "computed").iterdir()) == []


def test_what_has_lain_unused_for_a_month_is_deleted(full, read, path, tmp_path):
    unused = read(path).X.folder
    os.utime(unused, (time.time() - 40 * 24 * 3600,) * 2)
    in_use = read(write_tenx(AnnData(full), tmp_path / "other.h5")).X.folder
    assert list((tmp_path / "computed").iterdir()) == [in_use]


@pytest.mark.parametrize(("array", "value"), [("indices", 120), ("indices", -1), ("indptr", 10**6)])
def test_a_damaged_matrix_is_refused(read, path, array, value):
    with h5py.File(path, "r+") as file:
        file["X"][array][40] = value
    with pytest.raises(io.ReadError, match="is damaged"):
        passes.column_statistics(read(path).X)


def test_a_full_disk_and_full_memory_get_clear_refusals(read, path, monkeypatch):
    X = read(path).X
    monkeypatch.setattr(folder, "_SPARE_BYTES", 2**60)
    with pytest.raises(Interrupted, match="needs room on the disk"):
        X.build_index()
    monkeypatch.setattr(matrix, "free_memory", lambda: 1000)
    with pytest.raises(UserError, match="150 cells in memory at once"):
        X.toarray()


def test_a_zarr_store_is_read_whole_from_python(full, tmp_path):
    LAYOUTS["zarr by gene"](AnnData(full), tmp_path)
    for given in tmp_path, tmp_path / "atlas.zarr":
        np.testing.assert_array_equal(io.read(given).X.toarray(), full)
