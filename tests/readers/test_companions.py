"""Label tables, similarity matrices and gene sets: files that go with data already loaded."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io import (
    MAX_SIMILARITY_CELLS,
    ReadError,
    read_gene_sets,
    read_label_table,
    read_similarity,
)


@pytest.mark.parametrize("suffix", ["-1", ".1", ""])
@pytest.mark.parametrize("header", [True, False])
def test_labels_join_by_id_and_count_what_matched(cells, write, suffix, header):
    labels = cells.obs[:1:-1].rename(lambda id_: id_.replace("-1", suffix))
    table, note = read_label_table(write(labels.to_csv(header=header) + "stranger,NK\n"), cells)
    assert list(table.index) == list(cells.obs_names)
    assert list(table.iloc[2:, 0]) == list(cells.obs["cell_type"][2:])
    assert table.iloc[:2, 0].isna().all()
    assert "10 of 12 cells by cell id" in note and "1 row" in note


@pytest.mark.parametrize(
    "saved",
    [
        lambda labels: labels.to_csv(index=False),
        lambda labels: labels.to_csv(index=False, header=False),
        lambda labels: labels.rename("x").set_axis(range(1, 13)).to_csv(),
        lambda labels: labels.set_axis(range(1, 13)).to_csv(index_label="id"),
    ],
)
@pytest.mark.parametrize("classes", [["T cell", "B cell", "NA"], [3, 1, 2]])
def test_labels_without_ids_join_by_position_after_a_yes(write, saved, classes):
    labels = pd.Series(classes * 4, name="label")
    with pytest.raises(ReadError, match="join=position") as question:
        read_label_table(write(saved(labels)), AnnData(np.eye(12)))
    assert question.value.choices == {"join": ["position"]}
    table, note = read_label_table(write(saved(labels)), AnnData(np.eye(12)), join="position")
    assert table.to_numpy().ravel().tolist() == classes * 4
    assert "by position" in note


def test_a_missing_label_keeps_its_place_in_a_single_column(write):
    table, _ = read_label_table(write("label\nT\n\nB\nT\n"), AnnData(np.eye(4)), join="position")
    assert list(table["label"].isna()) == [False, True, False, False]


def test_labels_that_cannot_be_joined_are_refused(cells, write):
    for content, cause in [
        (cells.obs.rename(lambda id_: f"other_{id_}").to_csv(), "None of the cell ids"),
        (cells.obs[1:].to_csv(index=False), "11 rows"),
        (cells.obs.to_csv() + f"{cells.obs_names[0]},NK\n", "duplicate cell ids"),
    ]:
        with pytest.raises(ReadError, match=cause):
            read_label_table(write(content), cells)


@pytest.fixture
def similarity(cells):
    values = np.random.default_rng(0).random((12, 12), np.float32)
    return pd.DataFrame(values, cells.obs_names, cells.obs_names)


WRITERS = {
    "a.csv": lambda path, s: s.iloc[::-1].to_csv(path),
    "header.tsv": lambda path, s: s.iloc[::-1, ::-1].to_csv(path, sep="\t", index=False),
    "ids.csv": lambda path, s: s.iloc[::-1, ::-1].to_csv(path, header=False),
    "counted.csv": lambda path, s: pd.DataFrame(s.to_numpy()).to_csv(path),
    "bare.txt": lambda path, s: np.savetxt(path, s),
    "a.npy": lambda path, s: np.save(path, s),
    "a.mtx": lambda path, s: scipy.io.mmwrite(path, sparse.coo_matrix(s)),
    "a.mat": lambda path, s: scipy.io.savemat(path, {"k": 3, "S": s.to_numpy()}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_similarity_matrix_comes_in_the_order_of_the_cells(cells, similarity, tmp_path, name):
    WRITERS[name](tmp_path / name, similarity)
    join = None if name in ("a.csv", "header.tsv", "ids.csv") else "position"
    if join:
        with pytest.raises(ReadError, match="join=position") as question:
            read_similarity(tmp_path / name, cells)
        assert question.value.choices == {"join": ["position"]}
    matrix = read_similarity(tmp_path / name, cells, join=join)
    assert matrix.dtype == np.float32
    np.testing.assert_allclose(matrix, similarity, rtol=1e-6)


def test_a_similarity_matrix_that_does_not_fit_is_refused(cells, similarity, write):
    for content, cause in [
        (similarity.iloc[1:, 1:].to_csv(), "lacks 1 cell"),
        (similarity.iloc[:5].to_csv(index=False, header=False), "5 × 12"),
        (similarity.where(similarity < 0.9).to_csv(), "missing"),
    ]:
        with pytest.raises(ReadError, match=cause):
            read_similarity(write(content), cells)
    with pytest.raises(ReadError, match="at most"):
        read_similarity(write(""), AnnData(np.ones((MAX_SIMILARITY_CELLS + 1, 1))))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "S,G2 M\nMCM5,TOP2A\nPCNA,\nMCM5,\n"),
        ("a.csv", "Cycle genes\n\nS;G2 M\nMCM5;TOP2A\nPCNA\n"),
        ("a.csv", '"","S","G2 M"\n"1","MCM5","TOP2A"\n"2","PCNA",NA\n'),
        ("a.gmt", "S\tx\tMCM5\tPCNA\nG2 M\t\tTOP2A\n"),
        ("a.txt", "S\thttp://a.b/S\tMCM5\tPCNA\nG2 M\tna\tTOP2A\n"),
    ],
)
def test_gene_sets_keep_their_order(write, name, content):
    sets = read_gene_sets(write(content, name))
    assert list(sets.items()) == [("S", ["MCM5", "PCNA"]), ("G2 M", ["TOP2A"])]


def test_a_file_without_gene_sets_is_refused(write):
    with pytest.raises(ReadError, match="no gene sets"):
        read_gene_sets(write("S,G2M\n"))
