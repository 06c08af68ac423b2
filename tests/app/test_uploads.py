"""Files that arrive in pieces, and the excerpts that are fetched ahead of them."""

import hashlib
import io

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sciviz_dash.errors import UserError
from sciviz_dash.io import limits
from sciviz_dash.session.excerpts import Excerpts
from sciviz_dash.session.uploads import Uploads

SIZES = {"T": 15_000, "B": 8_000, "rare": 2, "NK": 2_000}


@pytest.fixture
def uploads(tmp_path):
    return Uploads(tmp_path / "user", 10**9, set)


@pytest.mark.parametrize("seed", range(20))
def test_pieces_in_any_order_give_the_file_and_its_digest(uploads, seed):
    rng = np.random.default_rng(seed)
    content = rng.bytes(rng.integers(200, 1000))
    offsets = np.arange(100, len(content), 100)
    order = [0, *rng.permutation([*offsets, *rng.choice(offsets, 3)])]
    for sent, offset in enumerate(order):
        piece = io.BytesIO(content[offset : offset + 100])
        if file := uploads.receive("batch", "a.fcs", len(content), int(offset), piece):
            assert set(order[: sent + 1]) == {0, *offsets}
            break
    assert file.digest == hashlib.sha256(content).hexdigest()
    assert uploads.locate(file).read_bytes() == content


def test_a_piece_that_comes_again_with_other_content_cannot_falsify_the_digest(uploads):
    for offset, piece in (0, b"ab"), (4, b"ef"), (0, b"XX"), (4, b"YY"), (2, b"cd"):
        file = uploads.receive("batch", "a.csv", 6, offset, io.BytesIO(piece))
    assert file.digest == hashlib.sha256(uploads.locate(file).read_bytes()).hexdigest()


def test_a_file_that_grows_is_refused_and_leaves_nothing(uploads):
    with pytest.raises(UserError, match="grew"):
        uploads.receive("batch", "a.csv", 2, 0, io.BytesIO(b"abc"))
    assert not list(uploads.folder.glob("*/*"))


@pytest.fixture(scope="module")
def cells():
    """Sorted by class, as merged files are. The first gene has each cell's number."""
    kinds = np.repeat(list(SIZES), list(SIZES.values()))
    X = np.random.default_rng(0).poisson(0.7, (len(kinds), 400)).astype("f4")
    X[:, 0] = np.arange(len(X))
    adata = anndata.AnnData(sparse.csr_matrix(X))
    adata.obs["batch"] = pd.Categorical(np.arange(len(X)) % 2)
    adata.obs["cell_type"] = pd.Categorical(kinds, list(SIZES))
    adata.uns["cell_type_colors"] = ["#111111", "#222222", "#333333", "#444444"]
    return adata


def fetched(uploads, path):
    """What the page does: the excerpt, if any, and the share of the file that was sent for it."""
    excerpts = Excerpts(uploads)
    content = path.read_bytes()
    wanted = []
    sent = 0
    while True:
        parts = b"".join(content[start:end] for start, end in wanted)
        sent += len(parts)
        wanted = excerpts.advance("batch", path.name, len(content), io.BytesIO(parts))
        if not (wanted and isinstance(wanted, list)):
            return wanted or None, sent / len(content)


@pytest.mark.parametrize("form", ["sparse", "dense", "compressed", "labels as text"])
def test_an_excerpt_has_the_files_own_cells_of_every_class(uploads, cells, form, tmp_path):
    saved = cells.copy()
    if form == "dense":
        saved.X = saved.X.toarray()
    if form == "labels as text":
        saved.obs["cell_type"] = saved.obs["cell_type"].astype(str)
    compression = "lzf" if form == "compressed" else None
    saved.write_h5ad(
        tmp_path / "big.H5AD", compression=compression, convert_strings_to_categoricals=False
    )
    excerpt, share = fetched(uploads, tmp_path / "big.H5AD")

    found = anndata.read_h5ad(uploads.locate(excerpt.file))
    X = sparse.csr_matrix(found.X).toarray()
    rows = X[:, 0].astype(int)
    assert (excerpt.file.name, excerpt.n_cells) == ("big.H5AD", cells.n_obs)
    assert 900 < len(set(rows)) == len(rows) <= 1000
    assert np.array_equal(X, cells.X[rows].toarray())
    assert found.obs["cell_type"].tolist() == cells.obs["cell_type"].iloc[rows].tolist()
    assert set(found.obs["cell_type"]) == set(SIZES)
    assert list(found.uns["cell_type_colors"]) == cells.uns["cell_type_colors"]
    assert found.var_names.equals(cells.var_names)
    assert share < (1 if form == "compressed" else 0.4)


@pytest.mark.parametrize("form", ["few cells", "by gene", "cut short", "not HDF5"])
def test_some_files_have_no_excerpt_and_are_left_to_the_reader(uploads, cells, form, tmp_path):
    path = tmp_path / "big.h5ad"
    saved = cells[: 500 if form == "few cells" else None, :20].copy()
    if form == "by gene":
        saved.X = saved.X.tocsc()
    saved.write_h5ad(path)
    if form == "cut short":
        path.write_bytes(path.read_bytes()[:-50_000])
    if form == "not HDF5":
        path.write_bytes(b"a,b\n" * 10**6)
    assert fetched(uploads, path)[0] is None


def test_a_file_that_cannot_open_is_refused_before_its_upload(
    uploads, cells, tmp_path, monkeypatch
):
    path = tmp_path / "big.h5ad"
    cells[:, :20].copy().write_h5ad(path)
    with monkeypatch.context() as patch, pytest.raises(UserError, match="it has 25,002 cells"):
        patch.setattr(limits, "MAX_CELLS", 25_000)
        fetched(uploads, path)
    with h5py.File(path, "a") as file:
        file["uns/elsewhere"] = h5py.ExternalLink("other.h5", "/")
    with pytest.raises(UserError, match="links to other files"):
        fetched(uploads, path)


def test_a_bug_in_making_an_excerpt_is_logged_and_stops_no_upload(
    uploads, cells, tmp_path, monkeypatch, caplog
):
    path = tmp_path / "big.h5ad"
    cells[:, :20].copy().write_h5ad(path)
    monkeypatch.setattr("sciviz_dash.session.excerpts.runs_to_preview", lambda codes: 1 / 0)
    assert fetched(uploads, path)[0] is None
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]
    caplog.records.clear()
